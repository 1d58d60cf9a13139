<mujoco model="tunnel search">
  <!-- The task adds the rovers of rover.xml, and draws each episode's tunnels. -->
  <compiler angle="radian"/>
  <option tolerance="1e-4"/>
  <statistic extent="30" center="14 -2 0"/>

  <visual>
    <headlight ambient="0.55 0.55 0.55" diffuse="0.25 0.25 0.25" specular="0 0 0"/>
    <global fovy="20"/>
    <map znear="0.012" zfar="40"/>
    <quality numslices="16" numstacks="8"/>
  </visual>

  <default>
    <geom contype="0" conaffinity="0" group="3"/>
  </default>

  <worldbody>
    <light type="directional" dir="0.35 0.5 -1" diffuse="0.4 0.4 0.38" specular="0 0 0" castshadow="false"/>
    <geom name="floor" type="plane" size="0 0 1" group="0" rgba="0.06 0.075 0.095 1"/>
  </worldbody>
</mujoco>
