<!-- A panel, a wrist camera and two jaws on a block: what the manual's parts are attached to. -->
<mujoco>
  <worldbody>
    <light pos="1 0 2"/>
    <body name="panel"><geom type="box" size="0.01 0.5 0.5" pos="-0.2 0 0"/></body>
    <camera name="wrist" pos="1.5 0 0.8" xyaxes="0 1 0 -0.4 0 1"/>
    <body name="left_jaw" pos="1 0 0.5">
      <geom type="box" size="0.005 0.02 0.02"/>
    </body>
    <body name="block" pos="1.0199 0 0.5" gravcomp="1">
      <freejoint/>
      <geom type="box" size="0.015 0.01 0.01"/>
    </body>
    <body name="right_jaw" pos="1.0398 0 0.5">
      <geom type="box" size="0.005 0.02 0.02"/>
    </body>
  </worldbody>
</mujoco>
