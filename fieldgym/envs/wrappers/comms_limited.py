"""A wrapper that lets the agents of any PettingZoo parallel environment talk over a lossy link."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from fieldgym.comms import Broker, Client, Datagram, Radio
from fieldgym.comms.memory import require_room
from fieldgym.comms.packets import LinkModel, Position, as_position
from fieldgym.envs.wrappers import news
from fieldgym.envs.wrappers.messages import codec_for, finite_numbers
from fieldgym.envs.wrappers.news import RSSI_CEILING, RSSI_FLOOR
from fieldgym.envs.wrappers.own_view import OwnView, ViewFunction
from fieldgym.io.errors import InputError, unknown


class _Action(NamedTuple):
    """An agent's action, taken apart. The fields are the keys of its `Dict`."""

    action: Any
    message: Any
    send: Any


class CommsLimited(BaseParallelWrapper[Any, Any, Any]):
    """Adds `message` and `send` to each action, and to each observation what has arrived.

    A message is broadcast from where its sender stands after the step. The sender is not told who
    heard it.

    Args:
        env: the environment, which needs `possible_agents`.
        positions: given `env`, returns each agent's (x, y) or (x, y, z) in metres. One that is
            left out has no link.
        message: how many numbers in [-1, 1] a message has, or a `Discrete` space of symbols.
        link: a link model from `fieldgym.comms`, or your own; by default `Link()`.
        radio: the settings of every agent's radio.
        radios: the settings of some agents' radios, by name.
        dt: seconds per step; by default the environment's `dt`, or else 0.1.
        size: the bytes that a message takes on the air, if more than its 4 a number.
        max_age: seconds at which `age` stops counting.
        own_view: given an agent and its observation, returns it without what should come by radio
            only. It is tried on samples here, to learn its space, unless it has an attribute
            `observation_space(agent)`.
        flat: one `Box` or `MultiDiscrete` for actions and one `Box` for observations, not `Dict`s.
    """

    def __init__(
        self,
        env: ParallelEnv[Any, Any, Any],
        positions: Callable[[Any], Mapping[Any, Any]],
        message: int | spaces.Discrete[Any] = 4,
        *,
        link: LinkModel | None = None,
        radio: Radio | None = None,
        radios: Mapping[Any, Radio] | None = None,
        dt: float | None = None,
        size: int | None = None,
        max_age: float = 10.0,
        own_view: ViewFunction | None = None,
        flat: bool = False,
    ) -> None:
        _check_arguments(env, positions, own_view)
        news.check_max_age(max_age)
        super().__init__(env)
        team = list(env.possible_agents)
        self._positions = positions
        self._flat = flat
        self._max_age = max_age

        self._codec = codec_for(message)
        self._size = news.size_on_air(self._codec, size)
        require_room(
            f"the messages of {len(team)} agents, in rows of {self._codec.width} numbers,",
            (len(team), len(team), self._codec.width),
            "use a smaller message or fewer agents",
        )

        if link is None:
            link = news.default_link()
        if dt is None:
            dt = news.default_dt(env.unwrapped)
        self._places: dict[str, Position] = {}
        self.broker = Broker(self._places, link, radio, dt)
        self._clients: dict[Any, Client] = {}
        # For each agent, the latest datagram from each address.
        self._inboxes: dict[Any, dict[str, Datagram]] = {}
        self._connect(team, radios or {})

        self._own_views: dict[Any, OwnView] = {}
        if own_view is not None:
            for agent in team:
                self._own_views[agent] = OwnView(own_view, agent, env.observation_space(agent))
        self._dict_spaces = {agent: self._dict_space(agent) for agent in team}
        self.observation_spaces = {
            agent: _flat_box(space) if flat else space for agent, space in self._dict_spaces.items()
        }
        self.action_spaces = {agent: self._action_space(agent) for agent in team}

    def observation_space(self, agent: Any) -> spaces.Space[Any]:
        """What this `agent` observes, with what it has heard."""
        return self.observation_spaces[agent]

    def action_space(self, agent: Any) -> spaces.Space[Any]:
        """What this `agent` can do, with its message and whether to send it."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Any]:
        """Start an episode, with nothing heard and nothing on its way.

        Args:
            seed: for the wrapped environment, and for the link.
            options: for the wrapped environment.
        """
        observations, infos = self.env.reset(seed=seed, options=options)
        self.broker.reset(None if seed is None else news.link_seed(seed))
        for inbox in self._inboxes.values():
            inbox.clear()
        return self._observe_all(observations), self._with_masks(infos)

    def step(self, actions: Mapping[Any, Any]) -> tuple[Any, Any, Any, Any, Any]:
        """Step the wrapped environment, and carry the messages over the link.

        Args:
            actions: by agent, each from its `action_space`.
        """
        # Every action is checked before anything changes.
        own_actions = {}
        payloads = {}
        for agent, action in actions.items():
            parts = self._take_apart(agent, action)
            own_actions[agent] = parts.action
            payload = self._codec.encode(f"the message of {agent}", parts.message)
            (send,) = finite_numbers(f"send of {agent}", parts.send, 1)
            if send > 0:
                payloads[agent] = payload.ljust(self._size, b"\0")

        observations, rewards, terminated, truncated, infos = self.env.step(own_actions)
        self._locate(present=observations)
        for agent, payload in payloads.items():
            self._clients[agent].send(payload)
        self.broker.step()
        observations = self._observe_all(observations)
        return observations, rewards, terminated, truncated, self._with_masks(infos)

    def _connect(self, team: list[Any], radios: Mapping[Any, Radio]) -> None:
        for agent in radios:
            if agent not in team:
                raise unknown("agent", agent, team)
        for agent in team:
            client = Client(self.broker, str(agent), radios.get(agent))
            client.bind(functools.partial(self._receive, agent))
            self._clients[agent] = client
            self._inboxes[agent] = {}

    def _receive(self, agent: Any, datagram: Datagram) -> None:
        self._inboxes[agent][datagram.source] = datagram

    def _locate(self, present: Mapping[Any, Any]) -> None:
        """Tell the broker where the agents are that are still in the episode."""
        places = self._positions(self.env)
        if not isinstance(places, Mapping):
            raise InputError(f"positions must return a dict by agent, got {places!r:.80}")
        self._places.clear()
        for agent, place in places.items():
            if agent not in self._clients:
                raise InputError(f"positions returned an {unknown('agent', agent, self._clients)}")
            if agent in present and place is not None:
                self._places[str(agent)] = as_position(str(agent), place)

    def _dict_space(self, agent: Any) -> spaces.Dict:
        view = self._own_views.get(agent)
        own = self.env.observation_space(agent) if view is None else view.space
        return news.with_news(own, len(self._clients), self._codec.width, self._max_age)

    def _action_space(self, agent: Any) -> spaces.Space[Any]:
        own = self.env.action_space(agent)
        message = self._codec.space
        if not self._flat:
            return spaces.Dict(action=own, message=message, send=spaces.Discrete(2))
        if isinstance(own, spaces.Box) and isinstance(message, spaces.Box):
            message_and_send = np.ones(self._codec.width + 1, np.float32)
            low = np.append(own.low, -message_and_send)
            high = np.append(own.high, message_and_send)
            return spaces.Box(low.astype(np.float32), high.astype(np.float32))
        if isinstance(own, spaces.Discrete) and isinstance(message, spaces.Discrete):
            return spaces.MultiDiscrete([own.n, message.n, 2], start=[own.start, message.start, 0])
        raise InputError(
            "flat=True joins Box actions with a message of numbers, or Discrete actions with "
            f"message=Discrete(n); got {own} and {message}"
        )

    def _take_apart(self, agent: Any, action: Any) -> _Action:
        if agent not in self._clients:
            raise unknown("agent", agent, self._clients)
        if not self._flat:
            if not isinstance(action, Mapping) or set(action) != set(_Action._fields):
                keys = ", ".join(_Action._fields)
                raise InputError(
                    f"the action of {agent} must be a dict of {keys}; got {action!r:.80}"
                )
            return _Action(**action)

        values = np.asarray(action)
        shape = self.action_spaces[agent].shape
        if values.shape != shape:
            raise InputError(f"the action of {agent} must have shape {shape}, got {values.shape}")
        own_space = self.env.action_space(agent)
        if not isinstance(own_space, spaces.Box):
            return _Action(*values)
        own_size = own_space.low.size
        own = values[:own_size].reshape(own_space.shape).astype(own_space.dtype)
        return _Action(own, message=values[own_size:-1], send=values[-1])

    def _observe_all(self, observations: Mapping[Any, Any]) -> dict[Any, Any]:
        """An entry that is no agent's, such as "common", is passed on as it is."""
        return {
            agent: self._observe(agent, own) if agent in self._clients else own
            for agent, own in observations.items()
        }

    def _observe(self, agent: Any, own: Any) -> Any:
        count = len(self._clients)
        now = self.broker.time
        messages = np.zeros((count, self._codec.width), np.float32)
        heard = np.zeros(count, np.int8)
        arrived = np.zeros(count, np.int8)
        age = np.full(count, self._max_age, np.float32)
        rssi = np.full(count, RSSI_FLOOR, np.float32)
        for row, sender in enumerate(self._clients.values()):
            datagram = self._inboxes[agent].get(sender.address)
            if datagram is None:
                continue
            self._codec.decode(datagram.data, messages[row])
            heard[row] = True
            arrived[row] = datagram.received == now
            age[row] = min(now - datagram.sent, self._max_age)
            if datagram.rssi is not None:
                rssi[row] = min(max(datagram.rssi, RSSI_FLOOR), RSSI_CEILING)

        view = self._own_views.get(agent)
        seen = {
            "observation": own if view is None else view(own),
            "messages": messages,
            "heard": heard,
            "arrived": arrived,
            "age": age,
            "rssi": rssi,
        }
        if self._flat:
            return np.asarray(spaces.flatten(self._dict_spaces[agent], seen), np.float32)
        return seen

    def _with_masks(self, infos: Mapping[Any, Any]) -> dict[Any, Any]:
        """The infos, with any `action_mask` in the form that the new action space takes."""
        widened = dict(infos)
        for agent, info in infos.items():
            if agent in self._clients and "action_mask" in info:
                widened[agent] = {**info, "action_mask": self._widen(info["action_mask"])}
        return widened

    def _widen(self, mask: Any) -> Any:
        if self._flat:
            return mask, np.ones(self._codec.width, np.int8), np.ones(2, np.int8)
        return {"action": mask, "message": None, "send": None}


def _check_arguments(env: Any, positions: Any, own_view: Any) -> None:
    if not isinstance(env, ParallelEnv):
        raise InputError(
            f"CommsLimited wraps a PettingZoo parallel environment, got {type(env).__name__}"
        )
    if not callable(positions):
        raise InputError(f"positions must be a function of the environment, got {positions!r:.80}")
    if own_view is not None and not callable(own_view):
        raise InputError(
            f"own_view must be a function of an agent and an observation, got {own_view!r:.80}"
        )


def _flat_box(space: spaces.Dict) -> spaces.Box:
    box = spaces.flatten_space(space)
    if not isinstance(box, spaces.Box):
        raise InputError(
            f"flat=True needs observations of a fixed size, got {space['observation']}"
        )
    return spaces.Box(box.low.astype(np.float32), box.high.astype(np.float32))
