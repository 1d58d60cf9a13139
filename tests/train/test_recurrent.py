import numpy as np
import onnxruntime
import pytest
import torch

from fieldgym import agents
from fieldgym.agents.network import Network
from fieldgym.cli import run
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError
from fieldgym.train import evaluate
from fieldgym.train.recipe import RecurrentRecipe
from fieldgym.train.recurrent import Follower, RecurrentEstimator

TINY = ["ppo.worlds=4", "sac.worlds=4", "sac.learning_starts=100", "layers=[16]"]
LSTM = ['recurrent.predicts="0:2"', "recurrent.width=16", "recurrent.batch_steps=400"]


def test_reinforcement_learning_finds_a_mark_that_only_the_lstm_remembers(reach, train):
    quick = ["--steps=20000", "ppo.worlds=64", "ppo.n_steps=8", "ppo.batch_size=256"]
    quick += ["layers=[32]", "gamma=0.8", "ppo.learning_rate=0.01", "recurrent.learning_rate=0.02"]
    assert train("--set=glimpse=true", *quick, *LSTM) == 0
    assert evaluate(reach, "run", 100, config={"glimpse": True}, num_threads=1).success_rate > 0.85


def test_numpy_gives_the_estimates_that_training_saw():
    torch.manual_seed(0)
    estimator = RecurrentEstimator([0, 2], RecurrentRecipe(predicts="1:3", width=8))
    generator = np.random.default_rng(0)
    for length in (3, 7, 20):
        estimator.keep(*generator.normal(3, 5, (2, length, 2)).astype(np.float32))
    estimator.fit([0.05] * 5)

    follower = Follower(estimator, rows=4, longest=5)  # its episodes outlast that
    net = estimator.recurrent_net()
    state = np.zeros((4, *net.state_shape), np.float32)
    for numbers in generator.normal(3, 5, (30, 4, 3)):
        seen = follower.step(numbers, true_state=numbers)
        np.testing.assert_allclose(net.step(numbers, state), seen, atol=1e-5)
        ended = generator.random(4) < 0.1
        follower.reset(ended)
        state[ended] = 0
    assert np.abs(seen).min() > 1e-4


@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_it_resumes_and_exports(algorithm, reach, train):
    assert train(f"--algo={algorithm}", "--steps=640", *LSTM, *TINY) == 0
    learnt = Network.load("run/policy.npz").recurrent
    assert train("--resume", "--steps=768") == 0
    np.testing.assert_array_equal(Network.load("run/policy.npz").recurrent.scale, learnt.scale)
    assert learnt.weights[-1].any()
    assert run(["export", "run", "--out=p.onnx"]) == 0

    policy = agents.load("run", TaskVectorEnv(reach, 5, num_threads=1))
    session = onnxruntime.InferenceSession("p.onnx", providers=["CPUExecutionProvider"])
    generator = np.random.default_rng(0)
    state = np.zeros((5, 2, 16), np.float32)
    for observation in generator.normal(size=(30, 5, 4)).astype(np.float32):
        feed = {"observation": observation, "state": state}
        exported, state = session.run(["action", "next_state"], feed)
        np.testing.assert_allclose(exported, policy(observation), atol=1e-5)
        ended = generator.random(5) < 0.15
        policy.reset(ended)
        state[ended] = 0


@pytest.mark.parametrize(
    ("tuning", "complaint"),
    [
        ('recurrent.channels=["marks"]', "Did you mean 'mark'"),
        ('recurrent.predicts="0:9"', "the true state has 5 numbers"),
        ('recurrent.predicts="mark"', "must be slices such as 0:3"),
    ],
)
def test_wrong_settings_are_named(tuning, complaint, train, capsys):
    assert train(*LSTM, tuning, *TINY) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("columns", [[0, 1, 2], [0, 1, 2, 4]])
def test_a_damaged_file_is_refused(columns, train):
    assert train("--steps=0", *LSTM, *TINY) == 0
    header, arrays = read_arrays("run/policy.npz", "policy", 2)
    header["recurrent"]["columns"] = columns
    write_arrays("damaged.npz", "policy", header, arrays)
    with pytest.raises(InputError, match="damaged.npz: the policy is incomplete or damaged"):
        Network.load("damaged.npz")


def test_a_row_acts_as_it_would_alone_so_that_a_seed_replays_its_episode():
    batch = agents.load("pretrained", TaskVectorEnv("PlugInsert-v1", 9, num_threads=1))
    alone = agents.load("pretrained", TaskVectorEnv("PlugInsert-v1", 1))
    shape = (5, 9, batch.observation_size)
    for observation in np.random.default_rng(0).normal(0, 0.05, shape).astype(np.float32):
        np.testing.assert_array_equal(batch(observation)[4:5], alone(observation[4:5]))
