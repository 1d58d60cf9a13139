"""Fits to simulated, noisy logs of robots whose parameters are known."""

import numpy as np
import pytest

from fieldgym.logs.real import fit, read_log
from fieldgym.logs.real.parameters import Parameters
from fieldgym.robots.subsea import load_robot

pytestmark = pytest.mark.filterwarnings("error::fieldgym.io.errors.InputWarning")


def test_changed_drag_and_buoyancy_are_recovered_within_five_percent(robot, dive, save, tmp_path):
    hull = robot.description.hull
    changes = {
        "volume": 1.01 * hull.volume,
        "buoyancy_centre": np.array([0.01, -0.003, 0.03]),
        "linear_drag": 1.5 * np.array(hull.linear_drag),
        "quadratic_drag": np.multiply(hull.quadratic_drag, [1.3, 0.7, 1.4, 1.5, 1.3, 0.75]),
    }
    columns = dive(robot.changed({"hull": changes}), 30, seed=0, noise=1)
    log = read_log(save(tmp_path / "log.csv", columns), robot)
    result = fit([log], robot, ["buoyancy", "drag"])

    fitted = result.robot.description.hull
    assert fitted.volume - hull.volume == pytest.approx(0.01 * hull.volume, rel=0.05)
    assert fitted.buoyancy_centre == pytest.approx(changes["buoyancy_centre"], rel=0.05)
    assert fitted.quadratic_drag == pytest.approx(changes["quadratic_drag"], rel=0.05)
    # Where the true linear drag is 0, it is measured against the whole drag at 0.3 m/s or rad/s.
    linear = changes["linear_drag"]
    sizes = np.where(linear > 0, linear, 0.3 * changes["quadratic_drag"])
    assert (np.abs(fitted.linear_drag - linear) < 0.05 * sizes).all()
    assert fitted.added_mass == hull.added_mass


def test_a_steady_climb_cannot_tell_thrust_from_drag_nor_show_the_drag_of_a_turn(save, tmp_path):
    """Four thrusters of 16.59 N against the drag in heave alone, at the speed that was logged."""
    upright = {"buoyancy_centre": [0, 0, 0.3], "linear_drag": [0, 0, 0, 3, 3, 0]}
    robot = load_robot("bluerov2").changed({"hull": upright}).changed({"hull.trim": True})
    speed = 0.5
    times = np.arange(0, 5, 0.05)
    noise = np.random.default_rng(0).normal(0, 0.005, len(times))
    columns = {"t": times, "w": speed + noise}
    columns |= {f"thruster{number}": -0.5 * (number > 4) for number in range(1, 9)}
    log = read_log(save(tmp_path / "log.csv", columns), robot)
    names = ("thrust", "quadratic_drag.heave", "linear_drag.yaw", "linear_drag.sway")
    result = fit([log], robot, names)

    thrust, heave, yaw, sway = (result.estimates[name] for name in names)
    assert (thrust.value, thrust.error) == (1, None)
    assert thrust.reason == "it is confounded with quadratic_drag.heave"
    assert (yaw.value, yaw.error) == (0, None)
    assert "effect" in yaw.reason
    assert "hardly passes 0.1 m/s" in sway.reason
    assert heave.value == pytest.approx(4 * 16.59 / speed**2, rel=0.03)  # the arm has drag too
    assert result.changes.keys() == {"hull"}


def test_a_drift_with_the_current_is_not_taken_for_a_lack_of_drag(robot, save, tmp_path):
    times = np.arange(0, 3, 0.05)
    arm = dict(zip(robot.arm.joints, robot.ready, strict=True))
    log = read_log(save(tmp_path / "log.csv", {"t": times, "x": 0.02 * times} | arm), robot)
    assert fit([log], robot, ["linear_drag.surge"]).changes == {}


@pytest.mark.parametrize("name", ["rexrov", "bluerov2"])
def test_the_robot_that_is_written_is_the_one_that_was_simulated(name):
    robot = load_robot(name).changed({"hull.trim": True})
    space = Parameters(robot, 1010)
    values = {"buoyancy_centre.z": 0.05, "added_mass.heave": 30.0, "thrust": 0.8}
    simulated = space.variant(values).hydrodynamics
    written = robot.changed(space.changes(values))
    for key, value in written.hull(1010).hydrodynamics.to_dict().items():
        np.testing.assert_allclose(value, simulated.to_dict()[key], atol=1e-12)
    assert simulated.added_mass_matrix[2, 2] == 30
    assert written.thrust_curve.limits == pytest.approx(0.8 * np.array(robot.thrust_curve.limits))
    # What was not fitted stays, and so does the trim.
    before = robot.hull(1010).hydrodynamics
    assert simulated.volume == pytest.approx(before.volume)
    assert simulated.buoyancy_centre[:2] == pytest.approx(before.buoyancy_centre[:2])
