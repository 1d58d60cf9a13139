"""Magic Formula tyres on a cart of your own, driven by its own motors, on two surfaces."""

import mujoco

from fieldgym.physics import bind
from fieldgym.physics.vehicle import Tyres

CART = """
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
"""

spec = mujoco.MjSpec.from_string(CART)
tyres = Tyres(["fl", "fr", "rl", "rr"])
tyres.attach(spec)
data = mujoco.MjData(spec.compile())
worlds = bind(data, tyres)

for surface in ("dry", "ice"):
    worlds.reset()
    tyres.set_surface(surface)
    data.ctrl = 2.0
    worlds.step(1000)  # or worlds.update() before each mj_step of your own
    speed = data.qvel[0]
    rear_slip = tyres.slip[0, 2]
    print(f"{surface}: {speed:.2f} m/s after {data.time:.0f} s, rear slip ratio {rear_slip:.2f}")
