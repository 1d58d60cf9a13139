import numpy as np
import onnxruntime
import pytest
import torch
from stable_baselines3.common.logger import Logger

from fieldgym import agents
from fieldgym.cli import run
from fieldgym.envs.core.form import split
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.train import evaluate, make_vec_env
from fieldgym.train.inputs import NUMBERS
from fieldgym.train.learner import Learner
from fieldgym.train.recipe import Recipe

SENSE = "goal"
HER = ["--algo=sac", "sac.her=true", "sac.worlds=16", "sac.buffer_size=5000", "layers=[32,32]"]
ACHIEVED, DESIRED = slice(1, 3), slice(3, 5)


def test_it_learns_from_a_sparse_reward_and_resumes_and_exports(reach, train):
    tuning = ["sac.learning_starts=0", "sac.batch_size=128", "sac.gradient_steps=3", "gamma=0.9"]
    assert train(*HER, *tuning, "sac.learning_rate=0.005", "sac.tau=0.05", "--steps=2400") == 0
    assert train("--resume", "--steps=2480") == 0
    assert evaluate(reach, "run", 100, num_threads=1).success_rate > 0.8

    assert run(["export", "run", "--out=p.onnx"]) == 0
    envs = TaskVectorEnv(reach, 5, num_threads=1)
    observation, _ = envs.reset(seed=0)
    session = onnxruntime.InferenceSession("p.onnx", providers=["CPUExecutionProvider"])
    (exported,) = session.run(None, {"observation": split(observation)[0]})
    np.testing.assert_allclose(exported, agents.load("run", envs)(observation), atol=1e-5)


def test_a_replayed_goal_has_its_own_reward_and_ending_and_scale(reach):
    # The task's own goal never varies, and a stride rarely reaches it.
    env = make_vec_env(reach, 4, seed=0, num_threads=1, distance=1e-9, tolerance=0.01)
    sac = {"her": True, "buffer_size": 400}
    learner = Learner(env, Recipe().merged({"algorithm": "sac", "sac": sac, "history": [1]}), 0, {})
    learner.model.gradient_steps = 0
    learner.model.set_logger(Logger(None, []))
    learner.model.learn(200)

    batch = learner.model.replay_buffer.sample(500)
    before, after = batch.observations[NUMBERS], batch.next_observations[NUMBERS]
    assert after.shape[1] == 5 + 3  # the history has no desired goal
    np.testing.assert_allclose(before[:, DESIRED], after[:, DESIRED], atol=1e-6)
    arrived = (after[:, ACHIEVED] - after[:, DESIRED]).norm(dim=1) < 0.01
    assert 0.1 < arrived.float().mean() < 0.5
    assert torch.equal(batch.dones[:, 0].bool(), arrived)
    assert torch.equal(batch.rewards[:, 0], arrived.float() - 1)
    np.testing.assert_allclose(learner.network().std[DESIRED], learner.network().std[ACHIEVED])


@pytest.mark.parametrize(
    ("tuning", "complaint"),
    [
        ("--algo=ppo", "add --algo sac"),
        ("sac.buffer_size=100", "at least 320"),
        ('history_channels=["desired_goal"]', "cannot have it"),
        ("cnn.predicts=0:2", "need an observation with pictures"),
    ],
)
def test_a_wrong_recipe_is_named(tuning, complaint, train, capsys):
    assert train(*HER, tuning) == 2
    assert complaint in capsys.readouterr().err
