import mujoco
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fieldgym.physics import bind
from fieldgym.physics.marine.arm import Arm
from fieldgym.robots import rexrov
from fieldgym.sim import rotations

JOINTS = ("azimuth", "shoulder", "elbow", "roll", "pitch", "wrist")
MODEL = rexrov.load().compile()
POSTURE = np.array([0, 0.5, -0.5, 0, 0.9, 1.5])
small = st.tuples(*[st.floats(-0.3, 0.3)] * 6)


def posed(change):
    data, arm = mujoco.MjData(MODEL), Arm(JOINTS, "tool")
    worlds = bind(data, arm)
    arm.place(worlds.all, POSTURE + change)
    worlds.forward()
    return data, arm


@given(small)
def test_kinematics_agree_with_mujoco_and_invert(change):
    data, arm = posed(change)
    pose = arm.tool_pose(arm.position)
    np.testing.assert_allclose(
        pose[0, :3], data.site("tool").xpos - data.body("arm_base").xpos, atol=1e-12
    )
    np.testing.assert_allclose(
        rotations.rotate(pose[0, 3:], np.eye(3)).T.ravel(), data.site("tool").xmat, atol=1e-12
    )
    np.testing.assert_allclose(arm.solve(pose, POSTURE), arm.position, atol=1e-6)


@given(small, small)
def test_the_tool_moves_as_commanded_within_the_joints_speeds(change, twist):
    data, arm = posed(change)
    arm.drive_tool(np.array([twist]))
    data.qvel[arm.dofs] = data.ctrl[:6]
    mujoco.mj_forward(MODEL, data)
    moved = np.zeros(6)
    mujoco.mj_objectVelocity(MODEL, data, mujoco.mjtObj.mjOBJ_SITE, MODEL.site("tool").id, moved, 1)
    moved, shares = np.roll(moved, 3), np.abs(data.ctrl[:6]) / MODEL.actuator_ctrlrange[:6, 1]
    assert shares.max() <= 1 + 1e-12
    slowed = np.linalg.norm(moved) / np.linalg.norm(twist) if shares.max() > 0.999 else 1.0
    np.testing.assert_allclose(
        moved, slowed * np.array(twist), atol=0.04 * slowed * np.linalg.norm(twist) + 1e-12
    )
