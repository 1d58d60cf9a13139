"""A wrapper that lets the agents of any PettingZoo parallel environment talk, over a link that loses packets."""

import functools
import secrets
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from fieldgym.comms import Broker, Client, Datagram, Link, Radio
from fieldgym.comms.channel import check_size
from fieldgym.comms.packets import LinkModel, as_position
from fieldgym.io.errors import InputError, unknown

#: `rssi` is clipped to this range, whose floor also stands for nothing heard or a relayed packet.
RSSI_RANGE = (-200.0, 250.0)

_PARTS = ("action", "message", "send")


class CommsLimited(BaseParallelWrapper[Any, Any, Any]):
    """Adds `message` and `send` to each action, and to each observation what has arrived from each agent.

    A message is broadcast from where its sender stands after the step. The sender is not told who heard it.

    Args:
        env: the environment, which needs `possible_agents`.
        positions: given `env`, returns each agent's (x, y) or (x, y, z) in metres. One left out has no link.
        message: how many numbers in [-1, 1] a message has, or a `Discrete` space of symbols.
        link: a link model from `fieldgym.comms`, or your own; by default `Link()`.
        radio: the settings of every agent's radio, or `radios` for some by name.
        dt: seconds per step; by default the environment's `dt`, or else 0.1.
        size: the bytes that a message takes on the air, if more than its 4 a number.
        max_age: seconds at which `age` stops counting.
        own_view: given an agent and its observation, returns it without what should come by radio only.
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
        own_view: Callable[[Any, Any], Any] | None = None,
        flat: bool = False,
    ) -> None:
        if not isinstance(env, ParallelEnv):
            raise InputError(
                f"CommsLimited wraps a PettingZoo parallel environment, got {type(env).__name__}"
            )
        if not callable(positions):
            raise InputError(
                f"positions must be a function of the environment, got {positions!r:.80}"
            )
        if not 0 < max_age < np.inf:
            raise InputError(f"max_age must be a finite time above 0 s, got {max_age!r}")
        super().__init__(env)
        self._positions, self._own_view, self._flat, self._max_age = (
            positions,
            own_view,
            flat,
            max_age,
        )
        self._message = _message_space(message)
        self._width = spaces.flatdim(self._message)
        self._content = 4 if isinstance(self._message, spaces.Discrete) else 4 * self._width
        self._size = self._content if size is None else size
        check_size(self._size)
        if self._size < self._content:
            raise InputError(
                f"size must be at least the {self._content} bytes of a message, got {size}"
            )

        everyone = list(env.possible_agents)
        for agent in radios or ():
            if agent not in everyone:
                raise unknown("agent", agent, everyone)
        self._places: dict[str, Any] = {}
        link = (
            Link(seed=secrets.randbits(60)) if link is None else link
        )  # unseeded copies must not lose alike
        self.broker = Broker(
            self._places, link, radio, getattr(env.unwrapped, "dt", 0.1) if dt is None else dt
        )
        self._clients = {
            agent: Client(self.broker, str(agent), (radios or {}).get(agent)) for agent in everyone
        }
        self._inboxes: dict[Any, dict[str, Datagram]] = {agent: {} for agent in everyone}
        for agent, client in self._clients.items():
            client.bind(functools.partial(self._receive, agent))
        self._structured = {agent: self._observation_dict(agent) for agent in everyone}
        self.observation_spaces = {
            agent: _flattened(space) if flat else space for agent, space in self._structured.items()
        }
        self.action_spaces = {agent: self._action_space(agent) for agent in everyone}

    def observation_space(self, agent: Any) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: Any) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Any]:
        observations, infos = self.env.reset(seed=seed, options=options)
        # Offset, so that the link's draws are not those of a fieldgym task that has the same seed.
        self.broker.reset(None if seed is None else (seed + 2**61) % 2**62)
        for inbox in self._inboxes.values():
            inbox.clear()
        return self._observe(observations), self._with_masks(infos)

    def step(self, actions: Mapping[Any, Any]) -> tuple[Any, Any, Any, Any, Any]:
        parts = {agent: self._split(agent, action) for agent, action in actions.items()}
        observations, *outcome, infos = self.env.step(
            {agent: own for agent, (own, _) in parts.items()}
        )
        places = self._positions(self.env)
        if not isinstance(places, Mapping):
            raise InputError(f"positions must return a dict by agent, got {places!r:.80}")
        self._places.clear()
        for agent, place in places.items():
            if agent not in self._clients:
                raise InputError(f"positions returned an {unknown('agent', agent, self._clients)}")
            if agent in observations and place is not None:
                self._places[str(agent)] = as_position(str(agent), place)
        for agent, (_, payload) in parts.items():
            if payload is not None:
                self._clients[agent].send(payload)
        self.broker.step()
        return (
            self._observe(observations),
            outcome[0],
            outcome[1],
            outcome[2],
            self._with_masks(infos),
        )

    def _receive(self, agent: Any, datagram: Datagram) -> None:
        self._inboxes[agent][datagram.source] = datagram

    def _observation_dict(self, agent: Any) -> spaces.Dict:
        count = len(self._clients)
        return spaces.Dict(
            observation=self.env.observation_space(agent),
            messages=spaces.Box(-1, 1, (count, self._width), np.float32),
            heard=spaces.MultiBinary(count),
            arrived=spaces.MultiBinary(count),
            age=spaces.Box(0, np.float32(self._max_age), (count,), np.float32),
            rssi=spaces.Box(*RSSI_RANGE, (count,), np.float32),
        )

    def _action_space(self, agent: Any) -> spaces.Space[Any]:
        own, message = self.env.action_space(agent), self._message
        if not self._flat:
            return spaces.Dict(action=own, message=message, send=spaces.Discrete(2))
        if isinstance(own, spaces.Box) and isinstance(message, spaces.Box):
            ones = np.ones(self._width + 1, np.float32)
            return spaces.Box(
                np.append(own.low, -ones).astype(np.float32),
                np.append(own.high, ones).astype(np.float32),
            )
        if isinstance(own, spaces.Discrete) and isinstance(message, spaces.Discrete):
            return spaces.MultiDiscrete([own.n, message.n, 2], start=[own.start, message.start, 0])
        raise InputError(
            f"flat=True joins Box actions with a message of numbers, or Discrete actions with message=Discrete(n); "
            f"got {own} and {message}"
        )

    def _split(self, agent: Any, action: Any) -> tuple[Any, bytes | None]:
        """The wrapped environment's action, and the payload if there is one to send."""
        if agent not in self._clients:
            raise unknown("agent", agent, self._clients)
        if self._flat:
            values, shape = np.asarray(action), self.action_spaces[agent].shape
            if values.shape != shape:
                raise InputError(
                    f"the action of {agent} must have shape {shape}, got {values.shape}"
                )
            if isinstance(inner := self.env.action_space(agent), spaces.Box):
                own = values[: -self._width - 1].reshape(inner.shape).astype(inner.dtype)
                message, send = values[-self._width - 1 : -1], values[-1]
            else:
                own, message, send = values
        elif isinstance(action, Mapping) and set(action) == set(_PARTS):
            own, message, send = (action[part] for part in _PARTS)
        else:
            raise InputError(
                f"the action of {agent} must be a dict of {', '.join(_PARTS)}; got {action!r:.80}"
            )
        payload = self._encode(agent, message)
        return own, payload.ljust(self._size, b"\0") if _numbers(f"send of {agent}", send, 1)[
            0
        ] > 0 else None

    def _encode(self, agent: Any, message: Any) -> bytes:
        space = self._message
        if isinstance(space, spaces.Box):
            return (
                np.clip(_numbers(f"the message of {agent}", message, self._width), -1, 1)
                .astype("<f4")
                .tobytes()
            )
        symbol = _numbers(f"the message of {agent}", message, 1)[0] - space.start
        if symbol != int(symbol) or not 0 <= symbol < space.n:
            raise InputError(f"the message of {agent} must be in {space}, got {message!r}")
        return int(symbol).to_bytes(4, "little")

    def _observe(self, observations: Mapping[Any, Any]) -> dict[Any, Any]:
        return {
            agent: self._observe_one(agent, own) if agent in self._clients else own
            for agent, own in observations.items()
        }

    def _observe_one(self, agent: Any, own: Any) -> Any:
        count, now = len(self._clients), self.broker.time
        seen = {
            "observation": own if self._own_view is None else self._own_view(agent, own),
            "messages": np.zeros((count, self._width), np.float32),
            "heard": np.zeros(count, np.int8),
            "arrived": np.zeros(count, np.int8),
            "age": np.full(count, self._max_age, np.float32),
            "rssi": np.full(count, RSSI_RANGE[0], np.float32),
        }
        for row, sender in enumerate(self._clients):
            if (datagram := self._inboxes[agent].get(str(sender))) is None:
                continue
            if isinstance(self._message, spaces.Box):
                seen["messages"][row] = np.frombuffer(datagram.data, "<f4", self._width)
            else:
                seen["messages"][row, int.from_bytes(datagram.data[:4], "little")] = 1
            seen["heard"][row], seen["arrived"][row] = 1, datagram.received == now
            seen["age"][row] = min(now - datagram.sent, self._max_age)
            if datagram.rssi is not None:
                seen["rssi"][row] = min(max(datagram.rssi, RSSI_RANGE[0]), RSSI_RANGE[1])
        return (
            np.asarray(spaces.flatten(self._structured[agent], seen), np.float32)
            if self._flat
            else seen
        )

    def _with_masks(self, infos: Mapping[Any, Any]) -> dict[Any, Any]:
        """The infos, with any `action_mask` in the form that the new action space takes."""
        widened = dict(infos)
        for agent, info in infos.items():
            if agent in self._clients and "action_mask" in info:
                mask: Any = {"action": info["action_mask"], "message": None, "send": None}
                if self._flat:
                    mask = (info["action_mask"], np.ones(self._width, np.int8), np.ones(2, np.int8))
                widened[agent] = {**info, "action_mask": mask}
        return widened


def _message_space(message: Any) -> Any:
    if isinstance(message, spaces.Discrete):
        return message
    if not isinstance(message, int | np.integer) or message < 1:
        raise InputError(
            f"message must be a count of numbers, or a Discrete space of symbols; got {message!r}"
        )
    check_size(4 * message)
    return spaces.Box(-1, 1, (int(message),), np.float32)


def _flattened(space: spaces.Dict) -> spaces.Box:
    box = spaces.flatten_space(space)
    if not isinstance(box, spaces.Box):
        raise InputError(
            f"flat=True needs observations of a fixed size, got {space['observation']}"
        )
    return spaces.Box(box.low.astype(np.float32), box.high.astype(np.float32))


def _numbers(name: str, values: Any, count: int) -> np.ndarray:
    try:
        numbers = np.asarray(values, float).reshape(count)
        if np.isfinite(numbers).all():
            return numbers
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be {count} finite number(s), got {values!r:.80}")
