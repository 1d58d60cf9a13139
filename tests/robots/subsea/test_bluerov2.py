"""BlueROV2 with the Alpha 5, against the pool trials' figures and as a robot that works."""

import mujoco
import numpy as np
import pytest

from fieldgym.physics import bind
from fieldgym.physics.marine.current import CurrentConfig
from fieldgym.robots.subsea import Rig, concerns, load_robot, statics
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose

POOL = 997.0  # kg/m^3
LEVEL = np.array([[0, 0, 0, 1.0, 0, 0, 0]])
# Readings, then the jaws' place, roll and pitch in degrees, and stiffness: a static balance worked
# out by hand from the trials' weights and lifts.
BALANCES = [
    ((3.07, 0.075, 0.027, 1.61), (0.332, -0.110, 0.101), 3.92, 1.84, 3.85),
    ((3.52, 3.08, 1.71, 3.13), (0.076, -0.194, 0.255), 7.49, -9.26, 2.89),
    ((3.07, 1.57, 2.88, 2.879), (0.603, -0.110, 0.121), 4.47, 12.00, 3.45),
]


@pytest.fixture(scope="module")
def robot():
    return load_robot("bluerov2")


@pytest.fixture(scope="module")
def as_published(robot):
    """With the centre of buoyancy of the trials' own model, which ours refits."""
    return robot.changed({"hull.buoyancy_centre": (0.0074, 0, 0.02)})


def afloat(robot, posture, current=None, scene=None, **options):
    spec = scene or mujoco.MjSpec()
    spec.option.timestep = 0.01
    rig = Rig(spec, robot, **options)
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, *rig.parts)
    if current is not None:
        rig.current.configure(current)
    rig.place(worlds.all, LEVEL, np.array([posture]))
    return rig, worlds, data


def tool_pose(data):
    mujoco.mj_kinematics(data.model, data)
    return Pose(data.site("tool").xpos.copy(), data.site("tool").xquat.copy())


@pytest.mark.parametrize(("readings", "jaws", "roll", "pitch", "stiffness"), BALANCES)
@pytest.mark.parametrize("density", [POOL, 1028])
def test_the_static_balance_is_the_pool_trials(
    as_published, density, readings, jaws, roll, pitch, stiffness
):
    robot = as_published
    np.testing.assert_allclose(robot.tool_pose(readings).position, jaws, atol=6e-4)
    balance = statics.balance(robot, readings, density)
    # In the sea the arm is 0.19 N lighter. Over 0.3 m of travel that is up to a degree of tilt.
    degrees = 0.03 if density == POOL else 1.0
    assert np.degrees([balance.roll, balance.pitch]) == pytest.approx((roll, pitch), abs=degrees)
    assert balance.stiffness == pytest.approx(stiffness, abs=degrees / 2)
    assert balance.lift == pytest.approx(0.03, abs=0.015)


def test_with_its_thrusters_off_it_settles_as_the_balance_says(as_published):
    readings, _, roll, pitch, _ = BALANCES[1]
    rig, worlds, data = afloat(as_published, readings, autopilot=False, density=POOL)
    worlds.step(3000)
    tilts = []
    for _ in range(200):  # nothing but quadratic drag damps its roll
        worlds.step(5)
        tilts.append(rotations.to_rpy(data.qpos[3:7])[:2])
    assert np.degrees(np.mean(tilts, axis=0)) == pytest.approx((roll, pitch), abs=0.2)
    assert rig.arm.position[0] == pytest.approx(readings, abs=2e-3)


def test_joints_follow_readings_and_thrusters_follow_commands(robot):
    rig, worlds, data = afloat(robot, robot.ready, autopilot=False)
    rates = np.array([[0.4, 0.5, -0.5, 0.8]])
    rig.jaws.follow(0.0013)
    rig.thrusters.command[0, :5] = (-1, -1, 1, 1, 0.05)
    for step in range(100):
        rig.arm.follow(robot.ready + rates * step / 100, rates)
        worlds.step()
    np.testing.assert_allclose(rig.arm.position, robot.ready + rates, atol=0.015)
    assert data.joint("axis_a").qpos[0] == pytest.approx(0.0013, abs=2e-5)
    assert data.joint("left_finger").qpos[0] == pytest.approx(51 * 0.0013, abs=2e-3)
    assert rig.thrusters.thrust[0, :5] == pytest.approx((-30.4, -30.4, 30.4, 30.4, 0), abs=1e-3)
    assert rotations.unrotate(data.qpos[3:7], data.qvel[:3])[0] > 0.5  # ArduSub's mix for "ahead"


@pytest.mark.parametrize("heading", [0, 1, 1.6, 2.5, 3.1, 4.4])
def test_the_tool_holds_still_in_a_current(robot, heading):
    rig, worlds, data = afloat(robot, robot.posture(np.pi / 4), CurrentConfig(0.25, heading))
    start = tool_pose(data).position
    worlds.step(200)
    assert np.linalg.norm(tool_pose(data).position - start) < 0.002

    # It also finds its way back when the current turns about.
    rig.current.configure(CurrentConfig(0.25, heading + 2))
    worlds.step(800)
    strayed = []
    for _ in range(100):
        worlds.step(10)
        strayed.append(np.linalg.norm(tool_pose(data).position - start))
    assert max(strayed) < 0.002


@pytest.mark.parametrize("pitch", [0, np.pi / 4, np.pi / 2])
@pytest.mark.parametrize("axis", range(6))
def test_the_tool_moves_in_all_six_ways_as_on_any_robot(robot, pitch, axis):
    rig, worlds, data = afloat(robot, robot.posture(pitch))
    twist = np.eye(6)[axis] * (0.05 if axis < 3 else 0.1)
    start = tool_pose(data)
    for command in [twist] * 30 + [0 * twist] * 20:
        rig.arm.drive_tool(command[None])
        worlds.step(10)
    moved = tool_pose(data).relative_to(start)
    np.testing.assert_allclose(moved.position, 3 * twist[:3], atol=0.008)
    np.testing.assert_allclose(rotations.to_rotvec(moved.attitude), 3 * twist[3:], atol=0.025)


@pytest.mark.parametrize("pitch", [0, np.pi / 4])
def test_it_pushes_25_newtons_through_the_tool_in_a_current(robot, pitch):
    posture = robot.posture(pitch)
    tool = robot.tool_pose(posture)
    scene = mujoco.MjSpec()
    wall = tool.shifted((0.08, 0, 0))
    scene.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.05, 0.1, 0.1), pos=wall.position, quat=wall.attitude
    )
    rig, worlds, data = afloat(robot, posture, CurrentConfig(0.25, 2), scene, shut_on=0.019)
    pushes = []
    for _ in range(120):
        mujoco.mj_rnePostConstraint(data.model, data)
        contact = sum(data.body(name).cfrc_ext[3:] for name in robot.gripper.fingers)
        pushes.append(-rotations.unrotate(tool.attitude, contact)[0])
        rig.arm.drive_tool(np.array([[0.002 * (25 - pushes[-1]), 0, 0, 0, 0, 0]]))
        worlds.step(10)
    assert pushes[-20:] == pytest.approx([25] * 20, abs=1)
    turned = rotations.to_rotvec(tool_pose(data).relative_to(tool).attitude)
    assert np.linalg.norm(turned) < 0.03


def test_the_jaws_grip_a_bar_with_the_force_that_is_stated(robot):
    scene = mujoco.MjSpec()
    tool = robot.tool_pose(robot.ready)
    scene.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.0095, 0.035, 0.0095), pos=tool.position
    )
    rig, worlds, data = afloat(robot, robot.ready, scene=scene)
    rig.jaws.place(worlds.all, robot.gripper.open)
    for _ in range(50):
        rig.jaws.drive(np.array([-1.0]))
        worlds.step(10)
    mujoco.mj_rnePostConstraint(data.model, data)
    presses = [abs(data.body(name).cfrc_ext[5]) for name in robot.gripper.fingers]
    assert presses == pytest.approx([robot.gripper.force] * 2, rel=0.2)
    assert rig.jaws.position[0] == pytest.approx(robot.gripper.position_on(0.019), abs=4e-4)


def test_it_is_sound_for_a_light_connector_and_too_weak_for_a_real_one(robot):
    assert concerns(robot, force=25, bar=0.019) == []
    (sentence,) = concerns(robot, force=300)
    assert "cannot push hard enough" in sentence
    assert "the thrusters" in sentence


def test_a_preset_changes_drag_and_thrust_together(robot):
    gazebo = robot.changed({"preset": "gazebo"})
    assert gazebo.thrust_curve.limits == (-39.9, 51.4)
    assert gazebo.hull().hydrodynamics.quadratic_drag[0] == 58.42
    assert robot.thrust_curve.limits == (-30.4, 30.4)
    # Two of the four run in reverse, and the pseudo-inverse asks the same of each.
    assert statics.thrust_limits(gazebo)[0, 1] == pytest.approx(4 * 39.9 / np.sqrt(2), rel=0.03)
