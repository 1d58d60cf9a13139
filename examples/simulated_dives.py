"""Writes dive1.csv to dive3.csv, which stand in for a real vehicle's logs.

They are simulated: a BlueROV2 whose thrusters give 15% less than its file says, with noisy sensors.
"""

import mujoco
import numpy as np

from fieldgym.physics import bind
from fieldgym.robots.subsea import Rig, load_robot

SECONDS = 12
RATE = 20  # rows per second
HOLD = 30  # rows for which a command lasts
NOISE = 0.005  # m/s and rad/s
COLUMNS = "t,qw,qx,qy,qz,depth,u,v,w,gyro_x,gyro_y,gyro_z"

robot = load_robot("bluerov2").changed({"thrusters.scale": 0.85})
directions = np.array(robot.thrusters.directions)
effects = np.hstack([directions, np.cross(robot.thrusters.positions, directions)])
mixer = (effects / np.abs(effects).max(axis=0)).T  # the thrusters' commands for each of six axes


def dive(seed: int) -> list[list[float]]:
    """Steps along or about one axis after another, with the arm still."""
    random = np.random.default_rng(seed)
    spec = mujoco.MjSpec()
    spec.option.timestep = 0.01
    rig = Rig(spec, robot, autopilot=False, density=robot.density)
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, *rig.parts)
    rig.place(worlds.all, np.array([[0, 0, -3, 1.0, 0, 0, 0]]), robot.ready[None])

    rows = []
    velocity = np.zeros(3)
    to_hull = np.zeros(4)
    for row in range(SECONDS * RATE):
        if row % HOLD == 0:
            effort = random.choice([-1, 1]) * random.uniform(0.3, 0.6)
            rig.thrusters.command[0] = effort * mixer[row // HOLD % 6]
        attitude = data.qpos[3:7]
        mujoco.mju_negQuat(to_hull, attitude)
        mujoco.mju_rotVecQuat(velocity, data.qvel[:3], to_hull)
        speeds = random.normal([*velocity, *data.qvel[3:6]], NOISE)
        rows.append([row / RATE, *attitude, -data.qpos[2], *speeds, *rig.thrusters.command[0]])
        worlds.step(round(1 / (RATE * worlds.timestep)))
    return rows


header = COLUMNS + "".join(f",thruster{number + 1}" for number in range(len(directions)))
for number in (1, 2, 3):
    np.savetxt(f"dive{number}.csv", dive(number), "%.5f", ",", header=header, comments="")
    print(f"Wrote dive{number}.csv")
