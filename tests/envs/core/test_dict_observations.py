"""Pictures, goals, the true state and starts in bulk, on a puck that slides to a target."""

import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import fieldgym
from fieldgym import ImageChannel, InputError, agents, testing
from fieldgym.cli import run
from fieldgym.envs.core import registry
from fieldgym.envs.core.form import split
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.evaluation.bench import measure
from fieldgym.train import evaluate, make_vec_env

from .puck import FAR, HEIGHT, ID, NEAR_ENOUGH, WIDTH, Puck, Steer, SteerBySight

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="shards are forked on Linux only")


@pytest.fixture(autouse=True)
def register(monkeypatch):
    """Registers a task as `ID` for one test."""
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))

    def register(task, scripted=Steer):
        gym.registry.pop(ID, None)
        fieldgym.register(ID, task, scripted=scripted)

    register(Puck)
    yield register
    del gym.registry[ID]


def actions(count, steps):
    return np.random.default_rng(0).uniform(-1, 1, (steps, count, 2)).astype(np.float32)


def row(observation, world):
    return {name: values[world] for name, values in observation.items()}


def assert_same(first, second):
    assert data_equivalence(first, second, exact=True)


@pytest.mark.parametrize(
    ("observation", "keys"),
    [
        ("vision", {"image", "depth", "state"}),
        ("goal", {"observation", "achieved_goal", "desired_goal"}),
        ("both", {"image", "depth", "observation", "achieved_goal", "desired_goal"}),
    ],
)
@pytest.mark.filterwarnings("ignore:It seems that your observation.*depth")  # a float image
def test_the_checkers_pass(observation, keys):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    env = gym.make(ID, observation=observation).unwrapped
    assert env.reset(seed=0)[0].keys() == keys
    check_env(env, skip_render_check=True)
    check_for_sb3(env)


@pytest.mark.parametrize("check", testing.CHECKS)
@pytest.mark.parametrize("observation", ["vision", "goal"])
def test_the_contract_holds(check, observation):
    check(ID, observation=observation)


class TooGenerous(Puck):
    def goal_reached(self, achieved, desired):
        return np.linalg.norm(achieved - desired, axis=1) < 3 * NEAR_ENOUGH


class ReadsConfig(Puck):
    read_per_world = frozenset({"push"})


class Mistyped(Puck):
    read_per_world = frozenset({"spread.puk"})


@pytest.mark.parametrize(
    ("task", "check", "message"),
    [
        (TooGenerous, testing.goal_functions_agree_with_steps, "compute_terminated"),
        (ReadsConfig, testing.starts_in_bulk_use_each_worlds_settings, "state"),
        (Mistyped, testing.starts_in_bulk_use_each_worlds_settings, "spread.puk"),
    ],
)
def test_the_contract_catches_a_false_declaration(register, task, check, message):
    register(task)
    with pytest.raises(AssertionError, match=message):
        check(ID, observation="goal")


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode)[:2])
@pytest.mark.parametrize("others", ["sync", "async"])
def test_a_batch_gives_what_lone_environments_give(mode, others):
    keywords = {"observation": "both", "time_limit": (0.1, 0.4)}
    batch = gym.make_vec(ID, 2, autoreset_mode=mode, num_threads=1, **keywords)
    lone = gym.make_vec(ID, 2, others, vector_kwargs={"autoreset_mode": mode}, **keywords)
    assert batch.observation_space == lone.observation_space
    assert_same(batch.reset(seed=3)[0], dict(lone.reset(seed=3)[0]))
    for action in actions(2, 8):
        ours, theirs = batch.step(action), lone.step(action)
        assert_same(ours[:4], theirs[:4])
        np.testing.assert_equal(
            list(ours[4].get("final_obs", ())), [*theirs[4].get("final_obs", ())]
        )
    lone.close()


def test_only_the_worlds_concerned_are_drawn():
    envs = TaskVectorEnv(ID, 8, "disabled", observation="vision", num_threads=1)
    drawn = envs.engine.blueprint.drawn
    envs.reset(seed=0)
    stepped = envs.step(np.zeros((8, 2)))[0]
    restarted, _ = envs.reset(options={"reset_mask": np.isin(np.arange(8), [2, 5])})
    assert_same(envs.set_state(envs.get_state()), restarted)
    assert drawn == [list(range(8)), list(range(8)), [2, 5]]
    changed = (stepped["image"] != restarted["image"]).any(axis=(1, 2, 3))
    assert np.flatnonzero(changed).tolist() == [2, 5]


def test_a_diverged_world_repeats_its_pictures_and_has_no_reward():
    envs = TaskVectorEnv(ID, 2, observation="both", num_threads=1)
    first, _ = envs.reset(seed=0)
    envs.engine.worlds.field("qvel")[0] = np.nan
    observation, reward, _, _, info = envs.step(np.zeros((2, 2)))
    assert_same(row(observation, 0), row(first, 0))
    assert envs.engine.blueprint.drawn[-1] == [1]
    goals = (observation["achieved_goal"], observation["desired_goal"], info)
    assert reward[0] == 0
    assert_same(envs.compute_reward(*goals), reward)
    assert envs.compute_terminated(*goals).tolist() == [True, False]


def test_pictures_are_clipped_and_finite(register):
    class Glaring(Puck):
        def images(self, ids):
            pictures = super().images(ids)
            pictures["depth"][:, 0, :3, 0] = np.nan, np.inf, -1
            return pictures

    register(Glaring)
    observation, _ = gym.make(ID, observation="vision").reset(seed=0)
    assert observation["depth"][0, :3, 0].tolist() == [0, FAR, 0]


@needs_fork
def test_shards_give_the_same_pictures_true_state_and_new_ranges():
    keywords = {"observation": "both", "time_limit": (0.1, 0.5)}
    sharded = TaskVectorEnv(ID, 25, "same_step", num_threads=3, **keywords)
    whole = TaskVectorEnv(ID, 25, "same_step", num_threads=1, **keywords)
    assert_same(sharded.reset(seed=0), whole.reset(seed=0))
    snapshot = whole.get_state([4])
    for number, action in enumerate(actions(25, 6)):
        for envs in (sharded, whole):
            envs.configure({"spread.puck": (0, 0.1 * (1 + number // 3))})
        assert_same(sharded.step(action), whole.step(action))
        assert_same(sharded.engine.true_state(), whole.engine.true_state())
    assert_same(sharded.set_state(snapshot, [24]), whole.set_state(snapshot, [24]))
    assert sharded.engine.is_sharded
    sharded.close()


def test_the_stable_baselines3_batch_keeps_the_ends_of_episodes():
    keywords = {"observation": "vision", "time_limit": (0.1, 0.4), "privileged": True}
    ours = make_vec_env(ID, 3, num_threads=1, **keywords)
    plain = TaskVectorEnv(ID, 3, "same_step", num_threads=1, **keywords)
    assert ours.true_state.shape == (3, 4)
    ours.seed(0)
    observation, info = plain.reset(seed=0)
    assert_same(ours.reset(), observation)
    assert_same(ours.true_state, info["state"])
    endings = 0
    for action in actions(3, 8):
        seen, _, done, infos = ours.step(action)
        observation, _, _, _, info = plain.step(action)
        assert_same(seen, observation)
        assert_same(ours.true_state, info["state"])
        for world in np.flatnonzero(done):
            endings += 1
            assert_same(infos[world]["terminal_observation"], info["final_obs"][world])
            assert_same(ours.terminal_true_state[world], info["final_info"]["state"][world])
    assert endings > 3


def test_the_goal_functions_give_back_each_steps_results():
    env = gym.make(ID, observation="goal", time_limit=1.0).unwrapped
    steer = agents.load("scripted", env)
    steps = []
    for policy in (steer, lambda _: np.ones(2), lambda _: np.zeros(2)):
        observation, _ = env.reset(seed=1)
        while not env.engine.ended[0]:
            observation, *results, info = env.step(policy(observation))
            steps.append((observation["achieved_goal"], observation["desired_goal"], info, results))
    achieved, desired, infos, results = map(np.array, zip(*steps, strict=True))
    for ending in ("is_success", "failure_fell", "out_of_time"):
        assert sum(info[ending] for info in infos) == 1

    functions = (env.compute_reward, env.compute_terminated, env.compute_truncated)
    for function, expected in zip(functions, results.T, strict=True):
        np.testing.assert_array_equal(function(achieved, desired, infos), expected)
        assert [function(*step[:3]) for step in steps] == expected.tolist()

    in_hindsight = env.compute_reward(achieved, achieved, infos)
    assert in_hindsight.tolist() == [-10 * info["failure_fell"] for info in infos]
    assert not env.compute_reward(achieved, achieved, [{}] * len(steps)).any()
    with pytest.raises(InputError, match="one shape"):
        env.compute_reward(achieved[:, :1], desired, infos)
    with pytest.raises(InputError, match="one for each goal"):
        env.compute_reward(achieved, desired, infos[1:])


def test_hindsight_replay_relabels_with_our_reward():
    from stable_baselines3 import HerReplayBuffer

    envs = make_vec_env(ID, 2, observation="goal", time_limit=0.3, num_threads=1)
    spaces = (envs.observation_space, envs.action_space)
    buffer = HerReplayBuffer(100, *spaces, envs, "cpu", n_envs=2, copy_info_dict=True)
    envs.seed(0)
    observation = envs.reset()
    for action in actions(2, 3):
        following, reward, done, infos = envs.step(action)
        if done.all():
            finals = [info["terminal_observation"] for info in infos]
            following = {key: np.stack([each[key] for each in finals]) for key in following}
        buffer.add(observation, following, action, reward, done, infos)
        observation = following
    batch = buffer.sample(40)
    miss = batch.next_observations["achieved_goal"] - batch.observations["desired_goal"]
    np.testing.assert_allclose(batch.rewards[:, 0], -miss.norm(dim=1), atol=1e-6)
    assert (batch.rewards == 0).any()


def test_a_task_without_goals_is_not_taken_for_a_goal_environment(register):
    assert not hasattr(gym.make(ID).unwrapped, "compute_reward")

    class OnlyTheNames(Puck):
        goal_reward = fieldgym.Task.goal_reward

    register(OnlyTheNames)
    assert gym.make(ID, observation="goal").observation_space.shape == (6,)


@pytest.mark.parametrize("observation", ["state", "vision", "goal", "both"])
def test_a_policy_takes_every_form(observation):
    env = gym.make(ID, observation=observation)
    policy = agents.load("scripted", env)
    flat, _ = gym.make(ID).reset(seed=0)
    action = policy(env.reset(seed=0)[0])
    shapes = {name: values.shape for name, values in policy.pictures.items()}
    seen = {"image": (1, HEIGHT, WIDTH, 3), "depth": (1, HEIGHT, WIDTH, 1)}
    assert shapes == (seen if observation in ("vision", "both") else {})
    assert_same(action, policy(flat))
    assert not policy.pictures
    with pytest.raises(InputError, match="this one has .'image'"):
        policy({"image": flat})


def test_evaluation_shows_a_policy_the_pictures_of_each_new_episode(register):
    register(Puck, SteerBySight)
    result = evaluate(ID, "scripted", 70, config={"observation": "vision"}, num_threads=1)
    assert result.success_rate == 1


def test_bench_runs_a_policy_that_sees(register):
    register(Puck, SteerBySight)
    assert measure(ID, "scripted", 2, 1, 0.01, observation="vision")["steps_per_s"] > 0


@pytest.mark.parametrize("observation", ["vision", "goal"])
def test_a_dataset_holds_the_dicts_and_replays_to_them(
    register, observation, tmp_path, monkeypatch
):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.setattr("fieldgym.cli.collect._WORLDS", 2)
    register(Puck, SteerBySight if observation == "vision" else Steer)
    name = "mine/puck-v0"
    flags = ["--set", f"observation={observation}", "--out", name, "--threads", "1"]
    assert run(["collect", ID, "--policy", "scripted", "--episodes", "5", *flags]) == 0

    dataset = minari.load_dataset(name)
    env = dataset.recover_environment()
    assert dataset.observation_space == env.observation_space
    assert len(dataset) == 5
    for episode in dataset:
        replayed = [env.reset(seed=int(episode.infos["episode_seed"][0]))[0]]
        replayed += [env.step(action)[0] for action in episode.actions]
        for number, seen in enumerate(replayed):
            assert_same(row(episode.observations, number), seen)

    from fieldgym.logs.demonstrations import read_demonstrations

    vectors, taken = read_demonstrations(name, env.unwrapped.engine, successes_only=False)
    recorded = [split(episode.observations)[0][:-1] for episode in dataset]
    assert_same(vectors, np.concatenate(recorded))
    assert taken.shape == (len(vectors), 2)


def test_pixels_join_goals_and_are_refused_beside_the_tasks_pictures():
    env = gym.make(ID, observation="goal", pixels=16)
    observation, _ = env.reset(seed=0)
    assert observation in env.observation_space
    assert observation.keys() == {"image", "observation", "achieved_goal", "desired_goal"}
    env.close()
    with pytest.raises(InputError, match="leave out `pixels`"):
        gym.make(ID, observation="vision", pixels=16)


class GoalsFirst(Puck):
    def observation_channels(self):
        return super().observation_channels()[::-1]


class FlatDepth(Puck):
    def images(self, ids):
        return {**super().images(ids), "depth": self.camera.frames(ids).depth}


class TakenName(Puck):
    def image_channels(self):
        return [ImageChannel("state", (2, 2), np.uint8, 255, "")]


class Pair(Puck):
    agents = ("one", "other")


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (GoalsFirst, "ends its observation channels with 'achieved_goal'"),
        (FlatDepth, r"'depth' the shape \(1, 36, 40, 1\)"),
        (TakenName, "cannot be called 'state'"),
        (Pair, "are for one agent"),
    ],
)
def test_an_authors_slips_are_named(register, task, message):
    register(task)
    with pytest.raises(InputError, match=message):
        TaskVectorEnv(ID, observation="both").reset(seed=0)


def test_only_the_interfaces_look_for_obstacles_at_each_configure(register, recwarn):
    class Hopeless(Puck):
        def obstacles(self):
            return ["it slides off"] if self.config.push > 100 else []

    register(Hopeless)
    envs = TaskVectorEnv(ID)
    envs.engine.configure({"push": 200})
    assert not recwarn.list
    with pytest.warns(UserWarning, match="cannot be won: it slides off"):
        envs.configure({"push": (0, 200)})


def test_worlds_start_together_while_their_ranges_are_read_per_world(register):
    class OneByOne(Puck):
        read_per_world = frozenset()

    config = {"spread": {"puck": (0, 0.3), "target": (0.1, 0.2)}, "time_limit": (0.1, 0.9)}
    together = TaskVectorEnv(ID, 16, "same_step", config=config, num_threads=1)
    register(OneByOne)
    apart = TaskVectorEnv(ID, 16, "same_step", config=config, num_threads=1)
    assert_same(together.reset(seed=0), apart.reset(seed=0))
    for action in actions(16, 3):
        assert_same(together.step(action), apart.step(action))
        together.engine.true_state()
    started = together.engine.blueprint.started
    assert started[:2] == [list(range(16))] * 2  # the second is the head start's
    assert {len(ids) for ids in apart.engine.blueprint.started} == {1}

    started.clear()
    for envs in (together, apart):
        envs.configure({"push": (0, 1)})
    assert_same(together.reset(seed=0), apart.reset(seed=0))
    assert len(started) == 16


def test_a_saved_model_and_a_function_are_evaluated_on_dicts(tmp_path):
    from stable_baselines3 import PPO

    settings = {"observation": "both", "time_limit": 0.3}
    model = PPO("MultiInputPolicy", gym.make(ID, **settings), n_steps=8, batch_size=8, seed=0)
    model.save(tmp_path / "model.zip")

    def function(observation):
        assert observation["image"].shape == (HEIGHT, WIDTH, 3)
        return model.predict(observation, deterministic=True)[0]

    saved, called, idle = (
        evaluate(ID, policy, 2, config=settings, num_threads=1).episodes[1].reward
        for policy in (tmp_path / "model.zip", function, "idle")
    )
    assert saved == pytest.approx(called, abs=1e-7)
    assert saved != pytest.approx(idle, abs=1e-7)
