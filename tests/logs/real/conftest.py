import mujoco
import numpy as np
import pytest

from fieldgym.physics import bind
from fieldgym.robots.subsea import Rig, load_robot
from fieldgym.sim import rotations


@pytest.fixture(scope="session")
def robot():
    return load_robot("bluerov2")


@pytest.fixture(scope="session")
def save():
    def save(path, columns):
        rows = np.column_stack(np.broadcast_arrays(*columns.values()))
        header = ",".join(columns)
        np.savetxt(path, rows, "%.9g", ",", header=header, comments="", encoding="utf-8")
        return path

    return save


@pytest.fixture(scope="session")
def dive():
    """A log's columns from a plain MuJoCo loop, which shares no code with `replay`."""

    def dive(robot, seconds, seed, effort=0.6, noise=0.0):
        random = np.random.default_rng(seed)
        spec = mujoco.MjSpec()
        spec.option.timestep = 0.01
        rig = Rig(spec, robot, autopilot=False, density=robot.density)
        data = mujoco.MjData(spec.compile())
        worlds = bind(data, *rig.parts)
        pose = [3, -2, -10, *rotations.from_rpy((0.05, -0.03, 2.5))]
        rig.place(worlds.all, np.array([pose]), robot.ready[None])
        # Runs along one axis at a time, at several speeds, with a little of everything else.
        effects = np.column_stack(
            [
                robot.thrusters.directions,
                np.cross(robot.thrusters.positions, robot.thrusters.directions),
            ]
        )
        mixer = (effects / np.abs(effects).max(axis=0)).T
        rows = []
        for tick in range(20 * seconds):
            if tick % 30 == 0 and tick:
                wanted = random.normal(0, 0.1, 6)
                wanted[tick // 30 % 6] = random.choice([-1, 1]) * random.uniform(0.4, 1)
                rig.thrusters.command[0] = np.round(np.clip(effort * wanted @ mixer, -1, 1), 2)
            attitude = data.qpos[3:7]
            velocity = rotations.unrotate(attitude, data.qvel[:3])
            motion = [*rotations.to_rpy(attitude), *data.qvel[3:6], *velocity, -data.qpos[2]]
            rows.append([tick / 20, *motion, *rig.arm.position[0], *rig.thrusters.command[0]])
            rig.arm.drive_joints(np.full((1, len(robot.ready)), 0.3 * np.sin(tick / 20)))
            worlds.step(5)

        thrusters = [f"thruster{number + 1}" for number in range(len(effects))]
        spreads = dict.fromkeys(("roll", "pitch", "yaw", "gyro_x", "gyro_y", "gyro_z"), 0.005)
        spreads |= dict.fromkeys(("u", "v", "w", "depth"), 0.01)
        joints = [f"arm_{name}" if name in spreads else name for name in robot.arm.joints]
        names = ("t", *spreads, *joints, *thrusters)
        columns = dict(zip(names, np.transpose(rows), strict=True))
        for name, spread in spreads.items():
            columns[name] += random.normal(0, noise * spread, len(rows))
        return columns

    return dive
