<!-- DAVE's female socket, after the dimensions of its meshes. +x points out of it. The centre ring is left out:
     it would stand proud of the sensor plate and take the plug's push. -->
<mujoco model="female_socket">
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
    <material name="paint" rgba="0.93 0.2 0.1 1" specular="0.4" emission="0.15"/>
    <!-- A third of a guide prong: a bore of 112 mm that flares to 131 mm at the mouth. -->
    <mesh name="guide" vertex="
      0.005 -0.0140 0.056  0.005 0.0140 0.056
      0.047 -0.0140 0.056  0.047 0.0140 0.056
      0.08 -0.0163 0.0655  0.08 0.0163 0.0655
      0.08 -0.0196 0.0785  0.08 0.0196 0.0785
      0.005 -0.0196 0.0785  0.005 0.0196 0.0785"/>
  </asset>
  <worldbody>
    <body name="connector">
      <inertial pos="-0.04 0 0" mass="0.5" diaginertia="0.0015 0.002 0.002"/>
      <geom name="plate" class="solid" size="0.06" fromto="0.005 0 0 0.015 0 0"/>
      <geom class="solid" size="0.0785" fromto="-0.124 0 0 0.005 0 0"/>
      <replicate count="2" euler="180 0 0">
        <replicate count="3" euler="28 0 0">
          <geom class="solid" type="mesh" mesh="guide" euler="-28 0 0"/>
          <geom class="look" type="mesh" mesh="guide" euler="-28 0 0"/>
        </replicate>
      </replicate>
      <geom class="look" size="0.0785" fromto="-0.124 0 0 0.005 0 0"/>
      <geom class="look" material="paint" size="0.082" fromto="-0.04 0 0 -0.015 0 0"/>
      <geom class="look" material="dark" size="0.056" fromto="0.005 0 0 0.015 0 0"/>
    </body>
  </worldbody>
</mujoco>
