import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fieldgym.agents.history import History, Recall

SLICES = {"a": slice(0, 1), "b": slice(1, 3), "c": slice(3, 4)}


@given(st.lists(st.integers(1, 9), max_size=4, unique=True), st.integers(0, 1000))
def test_it_gives_what_a_list_of_each_episode_holds(ages, seed):
    generator = np.random.default_rng(seed)
    history = History(Recall.of(ages, ["c", "b"], SLICES), rows=3)
    episodes = [[], [], []]
    for _ in range(40):
        observation = generator.normal(size=(3, 4)).astype(np.float32)
        extended = history.extend(observation)
        for row, episode in enumerate(episodes):
            episode.append(observation[row])
            past = [episode[max(len(episode) - 1 - age, 0)][1:] for age in ages]
            np.testing.assert_array_equal(extended[row], np.concatenate([episode[-1], *past]))
        ended = generator.random(3) < 0.08
        history.reset(ended)
        for row in np.flatnonzero(ended):
            episodes[row].clear()
