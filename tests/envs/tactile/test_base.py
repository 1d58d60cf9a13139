"""What both tactile tasks share: settings that differ between worlds, and scans."""

import shutil

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import agents
from fieldgym.agents.tactile.explore import Stroker
from fieldgym.io.errors import InputError

HAND = {
    "encoder_noise": (0.0, 0.05),
    "encoder_offset": (0.0, 0.05),
    "fingertip.max_force": (1.0, 8.0),
    "fingertip.max_spread": (0.001, 0.004),
    "fingertip.remainder": (0.001, 0.4),
    "palm.max_force": (1.0, 8.0),
    "palm.max_spread": (0.002, 0.006),
    "palm.remainder": (0.001, 0.4),
    "readout.rate": (10.0, 100.0),
    "readout.noise": (0.0, 0.1),
    "readout.counts_per_newton": (10.0, 40.0),
    "readout.threshold": (0.0, 0.3),
    "events.gain": (5.0, 20.0),
    "events.max_spikes": (2, 20),
    "events.saturation": (1.0, 9.0),
    "time_limit": (5.0, 12.0),
}
RANGES = {
    "HapticExplore-v0": {
        **HAND,
        "first_answer": (0.0, 2.0),
        "last_answer": (1.0, 2.0),
        "offset": (0.0, 0.02),
        "top": (0.1, 0.13),
        "top_scatter": (0.0, 0.02),
        "friction": (0.05, 1.0),
        "push_limit": (1.0, 60.0),
        "coverage_weight": (1.0, 20.0),
        "answer_weight": (1.0, 20.0),
        "overload_weight": (1.0, 20.0),
    },
    "TactileGrasp-v0": {
        **HAND,
        "offset": (0.0, 0.01),
        "crush_base": (1.0, 5.0),
        "crush_ratio": (2.0, 5.0),
        "lift": (0.05, 0.1),
        "hold": (0.5, 2.0),
        "load_noise": (0.0, 0.05),
        "reach_weight": (1.0, 20.0),
        "lift_weight": (1.0, 20.0),
        "hold_weight": (1.0, 20.0),
        "success_weight": (1.0, 20.0),
        "damage_weight": (1.0, 20.0),
    },
}


def make(task, worlds=1, objects=("057_racquetball",), **settings):
    env = gym.make_vec(f"fieldgym/{task}", worlds, num_threads=1, objects=objects, **settings)
    return env.unwrapped.engine


@pytest.mark.parametrize("task", RANGES)
def test_a_world_that_drew_its_settings_runs_as_one_that_was_built_with_them(task):
    ranged = make(task, 2, tactile="events")
    switches = {"readout.quantise"}
    assert RANGES[task].keys() == ranged.config.episode_numbers().keys() - switches
    ranged.configure(RANGES[task])
    policy = Stroker(ranged) if task == "HapticExplore-v0" else agents.load("scripted", ranged)
    step = ranged.reset(seed=0)

    drawn = {name: step.info[name][1].item() for name in RANGES[task]}
    built = make(task, tactile="events", config=drawn)
    twin = built.reset(seed=1)
    most_felt = 0.0
    for _ in range(60):
        np.testing.assert_array_equal(step.observation[1], twin.observation[0])
        assert (step.reward[1], step.terminated[1]) == (twin.reward[0], twin.terminated[0])
        most_felt = max(most_felt, built.task.felt.sum())
        action = policy(step.observation)
        step = ranged.step(action)
        twin = built.step(action[1:])
    assert most_felt > 0.5


def test_readings_are_whole_counts_of_each_worlds_own_size():
    config = {"readout.counts_per_newton": (5, 50), "readout.threshold": 0, "readout.noise": 0.5}
    engine = make("TactileGrasp-v0", 3, config=config)
    engine.reset(seed=0)
    step = engine.step(np.zeros((3, engine.actions.size)))
    taxels = step.observation[:, engine.observations.slices["taxels"]]
    counts = taxels * step.info["readout.counts_per_newton"][:, None]
    assert counts.any(axis=1).all()
    np.testing.assert_allclose(counts, np.rint(counts), atol=1e-4)


@pytest.mark.parametrize(
    ("task", "config", "message"),
    [
        ("HapticExplore-v0", {"events.buffer": 10**12}, "buffer must be at most"),
        ("HapticExplore-v0", {"events.buffer": (10, 20)}, "events.buffer cannot vary"),
        ("TactileGrasp-v0", {"events.max_spikes": 10**25}, "max_spikes must be at most"),
        ("TactileGrasp-v0", {"mass": (1, 1e25)}, "mass must be at most"),
    ],
)
def test_absurd_settings_are_refused(task, config, message):
    with pytest.raises(InputError, match=message):
        make(task, config=config)


def write_tetrahedron(path, side):
    vertices = f"v 0 0 0\nv {side} 0 0\nv 0 {side} 0\nv 0 0 {side}\n"
    path.write_text(vertices + "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n")


def test_scans_are_known_by_the_content_of_those_in_use(tmp_path):
    pytest.importorskip("scipy")
    first = tmp_path / "first"
    first.mkdir()
    write_tetrahedron(first / "used.obj", 0.05)
    engine = make("TactileGrasp-v0", objects=["used"], scans=first)
    engine.reset(seed=0)
    snapshot = engine.get_state()
    assert engine.config.files() == {"scans": [first, first / "used.obj"]}

    moved = shutil.move(first, tmp_path / "moved")
    write_tetrahedron(moved / "unused.obj", 0.03)
    make("TactileGrasp-v0", objects=["used"], scans=moved).set_state(snapshot)

    write_tetrahedron(moved / "used.obj", 0.06)
    with pytest.raises(InputError, match="was taken with scans = 'first'"):
        make("TactileGrasp-v0", objects=["used"], scans=moved).set_state(snapshot)
