"""Water, a gusting current, thrusters and station keeping on a small vehicle of your own."""

import mujoco

from fieldgym.physics import bind
from fieldgym.physics.marine.autopilot import Autopilot
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.thrusters import ThrusterLayout, Thrusters
from fieldgym.physics.marine.water import Hydrodynamics, Water

spec = mujoco.MjSpec.from_string("""
<mujoco><worldbody><body name="auv">
  <freejoint/><geom type="box" size="0.25 0.17 0.12" mass="12"/>
</body></worldbody></mujoco>""")

hull = Hydrodynamics(
    volume=0.0118,
    buoyancy_centre=(0, 0, 0.03),
    added_mass=(6, 12, 14, 0.1, 0.1, 0.1),
    quadratic_drag=(18, 22, 37, 1, 1, 1),
)
# Two thrusters push ahead and steer, one pushes sideways, and one lifts.
layout = ThrusterLayout(
    positions=[(0, 0.2, 0), (0, -0.2, 0), (0, 0, 0), (0, 0, 0)],
    directions=[(1, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)],
    max_thrust=40,
)
current = Current(CurrentConfig(speed=0.4, heading=0.5, spread=(0.05, 0.2, 0)))
thrusters = Thrusters("auv", layout)
autopilot = Autopilot(thrusters, inertia=(18, 24, 26, 0.3, 0.4, 0.5), bandwidth=3)
water = Water("auv", hull, current)

parts = [current, autopilot, thrusters, water]  # they update in this order
for part in parts:
    part.attach(spec)
data = mujoco.MjData(spec.compile())
worlds = bind(data, *parts)
worlds.step(5000)

offset = data.qpos[:3].round(3)
print(f"after {data.time:.0f} s: {offset} m off station, thrust {thrusters.thrust[0].round(1)} N")
