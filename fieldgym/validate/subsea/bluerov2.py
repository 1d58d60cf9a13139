"""The BlueROV2 against measurements of real ones.

Top speeds are from von Benzon et al. 2022, whose drag and thrust curve the model has: they show
that the two are joined as measured, and do not test the coefficients. Tilts are from Hannah
Kolano's pool trials of 2023. The centre of buoyancy was fitted to runs that hold both postures,
so these guard that fit. docs/logs.md has the runs that test it.
"""

import math
from collections.abc import Iterator

import numpy as np

from fieldgym.physics.marine.thrusters import CommandedThrusters
from fieldgym.physics.marine.water import Water
from fieldgym.robots.subsea import Robot, load_robot, statics
from fieldgym.validate import Check, within
from fieldgym.validate.subsea.tank import AXES, Tank

_TOP_SPEEDS = {"surge": 0.72, "sway": 0.63, "heave": 0.71}  # m/s
_SPEED_TOLERANCE = 0.1  # as a share
_RUN_UP = 4.0  # s

# The arm's readings, then the measured roll and pitch in degrees.
_TILTS = {
    "stowed": ((3.07, 0.075, 0.027, 1.61), 3.95, 1.5),
    "folded back": ((3.52, 3.08, 1.71, 3.13), 6.6, -8.8),
}
_TILT_TOLERANCE = 1.5  # degrees; the trials' two instruments differ by up to 1.7


def checks(timestep: float) -> Iterator[Check]:
    robot = load_robot("bluerov2")
    for axis, measured in _TOP_SPEEDS.items():
        speed = _top_speed(robot, axis, timestep)
        yield within(f"BlueROV2 top speed, {axis}", speed, measured, _SPEED_TOLERANCE, "m/s")
    for name, (readings, roll, pitch) in _TILTS.items():
        balance = statics.balance(robot, np.array(readings), robot.density)
        for axis, angle, measured in (
            ("roll", balance.roll, roll),
            ("pitch", balance.pitch, pitch),
        ):
            label = f"BlueROV2 at rest with its arm {name}, {axis}"
            yield Check(label, math.degrees(angle), measured, _TILT_TOLERANCE, "deg")


def _top_speed(robot: Robot, axis: str, timestep: float) -> float:
    """On a rail at full command: neutral and without the arm, as the measured vehicle was."""
    hull = robot.hull(robot.density)
    neutral = hull.hydrodynamics.merged({"volume": hull.mass / robot.density})
    thrusters = CommandedThrusters("rov", robot.thrusters, robot.thrust_curve)
    spec = robot.spec(robot.density, arm=False)
    tank = Tank(spec, (thrusters, Water("rov", neutral)), timestep, axis)
    number = AXES.index(axis)
    thrusters.command[0] = np.sign(np.array(robot.thrusters.directions)[:, number])
    return float(tank.run(_RUN_UP)[number])
