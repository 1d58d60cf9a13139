<!-- DAVE's female plug, after the dimensions of its meshes. The mouth faces -x. Mass properties are assumed, and
     the bar has the male plug's section in place of a diamond. -->
<mujoco model="female_plug">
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
    <material name="paint" rgba="0.1 0.7 0.42 1" specular="0.4" emission="0.15"/>
    <!-- An eighth of the sleeve: a lead-in of 110 mm that narrows to a bore of 86 mm. -->
    <mesh name="stave" vertex="
      0 -0.0228 0.055  0 0.0228 0.055
      0.019 -0.0178 0.043  0.019 0.0178 0.043
      0.118 -0.0178 0.043  0.118 0.0178 0.043
      0.118 -0.0237 0.0573  0.118 0.0237 0.0573
      0 -0.0237 0.0573  0 0.0237 0.0573"/>
  </asset>
  <worldbody>
    <body name="connector">
      <inertial pos="0.125 0 0" mass="5" diaginertia="0.012 0.045 0.045"/>
      <!-- A receptacle's pin (contype 2) meets the staves. All else meets one cylinder, which is cheaper. -->
      <geom name="nose" class="solid" conaffinity="1" size="0.062" fromto="0 0 0 0.143 0 0"/>
      <replicate count="8" euler="45 0 0">
        <geom class="solid" type="mesh" mesh="stave" contype="0" conaffinity="2"/>
        <geom class="look" type="mesh" mesh="stave"/>
      </replicate>
      <geom name="bar" class="solid" type="box" size="0.016 0.0725 0.0215" pos="0.341 0 0"/>
      <geom class="solid" type="capsule" size="0.01" fromto="0.15 0.054 0 0.325 0.054 0"/>
      <geom class="solid" type="capsule" size="0.01" fromto="0.15 -0.054 0 0.325 -0.054 0"/>
      <geom class="solid" type="capsule" size="0.035" fromto="0.16 0 0 0.21 0 0"/>

      <geom class="look" material="paint" size="0.064" fromto="0.06 0 0 0.143 0 0"/>
      <geom class="look" material="dark" type="capsule" size="0.035" fromto="0.143 0 0 0.21 0 0"/>
      <geom class="look" size="0.01" fromto="0.143 0.054 0 0.325 0.054 0"/>
      <geom class="look" size="0.01" fromto="0.143 -0.054 0 0.325 -0.054 0"/>
      <geom class="look" material="paint" type="box" size="0.016 0.0725 0.0215" pos="0.341 0 0"/>
    </body>
  </worldbody>
</mujoco>
