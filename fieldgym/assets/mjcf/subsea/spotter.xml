<!-- A small inspection vehicle with a camera, of about a BlueROV2's size. All its numbers are assumed.
     Frames are x forward, y left, z up. Its buoyancy, drag and thrust come from fieldgym.physics. -->
<mujoco model="spotter">
  <compiler angle="degree" eulerseq="XYZ" inertiafromgeom="false"/>
  <option integrator="implicitfast" timestep="0.01" jacobian="dense">
    <flag island="disable"/>
  </option>
  <size memory="2M"/>

  <default>
    <default class="look">
      <geom type="cylinder" group="2" contype="0" conaffinity="0" material="frame"/>
    </default>
  </default>

  <asset>
    <material name="foam" rgba="0.1 0.55 0.95 1" specular="0.3" emission="0.35"/>
    <material name="frame" rgba="0.16 0.17 0.2 1" specular="0.3"/>
    <material name="steel" rgba="0.72 0.75 0.78 1" specular="0.8" shininess="0.7"/>
    <material name="lamp" rgba="1 1 0.92 1" emission="1"/>
    <mesh name="duct" builtin="supertorus" params="10 0.16 1 1" scale="0.043 0.043 0.16"/>
  </asset>

  <worldbody>
    <body name="hull">
      <inertial pos="0 0 0" mass="13" diaginertia="0.3 0.3 0.4"/>
      <geom name="hull" type="box" size="0.23 0.24 0.13" group="3"/>
      <camera name="camera" pos="0.24 0 0.02" xyaxes="0 -1 0 0.342 0 0.94" fovy="70"/>
      <light name="lamps" pos="0.25 0 -0.06" dir="0.94 0 -0.3" cutoff="40" exponent="8" diffuse="0.45 0.45 0.4"
             specular="0.1 0.1 0.1" attenuation="0.7 0 0.4" castshadow="false"/>
      <geom class="look" material="steel" size="0.056" fromto="-0.17 0 0.02 0.16 0 0.02"/>
      <geom class="look" type="sphere" size="0.052" pos="0.16 0 0.02"/>
      <geom class="look" size="0.04" fromto="-0.15 0 -0.08 0.15 0 -0.08"/>
      <geom class="look" material="steel" size="0.018" fromto="-0.12 0 0.07 -0.12 0 0.17"/>
      <geom class="look" type="sphere" size="0.026" pos="-0.12 0 0.18" rgba="1 0.77 0.25 1"/>
      <replicate count="2" euler="0 0 180">
        <geom class="look" type="box" size="0.22 0.006 0.02" pos="0 0.16 -0.11"/>
        <geom class="look" type="box" size="0.22 0.006 0.015" pos="0 0.16 0.04"/>
        <geom class="look" type="box" size="0.012 0.16 0.006" pos="0.14 0 -0.12"/>
        <geom class="look" type="box" material="foam" size="0.2 0.05 0.035" pos="0 0.112 0.09"/>
        <replicate count="2" offset="0.41 0 0"><geom class="look" type="box" size="0.015 0.006 0.08" pos="-0.205 0.16 -0.03"/></replicate>
        <replicate count="2" offset="0.24 0 0"><geom class="look" type="mesh" mesh="duct" pos="-0.12 0.21 0.07"/></replicate>
        <geom class="look" type="mesh" mesh="duct" pos="0.15 0.1 -0.03" zaxis="1 -1 0"/>
        <geom class="look" type="mesh" mesh="duct" pos="0.15 -0.1 -0.03" zaxis="1 1 0"/>
      </replicate>
      <replicate count="2" offset="0 0.26 0">
        <geom class="look" material="lamp" size="0.02" fromto="0.2 -0.13 -0.09 0.23 -0.13 -0.095"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
