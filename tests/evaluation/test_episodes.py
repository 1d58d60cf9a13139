import gymnasium as gym
import numpy as np
import pytest

from fieldgym import agents
from fieldgym.envs.core.seeds import evaluation_seed, training_seed
from fieldgym.envs.subsea.insert import PlugInsert
from fieldgym.evaluation import episodes as evaluation
from fieldgym.io.errors import InputError
from fieldgym.train import evaluate

ID = "fieldgym/PlugInsert-v0"

pytestmark = pytest.mark.filterwarnings("ignore:.* cannot be won")  # time limits are short here


def test_episodes_do_not_depend_on_the_batch_and_replay_from_their_seeds(monkeypatch):
    wide = evaluate(ID, "pretrained", 5, num_threads=2).episodes
    monkeypatch.setattr(evaluation, "_WORLDS", 2)
    assert evaluate(ID, "pretrained", 5, num_threads=1).episodes == wide
    env = gym.make(ID)
    policy, (observation, _) = agents.load("pretrained", env), env.reset(seed=wide[4].seed)
    total, ended = 0.0, False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, ended = total + reward, terminated or truncated
    assert total == wide[4].reward


def test_training_never_reaches_the_seeds_of_evaluation_or_of_another_run():
    env, played = gym.make_vec(ID, 8), []
    for first in (training_seed(0), training_seed(1), training_seed(0, 8192)):
        played += env.reset(seed=first)[1]["episode_seed"].tolist()
        for _ in range(20):
            played += env.reset()[1]["episode_seed"].tolist()
    assert len(set(played)) == len(played)
    assert max(played) < 2**61 <= min(evaluation_seed(seed) for seed in range(100))


def test_a_metric_counts_only_where_its_condition_holds(monkeypatch):
    monkeypatch.setattr(PlugInsert, "metric_conditions", {"peak_force": "is_success"})
    result = evaluate(ID, "pretrained", 8, config={"time_limit": (1, 14)}, num_threads=1)
    forces = [episode.metrics["peak_force"] for episode in result.successes]
    assert 0 < len(forces) < 8

    summary = result.summary()
    assert summary["metrics"]["peak_force"] == pytest.approx(np.mean(forces))
    assert summary["metric_episodes"]["peak_force"] == len(forces)
    assert summary["metric_episodes"]["return"] == 8


def test_a_condition_that_is_not_in_info_is_named(monkeypatch):
    monkeypatch.setattr(PlugInsert, "metric_conditions", {"peak_force": "is_succes"})
    with pytest.raises(InputError, match="Did you mean 'is_success'"):
        evaluate(ID, "idle", 1, config={"time_limit": 0.1})


def test_a_diverged_world_has_no_metrics(monkeypatch):
    def blow_up_the_first(task, action):
        task.worlds.field("qvel")[0] = np.nan

    monkeypatch.setattr(PlugInsert, "act", blow_up_the_first)
    result = evaluate(ID, "idle", 2, config={"time_limit": 0.2}, num_threads=1)
    assert [episode.outcome for episode in result.episodes] == ["sim_error", "timeout"]
    assert result.summary()["metric_episodes"]["peak_force"] == 1


def test_each_episode_keeps_the_values_that_its_seed_draws(monkeypatch):
    monkeypatch.setattr(evaluation, "_WORLDS", 2)
    config = {"time_limit": (0.1, 0.9), "latch": {"mating_force": (40, 60)}}
    result = evaluate(ID, "idle", 5, config=config, num_threads=1)

    env = gym.make(ID, config=config)
    for episode, listed in zip(result.episodes, result.summary()["drawn"], strict=True):
        _, info = env.reset(seed=episode.seed)
        expected = {name: info[name] for name in ("time_limit", "latch.mating_force")}
        assert episode.drawn == listed["settings"] == expected
        assert episode.seconds == pytest.approx(np.ceil(10 * info["time_limit"]) / 10)
