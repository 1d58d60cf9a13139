"""Magic Formula tyres on a cart of your own, driven by its own motors, on two surfaces."""

from pathlib import Path

import mujoco

from fieldgym.physics import bind
from fieldgym.physics.vehicle import Tyres

spec = mujoco.MjSpec.from_file(str(Path(__file__).parent / "models/cart.xml"))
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
