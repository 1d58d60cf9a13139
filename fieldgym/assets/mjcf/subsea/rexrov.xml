<!-- RexROV with the Oberon7 arm. Frames are x forward, y left, z up.
     Masses, joint frames, ranges and efforts are those of UUV Simulator and uuv_manipulators; shapes are ours.
     The hull's buoyancy, drag and thrust come from fieldgym.physics. The arm's buoyancy is its gravcomp. -->
<mujoco model="rexrov">
  <compiler angle="degree" eulerseq="XYZ" inertiafromgeom="false"/>
  <option integrator="implicitfast" timestep="0.01"/>

  <default>
    <!-- The arm's geoms have no contype, so they do not collide with each other. -->
    <default class="solid">
      <geom group="3" contype="0" conaffinity="3" friction="0.3" solimp="0.99 0.9999 0.002"/>
      <default class="hull"><geom type="box" contype="1" conaffinity="1"/></default>
      <!-- A pad gives by about a millimetre. Between harder ones, a plug rocks from corner to corner and walks out. -->
      <default class="pad"><geom type="box" friction="1" priority="1" solref="0.02 4" solimp="0.99 0.99 0.001"/></default>
    </default>
    <default class="look">
      <geom group="2" contype="0" conaffinity="0" material="steel"/>
      <default class="foam"><geom type="box" material="foam"/></default>
      <default class="frame"><geom type="box" material="frame"/></default>
      <default class="tube"><geom type="cylinder"/></default>
      <default class="dark"><geom type="cylinder" material="frame"/></default>
      <default class="lens"><geom type="cylinder" material="lamp"/></default>
    </default>
    <joint solimplimit="0.99 0.9999 0.01"/>
  </default>

  <asset>
    <material name="foam" rgba="1 0.7 0.08 1" specular="0.3" shininess="0.4" emission="0.3"/>
    <material name="frame" rgba="0.22 0.23 0.26 1" specular="0.3"/>
    <material name="steel" rgba="0.72 0.75 0.78 1" specular="0.8" shininess="0.7"/>
    <material name="orange" rgba="0.95 0.36 0.08 1" emission="0.1"/>
    <material name="lamp" rgba="1 1 0.92 1" emission="1"/>
    <mesh name="duct" builtin="supertorus" params="14 0.16 1 1" scale="0.16 0.16 0.5"/>
    <mesh name="float" vertex="
      -1.28 -0.75 0.4  -1.28 0.75 0.4  1.28 -0.62 0.4  1.28 0.62 0.4  1.13 -0.75 0.4  1.13 0.75 0.4
      -1.28 -0.75 0.7  -1.28 0.75 0.7  1.28 -0.62 0.64  1.28 0.62 0.64  1.13 -0.75 0.68  1.13 0.75 0.68
      -1.2 -0.65 0.8  -1.2 0.65 0.8  1.05 -0.62 0.8  1.05 0.62 0.8"/>
    <mesh name="jaw" vertex="
      -0.004 0.018 -0.028  -0.004 0.018 0.028  -0.004 -0.02 -0.028  -0.004 -0.02 0.028
      0.09 -0.026 -0.028  0.09 -0.026 0.028  0.089 -0.037 -0.028  0.089 -0.037 0.028
      0.02 -0.028 -0.028  0.02 -0.028 0.028  0.045 0.004 -0.028  0.045 0.004 0.028"/>
  </asset>

  <worldbody>
    <body name="rov">
      <freejoint name="rov"/>
      <inertial pos="0 0 0" mass="1862.87" fullinertia="525.39 794.20 691.23 1.44 33.41 2.6"/>
      <geom name="hull" class="hull" size="1.28 0.75 0.8"/>

      <geom class="foam" type="mesh" mesh="float"/>
      <geom class="frame" size="1.29 0.76 0.025" pos="0 0 0.385"/>
      <geom class="frame" size="1.28 0.72 0.02" pos="0 0 -0.7"/>
      <replicate count="2" offset="0 1.44 0">
        <geom class="frame" size="1.28 0.04 0.05" pos="0 -0.72 -0.75"/>
        <geom class="look" type="box" size="1.24 0.02 0.03" pos="0 -0.72 -0.22"/>
        <replicate count="4" offset="0.82 0 0">
          <geom class="frame" size="0.04 0.03 0.55" pos="-1.23 -0.72 -0.17"/>
        </replicate>
        <geom class="dark" size="0.022" fromto="-1.23 -0.72 -0.7 -0.41 -0.72 0.36"/>
        <geom class="dark" size="0.022" fromto="1.23 -0.72 -0.7 0.41 -0.72 0.36"/>
        <geom class="look" type="box" material="orange" size="0.45 0.035 0.04" pos="-0.5 -0.72 0.55"/>
      </replicate>
      <!-- Pressure bottles, the hydraulic unit, and the camera on its mount -->
      <geom class="tube" size="0.15" fromto="-0.9 0.42 -0.5 0.5 0.42 -0.5"/>
      <geom class="tube" size="0.15" fromto="-0.9 -0.42 -0.5 0.5 -0.42 -0.5"/>
      <geom class="tube" material="orange" size="0.2" fromto="-1.05 0 -0.3 0.2 0 -0.3"/>
      <geom class="frame" size="0.2 0.3 0.25" pos="0.75 0.1 -0.43"/>
      <geom class="dark" size="0.03" fromto="1.17 0 0.38 1.17 0 0.2"/>
      <geom class="tube" size="0.07" fromto="1.08 0 0.24 1.3 0 0.12"/>
      <geom class="dark" size="0.055" fromto="1.29 0 0.125 1.305 0 0.117"/>
      <replicate count="4" offset="0 0.38 0">
        <geom class="dark" size="0.06" fromto="1.22 -0.57 0.33 1.34 -0.57 0.27"/>
        <geom class="lens" size="0.05" fromto="1.335 -0.57 0.272 1.345 -0.57 0.267"/>
      </replicate>
      <!-- The lifting point and the tether -->
      <geom class="dark" size="0.1" fromto="0 0 0.8 0 0 0.9"/>
      <geom class="tube" material="orange" size="0.05" fromto="0 0 0.9 0 0 1.25"/>
      <geom class="tube" material="foam" size="0.02" fromto="0 0 1.25 -0.15 0 2.2"/>
      <geom class="tube" material="foam" size="0.02" fromto="-0.15 0 2.2 -2.5 0 9"/>
      <!-- Thrusters: four vectored, and the wells of the four vertical ones -->
      <replicate count="2" euler="0 0 180">
        <frame pos="0.412 0.505 0.129" zaxis="-1 1 0">
          <geom class="frame" type="mesh" mesh="duct"/>
          <geom class="look" type="capsule" size="0.055 0.14"/>
          <replicate count="3" euler="0 0 60"><geom class="look" type="box" material="orange" size="0.14 0.02 0.004"/></replicate>
        </frame>
        <frame pos="0.412 -0.505 0.129" zaxis="-1 -1 0">
          <geom class="frame" type="mesh" mesh="duct"/>
          <geom class="look" type="capsule" size="0.055 0.14"/>
          <replicate count="3" euler="0 0 60"><geom class="look" type="box" material="orange" size="0.14 0.02 0.004"/></replicate>
        </frame>
        <geom class="dark" size="0.18 0.004" pos="0.85 0.38 0.8"/>
        <geom class="dark" size="0.18 0.004" pos="0.85 -0.38 0.8"/>
        <geom class="tube" size="0.05 0.02" pos="0.85 0.38 0.8"/>
        <geom class="tube" size="0.05 0.02" pos="0.85 -0.38 0.8"/>
      </replicate>
      <light name="lamps" pos="1.36 -0.2 0.27" dir="0.6 -0.08 -0.8" cutoff="50" exponent="6" diffuse="0.5 0.46 0.36"
             specular="0.4 0.4 0.4" attenuation="0.8 0 0.03" castshadow="false"/>
      <camera name="pilot" pos="1.32 0 0.11" xyaxes="0 -1 0 0.75 0 0.66" fovy="70"/>

      <!-- The arm's base is rigid with the hull. Inertias are those of uniform boxes. -->
      <body name="arm_base" pos="1.3 -0.5 -0.615" gravcomp="0.2962">
        <inertial pos="-0.1016 -0.0014 -0.0098" mass="9.675" diaginertia="0.0512 0.0837 0.0957"/>
        <geom class="frame" size="0.12 0.099 0.07" pos="-0.12 0 -0.01"/>
        <body name="shoulder_link" gravcomp="0.2964">
          <joint name="azimuth" axis="0 0 1" range="-60 60" damping="100"/>
          <inertial pos="0.0397 0.0054 0.0174" mass="6.722" diaginertia="0.0426 0.0514 0.0295"/>
          <geom class="tube" size="0.06 0.11"/>
          <body name="upper_arm" pos="0.06955 0.00015 0.01536" euler="90 0 0" gravcomp="0.2963">
            <joint name="shoulder" axis="0 0 1" range="-90 90" damping="50"/>
            <inertial pos="0.3125 0.0175 0" mass="12.444" diaginertia="0.0379 0.4118 0.4157"/>
            <geom class="solid" type="capsule" size="0.065" fromto="0.1 0 0 0.556 0 0"/>
            <geom class="dark" size="0.068 0.07"/>
            <geom class="look" type="box" size="0.27 0.048 0.055" pos="0.28 0 0"/>
            <geom class="dark" size="0.024" fromto="0.06 0.085 0 0.34 0.085 0"/>
            <geom class="tube" size="0.012" fromto="0.34 0.085 0 0.56 0.07 0"/>
            <geom class="look" type="box" material="orange" size="0.12 0.018 0.057" pos="0.28 0 0"/>
            <body name="elbow_link" pos="0.55616 -0.01229 0" gravcomp="0.2963">
              <joint name="elbow" axis="0 0 1" range="-90 60" damping="50"/>
              <inertial pos="0.1253 -0.0747 0" mass="10.315" diaginertia="0.0718 0.0722 0.1028"/>
              <geom class="dark" size="0.066 0.075"/>
              <geom class="look" type="box" size="0.08 0.05 0.06" pos="0.07 -0.015 0" euler="0 0 -12"/>
              <geom class="tube" size="0.072" fromto="0.135 0.03 0 0.135 -0.19 0"/>
              <body name="forearm" pos="0.1349014 -0.1936267 0" euler="90 0 0" gravcomp="0.2963">
                <joint name="roll" axis="0 0 1" range="-135 135" damping="300"/>
                <inertial pos="0 0 0.158" mass="8.546" diaginertia="0.0962 0.0964 0.0327"/>
                <geom class="solid" type="capsule" size="0.07" fromto="0 0 -0.17 0 0 0.316"/>
                <geom class="dark" size="0.076 0.015" pos="0 0 0.012"/>
                <geom class="tube" size="0.056" fromto="0 0 0 0 0 0.28"/>
                <body name="wrist_link" pos="0 0 0.3159576" euler="-90 -90 0" gravcomp="0.2964">
                  <joint name="pitch" axis="0 0 1" range="-90 90" damping="10"/>
                  <inertial pos="0.104 0.0033 0" mass="3.902" diaginertia="0.0104 0.0211 0.0205"/>
                  <geom class="solid" type="capsule" size="0.06" fromto="0.05 0 0 0.19 0 0"/>
                  <geom class="dark" size="0.06 0.065"/>
                  <geom class="tube" size="0.054" fromto="0.03 0 0 0.18 0 0"/>
                  <geom class="dark" size="0.022" fromto="0.11 0.22 0 0.19 0.193 0"/>
                  <geom class="frame" size="0.012 0.075 0.008" pos="0.14 0.125 0"/>
                  <camera name="wrist" pos="0.2 0.19 0" xyaxes="0 0 1 0.33 0.94 0" fovy="48"/>
                  <light name="wrist_lamp" pos="0.175 0.14 0" dir="1 -0.12 0" cutoff="35" exponent="12"
                         diffuse="0.15 0.15 0.13" specular="0 0 0" attenuation="0.8 0 0.5" castshadow="false"/>
                  <body name="palm" pos="0.19304 0 0" euler="-90 0 0">
                    <joint name="wrist" axis="1 0 0" range="-360 360" damping="10"/>
                    <inertial pos="0.0244 0 0" mass="3.461" diaginertia="0.0077 0.0053 0.0055"/>
                    <geom class="dark" size="0.057" fromto="-0.012 0 0 0.03 0 0"/>
                    <geom class="look" type="box" size="0.018 0.055 0.034" pos="0.044 0 0"/>
                    <!-- The tool frame: x out between the jaws, which close along z, at the centre of a held bar. -->
                    <site name="tool" pos="0.165 0 0" euler="-90 0 0" group="4"/>
                    <!-- A fingertip is rigid with its finger: the two are one body. Its pad lies flat on a 43 mm bar. -->
                    <body name="left_finger_tip" pos="0.0444267 0.0391376 0">
                      <joint name="left_finger" axis="0 0 1" range="0 60" damping="5" armature="0.2"/>
                      <inertial pos="0.0627 -0.0105 0" mass="2.006" diaginertia="0.0011 0.0045 0.0045"/>
                      <geom name="left_pad" class="pad" size="0.04 0.01 0.028" pos="0.1156 -0.0221 0" euler="0 0 -7.28"/>
                      <geom class="look" type="box" size="0.04 0.018 0.024" pos="0.028 0 0"/>
                      <geom class="look" type="mesh" mesh="jaw" pos="0.0643 0 0"/>
                    </body>
                    <body name="right_finger_tip" pos="0.0444267 -0.0391376 0" euler="180 0 0">
                      <joint name="right_finger" axis="0 0 1" range="0 60" damping="5" armature="0.2"/>
                      <inertial pos="0.0627 -0.0105 0" mass="2.006" diaginertia="0.0011 0.0045 0.0045"/>
                      <geom name="right_pad" class="pad" size="0.04 0.01 0.028" pos="0.1156 -0.0221 0" euler="0 0 -7.28"/>
                      <geom class="look" type="box" size="0.04 0.018 0.024" pos="0.028 0 0"/>
                      <geom class="look" type="mesh" mesh="jaw" pos="0.0643 0 0"/>
                    </body>
                  </body>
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

  <!-- One ram drives both jaws. Its inertia, assumed, is their armature. -->
  <equality>
    <joint name="jaws" joint1="left_finger" joint2="right_finger" solimp="0.999 0.9999 0.01"/>
  </equality>

  <!-- A control is a joint speed in rad/s, within the arm's limits; a stiff servo follows its integral.
       The gains are assumed: the source's are softer, and lean on joint friction as large as the efforts. -->
  <actuator>
    <intvelocity name="azimuth" joint="azimuth" kp="2500" kv="220" ctrlrange="-0.17 0.17" inheritrange="1" forcerange="-200 200"/>
    <intvelocity name="shoulder" joint="shoulder" kp="3000" kv="320" ctrlrange="-0.17 0.17" inheritrange="1" forcerange="-5000 5000"/>
    <intvelocity name="elbow" joint="elbow" kp="2000" kv="150" ctrlrange="-0.15 0.15" inheritrange="1" forcerange="-300 300"/>
    <intvelocity name="roll" joint="roll" kp="2500" kv="0" ctrlrange="-0.25 0.25" inheritrange="1" forcerange="-1000 1000"/>
    <intvelocity name="pitch" joint="pitch" kp="700" kv="50" ctrlrange="-0.3 0.3" inheritrange="1" forcerange="-50 50"/>
    <intvelocity name="wrist" joint="wrist" kp="120" kv="0" ctrlrange="-0.15 0.15" inheritrange="1" forcerange="-10 10"/>
    <intvelocity name="jaws" joint="left_finger" kp="1000" kv="40" ctrlrange="-0.15 0.15" inheritrange="1" forcerange="-60 60"/>
  </actuator>
</mujoco>
