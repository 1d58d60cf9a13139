"""`mismatch.*` makes the vehicle differ from its file, as a changed file would."""

import numpy as np
import pytest

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.sim import rotations

TASK = lookup("PlugInsert-v1")


def engine_with(count=1, **mismatch):
    settings = {"mismatch": mismatch, "sea": {"speed": (0.4, 0.4)}}
    return Engine(TASK, TASK.make_config("easy", settings), count, threads=1)


def hovering_wrench(engine):
    """The mean of what the autopilot asks for in 4 s on station."""
    engine.reset(seed=0)
    start = engine.task.rov.pose.position.copy()
    wrenches = []
    for _ in range(40):
        engine.step(np.zeros((1, 6)))
        wrenches.append(engine.task.rov.thrusters.wrench[0].copy())
    assert np.abs(engine.task.rov.pose.position - start).max() < 0.03
    return np.mean(wrenches, axis=0)


def test_the_autopilot_has_to_make_up_for_each_factor():
    engine = engine_with()
    hull = engine.task.rov.water.hydrodynamics
    usual = hovering_wrench(engine)

    def change(**mismatch):
        engine.configure({"mismatch": {"thrust": 1, "drag": 1, "volume": 1, **mismatch}})
        return hovering_wrench(engine) - usual

    # The navigation's noise moves every axis alike, so each is held to a share of the whole force.
    assert change(thrust=0.5)[:3] == pytest.approx(usual[:3], abs=0.05 * np.linalg.norm(usual[:3]))
    rov = engine.task.rov
    through_water = -rotations.unrotate(rov.pose.attitude[0], rov.current.velocity[0])
    drag = (hull.linear_drag[:3] + np.abs(through_water) * hull.quadratic_drag[:3]) * through_water
    assert change(drag=2)[:3] == pytest.approx(drag, abs=0.05 * np.linalg.norm(drag))
    assert change(volume=0.98)[2] == pytest.approx(
        0.02 * hull.volume * hull.density * 9.81, rel=0.1
    )
    assert not change().any()


def test_added_mass_slows_the_response_to_a_push():
    speeds = []
    for factor in (1, 3):
        engine = engine_with(added_mass=factor)
        engine.reset(seed=0)
        rov = engine.task.rov
        engine.worlds.external_forces[0, engine.worlds.model.body("rov").id, 2] = 2000
        engine.step(np.zeros((1, 6)))
        speeds.append(rov.twist[0, 2])
    mass = engine.worlds.model.body("rov").subtreemass[0]
    added = rov.water.hydrodynamics.added_mass_matrix[2, 2]
    assert speeds[0] / speeds[1] == pytest.approx((mass + 3 * added) / (mass + added), rel=0.15)


def test_a_snapshot_carries_what_an_episode_drew():
    ranges = {"thrust": (0.7, 1), "drag": (1, 2), "added_mass": (1, 2), "volume": (0.99, 1)}
    engine = engine_with(2, **ranges)
    engine.reset(seed=0)
    snapshot = engine.get_state()
    expected = engine.step(np.zeros((2, 6))).observation
    engine.reset(seed=5)
    engine.set_state(snapshot)
    np.testing.assert_array_equal(engine.step(np.zeros((2, 6))).observation, expected)
