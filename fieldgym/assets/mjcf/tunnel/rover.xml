<mujoco model="rover">
  <!-- A skid-steer rover of 17 kg, 0.53 m long and 0.44 m wide. Every number is assumed. -->
  <compiler angle="radian"/>
  <option tolerance="1e-4"/>

  <default>
    <!-- Contacts are explicit pairs, which the task adds: that spares the broad phase. -->
    <geom contype="0" conaffinity="0" group="3"/>
    <!-- kv * timestep stays under a wheel's inertia, so the servo is stable without an implicit integrator. -->
    <joint axis="0 1 0" armature="0.025"/>
    <velocity kv="2.5" forcerange="-4 4" ctrlrange="-20 20"/>
    <default class="scenery">
      <geom group="2" rgba="0.16 0.17 0.19 1"/>
      <default class="tyre">
        <geom type="cylinder" size="0.1 0.03" zaxis="0 1 0" rgba="0.07 0.07 0.08 1"/>
      </default>
      <default class="hub">
        <geom type="box" size="0.06 0.033 0.015" rgba="0.7 0.7 0.72 1"/>
      </default>
    </default>
  </default>

  <worldbody>
    <body name="chassis" pos="0 0 0.1">
      <freejoint name="root"/>
      <inertial pos="0 0 0.02" mass="15" diaginertia="0.2 0.35 0.45"/>
      <geom name="bumper" type="capsule" size="0.22 0.045" zaxis="1 0 0"/>
      <geom name="shell" class="scenery" type="box" size="0.23 0.15 0.05" pos="0 0 0.02" rgba="1 0.77 0.25 1"/>
      <geom class="scenery" type="box" size="0.13 0.1 0.015" pos="-0.06 0 0.085"/>
      <geom class="scenery" type="cylinder" size="0.045 0.04" pos="0.12 0 0.11"/>
      <geom class="scenery" type="cylinder" size="0.006 0.14" pos="-0.17 0.08 0.24"/>
      <geom class="scenery" type="box" size="0.012 0.11 0.018" pos="0.24 0 0.04" rgba="1 1 0.9 1"/>
      <camera name="chase" pos="-0.8 0 0.62" xyaxes="0 -1 0 0.42 0 0.91" fovy="62"/>

      <!-- A wheel meets the ground as a sphere: one contact point, directly under its axle. -->
      <body name="front_left" pos="0.13 0.19 0">
        <joint name="front_left"/>
        <inertial pos="0 0 0" mass="0.5" diaginertia="0.002 0.003 0.002"/>
        <geom name="front_left" size="0.1"/>
        <geom class="tyre"/>
        <geom class="hub"/>
      </body>
      <body name="rear_left" pos="-0.13 0.19 0">
        <joint name="rear_left"/>
        <inertial pos="0 0 0" mass="0.5" diaginertia="0.002 0.003 0.002"/>
        <geom name="rear_left" size="0.1"/>
        <geom class="tyre"/>
        <geom class="hub"/>
      </body>
      <body name="front_right" pos="0.13 -0.19 0">
        <joint name="front_right"/>
        <inertial pos="0 0 0" mass="0.5" diaginertia="0.002 0.003 0.002"/>
        <geom name="front_right" size="0.1"/>
        <geom class="tyre"/>
        <geom class="hub"/>
      </body>
      <body name="rear_right" pos="-0.13 -0.19 0">
        <joint name="rear_right"/>
        <inertial pos="0 0 0" mass="0.5" diaginertia="0.002 0.003 0.002"/>
        <geom name="rear_right" size="0.1"/>
        <geom class="tyre"/>
        <geom class="hub"/>
      </body>
    </body>
  </worldbody>

  <actuator>
    <velocity name="front_left" joint="front_left"/>
    <velocity name="rear_left" joint="rear_left"/>
    <velocity name="front_right" joint="front_right"/>
    <velocity name="rear_right" joint="rear_right"/>
  </actuator>
</mujoco>
