"""Magic Formula tyres on a cart of your own, driven by its own motors, on two surfaces."""

import mujoco

from fieldgym.physics import bind
from fieldgym.physics.vehicle import Tyres

WHEELS = {"fl": "0.3 0.25", "fr": "0.3 -0.25", "rl": "-0.3 0.25", "rr": "-0.3 -0.25"}
spec = mujoco.MjSpec.from_string(
    '<mujoco><worldbody><geom type="plane" size="0 0 1"/><body pos="0 0 0.1"><freejoint/>'
    '<geom type="box" size="0.35 0.15 0.04" mass="20"/>'
    + "".join(
        f'<body pos="{xy} 0"><joint name="{name}" axis="0 1 0"/><geom name="{name}" size="0.1" mass="1"/></body>'
        for name, xy in WHEELS.items()
    )
    + '</body></worldbody><actuator><motor joint="rl"/><motor joint="rr"/></actuator></mujoco>'
)
tyres = Tyres(list(WHEELS))
tyres.attach(spec)
data = mujoco.MjData(spec.compile())
worlds = bind(data, tyres)

for surface in ("dry", "ice"):
    worlds.reset()
    tyres.set_surface(surface)
    data.ctrl = 2.0
    worlds.step(1000)  # or worlds.update() before each mj_step of your own
    print(
        f"{surface}: {data.qvel[0]:.2f} m/s after {data.time:.0f} s, rear slip ratio {tyres.slip[0, 2]:.2f}"
    )
