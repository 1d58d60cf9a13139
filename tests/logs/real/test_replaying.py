"""Replays against closed forms, a plain MuJoCo loop, and the real pool trials."""

import math
from pathlib import Path

import numpy as np
import pytest

from fieldgym.logs.real import read_log, replay
from fieldgym.logs.real.replaying import replay_all
from fieldgym.robots.subsea import load_robot, statics

pytestmark = pytest.mark.filterwarnings("ignore:.*has neither readings")

POOL = Path(__file__).parents[4] / "shared/samples/field/pool"


@pytest.fixture(scope="module")
def columns(robot, dive):
    return dive(robot, 9, seed=1, effort=0.4)


def test_a_log_of_the_model_itself_is_followed(robot, columns, save, tmp_path):
    rms = replay(read_log(save(tmp_path / "log.csv", columns), robot), robot).rms
    assert max(rms.values()) < 0.005
    assert np.ptp(columns["depth"]) > 0.2


def test_an_arms_roll_is_not_the_vehicles(dive, save, tmp_path):
    rexrov = load_robot("rexrov")
    log = read_log(save(tmp_path / "log.csv", dive(rexrov, 4, seed=0)), rexrov)
    rms = replay(log, rexrov).rms
    assert max(rms["roll"], rms["pitch"], rms["arm_roll"], rms["arm_pitch"]) < 0.01


@pytest.mark.filterwarnings("ignore:.*has a gap")
def test_uneven_times_gaps_and_a_start_in_motion_change_little(robot, columns, save, tmp_path):
    random = np.random.default_rng(0)
    ticks = np.arange(len(columns["t"]))
    commands_change = ticks % 30 == 0
    kept = (ticks >= 50) & (commands_change | (random.random(len(ticks)) < 0.7))
    rough = {name: values[kept] for name, values in columns.items()}
    for name in ("roll", "depth", "axis_d", "u"):
        rough[name][20:28] = np.nan
    rough["depth"][:10] = np.nan
    log = read_log(save(tmp_path / "log.csv", rough), robot)
    assert max(replay(log, robot).rms.values()) < 0.01


def test_speeds_come_from_a_tracker_with_a_zero_of_yaw_of_its_own(robot, save, tmp_path):
    """Without drag, a neutral vehicle coasts in a straight line. Slowly, as the arm has drag."""
    slippery = {"linear_drag": [0] * 6, "quadratic_drag": [0] * 6, "added_mass": [0] * 6}
    coasting = robot.changed({"hull": slippery | {"trim": True}})
    times = np.arange(0, 3, 0.05)
    track = {"mocap_x": 1 + 0.03 * times, "mocap_y": 2 - 0.01 * times, "mocap_z": 0.02 * times}
    path = save(tmp_path / "log.csv", {"t": times, "yaw": 0.5, "mocap_yaw": 2.0} | track)
    result = replay(read_log(path, coasting), coasting)
    assert max(result.rms[name] for name in track) < 5e-4
    assert result.rms["mocap_yaw"] < 0.005


def test_the_density_and_the_accelerometer_against_archimedes(save, tmp_path):
    """A robot that is not reballasted sinks in fresh water by the buoyancy that it loses."""
    no_drag = {"linear_drag": [0] * 6, "quadratic_drag": [0] * 6, "added_mass": [0] * 6}
    rexrov = load_robot("rexrov").changed({"hull": no_drag | {"trim": True}, "log.density": 1000})
    fall = 9.81 * (1 - 1000 / 1028)
    times = np.arange(0, 2, 0.1)
    columns = {
        "t": times,
        "depth": 5 + fall * times**2 / 2,
        "acc_z": 9.81 - fall,
        "w": -fall * times,
    }
    rms = replay(read_log(save(tmp_path / "log.csv", columns), rexrov), rexrov).rms
    assert max(rms["depth"], rms["w"]) < 0.002
    assert rms["acc_z"] < 0.1 * fall  # it hangs a few degrees off level


def test_errors_are_by_header_in_si_units_and_a_turn_is_none(robot, save, tmp_path):
    rest = statics.balance(robot, robot.ready, robot.density)
    times = np.arange(0, 2, 0.05)
    off = np.where(times >= 1, 2.0, 0.0)
    columns = {"t": times, "Roll (deg)": math.degrees(rest.roll) + off, "yaw_deg": 180 * off}
    rms = replay(read_log(save(tmp_path / "log.csv", columns), robot), robot).rms
    expected = {"Roll (deg)": math.radians(2) / math.sqrt(2), "yaw_deg": 0}
    assert rms == pytest.approx(expected, abs=5e-4)


def test_restarts_keep_a_wrong_models_errors_from_adding_up(robot, columns, save, tmp_path):
    log = read_log(save(tmp_path / "log.csv", columns), robot)
    light = robot.changed({"hull.volume": 1.05 * robot.description.hull.volume})
    whole = replay(log, light).traces["depth"]
    restarted = replay(log, light, restart=1).traces["depth"]
    assert restarted.rms < whole.rms / 5
    assert len(restarted.errors) == len(columns["t"])


@pytest.mark.skipif(not POOL.exists(), reason="needs the pool trials")
@pytest.mark.filterwarnings("error::fieldgym.io.errors.InputWarning")
def test_the_pool_trials_are_followed_within_one_and_a_half_degrees(robot):
    results = replay_all([read_log(path, robot) for path in POOL.glob("[bt]*.csv")], robot)
    assert len(results) == 13
    for result in results:
        assert max(result.rms["roll"], result.rms["pitch"]) < math.radians(1.5), result.log.name
