<!-- DAVE's male receptacle, after the dimensions of its meshes. +x points out of it. -->
<mujoco model="male_socket">
  <compiler angle="degree" inertiafromgeom="false"/>
  <default>
    <default class="solid">
      <geom type="cylinder" group="3" conaffinity="1" friction="0.3" solimp="0.99 0.9999 0.002"/>
    </default>
    <default class="look">
      <geom type="cylinder" group="2" contype="0" conaffinity="0" material="steel"/>
    </default>
  </default>
  <asset>
    <material name="steel" rgba="0.75 0.77 0.8 1" specular="0.8" shininess="0.7"/>
    <material name="dark" rgba="0.1 0.1 0.12 1"/>
    <material name="paint" rgba="0.1 0.7 0.42 1" specular="0.4" emission="0.15"/>
  </asset>
  <worldbody>
    <body name="connector">
      <inertial pos="0.04 0 0" mass="0.5" diaginertia="0.0004 0.0006 0.0006"/>
      <geom name="plate" class="solid" size="0.06" fromto="0 0 0 0.015 0 0"/>
      <geom name="pin" class="solid" contype="2" conaffinity="0" size="0.0343" fromto="0.013 0 0 0.098 0 0"/>
      <geom class="look" material="paint" size="0.075" fromto="0 0 0 0.008 0 0"/>
      <geom class="look" size="0.048" fromto="0 0 0 0.014 0 0"/>
      <geom class="look" size="0.0343" fromto="0.013 0 0 0.098 0 0"/>
      <geom class="look" material="dark" size="0.024" fromto="0.09 0 0 0.0985 0 0"/>
    </body>
  </worldbody>
</mujoco>
