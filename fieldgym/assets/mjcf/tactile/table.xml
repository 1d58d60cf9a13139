<!--
  A table whose top is the plane z = 0, and the iCub's torso behind it. Arms attach at the frame "robot".
  The origin lies where the right hand reaches best, and x is the way that hand points: 30 degrees inwards.
-->
<mujoco model="icub_table">
  <option timestep="0.01" integrator="discrete" cone="elliptic" impratio="10" fricmix="min" tolerance="1e-6"/>
  <statistic extent="0.8" center="0 0.1 0.2"/>

  <visual>
    <global fovy="36"/>
    <headlight ambient="0.38 0.38 0.4" diffuse="0.32 0.32 0.32" specular="0.05 0.05 0.05"/>
    <quality shadowsize="2048" numslices="20" numstacks="10"/>
    <map znear="0.03" shadowclip="0.8"/>
  </visual>

  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.24 0.29 0.36" rgb2="0.07 0.09 0.12" width="64" height="64"/>
    <material name="table" rgba="0.72 0.6 0.45 1" specular="0.1"/>
    <material name="shell" rgba="0.93 0.93 0.94 1" specular="0.5" shininess="0.6"/>
    <material name="dark" rgba="0.2 0.21 0.24 1" specular="0.4"/>
    <material name="red" rgba="0.78 0.1 0.12 1" specular="0.5" shininess="0.6"/>
    <material name="led" rgba="1 0.35 0.45 1" emission="0.7"/>
  </asset>

  <default>
    <default class="scenery">
      <geom group="2" contype="0" conaffinity="0" material="shell"/>
    </default>
  </default>

  <worldbody>
    <light type="directional" pos="0.5 0.2 1.2" dir="-0.3 -0.2 -1" diffuse="0.5 0.49 0.46"/>
    <geom name="table" type="plane" size="1 1 0.1" group="3" condim="6" friction="0.8 0.002 0.001" solimp="0.98 0.995 0.001"/>

    <frame name="robot" pos="-0.139 0.248 0.17" euler="0 0 -30" childclass="scenery">
      <geom type="box" pos="0.47 0 -0.185" size="0.35 0.6 0.015" material="table"/>
      <geom type="cylinder" pos="0 0 -0.4" size="0.04 0.35" material="dark"/>
      <geom type="ellipsoid" pos="0 0 -0.06" size="0.07 0.09 0.06"/>
      <geom type="cylinder" pos="0 0 0.02" size="0.052 0.06" material="dark"/>
      <geom type="ellipsoid" pos="0.004 0 0.135" size="0.078 0.098 0.105"/>
      <geom type="ellipsoid" pos="0.036 0 0.15" size="0.051 0.064 0.052" material="red"/>
      <geom type="cylinder" pos="0 0 0.25" size="0.026 0.03" material="dark"/>
      <frame pos="0.012 0 0.34" euler="0 22 -12">
        <geom type="ellipsoid" size="0.078 0.076 0.078"/>
        <geom type="ellipsoid" pos="0.018 0 -0.03" size="0.055 0.055 0.05"/>
        <geom type="cylinder" pos="-0.005 0 -0.005" size="0.02 0.079" euler="90 0 0" material="dark"/>
        <geom pos="0.053 0.033 0" size="0.0215"/>
        <geom pos="0.053 -0.033 0" size="0.0215"/>
        <geom pos="0.0665 0.034 -0.002" size="0.0105" material="dark"/>
        <geom pos="0.0665 -0.035 -0.002" size="0.0105" material="dark"/>
        <geom type="capsule" size="0.002" fromto="0.067 0.02 0.034 0.057 0.044 0.03" material="led"/>
        <geom type="capsule" size="0.002" fromto="0.067 -0.02 0.034 0.057 -0.044 0.03" material="led"/>
        <geom type="capsule" size="0.002" fromto="0.069 -0.012 -0.046 0.069 0.012 -0.046" material="led"/>
      </frame>
    </frame>
  </worldbody>
</mujoco>
