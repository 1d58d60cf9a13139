<!-- The seabed at z = 0 with the panel and the shelf of DAVE's demos: their main dimensions, in shapes of our own. -->
<mujoco model="seabed">
  <compiler angle="degree" eulerseq="XYZ" inertiafromgeom="false"/>
  <option integrator="implicitfast" timestep="0.01" jacobian="dense">
    <flag island="disable"/>
  </option>
  <size memory="2M"/>
  <statistic extent="4" center="1.5 0.5 1.8" meansize="0.1"/>
  <visual>
    <headlight ambient="0.25 0.3 0.33" diffuse="0.22 0.26 0.27" specular="0.05 0.05 0.05"/>
    <map fogstart="0.45" fogend="3.3" znear="0.005" zfar="12" shadowclip="1.3"/>
    <rgba fog="0.03 0.2 0.29 1"/>
    <quality shadowsize="2048" offsamples="4" numslices="20" numstacks="8"/>
  </visual>

  <default>
    <default class="structure"><geom type="box" group="3" friction="0.3" solimp="0.99 0.9999 0.002"/></default>
    <default class="scenery">
      <geom type="box" group="2" contype="0" conaffinity="0" material="girder"/>
      <default class="pipe"><geom type="cylinder" material="pipe"/></default>
      <default class="rock"><geom type="ellipsoid" material="rock"/></default>
    </default>
  </default>

  <asset>
    <texture name="water" type="skybox" builtin="flat" rgb1="0.03 0.2 0.29" rgb2="0.03 0.2 0.29" width="8" height="48"/>
    <texture name="silt" type="2d" builtin="flat" rgb1="0.5 0.5 0.42" mark="random" random="0.25" markrgb="0.42 0.43 0.37"
             width="256" height="256"/>
    <material name="silt" texture="silt" texrepeat="0.5 0.5" texuniform="true" specular="0"/>
    <material name="rock" rgba="0.33 0.35 0.32 1" specular="0"/>
    <material name="girder" rgba="0.86 0.66 0.14 1" specular="0.2"/>
    <material name="pipe" rgba="0.42 0.46 0.5 1" specular="0.5"/>
    <material name="face" rgba="0.36 0.4 0.43 1" specular="0"/>
    <material name="black" rgba="0.1 0.11 0.13 1"/>
    <material name="valve" rgba="0.85 0.3 0.1 1"/>
  </asset>

  <worldbody>
    <light name="surface" type="directional" pos="1 1 9" dir="-0.15 0.2 -1" diffuse="0.36 0.5 0.54" specular="0.1 0.1 0.1"/>
    <camera name="wide" pos="1.0 -3.9 2.95" xyaxes="0.98 -0.2 0 0.035 0.17 0.98" fovy="45"/>
    <camera name="panel" pos="1.3 -0.85 1.85" xyaxes="0.86 0.51 0 -0.14 0.24 0.96" fovy="45"/>
    <geom name="seabed" class="structure" type="plane" size="30 30 1" group="0" material="silt" friction="0.8"/>
    <geom class="rock" size="0.23 0.17 0.12" pos="-4.2 -4.6 0" euler="-11 -15 17"/>
    <geom class="rock" size="0.20 0.14 0.10" pos="-6.8 1.7 0" euler="-17 -6 133"/>
    <geom class="rock" size="0.17 0.12 0.08" pos="-0.6 -2.1 0" euler="-14 -4 54"/>
    <geom class="rock" size="0.31 0.22 0.15" pos="4.3 -5.6 0" euler="-4 -3 49"/>
    <geom class="rock" size="0.38 0.27 0.19" pos="-5.0 -1.9 0" euler="3 -15 155"/>
    <geom class="rock" size="0.19 0.13 0.09" pos="-3.0 -0.6 0" euler="-5 10 71"/>
    <geom class="rock" size="0.38 0.27 0.19" pos="-5.9 7.1 0" euler="15 -1 1"/>
    <geom class="rock" size="0.38 0.27 0.19" pos="3.9 2.0 0" euler="12 -8 105"/>
    <geom class="rock" size="0.25 0.18 0.13" pos="-1.9 -2.0 0" euler="-6 -1 66"/>
    <geom class="rock" size="0.13 0.09 0.06" pos="2.8 -5.4 0" euler="20 -3 132"/>
    <geom class="rock" size="0.17 0.12 0.09" pos="-2.9 8.0 0" euler="6 -8 162"/>
    <geom class="rock" size="0.22 0.16 0.11" pos="0.6 -2.1 0" euler="17 0 162"/>
    <geom class="rock" size="0.14 0.10 0.07" pos="-0.3 6.7 0" euler="-17 -6 71"/>
    <geom class="rock" size="0.19 0.13 0.09" pos="2.2 2.6 0" euler="1 -9 74"/>
    <geom class="rock" size="0.33 0.23 0.16" pos="-1.5 -5.4 0" euler="-2 0 4"/>
    <geom class="rock" size="0.16 0.11 0.08" pos="-3.1 -1.5 0" euler="6 19 174"/>
    <geom class="rock" size="0.17 0.12 0.09" pos="2.8 -1.9 0" euler="8 -2 34"/>
    <geom class="rock" size="0.16 0.11 0.08" pos="-4.0 2.4 0" euler="16 -20 93"/>
    <geom class="rock" size="0.35 0.25 0.18" pos="-6.5 -3.6 0" euler="3 -2 146"/>
    <geom class="rock" size="0.24 0.17 0.12" pos="-5.8 7.7 0" euler="-7 -13 15"/>
    <geom class="rock" size="0.30 0.21 0.15" pos="-6.3 4.3 0" euler="-11 18 10"/>
    <geom class="rock" size="0.37 0.26 0.18" pos="-3.1 -5.5 0" euler="-2 6 166"/>
    <geom class="pipe" size="0.11" fromto="-0.9 -0.6 0.12 -14 -4 0.1"/>
    <geom class="pipe" size="0.11" fromto="-0.9 0.6 0.12 -14 6 0.1"/>

    <!-- The face slopes at 45 degrees through x + z = 1.678. -->
    <body name="panel">
      <inertial pos="0 0 1" mass="500" diaginertia="750 195 750"/>
      <geom name="face" class="structure" size="0.2 0.9 0.342" pos="0.2946 0.45 1.1006" euler="0 -45 0"/>
      <geom name="deck" class="structure" size="0.943 1.455 0.3925" pos="0 0 0.3925"/>
      <geom name="tower" class="structure" size="0.38 1.455 0.745" pos="-0.563 0 1.53"/>

      <frame pos="0.436 0.45 1.242" euler="0 -45 0">
        <geom class="scenery" material="face" size="0.02 0.9 0.342" pos="-0.02 0 0"/>
        <geom class="scenery" material="black" size="0.195 0.88 0.33" pos="-0.205 0 0"/>
        <replicate count="2" offset="0 0 0.684"><geom class="scenery" size="0.022 0.92 0.02" pos="-0.018 0 -0.342"/></replicate>
        <replicate count="2" offset="0 1.8 0"><geom class="scenery" size="0.022 0.02 0.342" pos="-0.018 -0.9 0"/></replicate>
        <replicate count="6" offset="0 0.28 0">
          <geom class="pipe" material="black" size="0.04" fromto="0 -0.7 -0.22 0.003 -0.7 -0.22"/>
          <geom class="scenery" material="valve" size="0.004 0.034 0.008" pos="0.004 -0.7 -0.22"/>
        </replicate>
      </frame>
      <geom class="scenery" material="pipe" size="0.92 1.43 0.015" pos="0 0 0.765"/>
      <replicate count="2" offset="0 0 0.68">
        <replicate count="2" offset="1.786 0 0"><geom class="scenery" size="0.05 1.455 0.05" pos="-0.893 0 0.055"/></replicate>
        <replicate count="2" offset="0 2.81 0"><geom class="scenery" size="0.843 0.05 0.05" pos="0 -1.405 0.055"/></replicate>
      </replicate>
      <replicate count="3" offset="0 1.405 0">
        <geom class="scenery" size="0.045 0.045 0.37" pos="0.893 -1.405 0.39"/>
        <geom class="scenery" size="0.045 0.045 1.12" pos="-0.893 -1.405 1.13"/>
        <geom class="scenery" size="0.045 0.045 1.12" pos="-0.233 -1.405 1.13"/>
        <geom class="scenery" size="0.33 0.04 0.04" pos="-0.563 -1.405 2.225"/>
        <geom class="pipe" material="girder" size="0.03" fromto="0.893 -1.405 0.08 -0.233 -1.405 0.72"/>
      </replicate>
      <replicate count="2" offset="0.66 0 0"><geom class="scenery" size="0.05 1.455 0.05" pos="-0.893 0 2.225"/></replicate>
      <replicate count="4" offset="0 0.7 0">
        <geom class="pipe" type="capsule" size="0.2" fromto="-0.563 -1.05 0.95 -0.563 -1.05 1.7"/>
        <geom class="pipe" size="0.04" fromto="-0.563 -1.05 1.8 -0.563 -1.05 2.05"/>
        <geom class="pipe" material="valve" size="0.11" fromto="-0.563 -1.05 2.04 -0.563 -1.05 2.07"/>
        <geom class="pipe" size="0.07" fromto="-0.9 -1.05 0.4 0.7 -1.05 0.4"/>
      </replicate>

      <body name="shelf" pos="0.25 2.7 0">
        <inertial pos="0 0 0.8" mass="100" diaginertia="30 20 30"/>
        <geom name="shelf" class="structure" size="0.5 0.75 0.55" pos="0 0 0.55" friction="0.8"/>
        <geom class="pipe" material="girder" size="0.035" fromto="-0.65 -0.98 0 -0.65 -0.98 1.5"/>
        <geom class="pipe" material="valve" size="0.1" fromto="-0.65 -1.04 1.5 -0.65 -0.92 1.5"/>
        <replicate count="2" offset="0 0.13 0"><geom class="pipe" material="black" size="0.15" fromto="-0.65 -1.05 1.5 -0.65 -1.04 1.5"/></replicate>
        <geom class="scenery" material="pipe" size="0.48 0.73 0.02" pos="0 0 1.08"/>
        <geom class="scenery" size="0.5 0.75 0.04" pos="0 0 1.05"/>
        <replicate count="2" offset="0.9 0 0">
          <replicate count="2" offset="0 1.4 0"><geom class="scenery" size="0.04 0.04 0.52" pos="-0.45 -0.7 0.52"/></replicate>
          <geom class="pipe" material="girder" size="0.025" fromto="-0.45 -0.7 0.05 -0.45 0.7 1"/>
        </replicate>
      </body>
    </body>
  </worldbody>
</mujoco>
