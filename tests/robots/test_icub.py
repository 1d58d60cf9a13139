import mujoco
import numpy as np
import pytest

from fieldgym.envs.tactile.reach import Reach, pose_of
from fieldgym.physics import bind
from fieldgym.robots.icub import ARM_JOINTS, arm_spec, finger_angles, hand_skin, table_scene
from fieldgym.sim import rotations

ARM = np.radians([-40, 50, 30, 60, 30, -10, 5])


def settled(spec, motors):
    spec.option.gravity = 0, 0, 0
    data = mujoco.MjData(spec.compile())
    data.qpos[:7] = data.act[:] = data.ctrl[:7] = ARM
    for share in np.linspace(0, 1, 20):
        data.ctrl[7:] = share * np.radians(motors)
        mujoco.mj_step(data.model, data, 5)
    mujoco.mj_step(data.model, data, 100)
    return data


def test_free_fingers_follow_the_robots_coupling():
    data = settled(arm_spec(), [15, 10, 20, 40, 30, 80, 50, 60, 120])
    expected = [10, 20, 20, 20, -15, 30, 40, 40, 50, 30, 30, 15, 40, 40, 40, 15, 40, 40, 40]
    assert np.degrees(data.qpos[7:]) == pytest.approx(expected, abs=0.2)
    assert np.degrees(finger_angles(data.ctrl[7:])) == pytest.approx(expected)


def test_a_blocked_finger_wraps():
    spec = arm_spec()
    spec.body("hand").add_geom(
        type=mujoco.mjtGeom.mjGEOM_SPHERE,
        size=(0.008, 0, 0),
        pos=(0.03, 0.009, 0.008),
        conaffinity=1,
    )
    data = settled(spec, [60, 0, 0, 0, 0, 0, 0, 0, 150])
    first, second, third = (np.degrees(data.joint(f"ring{number}").qpos[0]) for number in (1, 2, 3))
    assert first < 30 and min(second, third) > 40  # all three would be 50 in free motion


def test_the_hand_follows_the_robots_denavit_hartenberg_table():
    rows = [(0, -107.74, 90, -90), (0, 0, -90, -90), (-15, -152.28, -90, -105), (15, 0, 90, 0)]
    rows += [(0, -141.3, 90, -90), (0, 0, 90, 90), (62.5, 25.98, 0, 180)]

    def by_table(angles):
        position, turn = np.zeros(3), np.array([1.0, 0, 0, 0])
        for (a, d, alpha, offset), angle in zip(rows, angles, strict=True):
            turn = rotations.multiply(
                turn, rotations.from_rotvec((0, 0, angle + np.radians(offset)))
            )
            position = position + rotations.rotate(turn, (a / 1000, 0, d / 1000))
            turn = rotations.multiply(turn, rotations.from_rotvec((np.radians(alpha), 0, 0)))
        return position, turn

    def by_model(angles):
        data = mujoco.MjData(arm_spec().compile())
        data.qpos[:7] = angles
        mujoco.mj_kinematics(data.model, data)
        return data.body("hand").xpos.copy(), data.body("hand").xquat.copy()

    def motion(forward):
        (start, turn), (end, _) = forward(np.zeros(7)), forward(ARM)
        return rotations.unrotate(turn, end - start)

    assert motion(by_model) == pytest.approx(motion(by_table), abs=1e-5)


def test_the_left_arm_and_its_taxels_mirror_the_right():
    spec, skins = table_scene(), [hand_skin(side) for side in ("left", "right")]
    for skin in skins:
        skin.attach(spec)
    data = mujoco.MjData(spec.compile())
    data.qpos = np.tile(np.concatenate([ARM, np.linspace(0.1, 1, 19)]), 2)
    bind(data, *skins)
    shoulders = data.body("l_shoulder").xpos, data.body("r_shoulder").xpos
    across = np.subtract(*shoulders) / np.linalg.norm(np.subtract(*shoulders))
    left, right = (
        np.vstack([skin.placed().positions[:60], data.geom(f"{prefix}_palm").xpos])
        for skin, prefix in zip(skins, "lr", strict=True)
    )
    mirrored = right - 2 * np.outer((right - np.mean(shoulders, axis=0)) @ across, across)
    np.testing.assert_allclose(left, mirrored, atol=1e-6)


def test_inverse_kinematics_finds_reachable_poses_and_keeps_to_the_limits():
    data = mujoco.MjData(arm_spec().compile())
    reach = Reach(data.model, list(ARM_JOINTS), ARM)

    def pose(angles):
        data.qpos[:7] = angles
        mujoco.mj_kinematics(data.model, data)
        return pose_of(data.body("hand").xpos, data.body("hand").xquat)

    goals = np.array(
        [pose(ARM + change) for change in np.random.default_rng(0).uniform(-0.2, 0.2, (10, 7))]
    )
    solved = reach.solve(
        np.tile(ARM, (11, 1)), np.vstack([goals, [2, 0, 0, 0, 0, 0]]), iterations=10
    )
    errors = np.abs([pose(angles) for angles in solved[:10]] - goals)
    assert errors[:, :3].max() < 1e-4 and errors[:, 3:].max() < 0.005
    low, high = data.model.jnt_range[:7].T
    assert (solved >= low - 1e-12).all() and (solved <= high + 1e-12).all()
