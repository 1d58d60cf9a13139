import numpy as np
import pytest
import torch
from stable_baselines3.common.logger import Logger

from fieldgym.agents.network import Network
from fieldgym.io.archives import read_arrays
from fieldgym.train import evaluate, make_vec_env
from fieldgym.train.inputs import NUMBERS, TRUE_STATE
from fieldgym.train.learner import Learner
from fieldgym.train.recipe import Recipe

RECIPE = {"ppo.privileged_critic": True, "history": [2], "layers": [8], "critic_layers": [12, 6]}
STRIDES = 4  # the column of the true state that counts an episode's steps


def privileged_learner(task, **changes):
    env = make_vec_env(task, 3, seed=0, num_threads=1, privileged=True, tolerance=1e-6)
    return Learner(env, Recipe().merged(RECIPE).merged(changes), 0, {})


def test_the_true_state_reaches_the_critic_and_never_the_actor(reach):
    policy = privileged_learner(reach).model.policy
    inputs = {NUMBERS: torch.randn(7, 8), TRUE_STATE: torch.randn(7, 5)}
    other = {**inputs, TRUE_STATE: torch.randn(7, 5)}
    action, value, _ = policy(inputs, deterministic=True)
    other_action, other_value, _ = policy(other, deterministic=True)
    assert torch.equal(action, other_action) and action.std() > 0
    assert (value != other_value).all()
    assert policy.mlp_extractor.value_net[0].weight.shape == (12, 8 + 5)


def test_a_truncated_episode_is_bootstrapped_from_its_last_true_state(reach, monkeypatch):
    learner = privileged_learner(reach, gamma=0.5, ppo={"n_steps": 12, "batch_size": 36})
    learner.env.training = False  # with means of 0 and variances of 1
    learner.env.clip_obs = 100.0
    model = learner.model
    monkeypatch.setattr(model, "train", lambda: None)
    monkeypatch.setattr(
        model.policy, "predict_values", lambda inputs: 100 * inputs[TRUE_STATE][:, STRIDES]
    )
    model.set_logger(Logger(None, []))
    model.learn(36)
    buffer = model.rollout_buffer
    strides = buffer.observations[TRUE_STATE][:, 0, STRIDES]
    np.testing.assert_allclose(strides, [*range(10), 0, 1], atol=1e-4)
    np.testing.assert_allclose(buffer.rewards[9], 0.5 * 100 * 10, atol=4)


def test_it_learns_and_resumes_and_its_policy_needs_no_true_state(reach, train):
    tuning = ["ppo.privileged_critic=true", "ppo.worlds=64", "ppo.n_steps=10", "layers=[32]"]
    tuning.append("mixed_precision=true")
    assert train(*tuning, "ppo.batch_size=160", "ppo.learning_rate=0.005", "--steps=6400") == 0
    assert train("--resume", "--steps=12800") == 0
    _, saved = read_arrays("run/checkpoints/000000012800/trainer.npz", "checkpoint", 1)
    assert saved["true_state_count"] > 12800 and saved["true_state_mean"][STRIDES] > 1
    assert len(Network.load("run/policy.npz").mean) == 4
    assert evaluate(reach, "run", 100, num_threads=1).success_rate > 0.8


def test_the_true_state_reaches_only_the_critics_of_sac(reach):
    policy = privileged_learner(
        reach, algorithm="sac", sac={"privileged_critic": True}
    ).model.policy
    inputs = {NUMBERS: torch.randn(7, 8), TRUE_STATE: torch.randn(7, 5)}
    other = {**inputs, TRUE_STATE: torch.randn(7, 5)}
    action = policy(inputs, deterministic=True)
    assert torch.equal(action, policy(other, deterministic=True))
    for critic in (policy.critic, policy.critic_target):
        assert not torch.equal(critic(inputs, action)[0], critic(other, action)[0])


@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_mixed_precision_changes_only_the_last_digits(algorithm, reach, monkeypatch):
    monkeypatch.setattr("fieldgym.train.precision.has_fast_bfloat16", lambda: True)
    recipe = {"algorithm": algorithm, "sac": {"privileged_critic": True}}
    single = privileged_learner(reach, **recipe).model.policy
    mixed = privileged_learner(reach, **recipe, mixed_precision=True).model.policy
    inputs = {NUMBERS: torch.randn(7, 8), TRUE_STATE: torch.randn(7, 5)}

    def results(policy):
        if algorithm == "ppo":
            return policy(inputs, deterministic=True)[:2]
        return policy(inputs, deterministic=True), *policy.critic(inputs, torch.ones(7, 2))

    assert mixed.state_dict().keys() == single.state_dict().keys()
    for ours, exact in zip(results(mixed), results(single), strict=True):
        assert ours.dtype == torch.float32
        assert 0 < (ours - exact).abs().max() < 0.03 * exact.abs().max()
