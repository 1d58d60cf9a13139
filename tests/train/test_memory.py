import numpy as np
import onnxruntime
import pytest

from fieldgym import agents
from fieldgym.agents.history import History, Recall
from fieldgym.agents.network import Network
from fieldgym.cli import run
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError
from fieldgym.train import evaluate, make_vec_env
from fieldgym.train.inputs import Inputs, Senses

LESSONS = ["clone.rounds=2", "clone.samples=2000", "clone.updates=250", "clone.batch_size=128"]
TINY = ["ppo.worlds=4", "sac.worlds=4", "sac.learning_starts=100", "layers=[16]"]


def test_a_clone_finds_a_mark_that_it_glimpsed_only_with_memory(reach, train):
    cloning = ["--set=glimpse=true", "--steps=0", "layers=[32,32]", "ppo.worlds=2", *LESSONS]
    memory = ["history=[10]", 'history_channels=["mark"]']
    collection = ["--policy=scripted", "--episodes=150", "--set=glimpse=true", "--threads=1"]
    assert run(["collect", reach, *collection, "--out=lessons"]) == 0
    assert train(*cloning, "--from-policy=scripted", out="forgetful") == 0
    assert train(*cloning, "--from-policy=scripted", *memory, out="taught") == 0
    reading = ["--from-dataset=lessons", "clone.dataset_updates=500"]
    assert train(*cloning, *reading, *memory, out="read") == 0

    def rate(policy):
        return evaluate(reach, policy, 100, config={"glimpse": True}, num_threads=1).success_rate

    assert rate("forgetful") < 0.7
    assert rate("taught") > 0.9
    assert rate("read") > 0.9


def test_training_gives_the_inputs_that_a_robot_would(reach):
    recall = Recall((1, 3), (0, 1))
    plain = make_vec_env(reach, 3, seed=0, num_threads=1)
    inputs = Inputs(make_vec_env(reach, 3, seed=0, num_threads=1), Senses(recall))
    histories = [History(recall) for _ in range(3)]
    observation = plain.reset()
    extended = inputs.reset()
    endings = 0
    for action in np.random.default_rng(0).uniform(-1, 1, (25, 3, 2)):
        for row, history in enumerate(histories):
            np.testing.assert_array_equal(extended[row], history.extend(observation[[row]])[0])
        observation, _, done, plain_infos = plain.step(action)
        extended, _, _, infos = inputs.step(action)
        for row in np.flatnonzero(done):
            final = histories[row].extend(plain_infos[row]["terminal_observation"][None])
            np.testing.assert_array_equal(infos[row]["terminal_observation"], final[0])
            histories[row].reset()
            endings += 1
    assert endings >= 6


@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_a_policy_with_memory_resumes_and_exports(algorithm, reach, train):
    assert train(f"--algo={algorithm}", "--steps=128", "history=[1,4]", *TINY) == 0
    assert train("--resume", "--steps=256") == 0
    assert run(["export", "run", "--out=p.onnx"]) == 0
    assert Network.load("run/policy.npz").weights[0].shape == (12, 16)

    batch = agents.load("run", TaskVectorEnv(reach, 5, num_threads=1))
    single = agents.load("run", TaskVectorEnv(reach, 1))
    session = onnxruntime.InferenceSession("p.onnx", providers=["CPUExecutionProvider"])
    generator = np.random.default_rng(0)
    memory = np.zeros((5, 4, 4), np.float32)
    is_first = np.ones(5, bool)
    for observation in generator.normal(size=(30, 5, 4)).astype(np.float32):
        action = batch(observation)
        np.testing.assert_array_equal(single(observation[2:3]), action[2:3])
        feed = {"observation": observation, "memory": memory, "is_first": is_first}
        exported, memory = session.run(["action", "next_memory"], feed)
        np.testing.assert_allclose(exported, action, atol=1e-5)
        is_first = generator.random(5) < 0.15
        batch.reset(is_first)
        single.reset(is_first[2:3])


@pytest.mark.parametrize(
    ("tuning", "complaint"),
    [
        ('history_channels=["marks"]', "Did you mean 'mark'"),
        ("history=[0]", "at least 1"),
        ("history=[2,2]", "an age twice"),
    ],
)
def test_a_wrong_history_is_named(tuning, complaint, train, capsys):
    assert train("history=[1]", tuning, *TINY) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("damage", [{"ages": [10**9]}, {"columns": [0, 1, 2, 4]}, {"ages": [1, 2]}])
def test_a_file_with_a_damaged_history_is_refused(damage, train):
    assert train("--steps=0", "history=[1]", *TINY) == 0
    header, arrays = read_arrays("run/policy.npz", "policy", 2)
    header["history"].update(damage)
    write_arrays("damaged.npz", "policy", header, arrays)
    with pytest.raises(InputError, match="damaged.npz: the policy is incomplete or damaged"):
        Network.load("damaged.npz")
