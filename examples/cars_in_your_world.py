"""A drag race in a world of your own: a stock Leaf against a changed one."""

import mujoco

from fieldgym.physics import bind
from fieldgym.physics.vehicle import Car

spec = mujoco.MjSpec.from_string(
    '<mujoco><worldbody><geom type="plane" size="0 0 1"/></worldbody></mujoco>'
)
tuned = {"base": "leaf", "motor": {"torque": 450, "power": 160e3}, "drivetrain": {"driven": "all"}}
cars = [Car("leaf", "stock"), Car(tuned, "tuned", pos=(0, 4, 0))]
for car in cars:
    car.attach(spec)
worlds = bind(mujoco.MjData(spec.compile()), *cars)

for car in cars:
    car.command[:] = (1.0, 0.0, 1, 0.0)  # throttle, steering, gear, brake
worlds.step(round(6 / worlds.timestep))

for car in cars:
    x, _, _, speed, _, _ = car.motion()[0]
    watt_hours = car.energy()["battery"][0] / 3600
    print(f"{car.name}: {x:.0f} m and {3.6 * speed:.0f} km/h after 6 s, on {watt_hours:.0f} Wh")
