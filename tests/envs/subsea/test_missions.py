from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO

import fieldgym.train
from fieldgym import InputError, agents
from fieldgym.physics.mating import State
from fieldgym.sim import rotations
from fieldgym.train import evaluate

MISSIONS = Path(__file__).parents[3] / "examples" / "missions"
TASKS = ("PlugMission-v0", "PlugExtract-v0", "PlugPanel-v0")
SQUEEZE = np.r_[np.zeros(10), -1]


@pytest.mark.parametrize("id", TASKS)
@pytest.mark.parametrize(("policy", "floor"), [("scripted", 0.9), ("pretrained", 0.75)])
def test_shipped_policies_succeed(id, policy, floor):
    assert evaluate(id, policy, 12, num_threads=1).success_rate >= floor


@pytest.mark.parametrize(
    ("id", "name", "goals"), [(TASKS[0], "single_socket", 3), (TASKS[2], "multi_socket", 4)]
)
def test_the_demo_missions_run(id, name, goals):
    summary = evaluate(id, str(MISSIONS / f"{name}.toml"), 2, num_threads=1).summary()
    assert (summary["success_rate"], summary["metrics"]["goals_reached"]) == (1, goals)


def scripted_until(env, condition, policy=None, observation=None):
    policy = policy or agents.load("scripted", env)
    observation = env.reset(seed=0)[0] if observation is None else observation
    while not condition():
        observation, _, terminated, truncated, info = env.step(policy(observation))
        assert condition() or not (terminated or truncated), info
    return policy, observation


@pytest.mark.parametrize("timestep", [0.01, 0.005])
def test_the_grasp_holds_125_newtons_for_10_seconds_and_drops_the_plug_when_opened(timestep):
    env = gym.make("fieldgym/PlugMission-v0", difficulty="easy", timestep=timestep).unwrapped
    task = env.engine.task
    scripted_until(env, lambda: task.plugs.held[0, 0] and task.rov.tool.position[0, 1] < 1.5)
    plug = env.engine.worlds.model.body("male").id

    def slip(pull, seconds):
        for _ in range(round(seconds / env.dt)):
            env.engine.worlds.external_forces[0, plug, :3] = rotations.rotate(
                task.rov.tool.attitude[0], (pull, 0, 0)
            )
            env.step(SQUEEZE)
        return task.rov.relative_to_tool(task.plugs.poses[:, 0])[0]

    before = slip(0, 2)
    creep = np.linalg.norm(slip(125, 10) - before)
    print(f"creep {creep * 1e3:.2f} mm")
    assert creep < 0.002
    slip(0, 1)
    assert any(env.step(-SQUEEZE)[4]["failure_dropped"] for _ in range(40))


def test_a_missed_grasp_is_tried_again():
    env = gym.make("fieldgym/PlugMission-v0", difficulty="easy").unwrapped
    task = env.engine.task
    policy, observation = scripted_until(env, lambda: task.jaws.position[0] < 0.39)
    plug = task.plugs.poses.position[0, 0].copy()
    task.plugs.poses.position[0, 0, 1] = 3.2
    task.bias[0, 0, 1] = plug[1] - 3.2  # the estimate stays where the plug was
    policy, observation = scripted_until(
        env, lambda: task.jaws.position[0] < 0.07, policy, observation
    )
    task.bias[:] = 0
    scripted_until(env, lambda: task.plugs.held[0, 0], policy, observation)


def test_a_refused_capture_is_tried_again():
    env = gym.make("fieldgym/PlugMission-v0", difficulty="easy").unwrapped
    mating = env.engine.task.mating
    observation, _ = env.reset(seed=0)
    mating.setting("range")[:] = 0.01
    depth = mating.relative_pose("socket", "male")[0, :3]
    state = scripted_until(env, lambda: np.linalg.norm(depth) < 0.09, observation=observation)
    state = scripted_until(env, lambda: np.linalg.norm(depth) > 0.25, *state)
    mating.setting("range")[:] = 0.14
    scripted_until(env, lambda: mating.state[0, 0] == State.FIXED, *state)


def test_lingering_in_the_socket_after_unmating_fails():
    env = gym.make("fieldgym/PlugExtract-v0", difficulty="easy").unwrapped
    scripted_until(env, lambda: env.engine.task.mating.state[0, 0] == State.FREE)
    assert any(env.step(SQUEEZE)[4]["failure_recaptured"] for _ in range(90))


def test_flying_into_the_panel_fails():
    env = gym.make("fieldgym/PlugExtract-v0", config={"start": {"bearing": 0, "heading": 0}})
    env.reset(seed=0)
    assert any(
        env.step(np.r_[np.zeros(6), 1, 0, -0.5, 0, 0])[4]["failure_rammed"] for _ in range(200)
    )


def test_the_panel_asks_for_every_pairing_that_fits_and_starts_as_stated():
    env = gym.make_vec("fieldgym/PlugPanel-v0", 200)
    observation, _ = env.reset(seed=0)
    plug = observation[:, env.observation_slices["goal_plug"]].argmax(axis=1)
    place = observation[:, env.observation_slices["goal_place"]].argmax(axis=1)
    assert set(zip(plug.tolist(), place.tolist(), strict=True)) == {(0, 1), (1, 0), (1, 2)}
    plugs = env.engine.task.plugs
    assert rotations.length(plugs.poses.position - plugs.homes.position).max() == pytest.approx(
        0.2, abs=0.005
    )
    with pytest.raises(InputError, match="the male plug does not fit receptacle1"):
        env.configure({"goals": [("male", "receptacle1")]})


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ('{do="grasp", plug="mail"}', "step 1: unknown plug 'mail'. Did you mean 'male'"),
        (
            '{do="grasp", plug="male"}, {do="mate", socket="socket9"}',
            "step 2: unknown socket 'socket9'",
        ),
        (
            '{do="grasp", plug="female"}, {do="mate", socket="socket"}',
            "the female plug does not fit socket",
        ),
        ('{do="mate", plug="male", socket="socket"}', "grasp the male plug first"),
        ('{do="grasp", plug="male"}, {do="unmate"}', "is not in a socket"),
        ('{do="grasp", plug="male"}, {do="release"}', "would fall"),
        ('{do="grasp", plug="male"}, {do="grasp", plug="female"}', "still holds the male plug"),
        ('{do="grab", plug="male"}', "Did you mean 'grasp'"),
        ('{do="grasp", socket="socket"}', "grasp takes plug, and not socket"),
        ('{do="Go to"}', "either position"),
        ('{do="grasp", plug="male"}', "could never succeed"),
        ("", "needs steps"),
    ],
)
def test_an_impossible_mission_is_refused_before_it_runs(tmp_path, steps, message, panel):
    (tmp_path / "mission.toml").write_text(f"step = [{steps}]")
    with pytest.raises(InputError, match=f"mission.toml: .*{message}"):
        agents.load(tmp_path / "mission.toml", panel)
    assert panel.unwrapped.config.goals == ()


@pytest.mark.filterwarnings("ignore:.*cannot be won")
def test_a_time_limit_of_the_users_beats_the_missions():
    summary = evaluate(
        TASKS[0], str(MISSIONS / "single_socket.toml"), 1, config={"time_limit": 0.5}
    ).summary()
    assert (summary["failures"], summary["metrics"]["seconds"]) == ({"timeout": 1}, 0.5)


@pytest.fixture(scope="module")
def panel():
    return gym.make("fieldgym/PlugPanel-v0")


@pytest.mark.filterwarnings("ignore:.*cannot be won")
def test_pixels_are_a_dict_that_stable_baselines_learns_from():
    env = fieldgym.train.make_vec_env(
        "fieldgym/PlugMission-v0", 2, seed=0, pixels=36, time_limit=0.2
    )
    observation = env.reset()
    assert observation["image"].shape == (2, 36, 36, 3) and observation["image"].std() > 2
    assert (
        PPO("MultiInputPolicy", env, n_steps=3, batch_size=6, n_epochs=1).learn(6).num_timesteps
        == 6
    )
    single = gym.make("fieldgym/PlugMission-v0", pixels=36)
    first, _ = single.reset(seed=0)
    np.testing.assert_array_equal(first["image"], observation["image"][0])
    assert agents.load("scripted", single)(first).shape == (11,)
