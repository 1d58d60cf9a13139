<!-- DAVE's male plug, after the dimensions of its meshes. The nose points along -x. Mass properties are assumed. -->
<mujoco model="male_plug">
  <compiler angle="degree" inertiafromgeom="false"/>
  <default>
    <default class="solid">
      <geom type="cylinder" group="3" conaffinity="3" friction="0.3" solimp="0.99 0.9999 0.002"/>
    </default>
    <default class="look">
      <geom type="cylinder" group="2" contype="0" conaffinity="0" material="steel"/>
    </default>
  </default>
  <asset>
    <material name="steel" rgba="0.75 0.77 0.8 1" specular="0.8" shininess="0.7"/>
    <material name="dark" rgba="0.1 0.1 0.12 1"/>
    <material name="paint" rgba="0.93 0.2 0.1 1" specular="0.4" emission="0.15"/>
  </asset>
  <worldbody>
    <body name="connector">
      <inertial pos="0.045 0 0" mass="4.5" diaginertia="0.014 0.024 0.03"/>
      <geom name="nose" class="solid" size="0.05" fromto="-0.064 0 0 0.004 0 0"/>
      <geom name="shell" class="solid" type="box" size="0.0415 0.088 0.051" pos="0.0455 0 0"/>
      <geom name="bar" class="solid" type="box" size="0.016 0.083 0.0215" pos="0.205 0 0"/>
      <geom class="solid" type="capsule" size="0.011" fromto="0.09 0.062 0 0.19 0.062 0"/>
      <geom class="solid" type="capsule" size="0.011" fromto="0.09 -0.062 0 0.19 -0.062 0"/>

      <geom class="look" size="0.05" fromto="-0.064 0 0 0.004 0 0"/>
      <geom class="look" material="dark" size="0.038" fromto="-0.0645 0 0 -0.06 0 0"/>
      <geom class="look" material="dark" size="0.0565" fromto="-0.017 0 0 -0.009 0 0"/>
      <geom class="look" material="paint" size="0.051" fromto="0.004 0.037 0 0.087 0.037 0"/>
      <geom class="look" material="paint" size="0.051" fromto="0.004 -0.037 0 0.087 -0.037 0"/>
      <geom class="look" material="paint" type="box" size="0.0415 0.037 0.051" pos="0.0455 0 0"/>
      <geom class="look" material="dark" size="0.037" fromto="0.087 0 0 0.132 0 0"/>
      <geom class="look" size="0.011" fromto="0.087 0.062 0 0.19 0.062 0"/>
      <geom class="look" size="0.011" fromto="0.087 -0.062 0 0.19 -0.062 0"/>
      <geom class="look" material="paint" type="box" size="0.016 0.083 0.0215" pos="0.205 0 0"/>
    </body>
  </worldbody>
</mujoco>
