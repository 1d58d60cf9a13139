import copy
import warnings

import numpy as np
import pytest
from gymnasium import spaces
from mpe2 import simple_spread_v4
from pettingzoo import ParallelEnv
from pettingzoo.test import parallel_api_test, parallel_seed_test

from fieldgym import InputError, comms
from fieldgym.envs.wrappers.comms_limited import CommsLimited


class Line(ParallelEnv):
    """Three agents stand 40 m apart and observe their last action. One leaves after 5 steps."""

    possible_agents = [0, 1, 2]

    def observation_space(self, agent):
        return spaces.Discrete(3)

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents, self.steps = [0, 1, 2], 0
        return dict.fromkeys(self.agents, 0), {
            agent: {"action_mask": np.int8([0, 0, 1])} for agent in self.agents
        }

    def step(self, actions):
        self.steps += 1
        ended = {agent: agent == 1 and self.steps == 5 for agent in actions}
        self.agents = [agent for agent in actions if not ended[agent]]
        return (
            actions,
            dict.fromkeys(actions, 0),
            ended,
            dict.fromkeys(actions, False),
            {a: {} for a in actions},
        )


def on_line(env):
    return {agent: (40 * agent, 0) for agent in env.possible_agents}


def line(**keywords):
    env = CommsLimited(
        Line(), on_line, **{"message": 1, "link": comms.Link(comms.RangeOnly(50))} | keywords
    )
    env.reset(seed=0)
    return env


def say(env, messages):
    actions = {
        agent: {"action": 1, "message": messages.get(agent, 1), "send": agent in messages}
        for agent in env.agents
    }
    return env.step(actions)[0]


def in_arena(env):
    return {agent.name: 30 * agent.state.p_pos for agent in env.unwrapped.world.agents}


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("flat", [False, True])
def test_simple_spread_passes_pettingzoos_tests_and_stays_within_its_spaces(continuous, flat):
    def make():
        spread = simple_spread_v4.parallel_env(continuous_actions=continuous, max_cycles=8)
        return CommsLimited(spread, in_arena, 3 if continuous else spaces.Discrete(4), flat=flat)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(env := make())
        parallel_seed_test(make)
    env.reset(seed=1)
    while env.agents:
        observations, *_ = env.step(
            {agent: env.action_space(agent).sample() for agent in env.agents}
        )
        assert all(
            env.observation_space(agent).contains(each) for agent, each in observations.items()
        )
    assert env.broker.link.counts["delivered"] > 0


def test_an_agent_sees_what_arrived_from_whom_when_and_how_strongly():
    env = line()
    seen = say(env, {0: [7.0]})[1]
    assert (seen["observation"], seen["messages"].tolist(), seen["arrived"].tolist()) == (
        1,
        [[1], [0], [0]],
        [1, 0, 0],
    )
    seen = say(env, {2: [-0.5]})[1]
    assert (seen["heard"].tolist(), seen["arrived"].tolist()) == ([1, 0, 1], [0, 0, 1])
    np.testing.assert_allclose(
        [seen["age"], seen["rssi"]], [[0.2, 10, 0.1], [27, -200, 27]], rtol=1e-6
    )
    assert not env.reset()[0][1]["heard"].any()


def test_nothing_crosses_but_what_is_sent_and_in_range():
    silent, talking = say(line(), {}), say(line(), {0: [0.5]})
    np.testing.assert_equal((talking[0], talking[2]), (silent[0], silent[2]))
    assert not silent[1]["messages"].any()
    assert say(line(own_view=lambda agent, observation: 0), {})[1]["observation"] == 0


def test_symbols_arrive_as_one_hot_rows_and_flat_actions_split():
    env = line(message=spaces.Discrete(3, start=5))
    assert say(env, {0: 6, 1: 5, 2: 7})[1]["messages"].tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 1]]
    env = line(message=spaces.Discrete(2), flat=True)
    flat = env.step({0: [0, 1, 1], 1: [2, 0, 0], 2: [0, 1, 0]})[0][1]
    seen = spaces.unflatten(line(message=spaces.Discrete(2)).observation_space(1), flat)
    assert (seen["observation"], seen["messages"].tolist()) == (2, [[0, 1], [0, 0], [0, 0]])


def test_masks_fit_the_new_action_space():
    for env in (line(), line(message=spaces.Discrete(2), flat=True)):
        action = env.action_space(0).sample(env.reset()[1][0]["action_mask"])
        assert action["action" if isinstance(action, dict) else 0] == 2


def test_sound_arrives_late_also_in_a_copy_and_one_who_has_left_hears_nothing():
    env = line(link=comms.AcousticLink(), size=50)
    say(env, {0: [0.25]})
    for each in (copy.deepcopy(env), env):
        seen = [say(each, {})[2] for _ in range(3)]
        assert [step["arrived"][0] for step in seen] == [0, 0, 1] and seen[2]["age"][
            0
        ] == pytest.approx(0.4)
    assert [list(say(env, {0: [0.5]})) for _ in range(2)] == [[0, 1, 2], [0, 2]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: line(message=400), "over the limit of 1500"),
        (lambda: line(size=2), "at least the 4 bytes"),
        (lambda: line(message=spaces.Discrete(10**12)), "smaller message"),
        (lambda: line(max_age=1e300), "max_age"),
        (lambda: line(flat=True), "flat=True"),
        (lambda: line(radios={7: comms.Radio()}), "unknown agent 7"),
        (lambda: CommsLimited(simple_spread_v4.env(), in_arena), "parallel"),
        (lambda: line().step({0: 1}), "must be a dict of action, message, send"),
        (lambda: say(line(), {0: [np.nan]}), "message of 0 must be 1 finite"),
        (lambda: say(line(message=spaces.Discrete(2)), {0: 2}), "must be in Discrete"),
    ],
)
def test_a_mistake_gets_a_clear_answer(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


class Gauges(Line):
    """Each agent observes six numbers, of which the k-th lies between k and k + 1."""

    dt = 0.5
    space = spaces.Box(np.arange(6, dtype=np.float32), np.arange(1, 7, dtype=np.float32), seed=0)

    def observation_space(self, agent):
        return self.space

    def reset(self, seed=None, options=None):
        _, infos = super().reset()
        return {agent: self.space.sample() for agent in self.agents}, infos


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize(
    "view",
    [
        lambda o: o[:4],
        lambda o: o[:3] - o[3:],
        lambda o: np.where(np.arange(6) < 4, o, 0),
        lambda o: o[0],
        lambda o: o[:2].tolist(),
        lambda o: o > 2.5,
        lambda o: o.astype(int),
        lambda o: {"first": o[:2], "pair": (o[2:4], o[4:])},
    ],
)
def test_any_own_view_stays_inside_the_observation_space(view, flat):
    env = CommsLimited(
        Gauges(), on_line, spaces.Discrete(2), own_view=lambda agent, o: view(o), flat=flat
    )
    for _ in range(20):
        for agent, seen in env.reset()[0].items():
            assert env.observation_space(agent).contains(seen)


def test_own_view_keeps_the_bounds_that_it_can_or_declares_its_space():
    def space_of(view):
        return CommsLimited(Gauges(), on_line, own_view=view).observation_space(0)["observation"]

    space = space_of(lambda agent, o: np.array([o[4], o[1], o[0] + o[1]]))
    assert (space.low.tolist(), space.high.tolist()) == ([4, 1, -np.inf], [5, 2, np.inf])
    assert space_of(lambda agent, o: o) is Gauges.space

    def declared(agent, observation):
        pytest.fail("a view that declares its space is not tried")

    declared.observation_space = lambda agent: spaces.Discrete(7)
    assert space_of(declared) == spaces.Discrete(7)


def test_a_view_that_cannot_be_tried_warns_when_it_leaves_the_space():
    gauges = Gauges()
    env = CommsLimited(gauges, on_line, own_view=lambda agent, o: o[: len(gauges.agents)])
    with pytest.warns(UserWarning, match="give own_view an attribute observation_space"):
        env.reset()


def test_a_step_takes_the_wrapped_environments_dt_if_it_has_one():
    assert CommsLimited(Gauges(), on_line).broker.clock.dt == 0.5
    assert line().broker.clock.dt == 0.1
