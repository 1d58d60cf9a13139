"""`CommsLimited` for a vector environment of teams, with no Python loop over its worlds."""

import functools
import numbers
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from fieldgym.comms import AcousticLink, Link, Radio
from fieldgym.comms.memory import points, require_room
from fieldgym.envs.wrappers import news
from fieldgym.envs.wrappers.messages import codec_for, finite_array
from fieldgym.envs.wrappers.own_view import DeclaresSpace, OwnView
from fieldgym.envs.wrappers.team_link import TeamLink
from fieldgym.envs.wrappers.team_spaces import (
    Actions,
    each_array,
    flat_space,
    flattened,
    team_size,
)
from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Bools, Floats


class VectorCommsLimited(VectorWrapper):
    """Adds `message` and `send` to each agent's action, and to its observation what has arrived.

    World i of a batch that is reset with the seed s hears what `CommsLimited` would with s + i.

    Args:
        env: a Gymnasium vector environment whose actions are (worlds, agents, ...).
        positions: given `env`, returns (worlds, agents, 2 or 3) in metres; or the key under which
            each step's `info` has them. An agent at NaN has no link.
        message: how many numbers in [-1, 1] a message has, or a `Discrete` space of symbols.
        link: a `Link` or an `AcousticLink`, whose settings every world gets; by default `Link()`.
        radio: the settings of every agent's radio.
        radios: the settings of some agents' radios, by their names in the environment's
            `possible_agents`, or by index if it has none.
        dt: seconds per step; by default the environment's `dt`, or else 0.1.
        size: the bytes that a message takes on the air, if more than its 4 a number.
        max_age: seconds at which `age` stops counting.
        own_view: given the observations of any number of worlds, returns them without what should
            come by radio only. It is tried on samples here, to learn its space, unless it has that
            of one world as its attribute `observation_space`.
        flat: one array of (worlds, agents, numbers) for actions and for observations, not dicts.
    """

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        positions: Callable[[Any], Any] | str,
        message: int | spaces.Discrete[Any] = 4,
        *,
        link: Link | AcousticLink | None = None,
        radio: Radio | None = None,
        radios: Mapping[Any, Radio] | None = None,
        dt: float | None = None,
        size: int | None = None,
        max_age: float = 10.0,
        own_view: Callable[[Any], Any] | None = None,
        flat: bool = False,
    ) -> None:
        _check_arguments(env, positions, own_view)
        news.check_max_age(max_age)
        super().__init__(env)
        self._mode = _autoreset_mode(env)
        self._positions = positions
        self._max_age = max_age
        self._flat = flat
        worlds = env.num_envs
        agents = team_size(env.single_action_space)
        self._team = (worlds, agents)
        # The worlds that the environment's next step restarts.
        self._restarting = np.zeros(worlds, bool)

        self._codec = codec = codec_for(message)
        require_room(
            f"the messages of {agents} agents in {worlds} world(s), of {codec.width} numbers,",
            (worlds, agents, agents, codec.width),
            "use a smaller message, fewer agents or fewer worlds",
        )
        self._link = TeamLink(
            news.default_link() if link is None else link,
            worlds,
            _team_radios(env, agents, radio, radios or {}),
            codec,
            news.default_dt(env.unwrapped) if dt is None else dt,
            news.size_on_air(codec, size),
        )

        own_space = env.single_observation_space
        self._view = None if own_view is None else _BatchView(own_view, own_space)
        if self._view is not None:
            own_space = self._view.space
        self._dict_space = news.with_news(own_space, (agents, agents), codec.width, max_age)
        self._actions = Actions(env.single_action_space, codec, flat)
        self.single_observation_space = (
            flat_space(self._dict_space, agents) if flat else self._dict_space
        )
        self.single_action_space = self._actions.space
        self.observation_space = batch_space(self.single_observation_space, worlds)
        self.action_space = batch_space(self.single_action_space, worlds)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start new episodes.

        Args:
            seed: world i takes `seed + i`, or `seed[i]` from a list. Without one its draws run on.
            options: `{"reset_mask": mask}` resets some worlds only, if the environment can.
        """
        worlds = self.num_envs
        mask = np.asarray((options or {}).get("reset_mask", np.ones(worlds, bool)))
        if mask.dtype != bool or mask.shape != (worlds,):
            raise InputError(f"reset_mask must be a boolean array of shape ({worlds},)")
        seeds = _seeds(seed, mask)

        # A copy, since Gymnasium's own vector environments take the mask out.
        observations, info = self.env.reset(
            seed=seed, options=None if options is None else dict(options)
        )
        if seeds:
            self._link.seed(np.array(list(seeds)), list(seeds.values()))
        self._link.clear(mask)
        self._restarting[mask] = False
        if self._view is not None:
            self._view.warn_if_outside(observations)
        return self._observe(observations, self._link.news(self._max_age)), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step the wrapped worlds, and carry each one's messages over its link.

        Args:
            actions: those of all worlds and agents, from `action_space`.
        """
        # What is added to the actions is checked before anything changes.
        own_actions, messages, send = self._actions.take_apart(actions, self.num_envs)
        payloads = self._codec.encode_all(messages, self._team)
        sending = finite_array("send", send, self._team) > 0

        observations, rewards, terminated, truncated, info = self.env.step(own_actions)
        ended = np.logical_or(terminated, truncated).reshape(self.num_envs, -1).all(axis=1)
        has_restarted = self._mode == AutoresetMode.SAME_STEP and ended.any()
        places = self._places(info, ended if has_restarted else None)
        # A world that spent this step on its restart draws nothing.
        present = ~np.isnan(places).any(axis=2) & ~self._restarting[:, None]
        self._link.exchange(payloads, sending, places, present)
        self._link.clear(self._restarting)

        if self._mode == AutoresetMode.NEXT_STEP:
            self._restarting = ended
        elif has_restarted:
            info = {**info, "final_obs": self._final_observations(info["final_obs"], ended)}
            self._link.clear(ended)
        observations = self._observe(observations, self._link.news(self._max_age))
        return observations, rewards, terminated, truncated, info

    def _places(self, info: Mapping[str, Any], restarted: Bools | None) -> Floats:
        """(worlds, agents, 3). A world that has `restarted` within the step gives its last ones."""
        if not isinstance(self._positions, str):
            return self._checked(self._positions(self.env))
        places = self._checked(_entry(info, self._positions))
        if restarted is None:
            return places
        last_places = self._checked(_entry(info.get("final_info", {}), self._positions))
        return np.where(restarted[:, None, None], last_places, places)

    def _checked(self, places: Any) -> Floats:
        try:
            array = np.asarray(places, float)
        except (TypeError, ValueError):
            raise InputError(f"positions must be an array of numbers, got {places!r:.80}") from None
        worlds, agents = self._team
        if array.shape not in ((worlds, agents, 2), (worlds, agents, 3)):
            raise InputError(
                f"positions must have shape ({worlds}, {agents}, 2 or 3), got {array.shape}"
            )
        if np.isinf(array).any():
            raise InputError("positions must be finite, or NaN for an agent without a link")
        return points("positions", array, self._team)

    def _final_observations(self, own: np.ndarray, ended: Bools) -> np.ndarray:
        """Gymnasium's layout has an object for each world."""
        arrived = self._link.news(self._max_age)
        final = np.full(self.num_envs, None, object)
        for world in np.flatnonzero(ended):
            its_news = {key: values[[world]] for key, values in arrived.items()}
            final[world] = _first_world(self._observe(_as_batch(own[world]), its_news))
        return final

    def _observe(self, own: Any, arrived: dict[str, np.ndarray]) -> Any:
        seen = {"observation": own if self._view is None else self._view(own), **arrived}
        return flattened(self._dict_space, seen) if self._flat else seen


class _BatchView:
    """A user's `own_view` of many worlds, with the space of one."""

    def __init__(self, function: Callable[[Any], Any], whole_space: spaces.Space[Any]) -> None:
        self._function = function
        of_one_world: Any = functools.partial(_view_one_world, function)
        if isinstance(function, DeclaresSpace):
            if not isinstance(function.observation_space, spaces.Space):
                raise InputError("own_view.observation_space must be the Space of one world")
            of_one_world.observation_space = {"a team": function.observation_space}.get
        self._of_one_world = OwnView(of_one_world, "a team", whole_space)
        self._of_one_world.declaration = "observation_space that is the space of one world"
        self.space = self._of_one_world.space

    def __call__(self, observations: Any) -> Any:
        seen = self._function(observations)
        return np.asarray(seen, self.space.dtype) if isinstance(self.space, spaces.Box) else seen

    def warn_if_outside(self, observations: Any) -> None:
        self._of_one_world(each_array(np.array, _first_world(observations)))


def _view_one_world(function: Callable[[Any], Any], _: object, observation: Any) -> Any:
    return _first_world(function(_as_batch(observation)))


def _as_batch(observation: Any) -> Any:
    return each_array(operator.itemgetter(None), observation)


def _first_world(observations: Any) -> Any:
    return each_array(operator.itemgetter(0), observations)


def _entry(info: Mapping[str, Any], key: str) -> Any:
    if key not in info:
        raise unknown("key of info for positions", key, info)
    return info[key]


def _seeds(seed: Any, mask: Bools) -> dict[int, int]:
    """By world, for those that are reset and get a seed."""
    if seed is None:
        return {}
    worlds = len(mask)
    listed = range(int(seed), int(seed) + worlds) if isinstance(seed, numbers.Integral) else seed
    if np.shape(listed) != (worlds,):
        raise InputError(f"seed must be a whole number or a list of {worlds}, got {seed!r:.80}")
    ids = np.flatnonzero(mask).tolist()
    return {world: listed[world] for world in ids if listed[world] is not None}


def _team_radios(
    env: VectorEnv[Any, Any, Any], agents: int, radio: Radio | None, radios: Mapping[Any, Radio]
) -> list[Radio]:
    names = list(getattr(env.unwrapped, "possible_agents", range(agents)))
    if len(names) != agents:
        raise InputError(
            f"the environment has {len(names)} possible_agents, but actions for {agents}: "
            "a team's actions are (worlds, agents, ...)"
        )
    for name in radios:
        if name not in names:
            raise unknown("agent", name, names)
    usual = Radio().merged(radio)
    return [usual.merged(radios.get(name)) for name in names]


def _autoreset_mode(env: VectorEnv[Any, Any, Any]) -> AutoresetMode:
    mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset_mode", mode, (each.value for each in AutoresetMode)) from None


def _check_arguments(env: Any, positions: Any, own_view: Any) -> None:
    if not isinstance(env, VectorEnv):
        raise InputError(
            f"VectorCommsLimited wraps a Gymnasium vector environment, got {type(env).__name__}"
        )
    if not (callable(positions) or isinstance(positions, str)):
        raise InputError(
            "positions must be a function of the environment or a key of info, "
            f"got {positions!r:.80}"
        )
    if callable(positions) and _autoreset_mode(env) == AutoresetMode.SAME_STEP:
        raise InputError(
            "a world that restarts in the same step no longer has its last positions: put them "
            "into info and give positions as their key, or use another autoreset mode"
        )
    if own_view is not None and not callable(own_view):
        raise InputError(f"own_view must be a function of observations, got {own_view!r:.80}")
