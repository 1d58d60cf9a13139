import numpy as np
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.io.errors import InputError

CALM = {"calm": 1e4}


def play(policy, steps, worlds=2, **config):
    """The task, and the `info` of each step up to the first ending."""
    env = fieldgym.make_team_vec("EVConvoy-v0", worlds, config=config, num_threads=1)
    act = agents.load(policy, env) if isinstance(policy, str) else policy
    observation, infos = env.reset(seed=0)[0], []
    for _ in range(steps):
        observation, _, terminated, _, info = env.step(act(observation))
        infos.append(
            info | {"observation": observation, "acceleration": env.engine.task.acceleration.copy()}
        )
        if terminated.any():
            break
    return env.engine.task, {name: np.array([info[name] for info in infos]) for name in infos[0]}


@pytest.fixture
def steady(tmp_path):
    path = tmp_path / "steady.csv"
    path.write_text("time_s,speed_kmh\n0,90\n100,90\n")
    return {"cycle": path} | CALM


@pytest.mark.parametrize("policy", ["scripted", "pretrained"])
def test_a_policy_rides_out_hard_brakes(policy):
    _, seen = play(policy, 300, duration=30, leader={"calm": 12})
    assert len(seen["is_success"]) == 300 and seen["is_success"][-1].all()
    assert (seen["hard_brakes"][-1] >= 1).all() and (
        seen["acceleration"][..., 0].min(axis=0) < -4.5
    ).all()
    assert seen["least_gap"].min() > 2 and seen["most_headway"].max() < 0.8


def test_gap_errors_shrink_down_a_line_of_eight():
    _, seen = play(
        "scripted",
        150,
        1,
        cars=8,
        range_noise=0,
        wake=0,
        radio={"extra_loss": 0},
        leader={"calm": 8},
    )
    errors = [seen[f"gap_error_rms_{n}"][-1, 0] for n in range(1, 8)]
    assert (np.diff(errors) < 0).all()


@pytest.mark.parametrize(("pedal", "cause"), [(1.0, "collision"), (-1.0, "hung_back")])
def test_only_the_car_at_fault_pays_for_a_failure(pedal, cause, steady):
    env = fieldgym.make_team_vec("EVConvoy-v0", 1, config={"cars": 3, "leader": steady})
    env.reset(seed=0)
    for _ in range(60):
        _, reward, terminated, _, info = env.step([[[0.12], [pedal]]])
        if terminated[0]:
            break
    assert info[f"failure_{cause}"][0] and not info["is_success"][0]
    assert reward[0, 0] > -1 and reward[0, 1] < -19
    x = [car.qpos[0, 0] for car in env.engine.task.cars]
    gap, speed = x[1] - x[2] - env.engine.task.car.body.length, env.engine.task.cars[2].qvel[0, 0]
    assert gap == pytest.approx(0 if cause == "collision" else max(speed, 15), abs=1.5)


def test_the_radio_loses_its_share_and_carries_the_senders_state():
    task, seen = play("scripted", 60, 4, radio={"extra_loss": 0.3})
    assert seen["delivered"][-1].mean() == pytest.approx(0.7, abs=0.06)
    said, age = np.moveaxis(seen["observation"][..., 7:9], -1, 0)
    fresh = age == 0
    np.testing.assert_allclose(said[fresh], seen["acceleration"][..., :-1][fresh], atol=1e-5)
    np.testing.assert_array_equal(said[1:][~fresh[1:]], said[:-1][~fresh[1:]])
    assert np.abs(seen["observation"][-1, ..., 3] - task.gap).max() < 0.5


def test_without_packets_the_script_drops_back_to_25_m(steady):
    cut = {"cars": 3, "radio": {"extra_loss": 1}, "leader": steady}
    assert play("scripted", 200, 1, **cut)[1]["failure_hung_back"][-1, 0]
    task, seen = play("scripted", 400, 1, headway_limit=9, range_noise=0, **cut)
    assert seen["delivered"].max() == 0
    np.testing.assert_allclose(task.gap, 25, atol=0.2)


def test_the_wake_saves_the_drag_that_it_should(steady):
    still, drafting = (
        play("scripted", 30, 1, cars=3, wake=wake, leader=steady)[0] for wake in (0, 0.12)
    )
    drag = [[car.energy()["drag"][0] for car in task.cars] for task in (still, drafting)]
    _, linear, square = still.car.road_load
    airspeed = 25 * (1 - 0.12 * np.exp(-15.5 / 20))
    share = (linear * 25 + square * airspeed**2) / (linear * 25 + square * 25**2)
    np.testing.assert_allclose(np.divide(drag[1], drag[0]), [1, share, share], atol=0.01)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"cars": 2}, "at least 3"),
        ({"cars": 9}, "at most 8"),
        ({"headway": 0.9}, "hanging back"),
        ({"dt": 0.5}, "dt"),
    ],
)
def test_impossible_settings_are_refused(config, message):
    with pytest.raises(InputError, match=message):
        fieldgym.make_team_vec("EVConvoy-v0", 1, config=config)
