import copy
import multiprocessing
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from fieldgym import InputError
from fieldgym.io.errors import MissingDependencyError
from fieldgym.viewing import gl

ID = "fieldgym/PlugInsert-v0"
IDLE = np.zeros(6)


@pytest.fixture
def env():
    made = gym.make(ID).unwrapped
    made.reset(seed=0)
    return made


def test_importing_loads_neither_torch_nor_mujoco():
    heavy = ("torch", "mujoco", "numba", "OpenGL", "scipy", "trimesh", "jinja2", "pydot")
    code = f"import sys, fieldgym; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_configure_waits_for_each_worlds_reset():
    envs = gym.make_vec(ID, 2, autoreset_mode="disabled")
    envs.reset(seed=0)
    envs.configure({"time_limit": 0.1, "reward": {"time": 5}})
    envs.reset(options={"reset_mask": np.array([False, True])})
    _, _, _, truncated, info = envs.step(np.zeros((2, 6)))
    assert (truncated.tolist(), info["reward_time"].tolist()) == (
        [False, True],
        pytest.approx([-0.01, -0.5]),
    )
    with pytest.raises(InputError, match="have ended"):
        envs.step(np.zeros((2, 6)))
    with pytest.raises(InputError, match="control shapes the model"):
        envs.configure({"control": "joint"})


def test_the_batch_has_gymnasiums_own_info_layout():
    results = []
    for mode in ("vector_entry_point", "sync"):
        extra = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
        envs = gym.make_vec(
            ID, 2, mode, **({"vector_kwargs": extra} if mode == "sync" else extra), time_limit=0.2
        )
        envs.reset(seed=0)
        envs.step(np.zeros((2, 6)))
        envs.reset(options={"reset_mask": np.array([True, False])})
        results.append(envs.step(np.zeros((2, 6))))
    assert results[0][4]["_final_obs"].tolist() == [False, True]
    assert data_equivalence(results[0], results[1], exact=True)


def test_a_seed_redraws_the_future_noise_only():
    envs = gym.make_vec(ID, 3)
    envs.reset(seed=0)
    restored = envs.set_state(envs.get_state(0), seed=4)
    observation = envs.step(np.zeros((3, 6)))[0]
    joints = observation[:, envs.observation_slices["joint_position"]]
    assert (restored == restored[0]).all() and (joints == joints[0]).all()
    assert len(set(observation[:, 0])) == 3


def test_a_snapshot_of_another_kind_is_refused(env):
    with pytest.raises(InputError, match="snapshot is of fieldgym/PlugExtract-v0"):
        env.set_state(gym.make("fieldgym/PlugExtract-v0").unwrapped.get_state())
    with pytest.raises(InputError, match="taken with control = 'joint'"):
        env.set_state(gym.make(ID, control="joint").unwrapped.get_state())


def test_writes_to_the_data_take_effect(env):
    env.data.joint("wrist").qpos += 0.05
    moved = env.data.qpos.copy()
    np.testing.assert_array_equal(env.get_state().arrays["state"][0, 1 : 1 + len(moved)], moved)
    start = env.data.body("rov").xpos.copy()
    env.data.body("rov").xfrc_applied[1] += 3000
    for _ in range(10):
        env.step(IDLE)
    assert env.data.body("rov").xpos[1] - start[1] > 0.05


def test_writes_to_the_model_last_over_resets_and_copies(env):
    env.model.body("plug").mass[0] = 9.0
    env.model.opt.gravity[2] = -9.7
    env.step(IDLE)
    twin = copy.deepcopy(env)
    for each in (env, twin):
        each.reset(seed=1)
        assert (each.model.body("plug").mass[0], each.model.opt.gravity[2]) == (9.0, -9.7)
    np.testing.assert_array_equal(env.step(IDLE)[0], twin.step(IDLE)[0])


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda env: env.data.ctrl.fill(0.1), "set from the action"),
        (lambda env: env.data.xpos.fill(1), "computed from the state"),
        (lambda env: setattr(env.model.opt, "timestep", 0.002), "opt.timestep cannot change"),
        (lambda env: env.model.mesh_vert.fill(0), "mesh_vert cannot change"),
    ],
)
def test_a_write_that_cannot_take_effect_raises(env, write, message):
    expected = copy.deepcopy(env).step(IDLE)[0]
    write(env)
    with pytest.raises(InputError, match=message):
        env.step(IDLE)
    np.testing.assert_array_equal(env.step(IDLE)[0], expected)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_threaded_batch_goes_on_in_a_forked_child():
    envs, context = gym.make_vec(ID, 4, num_threads=2), multiprocessing.get_context("fork")
    envs.reset(seed=0)
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(envs.step(np.ones((4, 6)))[0]), daemon=True)
    child.start()
    np.testing.assert_array_equal(queue.get(timeout=120), envs.step(np.ones((4, 6)))[0])
    child.join()


def test_without_opengl_the_error_names_the_packages(monkeypatch):
    monkeypatch.setattr("ctypes.util.find_library", lambda _: None)
    for name in ("MUJOCO_GL", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(MissingDependencyError, match="apt install libegl1"):
        gl.make_context(8, 8)


def test_closing_one_renderer_leaves_another_whole():
    first, second = (gym.make(ID, render_mode="rgb_array", render_size=(64, 36)) for _ in range(2))
    first.reset(seed=0), second.reset(seed=1)
    before = first.render()
    assert not np.array_equal(second.render(), before)
    second.close()
    np.testing.assert_array_equal(first.render(), before)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"difficulty": "hardest"}, "Did you mean 'hard'"),
        ({"config": {"latch": {"mating_force": -1}}}, "mating_force must be at least 0"),
        ({"time_limt": 3}, "Did you mean 'time_limit'"),
        ({"timestep": 0.003}, "whole multiple"),
        ({"camera": "rist"}, "Did you mean 'wrist'"),
        ({"num_threads": 0}, "num_threads must be"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, **keywords)
