import gc
import multiprocessing
import os
import sys

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import InputError, agents

ID = "fieldgym/PlugInsert-v0"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc, and forks")


def threads():
    return len(os.listdir("/proc/self/task"))


def test_close_frees_the_threads_at_once_and_the_batch_can_go_on():
    gc.collect()
    envs = gym.make_vec(ID, 4, num_threads=2)
    twin = gym.make_vec(ID, 4, num_threads=1)
    policy = agents.load("scripted", envs)
    action = policy(envs.reset(seed=0)[0])
    twin.reset(seed=0)
    before = threads()
    envs.close()
    assert threads() == before - 1
    np.testing.assert_array_equal(envs.step(action)[0], twin.step(action)[0])


@pytest.mark.parametrize("closed", [True, False])
def test_a_forked_child_can_collect_a_dropped_batch(closed):
    envs = gym.make_vec(ID, 4, num_threads=2)
    envs.reset(seed=0)
    envs.cycle = envs
    if closed:
        envs.close()
    gc.disable()
    try:
        del envs
        child = multiprocessing.get_context("fork").Process(target=gc.collect, daemon=True)
        child.start()
    finally:
        gc.enable()
    child.join(60)
    assert child.exitcode == 0


def test_too_many_worlds_are_refused_before_they_are_made(monkeypatch):
    with pytest.raises(InputError, match="num_envs must be at most 1,000,000"):
        gym.make_vec(ID, 10**7)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 250_000, "SC_PAGE_SIZE": 4000}.get)
    with pytest.raises(InputError, match=r"num_envs=900,000 needs about \d+ GB.*has 1 GB"):
        gym.make_vec(ID, 900_000)
