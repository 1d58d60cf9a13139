"""Our datasets beside those of Minari's own collector, and under Minari's own tools."""

import gymnasium as gym
import numpy as np
import pytest

from fieldgym.cli import run

minari = pytest.importorskip("minari")

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*Overriding environment", "ignore:`.*` is set to"),
    pytest.mark.usefixtures("crane"),
]

CRANE = "mine/Crane-v0"


def collect(name, *more):
    arguments = ["--policy=scripted", "--set=time_limit=1", "--episodes=2", f"--out={name}"]
    assert run(["collect", CRANE, *arguments, *more]) == 0


def episode_seeds(dataset):
    return [each["seed"] for each in dataset.storage.get_episode_metadata(dataset.episode_indices)]


def test_an_episode_is_stored_as_minaris_own_buffer_would_be():
    from minari.data_collector import EpisodeBuffer

    collect("lab/ours-v0")
    ours = minari.load_dataset("lab/ours-v0")
    env = ours.recover_environment()
    seed = episode_seeds(ours)[0]
    first_observation, first_info = env.reset(seed=seed)
    results = [env.step(action) for action in ours[0].actions]
    observations, rewards, terminations, truncations, infos = zip(*results, strict=True)
    buffer = EpisodeBuffer(
        seed=seed,
        observations=[first_observation, *observations],
        actions=list(ours[0].actions),
        rewards=list(rewards),
        terminations=list(terminations),
        truncations=list(truncations),
        infos={key: [info[key] for info in (first_info, *infos)] for key in first_info},
    )
    theirs = minari.create_dataset_from_buffers("lab/theirs-v0", [buffer], gym.make(CRANE))

    np.testing.assert_equal(vars(ours[0]), vars(theirs[0]))
    for name in ("observations", "actions", "rewards", "terminations", "truncations"):
        assert vars(ours[0])[name].dtype == vars(theirs[0])[name].dtype
    assert theirs.storage.metadata.keys() <= ours.storage.metadata.keys()
    assert ours.storage.metadata["dataset_size"] == ours.storage.get_size()
    (our_attributes,) = ours.storage.get_episode_metadata([0])
    (their_attributes,) = theirs.storage.get_episode_metadata([0])
    assert their_attributes.items() <= our_attributes.items()
    statistics = minari.EpisodeMetadataCallback()({"rewards": theirs[0].rewards})
    assert statistics.items() <= our_attributes.items()


def test_minari_lists_a_dataset_and_its_namespaces_however_it_was_named():
    from minari.namespace import list_local_namespaces

    collect("lab/cranes/first-v0")
    collect("./minari/lab/second-v1")
    assert list(minari.list_local_datasets()) == ["lab/second-v1", "lab/cranes/first-v0"]
    assert list_local_namespaces() == ["lab", "lab/cranes"]


def test_combined_datasets_keep_their_seeds():
    collect("one-v0")
    collect("two-v0", "--seed=1")
    parts = [minari.load_dataset(name) for name in ("one-v0", "two-v0")]
    combined = minari.combine_datasets(parts, "both-v0")
    seeds = [episode.infos["episode_seed"][0] for episode in combined]
    assert seeds == episode_seeds(parts[0]) + episode_seeds(parts[1])
    observation, _ = combined.recover_environment().reset(seed=int(seeds[3]))
    np.testing.assert_array_equal(observation, combined[3].observations[0])


def test_what_minari_adds_to_a_dataset_outlasts_a_resumption():
    collect("one-v0")
    collect("two-v0", "--seed=1")
    storage = minari.load_dataset("one-v0").storage
    storage.update_from_storage(minari.load_dataset("two-v0").storage)
    storage.update_metadata({"author": {"A. Researcher"}})
    collect("one-v0", "--episodes=3", "--resume")
    grown = minari.load_dataset("one-v0")
    assert len(list(grown)) == 5 and grown.storage.metadata["author"] == {"A. Researcher"}
