import math

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.vehicle import Car, drag_as_braking, load_car
from fieldgym.sim.rotations import to_rpy
from fieldgym.validate.vehicle import trials

LEAF = load_car("leaf")
PLANE = '<mujoco>{}<worldbody><geom type="plane" size="0 0 1"/>{}</worldbody>{}</mujoco>'


def driven(command, seconds, speed=0.0, surface="dry", **changes):
    trial = trials.Trial(LEAF.merged(changes), 0.01, speed, surface)
    trial.car.command[0] = command
    trial.run(seconds)
    return trial


def test_it_stands_as_specified():
    trial = driven((0, 0, 0, 0), 2)
    assert trial.car.tyres.load[0] == pytest.approx(
        1660 * 9.81 * np.array([0.58, 0.58, 0.42, 0.42]) / 2, rel=2e-3
    )
    assert trial.world.data.subtree_com[1] == pytest.approx((0, 0, 0.53), abs=0.005)
    assert np.abs(trial.world.data.qvel).max() < 1e-4


def test_braking_pitches_it_and_moves_load_forward():
    trial = driven((0, 0, 0, 0.4), 2.5, 30)
    car = trial.car
    transfer = car.tyres.load[0, :2].sum() - 1660 * 9.81 * 0.58
    assert transfer == pytest.approx(-car.tyres.force_x.sum() * 0.53 / 2.7, rel=0.06)
    assert to_rpy(car.qpos[0, 3:])[1] > 0.01


def test_positive_steering_turns_right_and_rolls_it_outwards():
    car = driven((0.1, 0.05, 1, 0), 3, 20).car
    load = car.tyres.load[0]
    assert car.motion()[0, 5] < -0.2 and to_rpy(car.qpos[0, 3:])[0] < -0.02
    assert load[::2].sum() - load[1::2].sum() == pytest.approx(
        -car.tyres.force_y.sum() * 2 * 0.53 / 1.54, rel=0.1
    )


def test_ackermann_wheels_share_one_centre():
    trial = driven((0.02, 0.5, 1, 0), 3, 1.5)
    left, right = (
        -trial.world.data.joint(f"car/front_{side}_steering").qpos[0] for side in ("left", "right")
    )
    assert 1 / math.tan(left) - 1 / math.tan(right) == pytest.approx(1.54 / 2.7, rel=0.01)
    assert np.abs(trial.car.tyres.slip_angle).max() < 0.01


def test_throttle_does_nothing_in_neutral_and_reverse_is_limited():
    assert driven((1, 0, 0, 0), 2).speed < 1e-3
    assert driven((1, 0, -1, 0), 8).car.motion()[0, 3] == pytest.approx(-25 / 3.6, rel=0.02)


def test_constant_torque_then_constant_power():
    slow = driven((1, 0, 1, 0), 1, 2, drivetrain={"driven": "all"}).car
    assert slow.motor_torque[0] == pytest.approx(320)
    fast = driven((1, 0, 1, 0), 1, 25).car
    assert fast.motor_torque[0] * fast.motor_speed[0] == pytest.approx(110e3)


@pytest.mark.parametrize(
    ("wheels", "pull"),
    [("front", 0.58 / (1 + 0.3 * 0.53 / 2.7)), ("rear", 0.42 / (1 - 0.3 * 0.53 / 2.7))],
)
def test_traction_on_snow_is_that_of_the_driven_axle(wheels, pull):
    speed = driven((1, 0, 1, 0), 4, 0, "snow", drivetrain={"driven": wheels}).speed
    assert speed == pytest.approx(4 * (0.3 * 9.81 * pull - 0.08), rel=0.05)


def test_without_their_aids_wheels_spin_and_lock():
    spinning = driven((1, 0, 1, 0), 2, 5, "snow", drivetrain={"traction_control": False}).car
    assert spinning.tyres.slip[0, 0] > 1
    locked = driven((0, 0, 0, 1), 1, 25, "wet", brakes={"anti_lock": False}).car
    assert locked.tyres.slip[0] == pytest.approx(-1, abs=0.01)
    aided = driven((0, 0, 0, 1), 1, 25, "wet").car
    assert aided.tyres.slip.min() > -0.15


def test_regeneration_replaces_friction_without_changing_the_stop():
    blended, friction, full = (
        driven((0, 0, gear, 0.12), 5, 20, battery={"charge": charge})
        for gear, charge in ((1, 0.5), (0, 0.5), (1, 1.0))
    )
    assert blended.speed == pytest.approx(friction.speed, rel=2e-3)
    assert blended.car.energy()["brakes"] < 0.03 * friction.car.energy()["brakes"]
    assert blended.car.charge[0] > 0.501 and friction.car.charge[0] < 0.5
    assert full.car.energy()["regenerated"] < 100
    assert -50e3 < driven((0, 0, 1, 0.6), 0.5, 35).car.power[0] < -43e3


def test_an_empty_battery_drives_nothing():
    assert driven((1, 0, 1, 0), 2, battery={"charge": 0}).speed < 1e-3


def test_a_headwind_and_a_grade_slow_it_by_their_forces():
    def slowing(wind=0.0, grade=0.0):
        trial = trials.Trial(LEAF, 0.01, 20)
        trial.car.wind[0, 0], trial.car.grade[0, 0] = wind, grade
        trial.run(1)
        return (20 - trial.speed) * LEAF.inertial_mass

    assert slowing(wind=-10) - slowing() == pytest.approx(0.43293 * (30**2 - 20**2), rel=0.03)
    assert slowing(grade=0.1) - slowing() == pytest.approx(
        1660 * 9.81 * math.sin(math.atan(0.1)), rel=0.03
    )


@pytest.mark.parametrize("heading", [math.pi / 2, math.pi])
def test_once_settled_it_stays_put_across_and_down_a_slope(heading):
    assert trials.creep(LEAF, 0.01, 0.2, heading, 20.0, settle=3.0) < 5e-4


def test_a_timed_stop_finds_the_originals_calibration():
    assert drag_as_braking("autodrive", 0.9).resistance.full_braking == pytest.approx(
        7.14, rel=0.02
    )


def test_cars_share_a_users_world_and_collide():
    extras = (
        '<default><joint damping="50" armature="3"/><geom rgba="1 0 0 1" margin="0.1"/></default>'
    )
    arm = '<body pos="0 9 2"><joint name="arm"/><geom size=".1"/></body>'
    spec = mujoco.MjSpec.from_string(
        PLANE.format(extras, arm, '<keyframe><key qpos="0.7"/></keyframe>')
    )
    spec.geoms[0].margin = 0
    first, second = Car("leaf", "first"), Car("bolt", "second", pos=(8, 0, 0))
    for car in (first, second):
        car.attach(spec)
    world = bind(mujoco.MjData(spec.compile()), first, second)
    world.reset(keyframe=0)
    assert world.data.joint("arm").qpos == 0.7
    first.place(0, speed=5.0)
    world.step(600)
    momentum = sum(car.spec.inertial_mass * car.qvel[0, 0] for car in (first, second))
    assert second.qvel[0, 0] > 2 and momentum == pytest.approx(
        first.spec.inertial_mass * 5, rel=0.05
    )
    with pytest.raises(InputError, match="name of its own"):
        Car(name="first").attach(spec)


@settings(max_examples=12)
@given(
    st.sampled_from(["dry", "wet", "snow", "ice"]),
    st.floats(-5, 35),
    st.lists(
        st.tuples(st.floats(0, 1), st.floats(-0.6, 0.6), st.integers(-1, 1), st.floats(-1, 1)),
        min_size=4,
        max_size=4,
    ),
)
def test_no_driving_makes_energy(surface, speed, commands):
    trial = trials.Trial(LEAF, 0.01, speed, surface)
    for command in commands:
        trial.car.command[0] = command
        trial.run(1)
        supplied = LEAF.inertial_mass * speed**2 / 2 + trial.car.battery_energy[0]
        assert LEAF.mass * trial.speed**2 / 2 <= supplied
    assert not any(warning.number for warning in trial.world.data.warning)


def test_a_model_car_works_too():
    car = load_car(
        {
            "body": {"mass": 3.5, "payload": 0, "length": 0.55, "width": 0.3, "height": 0.18}
            | {"wheelbase": 0.33, "track": 0.25, "cg_height": 0.07},
            "wheels": {
                "radius": 0.055,
                "mass": 0.12,
                "inertia": 2e-4,
                "width": 0.04,
                "relaxation_length": 0.06,
            },
            "motor": {"torque": 0.15, "power": 300, "max_rpm": 25000, "inertia": 2e-6},
            "drivetrain": {"gear_ratio": 10, "driven": "all"},
            "battery": {"capacity_kwh": 0.05, "auxiliaries": 5},
            "resistance": {"rolling": 0.02, "drag_area": 0.02, "side_area": 0.05},
            "suspension": {"frequency": 3, "travel": 0.02},
        }
    )
    assert trials.yaw_rate_gain(car, 0.01, 8) == pytest.approx(
        8 / (0.33 + 0.002184 * 8**2), rel=0.05
    )
    assert trials.creep(car, 0.01, 0.2, 0.0, 3.0, settle=3.0) < 1e-4


def test_a_suspension_too_stiff_for_the_timestep_is_refused():
    with pytest.raises(InputError, match="need a timestep under 0.006 s"):
        trials.Trial(LEAF.merged({"suspension": {"frequency": 4, "anti_roll": 3}}), 0.01)
