"""Whatever it is given, a controller's commands are within limits, and a fault stops it."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.control import CameraFrame, Controller, JointState, MarkerFix, Odometry, WristLoad

PERIOD = 0.02  # s
LEVEL = (1, 0, 0, 0)
STILL = (0, 0, 0)
FACING = (0, 1, 0, 0)
KINDS = {
    "rexrov": {},
    "bluerov2": {"robot": "bluerov2", "connector": "light"},
    "vision": {"robot": "bluerov2", "connector": "light", "observation": "vision"},
}


@functools.cache
def built(kind):
    return Controller("random", **KINDS[kind])


def sound(controller, time):
    """The readings of a robot at rest, 1.5 m from the marker."""
    posture = controller.robot.ready
    return {
        "time": time,
        "joints": JointState(time, posture, np.zeros_like(posture)),
        "wrist": WristLoad(time, STILL, STILL),
        "odometry": Odometry(time, (5, 2, -3), LEVEL, STILL, STILL),
        "fix": MarkerFix(time - 0.15, (0, 0, 1.5), FACING),
        "frame": CameraFrame(time, np.zeros((64, 64, 3), np.uint8), np.ones((64, 64))),
    }


def running(kind="bluerov2"):
    """A controller that has had a tick at time 0, and is moving its arm and thrusting."""
    controller = built(kind)
    controller.reset(np.full(len(controller.robot.thrusters.positions), 5.0))
    controller.start()
    commands = controller.tick(**sound(controller, 0.0))
    assert commands.state == "running"
    assert commands.joint_velocity.any() and commands.thrust.any()
    return controller


def changed(readings, name, **fields):
    return {**readings, name: readings[name]._replace(**fields)}


def assert_within_limits(controller, commands):
    robot = controller.robot
    curve = robot.thrust_curve
    assert (np.abs(commands.joint_velocity) <= robot.arm.speeds).all()
    for values, (low, high) in [
        (commands.thrust, curve.limits),
        (commands.pulse_width, curve.pulse_range),
    ]:
        assert ((low <= values) & (values <= high)).all()
    from_pulses = curve.thrust(curve.from_pulse_width(commands.pulse_width))
    assert from_pulses == pytest.approx(commands.thrust, abs=0.01)
    if commands.state != "running":
        assert not commands.joint_velocity.any()
    if commands.state == "off":
        assert not commands.thrust.any() and (commands.pulse_width == 1500).all()


NUMBERS = [
    (name, field)
    for name, kind in [
        ("joints", JointState),
        ("wrist", WristLoad),
        ("odometry", Odometry),
        ("fix", MarkerFix),
    ]
    for field in kind._fields
]
EDITS = st.tuples(st.sampled_from(NUMBERS), st.integers(0, 7), st.floats(-3, 3) | st.floats())
INTERVALS = st.sampled_from([PERIOD, 0.1, 0.1, 0.2]) | st.floats(0, 0.25) | st.floats()


@settings(max_examples=100)
@given(
    st.sampled_from(["rexrov", "bluerov2"]),
    st.lists(st.tuples(INTERVALS, st.lists(EDITS, max_size=3)), min_size=1, max_size=8),
)
def test_commands_are_within_limits_whatever_the_readings(kind, ticks):
    controller = running(kind)
    time = 0.0
    must_stop = False
    for interval, edits in ticks:
        time += interval
        readings = sound(controller, time)
        for (name, field), place, number in edits:
            values = np.array(readings[name]._asdict()[field], float)
            values.flat[place % values.size] = number
            readings = changed(readings, name, **{field: values})
        given = [readings[name]._asdict()[field] for name, field in NUMBERS]
        must_stop |= not np.isfinite(np.hstack(given)).all()

        commands = controller.tick(**readings)
        assert_within_limits(controller, commands)
        if must_stop:
            assert commands.state in ("stopped", "off") and commands.reason


def shares(size):
    return st.lists(st.floats(-1, 1), min_size=size, max_size=size).map(np.array)


@given(st.sampled_from(["rexrov", "bluerov2"]), shares(6), shares(3), shares(6))
def test_so_they_are_in_any_posture_and_motion_and_no_joint_is_driven_past_its_end(
    kind, posture, turn, motion
):
    controller = running(kind)
    low, high = controller.robot.arm.range.T
    position = (low + high) / 2 + 0.55 * (high - low) * posture[: len(low)]
    attitude = np.append(0.1, turn) / math.hypot(0.1, *turn)
    for time in (0.1, 0.2, 0.3):
        readings = changed(sound(controller, time), "joints", position=position)
        readings["odometry"] = Odometry(time, (5, 2, -3), attitude, *np.split(9 * motion, 2))
        commands = controller.tick(**readings)
        assert commands.state == "running"
        assert_within_limits(controller, commands)
        assert (commands.joint_velocity[position >= high] <= 0).all()
        assert (commands.joint_velocity[position <= low] >= 0).all()


@pytest.mark.parametrize(
    ("name", "fields", "state", "reason"),
    [
        ("joints", {"time": -0.3}, "stopped", "joints is stale: 0.4 s old"),
        ("joints", {"time": 1.8e9}, "stopped", "use one clock"),
        ("joints", {"position": [176, 51, 141, 165]}, "stopped", "axis_e is at 176"),
        ("joints", {"velocity": [0, 0]}, "stopped", "joints.velocity has shape (2,), not (4,)"),
        ("wrist", {"time": -0.3}, "stopped", "wrist is stale"),
        ("wrist", {"force": "high"}, "stopped", "wrist.force is not made of numbers"),
        ("wrist", {"force": (0, 90, 0)}, "stopped", "the side force on the plug"),
        ("wrist", {"force": (-200, 0, 0)}, "stopped", "the force on the plug"),
        ("wrist", {"force": (90, 0, 0)}, "stopped", "the pull on the plug"),
        ("wrist", {"torque": (0, 0, 20)}, "stopped", "the bending on the plug"),
        ("wrist", {"torque": (5, 0, 0)}, "stopped", "the twist on the plug"),
        ("fix", {"position": (0, 0, 600)}, "stopped", "check its unit"),
        ("fix", {"attitude": (0, 0, 0, 0)}, "stopped", "not a unit quaternion"),
        ("odometry", {"position": (6, 2, -3)}, "stopped", "1 m off its station"),
        ("odometry", {"time": -0.3}, "off", "odometry is stale"),
        ("odometry", {"spin": (0, math.nan, 0)}, "off", "odometry.spin is not finite"),
        ("frame", {"time": -0.5}, "stopped", "frame is stale"),
        ("frame", {"image": np.zeros((64, 64, 3))}, "stopped", "not (64, 64, 3) uint8"),
        ("frame", {"depth": np.ones((48, 64))}, "stopped", "frame.depth has shape (48, 64)"),
        ("frame", {"depth": np.full((64, 64), np.nan)}, "stopped", "frame.depth is not finite"),
    ],
)
def test_a_fault_is_named_and_stops_it_until_a_reset(name, fields, state, reason):
    controller = running("vision" if name == "frame" else "bluerov2")
    at_fault = controller.tick(**changed(sound(controller, 0.1), name, **fields))
    afterwards = controller.tick(**sound(controller, 0.2))
    for commands in (at_fault, afterwards):
        assert commands.state == state and reason in commands.reason
        assert_within_limits(controller, commands)
        assert commands.thrust.any() == (state == "stopped")
    with pytest.raises(InputError, match="call reset"):
        controller.start()
    controller.reset()
    assert controller.tick(**sound(controller, 0.3))[3:] == ("holding", "")


@pytest.mark.parametrize(
    ("changes", "state", "reason"),
    [
        ({"wrist": None}, "stopped", "wrist is missing"),
        ({"joints": (0.1, [0] * 4, [0] * 4)}, "stopped", "must be a JointState, got tuple"),
        ({"odometry": None}, "off", "odometry is missing"),
        ({"time": -0.01}, "off", "time has gone back"),
        ({"time": math.nan}, "off", "time is not finite"),
    ],
)
def test_so_does_a_missing_reading_or_a_bad_clock(changes, state, reason):
    controller = running()
    commands = controller.tick(**{**sound(controller, 0.1), **changes})
    assert commands.state == state and reason in commands.reason


def test_so_does_a_loop_that_stalls():
    controller = running()
    assert controller.tick(**sound(controller, 1.0)).reason == "there was no tick for 1 s"


def first_stop(controller, **changes):
    """The time and the reason, if the robot stays as it is."""
    for step in range(1, 400):
        commands = controller.tick(**{**sound(controller, step / 10), **changes})
        if commands.state != "running":
            return step / 10, commands.reason
    raise AssertionError("it never stopped")


def test_fixes_may_end_only_near_the_socket():
    far = running("rexrov")
    time, reason = first_stop(far, fix=MarkerFix(-0.15, (0, 0, 1.5), FACING))
    assert time == 4.1 and "fix is stale" in reason

    near = Controller("idle", safety={"blind_reach": 2.0}, time_limit=6)
    near.start()
    time, reason = first_stop(near, fix=MarkerFix(-0.15, (0, 0, 1.5), FACING))
    assert time == 6.2 and "time_limit of 6 s" in reason


@pytest.mark.parametrize("fix", [None, MarkerFix(-60.0, (0, 0, 1.5), FACING)])
def test_the_arm_waits_for_a_fresh_fix(fix):
    controller = built("bluerov2")
    controller.reset()
    controller.start()
    commands = controller.tick(**{**sound(controller, 0.0), "fix": fix})
    assert commands.reason == "waiting for a first fix" and not commands.joint_velocity.any()
    assert "fix is stale" in first_stop(controller, fix=fix)[1]


def test_a_stopped_vehicle_pushes_back_to_where_it_was_stopped():
    controller = running()
    controller.reset(np.zeros(8))
    controller.tick(**sound(controller, 0.0))
    nudged = changed(sound(controller, PERIOD), "odometry", position=(5, 2, -2.98))
    held = controller.tick(**nudged)
    assert held.state == "holding" and held.thrust[4:].sum() > 5  # these four push down

    controller.stop()
    commands = controller.tick(**sound(controller, 2 * PERIOD))
    assert commands.state == "stopped" and commands.thrust[4:].sum() < -5


def test_holes_in_a_depth_image_are_far_away():
    controller = running("vision")
    depth = np.ones((64, 64))
    depth[0, :4] = np.nan, np.inf, 0, 30
    controller.tick(**changed(sound(controller, 0.1), "frame", depth=depth))
    assert controller.observation["depth"][0, 0, :5, 0].tolist() == [2, 2, 2, 2, 1]


@pytest.mark.parametrize("rate", [10, 33, 100])
def test_the_policy_keeps_its_own_rate_under_jitter(rate):
    controller = running()
    jitter = np.random.default_rng(0).uniform(-0.1, 0.1, 2 * rate)
    observations = [controller.observation]
    for time in (np.arange(1, 2 * rate + 1) + jitter) / rate:
        controller.tick(**sound(controller, time))
        observations.append(controller.observation)
    assert len(set(map(id, observations))) == 21
