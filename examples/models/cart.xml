<mujoco>
  <default><joint axis="0 1 0"/><geom size="0.1" mass="1"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 0.1">
      <freejoint/>
      <geom type="box" size="0.35 0.15 0.04" mass="20"/>
      <body pos="0.3 0.25 0"><joint name="fl"/><geom name="fl"/></body>
      <body pos="0.3 -0.25 0"><joint name="fr"/><geom name="fr"/></body>
      <body pos="-0.3 0.25 0"><joint name="rl"/><geom name="rl"/></body>
      <body pos="-0.3 -0.25 0"><joint name="rr"/><geom name="rr"/></body>
    </body>
  </worldbody>
  <actuator><motor joint="rl"/><motor joint="rr"/></actuator>
</mujoco>
