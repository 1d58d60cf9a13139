import csv

import numpy as np
import onnxruntime
import pytest
import torch

from fieldgym import agents
from fieldgym.agents.history import History
from fieldgym.agents.network import Network
from fieldgym.cli import run
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError
from fieldgym.train import evaluate, make_vec_env
from fieldgym.train.learner import Learner
from fieldgym.train.recipe import Recipe

SENSE = "sight"
SMALL = ["cnn.maps=[8,4]", "cnn.kernels=[2,3]", "cnn.strides=[2,1]", "cnn.layers=[16]"]
SMALL += ["layers=[32]", "cnn.kept=2000", "cnn.batch_size=32"]
FEW = [*SMALL, "ppo.worlds=4", "sac.worlds=4", "sac.learning_starts=240", "sac.batch_size=16"]
PPO = [*SMALL, "ppo.worlds=64", "ppo.n_steps=10", "ppo.batch_size=160", "ppo.learning_rate=0.005"]
CLONE = ["--from-policy=scripted", "clone.rounds=3", "clone.samples=1500", "clone.updates=150"]
CLONE += ["clone.batch_size=64", "clone.learning_rate=0.01", "cnn.learning_rate=0.01"]
PREDICTS = "cnn.predicts=0:2"


def rate(task, policy="run", **config):
    return evaluate(task, policy, 100, config=config, num_threads=1).success_rate


def test_a_clone_remembers_where_it_saw_the_mark_and_ppo_first_leaves_it_alone(reach, train):
    memory = ["--set=glimpse=true", PREDICTS, "history=[10]", "cnn.clone_updates=100"]
    tuning = ["cnn.passes=0", "clone.critic_steps=256", "ppo.privileged_critic=true"]
    assert train(*FEW, *CLONE, *memory, *tuning, "--steps=256") == 0
    assert rate(reach, glimpse=True) > 0.85
    with open("run/cloning/rounds.csv", encoding="utf-8-sig") as file:
        rounds = list(csv.DictReader(file))
    assert [each["loss"] != "" for each in rounds] == [False, True, True, True]
    assert float(rounds[-1]["error_0"]) > 0

    clone = Network.load("run/cloning/policy.npz")
    np.testing.assert_array_equal(Network.load("run/policy.npz").weights[0], clone.weights[0])
    assert train("--resume", "--steps=384") == 0
    tuned = Network.load("run/policy.npz")
    assert 0 < np.abs(tuned.weights[0] - clone.weights[0]).max() < 0.01
    np.testing.assert_equal(tuned.convnet.arrays(), clone.convnet.arrays())

    again = ["--start-from=run", "clone.rounds=0", "--steps=0"]
    assert train(*FEW, *CLONE, *memory, *tuning, *again, out="again") == 0
    np.testing.assert_array_equal(Network.load("again/policy.npz").weights[0], tuned.weights[0])


def test_keypoints_are_cloned_without_a_prediction(reach, train):
    assert train(*FEW, *CLONE, "clone.rounds=2", "clone.critic_steps=128", "--steps=128") == 0
    assert rate(reach) > 0.9
    clone = Network.load("run/cloning/policy.npz").convnet
    np.testing.assert_equal(Network.load("run/policy.npz").convnet.arrays(), clone.arrays())


@pytest.mark.parametrize("predicts", [PREDICTS, "cnn.predicts="])
def test_ppo_learns_from_pictures(predicts, reach, train):
    assert train(*PPO, predicts, "cnn.passes=1", "--steps=12800") == 0
    assert rate(reach) > 0.8


@pytest.mark.parametrize(
    "tuning",
    [
        ["ppo.privileged_critic=true", "mixed_precision=true"],
        [PREDICTS, 'cnn.pictures=["depth"]'],
        [PREDICTS, "--algo=sac"],
    ],
)
def test_it_resumes_and_exports(tuning, reach, train):
    assert train(*FEW, "history=[2]", *tuning, "--steps=256") == 0
    before = Network.load("run/policy.npz").convnet
    assert train("--resume", "--steps=512") == 0
    after = Network.load("run/policy.npz").convnet
    np.testing.assert_array_equal(after.std, before.std)
    assert 0 < np.abs(after.kernels[0] - before.kernels[0]).max() < 0.05
    assert run(["export", "run", "--out=p.onnx"]) == 0

    envs = TaskVectorEnv(reach, 3, num_threads=1)
    batch = agents.load("run", envs)
    single = agents.load("run", TaskVectorEnv(reach, 1))
    session = onnxruntime.InferenceSession("p.onnx", providers=["CPUExecutionProvider"])
    memory = np.zeros((3, *session.get_inputs()[-2].shape[1:]), np.float32)
    observation, _ = envs.reset(seed=0)
    for step in range(5):
        action = batch(observation)
        first_row = {name: values[:1] for name, values in observation.items()}
        np.testing.assert_array_equal(single(first_row), action[:1])
        feed = {name: observation[name].astype(np.float32) for name in after.shapes}
        feed.update(observation=observation["state"], memory=memory, is_first=np.full(3, not step))
        exported, memory = session.run(["action", "next_memory"], feed)
        np.testing.assert_allclose(exported, action, atol=1e-5)
        observation = envs.step(np.full((3, 2), 0.5))[0]


@pytest.mark.parametrize("predicts", ["", "0:1,2:3"])
def test_the_saved_policy_acts_as_the_learner_does(predicts, reach):
    env = make_vec_env(reach, 4, seed=0, num_threads=1, privileged=True)
    cnn = {"predicts": predicts, "kernels": [3, 5, 1], "strides": [2, 2, 1], "kept": 100}
    learner = Learner(env, Recipe().merged({"history": [1], "cnn": cnn}), 0, {})
    learner.model.policy.action_net.reset_parameters()  # PPO's own start is almost zero
    learner.env.reset()
    learner.env.step(np.ones((4, 2)))
    observation = env.step(np.ones((4, 2)))[0]
    network = learner.network()
    memory = learner.senses.memory(env.engine)
    inputs = learner.senses.for_actor(observation, env.true_state, memory)
    numbers = np.hstack([observation["state"], network.convnet(observation)])
    with torch.no_grad():
        expected = learner.action(inputs)
    assert expected.std(dim=0).min() > 0.01
    action = network(History(network.recall, 4).extend(numbers))
    np.testing.assert_allclose(action, expected, atol=0.01)  # it trains on half-precision pictures


@pytest.mark.parametrize(
    ("tuning", "complaint"),
    [
        ("cnn.predicts=2:1", "slices such as 0:3"),
        ("cnn.predicts=0:2,1:3", "a column twice"),
        ("cnn.predicts=0:4", "the true state has 3 numbers"),
        ('cnn.pictures=["imag"]', "Did you mean 'image'"),
        ("cnn.maps=[8]", "equally long"),
        ("cnn.strides=[8,8]", "leave too little"),
        ("--algo=sac", "give cnn.predicts"),
        ("--from-dataset=lessons", "reads no pictures"),
    ],
)
def test_a_wrong_recipe_is_named(tuning, complaint, train, capsys):
    assert train(*FEW, tuning) == 2
    assert complaint in capsys.readouterr().err


def test_damaged_files_and_missing_pictures_are_refused(reach, train):
    assert train(*FEW, PREDICTS, "--steps=0") == 0
    envs = TaskVectorEnv(reach, 1)
    with pytest.raises(InputError, match="needs the whole observation, with 'image'"):
        agents.load("run", envs)(envs.reset(seed=0)[0]["state"])

    header, arrays = read_arrays("run/policy.npz", "policy", 2)
    cnn = header["cnn"]
    larger = [["image", [24, 32, 3]], ["depth", [24, 32]]]
    write_arrays("other.npz", "policy", {**header, "cnn": {**cnn, "pictures": larger}}, arrays)
    with pytest.raises(InputError, match="trained with other pictures"):
        agents.load("other.npz", envs)

    damages = [
        ({"strides": [0, 1]}, {}),
        ({"strides": [2]}, {}),
        ({"layers": 10**9}, {}),
        ({"pictures": cnn["pictures"][:1]}, {}),
        ({"pictures": []}, {}),
        ({}, {"cnn_std": np.zeros(4)}),
        ({}, {"cnn_kernel_0": np.array(1.0)}),
        ({}, {"cnn_bias_0": np.full(16, np.nan)}),
    ]
    for in_header, in_arrays in damages:
        damaged = {**header, "cnn": {**cnn, **in_header}}
        write_arrays("damaged.npz", "policy", damaged, {**arrays, **in_arrays})
        with pytest.raises(InputError, match="the policy is incomplete or damaged"):
            Network.load("damaged.npz")
