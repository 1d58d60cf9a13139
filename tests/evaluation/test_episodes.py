import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from fieldgym import agents
from fieldgym.envs.core.seeds import evaluation_seed, training_seed
from fieldgym.evaluation import episodes as evaluation
from fieldgym.train import evaluate

ID = "fieldgym/PlugInsert-v0"


@given(st.integers(1, 2000), st.floats(0, 1))
def test_the_interval_is_wilsons(count, share):
    successes = round(share * count)
    expected = binomtest(successes, count).proportion_ci(method="wilson")
    assert evaluation.wilson_interval(successes / count, count) == pytest.approx(expected, abs=1e-6)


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
