<?xml version="1.0"?>
<!-- A small electric arm of six joints, made up for this example. It stands along +z, 0.62 m tall. -->
<robot name="example_arm">
  <material name="shell"><color rgba="0.92 0.93 0.95 1"/></material>
  <material name="motor"><color rgba="0.9 0.3 0.1 1"/></material>

  <link name="base">
    <inertial><origin xyz="0 0 0.02"/><mass value="0.25"/><inertia ixx="8.96e-05" iyy="8.96e-05" izz="1.12e-04" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.03" length="0.04"/></geometry></collision>
    <visual><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.03" length="0.04"/></geometry><material name="motor"/></visual>
  </link>

  <joint name="slew" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.04"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="15" velocity="0.8"/>
  </joint>
  <link name="turret">
    <inertial><origin xyz="0 0 0.02"/><mass value="0.18"/><inertia ixx="5.93e-05" iyy="5.93e-05" izz="7.06e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.028" length="0.04"/></geometry></collision>
    <visual><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.028" length="0.04"/></geometry><material name="shell"/></visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.04"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" effort="20" velocity="0.8"/>
  </joint>
  <link name="upper_arm">
    <inertial><origin xyz="0 0 0.11"/><mass value="0.34"/><inertia ixx="1.41e-03" iyy="1.41e-03" izz="7.50e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.11"/><geometry><cylinder radius="0.021" length="0.22"/></geometry></collision>
    <visual><origin xyz="0 0 0.11"/><geometry><cylinder radius="0.021" length="0.22"/></geometry><material name="shell"/></visual>
    <visual><origin rpy="1.5708 0 0"/><geometry><cylinder radius="0.026" length="0.054"/></geometry><material name="motor"/></visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="elbow_housing"/><origin xyz="0 0 0.22"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" effort="15" velocity="0.8"/>
  </joint>
  <link name="elbow_housing">
    <inertial><origin xyz="0 0 0.035"/><mass value="0.16"/><inertia ixx="8.84e-05" iyy="8.84e-05" izz="4.61e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.035"/><geometry><cylinder radius="0.024" length="0.07"/></geometry></collision>
    <visual><origin xyz="0 0 0.035"/><geometry><cylinder radius="0.024" length="0.07"/></geometry><material name="motor"/></visual>
    <visual><origin rpy="1.5708 0 0"/><geometry><cylinder radius="0.029" length="0.06"/></geometry><material name="motor"/></visual>
  </link>

  <joint name="twist" type="revolute">
    <parent link="elbow_housing"/><child link="forearm"/><origin xyz="0 0 0.07"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="6" velocity="0.8"/>
  </joint>
  <link name="forearm">
    <inertial><origin xyz="0 0 0.075"/><mass value="0.18"/><inertia ixx="3.52e-04" iyy="3.52e-04" izz="2.92e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.075"/><geometry><cylinder radius="0.018" length="0.15"/></geometry></collision>
    <visual><origin xyz="0 0 0.075"/><geometry><cylinder radius="0.018" length="0.15"/></geometry><material name="shell"/></visual>
  </link>

  <joint name="bend" type="revolute">
    <parent link="forearm"/><child link="wrist_housing"/><origin xyz="0 0 0.15"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" effort="6" velocity="0.8"/>
  </joint>
  <link name="wrist_housing">
    <inertial><origin xyz="0 0 0.035"/><mass value="0.11"/><inertia ixx="5.70e-05" iyy="5.70e-05" izz="2.43e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.035"/><geometry><cylinder radius="0.021" length="0.07"/></geometry></collision>
    <visual><origin xyz="0 0 0.035"/><geometry><cylinder radius="0.021" length="0.07"/></geometry><material name="motor"/></visual>
    <visual><origin rpy="1.5708 0 0"/><geometry><cylinder radius="0.026" length="0.054"/></geometry><material name="motor"/></visual>
  </link>

  <joint name="roll" type="revolute">
    <parent link="wrist_housing"/><child link="flange"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="3" velocity="0.8"/>
  </joint>
  <link name="flange">
    <inertial><origin xyz="0 0 -0.015"/><mass value="0.05"/><inertia ixx="8.26e-06" iyy="8.26e-06" izz="9.02e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.015"/><geometry><cylinder radius="0.019" length="0.03"/></geometry></collision>
    <visual><origin xyz="0 0 -0.015"/><geometry><cylinder radius="0.019" length="0.03"/></geometry><material name="shell"/></visual>
  </link>
</robot>
