"""RexROV from its file is the model that its MJCF has, with the released numbers."""

import copy
import pickle

import mujoco
import numpy as np
import pytest

from fieldgym.physics import bind
from fieldgym.robots import rexrov
from fieldgym.robots.subsea import Rig, concerns, load_robot, robot_files, statics
from fieldgym.sim.specs import load_mjcf


def test_it_compiles_to_the_model_of_its_mjcf():
    spec = load_mjcf("subsea/seabed.xml")
    Rig(spec, load_robot("rexrov"))
    built = spec.compile()
    included = load_mjcf("subsea/scene.xml").compile()
    for name in dir(built):
        values = getattr(built, name)
        if isinstance(values, np.ndarray) and not name.startswith(("name", "_")):
            np.testing.assert_array_equal(values, getattr(included, name), err_msg=name)
    for kind, count in (("body", built.nbody), ("geom", built.ngeom), ("joint", built.njnt)):
        for number in range(count):
            assert getattr(built, kind)(number).name == getattr(included, kind)(number).name


def test_its_figures_are_those_of_the_tank():
    robot = load_robot("rexrov")
    home = np.array([0, 1, -1, 0, 1, 0]) * np.pi / 2
    balance = statics.balance(robot, home)
    assert balance.lift == pytest.approx(-166.0, abs=0.1)
    assert np.degrees([balance.roll, balance.pitch]) == pytest.approx((2.14, 6.25), abs=0.02)
    largest = statics.thrust_limits(robot)[:, 1]
    assert largest == pytest.approx((5533, 5299, 7710, 3261, 7380, 5421), abs=1)
    assert robot.arm.wrist_to_grip == 0.35804
    assert not robot.arm.whole_body
    assert robot.gripper.position_on(0.043) == 0.127
    assert concerns(robot, force=50, bar=0.043) == robot.derived() == robot_files("rexrov") == []


def test_the_released_names_come_from_the_file():
    assert rexrov.INERTIA == (2643, 3085, 5523, 1060, 1637, 916)
    assert (rexrov.THRUSTERS.max_thrust, rexrov.HYDRODYNAMICS.volume) == (2000, 1.83826)
    assert rexrov.load(arm=False).compile().nv == 6


def test_derived_gains_are_near_its_own_and_fall_as_it_grows_heavier():
    robot = load_robot("rexrov")
    same = statics.autopilot_gains(robot.changed({"hull.mass": 1862.87}))
    heavy = statics.autopilot_gains(robot.changed({"hull.mass": 8000, "hull.volume": 7.8}))
    assert same.bandwidth == pytest.approx(1.5, rel=0.15)
    assert same.inertia[:3] == pytest.approx(np.add(rexrov.INERTIA[:3], 59.1), abs=1)
    assert heavy.bandwidth < 0.7 * same.bandwidth


def test_it_hovers_without_a_start_in_an_empty_spec():
    robot = pickle.loads(pickle.dumps(copy.deepcopy(load_robot("rexrov"))))
    spec = mujoco.MjSpec()
    rig = Rig(spec, robot)
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, *rig.parts)
    rig.place(worlds.all, np.array([[1, 2, 3, 0, 0, 0, 1.0]]), robot.ready[None])
    worlds.step(500)
    np.testing.assert_allclose(data.qpos[:3], (1, 2, 3), atol=1e-4)
    np.testing.assert_allclose(rig.arm.position[0], robot.ready, atol=1e-3)
