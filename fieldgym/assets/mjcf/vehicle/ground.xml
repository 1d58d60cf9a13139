<mujoco model="open ground">
  <!-- An endless level plane under a summer sky. Cars add themselves; tasks draw their roads on it. -->
  <!-- Wheels rest on frictionless contacts, which PGS solves as well as Newton does, and sooner. -->
  <option timestep="0.01" solver="PGS">
    <flag island="disable"/>
  </option>
  <statistic extent="10" center="0 0 0.5"/>

  <visual>
    <headlight ambient="0.45 0.45 0.47" diffuse="0.2 0.2 0.2" specular="0.1 0.1 0.1"/>
    <map znear="0.1" zfar="60" fogstart="9" fogend="30" shadowclip="1"/>
    <rgba fog="0.78 0.86 0.94 1"/>
    <quality shadowsize="2048" numslices="20" numstacks="8" numquads="1"/>
    <global fovy="42"/>
  </visual>

  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.3 0.55 0.95" rgb2="1 1 1" width="128" height="128"/>
    <texture name="grass" type="2d" builtin="checker" rgb1="0.33 0.5 0.24" rgb2="0.31 0.47 0.22" width="64" height="64"/>
    <material name="grass" texture="grass" texrepeat="0.1 0.1" texuniform="true" specular="0"/>
  </asset>

  <worldbody>
    <light name="sun" type="directional" pos="6 8 20" dir="-0.3 -0.4 -1" diffuse="0.6 0.59 0.55" specular="0.4 0.4 0.4"/>
    <geom name="ground" type="plane" size="0 0 1" group="3"/>
    <!-- Drawn a little low, to leave room for the road. -->
    <geom name="grass" type="plane" size="0 0 20" pos="0 0 -0.06" material="grass" group="2" contype="0" conaffinity="0"/>
  </worldbody>
</mujoco>
