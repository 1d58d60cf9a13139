"""The latch on a model of your own: a ram pushes a peg into a dock until it locks."""

import mujoco

from fieldgym.physics import bind
from fieldgym.physics.mating import LatchConfig, Mating, Plug, Socket, State

spec = mujoco.MjSpec.from_string("""
<mujoco><worldbody>
  <body name="dock"><geom name="plate" type="box" size="0.01 0.06 0.06"/></body>
  <body name="peg" pos="0.3 0.005 0" gravcomp="1">
    <joint name="ram" type="slide" axis="-1 0 0" damping="600"/>
    <joint type="slide" axis="0 1 0" damping="50"/>
    <geom type="capsule" size="0.02" fromto="-0.04 0 0 0.1 0 0" mass="1"/>
  </body>
</worldbody><actuator><motor joint="ram"/></actuator></mujoco>""")
dock = Socket("dock", plate="plate", latch=LatchConfig(dwell=0.5, mating_force=30))
mating = Mating([dock], [Plug("peg")])
mating.attach(spec)
model = spec.compile()
data = mujoco.MjData(model)
parts = bind(data, mating)

data.ctrl[0] = 40.0  # N
for wanted in (State.JOINED, State.FIXED):
    while mating.state[0, 0] != wanted:
        parts.update()
        mujoco.mj_step(model, data)
    force = mating.applied_force[0, 0].round(1)
    print(f"{wanted.name} at {data.time:.2f} s, force on the peg {force} N")
