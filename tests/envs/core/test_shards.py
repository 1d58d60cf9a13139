"""A batch that is shared out among processes behaves as one in a single process does."""

import copy
import gc
import multiprocessing
import os
import signal
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from fieldgym import InputError, agents
from fieldgym.envs.core.registry import entries
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.evaluation.bench import measure
from fieldgym.train import evaluate, make_vec_env

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="shards are forked on Linux only")

ID = "fieldgym/PlugInsert-v0"
WORLDS = 25  # which three shards cannot share evenly
SHIPPED = [entry.name for entry in entries() if entry.id.startswith("fieldgym/")]


def pair(id=ID, **keywords):
    sharded = TaskVectorEnv(id, WORLDS, num_threads=3, **keywords)
    whole = TaskVectorEnv(id, WORLDS, num_threads=1, **keywords)
    assert data_equivalence(sharded.reset(seed=0), whole.reset(seed=0), exact=True)
    assert sharded.engine.is_sharded
    return sharded, whole


def assert_go_on_alike(first, second, steps=2):
    for step in range(steps):
        action = np.random.default_rng(step).uniform(-1, 1, first.action_space.shape)
        assert data_equivalence(first.step(action), second.step(action), exact=True)


def children():
    with open(f"/proc/self/task/{os.getpid()}/children", encoding="ascii") as listing:
        return set(map(int, listing.read().split()))


@pytest.mark.parametrize("id", SHIPPED)
def test_every_task_gives_the_same_steps_resets_and_snapshots(id):
    sharded, whole = pair(id, difficulty="hard", privileged=True, max_episode_steps=2)
    agents.load("scripted", sharded)
    assert_go_on_alike(sharded, whole, steps=4)
    chosen = [24, 0, 9]
    np.testing.assert_equal(sharded.get_state(chosen).arrays, whole.get_state(chosen).arrays)
    assert sharded.engine.is_sharded


def test_new_settings_ranges_and_partial_resets_reach_every_shard():
    sharded, whole = pair(autoreset_mode="same_step")
    for envs in (sharded, whole):
        envs.configure({"variation": 0.1, "time_limit": (0.1, 0.4)})
        envs.reset(options={"reset_mask": np.arange(WORLDS) > 19})
    assert_go_on_alike(sharded, whole, steps=4)
    np.testing.assert_equal(sharded.engine.drawn(), whole.engine.drawn())
    np.testing.assert_equal(sharded.get_state().arrays, whole.get_state().arrays)


def test_snapshots_go_to_any_worlds_and_a_wrong_one_changes_nothing():
    sharded, whole = pair()
    for envs in (sharded, whole):
        envs.set_state(envs.get_state([3, 20]), [24, 1])
        envs.set_state(envs.get_state(5), [8, 9, 23], seed=4)
    wrong = sharded.get_state(0)
    wrong.arrays["own.unheard_of"] = np.zeros(1)
    with pytest.raises(InputError, match="does not fit"):
        sharded.set_state(wrong)
    assert_go_on_alike(sharded, whole)
    assert_go_on_alike(copy.deepcopy(sharded), whole)


def test_taking_the_model_brings_the_worlds_home():
    sharded, whole = pair()
    for envs in (sharded, whole):
        envs.model.opt.gravity[2] = -9.0
    assert_go_on_alike(sharded, whole)
    assert not sharded.engine.is_sharded


@pytest.mark.parametrize("fate", ["edited", "removed"])
def test_a_batch_keeps_its_files_as_it_first_read_them(tmp_path, fate):
    path = tmp_path / "mine.csv"
    path.write_text("time_s,speed_mps\n0,0\n5,3\n10,0\n")
    id = "fieldgym/EVDriveCycle-v0"
    sharded = TaskVectorEnv(id, WORLDS, num_threads=3, cycle=path)
    whole = TaskVectorEnv(id, WORLDS, num_threads=1, cycle=path)
    path.write_text("time_s,speed_mps\n0,0\n5,9\n10,0\n")
    if fate == "removed":
        path.unlink()

    assert data_equivalence(sharded.reset(seed=0), whole.reset(seed=0), exact=True)
    assert_go_on_alike(sharded, whole)
    assert sharded.engine.task.config.cycle == str(path)  # which builds the worlds again, here
    assert_go_on_alike(sharded, whole)
    with pytest.raises(InputError, match=r"mine\.csv"):
        copy.deepcopy(sharded)


def test_workers_end_with_close_or_with_the_last_reference():
    gc.collect()
    before = children()
    sharded, whole = pair()
    assert len(children() - before) == 2
    sharded.close()
    assert children() <= before
    assert_go_on_alike(sharded, whole)
    del sharded
    gc.collect()
    assert children() <= before


def test_a_forked_copy_and_its_parent_both_go_on():
    sharded, whole = pair()
    child = multiprocessing.get_context("fork").Process(
        target=assert_go_on_alike, args=(sharded, whole), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0
    assert_go_on_alike(sharded, whole)


def test_a_dead_worker_is_named_and_troubles_no_later_fork(monkeypatch):
    before = children()
    envs = gym.make_vec(ID, 24, num_threads=3)
    envs.reset(seed=0)
    worker = min(children() - before)
    os.kill(worker, signal.SIGKILL)
    with pytest.raises(ChildProcessError, match=f"process {worker}.* has died"):
        envs.step(np.zeros((24, 6)))

    complaints = []
    monkeypatch.setattr(sys, "unraisablehook", complaints.append)
    child = multiprocessing.get_context("fork").Process(target=int)
    child.start()
    child.join()
    assert not complaints
    envs.close()


def test_training_and_evaluation_keep_their_shards(monkeypatch):
    def refuse(engine):
        raise AssertionError("the worlds were brought home")

    monkeypatch.setattr("fieldgym.envs.core.engine.Engine._runner", property(refuse))
    venv = make_vec_env(ID, 24, num_threads=3, time_limit=0.1)
    venv.reset()
    assert venv.step(np.zeros((24, 6)))[2].all()
    assert measure(ID, "scripted", 24, 3, seconds=0)["engine_fraction"] > 0
    result = evaluate(ID, "scripted", 24, num_threads=3, config={"time_limit": 0.2})
    assert len(result.episodes) == 24
