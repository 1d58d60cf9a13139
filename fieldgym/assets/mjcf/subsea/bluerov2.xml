<!-- BlueROV2 Heavy with a Reach Alpha 5 arm. Frames are x forward, y left, z up.
     The arm's joint frames, masses and centres are those of Hannah Kolano's model of her pool trials
     (UVMS-SysID-with-EAs, MIT licence), and its dry moments those of the Robotic Decision Making
     Lab's description (MIT licence). A joint's position is the arm's own reading. Shapes are ours.
     The hull's mass, the water and the arm's servos come from the robot's file, bluerov2.toml. -->
<mujoco model="bluerov2">
  <compiler angle="radian" eulerseq="XYZ" inertiafromgeom="false"/>
  <option integrator="implicitfast" timestep="0.01"/>

  <default>
    <!-- The arm's geoms have no contype, so they do not collide with each other. -->
    <default class="solid">
      <geom group="3" contype="0" conaffinity="3" friction="0.3" solimp="0.99 0.9999 0.002"/>
      <default class="hull"><geom type="box" contype="1" conaffinity="1"/></default>
      <default class="pad"><geom type="box" friction="1" priority="1" solref="0.02 4" solimp="0.99 0.99 0.001"/></default>
    </default>
    <default class="look">
      <geom group="2" contype="0" conaffinity="0" type="cylinder" material="black"/>
      <default class="plate"><geom type="box"/></default>
      <default class="anodised"><geom material="anodised"/></default>
      <default class="clear"><geom material="acrylic"/></default>
    </default>
    <joint solimplimit="0.99 0.9999 0.01"/>
  </default>

  <asset>
    <material name="black" rgba="0.11 0.115 0.13 1" specular="0.35" shininess="0.4"/>
    <material name="foam" rgba="0.05 0.5 0.92 1" specular="0.5" shininess="0.6" emission="0.3"/>
    <material name="anodised" rgba="0.08 0.25 0.7 1" specular="0.8" shininess="0.7" emission="0.15"/>
    <material name="acrylic" rgba="0.8 0.92 1 0.3" specular="1" shininess="0.9"/>
    <material name="board" rgba="0.1 0.5 0.25 1"/>
    <material name="steel" rgba="0.72 0.75 0.78 1" specular="0.8" shininess="0.7"/>
    <material name="arm" rgba="0.24 0.25 0.28 1" specular="0.8" shininess="0.7"/>
    <material name="tether" rgba="1 0.85 0.1 1" emission="0.25"/>
    <material name="lamp" rgba="1 1 0.92 1" emission="1"/>
    <mesh name="duct" builtin="supertorus" params="16 0.11 1 1" scale="0.044 0.044 0.24"/>
    <mesh name="guard" builtin="supertorus" params="16 0.08 0.7 0.4" scale="0.061 0.061 0.1"/>
    <!-- The front left fairing: flat below, and rounded to the bow and the side. -->
    <mesh name="fairing" vertex="
      0.012 0.062 0.035  0.012 0.160 0.035  0.175 0.160 0.035  0.208 0.140 0.035  0.222 0.105 0.035  0.215 0.062 0.035
      0.012 0.062 0.080  0.012 0.160 0.078  0.168 0.160 0.072  0.200 0.138 0.068  0.212 0.104 0.068  0.206 0.062 0.070
      0.012 0.066 0.102  0.012 0.148 0.099  0.150 0.146 0.094  0.178 0.126 0.090  0.184 0.070 0.092
      0.012 0.078 0.108  0.012 0.132 0.107  0.130 0.128 0.103  0.150 0.082 0.103"/>
    <mesh name="fairing_mirrored" scale="1 -1 1" vertex="
      0.012 0.062 0.035  0.012 0.160 0.035  0.175 0.160 0.035  0.208 0.140 0.035  0.222 0.105 0.035  0.215 0.062 0.035
      0.012 0.062 0.080  0.012 0.160 0.078  0.168 0.160 0.072  0.200 0.138 0.068  0.212 0.104 0.068  0.206 0.062 0.070
      0.012 0.066 0.102  0.012 0.148 0.099  0.150 0.146 0.094  0.178 0.126 0.090  0.184 0.070 0.092
      0.012 0.078 0.108  0.012 0.132 0.107  0.130 0.128 0.103  0.150 0.082 0.103"/>
    <mesh name="jaw" vertex="
      -0.005 0.006 -0.007  -0.005 0.006 0.007  -0.005 -0.005 -0.007  -0.005 -0.005 0.007
      0.045 0.009 -0.012  0.045 0.009 0.012  0.045 -0.0055 -0.012  0.045 -0.0055 0.012
      0.09 -0.006 -0.009  0.09 -0.006 0.009  0.09 -0.0105 -0.009  0.09 -0.0105 0.009"/>
  </asset>

  <worldbody>
    <body name="rov">
      <freejoint name="rov"/>
      <inertial pos="0 0 0" mass="13.17" diaginertia="0.26 0.23 0.37"/>
      <geom name="hull" class="hull" size="0.229 0.169 0.127" pos="0 0 -0.019"/>
      <geom name="guards" class="hull" size="0.187 0.288 0.028"/>

      <!-- Each half, the second turned about: fairings, a side of the frame, and four thrusters -->
      <replicate count="2" euler="0 0 3.14159265">
        <geom class="look" type="mesh" mesh="fairing" material="foam"/>
        <geom class="look" type="mesh" mesh="fairing_mirrored" material="foam"/>
        <geom class="plate" size="0.19 0.005 0.022" pos="0 0.164 0.036"/>
        <geom class="plate" size="0.2 0.005 0.016" pos="0 0.164 -0.13"/>
        <geom class="plate" size="0.022 0.005 0.075" pos="0 0.164 -0.05"/>
        <geom class="plate" size="0.013 0.005 0.052" pos="0.202 0.164 0.002" euler="0 -0.42 0"/>
        <geom class="plate" size="0.013 0.005 0.052" pos="-0.202 0.164 0.002" euler="0 0.42 0"/>
        <geom class="plate" size="0.013 0.005 0.053" pos="0.208 0.164 -0.09" euler="0 0.28 0"/>
        <geom class="plate" size="0.013 0.005 0.053" pos="-0.208 0.164 -0.09" euler="0 -0.28 0"/>
        <geom class="plate" size="0.2 0.05 0.005" pos="0 0.11 0.03"/>
        <geom class="plate" size="0.025 0.16 0.005" pos="0.09 0 -0.141"/>
        <geom class="plate" size="0.065 0.006 0.006" pos="0 0.277 0.02"/>
        <frame pos="0.156 0.111 -0.085" zaxis="1 -1 0">
          <geom class="look" type="mesh" mesh="duct"/>
          <geom class="look" type="capsule" size="0.019 0.032"/>
          <replicate count="3" euler="0 0 2.0944"><geom class="plate" material="anodised" size="0.014 0.011 0.001" pos="0.025 0 0.008" euler="0.5 0 0"/></replicate>
        </frame>
        <frame pos="0.156 -0.111 -0.085" zaxis="1 1 0">
          <geom class="look" type="mesh" mesh="duct"/>
          <geom class="look" type="capsule" size="0.019 0.032"/>
          <replicate count="3" euler="0 0 2.0944"><geom class="plate" material="anodised" size="0.014 0.011 0.001" pos="0.025 0 0.008" euler="0.5 0 0"/></replicate>
        </frame>
        <replicate count="2" offset="-0.24 0 0">
          <geom class="plate" size="0.01 0.01 0.035" pos="0.135 0.111 -0.005"/>
          <frame pos="0.12 0.218 0">
            <geom class="look" type="mesh" mesh="duct"/>
            <geom class="look" type="mesh" mesh="guard" pos="0 0 0.02"/>
            <geom class="look" type="capsule" size="0.019 0.032"/>
            <replicate count="3" euler="0 0 2.0944"><geom class="plate" material="anodised" size="0.014 0.011 0.001" pos="0.025 0 0.014" euler="0.5 0 0"/></replicate>
          </frame>
        </replicate>
      </replicate>

      <!-- The electronics in their clear tube, with the camera under its dome -->
      <geom class="clear" size="0.056" fromto="-0.15 0 0.048 0.15 0 0.048"/>
      <geom class="clear" type="sphere" size="0.052" pos="0.168 0 0.048"/>
      <geom class="anodised" size="0.058" fromto="0.148 0 0.048 0.166 0 0.048"/>
      <geom class="anodised" size="0.058" fromto="-0.168 0 0.048 -0.148 0 0.048"/>
      <geom class="look" size="0.06" fromto="-0.014 0 0.048 0.014 0 0.048"/>
      <geom class="plate" material="board" size="0.125 0.04 0.003" pos="0 0 0.055"/>
      <geom class="plate" material="steel" size="0.03 0.022 0.009" pos="0.07 0 0.067"/>
      <geom class="plate" size="0.035 0.025 0.01" pos="-0.07 0 0.068"/>
      <geom class="plate" size="0.012 0.018 0.018" pos="0.179 0 0.048"/>
      <geom class="look" material="steel" size="0.009" fromto="0.19 0 0.048 0.205 0 0.046"/>
      <!-- The battery in its own -->
      <geom class="clear" size="0.044" fromto="-0.15 0 -0.09 0.15 0 -0.09"/>
      <geom class="plate" material="foam" size="0.08 0.026 0.024" pos="0 0 -0.09"/>
      <geom class="anodised" size="0.046" fromto="0.148 0 -0.09 0.166 0 -0.09"/>
      <geom class="anodised" size="0.046" fromto="-0.166 0 -0.09 -0.148 0 -0.09"/>
      <!-- Four lamps, the weights, the velocity log and the tether -->
      <replicate count="2" offset="0 0.38 0">
        <replicate count="2" offset="0 0 -0.105">
          <geom class="look" size="0.018" fromto="0.175 -0.19 0.012 0.232 -0.19 0.002"/>
          <geom class="look" material="lamp" size="0.014" fromto="0.231 -0.19 0.0022 0.234 -0.19 0.0017"/>
        </replicate>
      </replicate>
      <geom class="plate" material="steel" size="0.025 0.014 0.007" pos="-0.0975 0.1275 -0.129"/>
      <geom class="plate" material="steel" size="0.025 0.014 0.007" pos="-0.0975 -0.1275 -0.129"/>
      <geom class="plate" material="steel" size="0.014 0.012 0.025" pos="-0.2 0.165 -0.075"/>
      <geom class="anodised" size="0.033 0.012" pos="-0.205 0.044 -0.06"/>
      <geom class="look" type="capsule" material="tether" size="0.004" fromto="-0.168 0 0.06 -0.26 0 0.08"/>
      <geom class="look" type="capsule" material="tether" size="0.004" fromto="-0.26 0 0.08 -0.5 0 0.25"/>
      <geom class="look" type="capsule" material="tether" size="0.004" fromto="-0.5 0 0.25 -0.85 0 0.8"/>
      <geom class="look" type="capsule" material="tether" size="0.004" fromto="-0.85 0 0.8 -2.6 0 6"/>
      <light name="lamps" pos="0.24 0 0.02" dir="0.8 -0.08 -0.6" cutoff="65" exponent="4" diffuse="0.45 0.43 0.36"
             specular="0.3 0.3 0.3" attenuation="0.9 0 0.2" castshadow="false"/>
      <!-- 110 degrees across a wide picture, tilted down to the work -->
      <camera name="pilot" pos="0.222 0 0.048" xyaxes="0 -1 0 0.5 0 0.866" fovy="77"/>

      <body name="arm_base" pos="0.25 -0.10965 0.005">
        <inertial pos="-0.075 -0.006 -0.003" mass="0.341" diaginertia="45e-6 394e-6 398e-6"/>
        <geom class="look" material="arm" size="0.02" fromto="-0.15 0 -0.003 0 0 -0.003"/>
        <geom class="look" material="arm" size="0.021 0.021" pos="0 0 -0.003"/>
        <body name="shoulder_link">
          <joint name="axis_e" axis="0 0 1" range="0 6.1" ref="3.07"/>
          <inertial pos="0.005 -0.001 0.016" mass="0.194" diaginertia="109e-6 122e-6 44e-6"/>
          <geom class="look" material="steel" size="0.0205 0.002" pos="0 0 0.02"/>
          <geom class="look" material="arm" type="capsule" size="0.017" fromto="0 0 0.025 0.02 0 0.046"/>
          <body name="upper_arm" pos="0.02 0 0.046" euler="1.5707963 1.3 0">
            <joint name="axis_d" axis="0 0 1" range="0 3.49"/>
            <inertial pos="0.073 0 0" mass="0.429" diaginertia="83e-6 847e-6 868e-6"/>
            <geom class="solid" type="capsule" size="0.02" fromto="0.02 0 0 0.15 0 0"/>
            <geom class="look" material="arm" size="0.02" fromto="0 0 0 0.15 0 0"/>
            <geom class="look" material="arm" size="0.021 0.023"/>
            <geom class="look" material="steel" size="0.013 0.0245"/>
            <geom class="anodised" size="0.0205" fromto="0.07 0 0 0.08 0 0"/>
            <body name="elbow_link" pos="0.15 0 0" euler="3.1415927 0 1.3">
              <joint name="axis_c" axis="0 0 1" range="0 3.22"/>
              <inertial pos="0.017 -0.026 -0.002" mass="0.115" diaginertia="64e-6 41e-6 75e-6"/>
              <geom class="look" material="arm" size="0.021 0.023"/>
              <geom class="look" material="steel" size="0.013 0.0245"/>
              <geom class="look" material="arm" type="capsule" size="0.017" fromto="0 0 0 0.02 -0.03 0"/>
              <!-- The wrist's link, with x along its axis, which is -z in the source's frame. -->
              <body name="palm" pos="0.02 0 0" xyaxes="0 -1 0 -1 0 0">
                <joint name="axis_b" axis="-1 0 0" range="0 5.76" ref="2.879"/>
                <inertial pos="0.098 0 0" mass="0.333" diaginertia="63e-6 616e-6 625e-6"/>
                <geom class="solid" type="capsule" size="0.02" fromto="0.04 0 0 0.1 0 0"/>
                <geom class="look" material="arm" size="0.02" fromto="0.03 0 0 0.108 0 0"/>
                <geom class="look" material="steel" size="0.0205" fromto="0.044 0 0 0.048 0 0"/>
                <geom class="plate" material="arm" size="0.009 0.017 0.012" pos="0.114 0 0"/>
                <!-- A small camera on a bracket. It is assumed, and the trials' arm had none. -->
                <geom class="plate" size="0.004 0.018 0.004" pos="0.056 0.036 0"/>
                <geom class="look" size="0.008" fromto="0.046 0.066 0 0.068 0.0605 0"/>
                <camera name="wrist" pos="0.07 0.06 0" xyaxes="0 0 1 0.25 0.97 0" fovy="60"/>
                <!-- The tool frame: x out between the jaws, which close along z, at the centre of a held bar. -->
                <site name="tool" pos="0.19 0 0" euler="-1.5707963267948966 0 0" size="0.002" group="4"/>
                <!-- The jaws weigh 50 g in all. A pad lies flat on a bar of 19 mm; its shape is assumed. -->
                <body name="left_finger_tip" pos="0.115 0.0095 0">
                  <joint name="left_finger" axis="0 0 1" damping="0.2" armature="0.02"/>
                  <inertial pos="0.075 -0.005 0" mass="0.02" diaginertia="2e-6 14e-6 14e-6"/>
                  <geom name="left_pad" class="pad" size="0.018 0.003 0.012" pos="0.0747 -0.0064 0" euler="0 0 -0.125"/>
                  <geom class="look" type="mesh" mesh="jaw" material="steel"/>
                </body>
                <body name="right_finger_tip" pos="0.115 -0.0095 0" euler="3.141592653589793 0 0">
                  <joint name="right_finger" axis="0 0 1" damping="0.2" armature="0.02"/>
                  <inertial pos="0.075 -0.005 0" mass="0.02" diaginertia="2e-6 14e-6 14e-6"/>
                  <geom name="right_pad" class="pad" size="0.018 0.003 0.012" pos="0.0747 -0.0064 0" euler="0 0 -0.125"/>
                  <geom class="look" type="mesh" mesh="jaw" material="steel"/>
                </body>
                <body name="push_rod" pos="0.115 0 0">
                  <joint name="axis_a" type="slide" axis="1 0 0" range="0 0.0098" armature="100" solimplimit="0.99 0.9999 0.0001"/>
                  <inertial pos="0.075 0 0" mass="0.01" diaginertia="1e-6 1e-6 1e-6"/>
                  <geom class="look" material="steel" size="0.004 0.008" zaxis="1 0 0"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <exclude body1="rov" body2="upper_arm"/>
  </contact>

  <!-- The rod opens each finger by 51 rad per metre, up to 0.5 rad. The drive's inertia is assumed. -->
  <equality>
    <joint name="left_jaw" joint1="left_finger" joint2="axis_a" polycoef="0 51 0 0 0" solimp="0.999 0.9999 0.01"/>
    <joint name="right_jaw" joint1="right_finger" joint2="axis_a" polycoef="0 51 0 0 0" solimp="0.999 0.9999 0.01"/>
  </equality>

  <!-- The maker's 3 mm/s, and 600 N, which we take to be the rod's. The gains are assumed. -->
  <actuator>
    <intvelocity name="jaws" joint="axis_a" kp="500000" kv="15000" ctrlrange="-0.003 0.003" inheritrange="1" forcerange="-600 600"/>
  </actuator>
</mujoco>
