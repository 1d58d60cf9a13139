"""A model that a user trained with Stable-Baselines3 or sb3-contrib, as a policy.

Nothing here imports those libraries. `fieldgym.train.load_model` reads their files.
"""

import dataclasses
import enum
from collections.abc import Iterator, Mapping
from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from fieldgym.agents.parts import Parts, PartsPolicy, as_parts, from_parts
from fieldgym.envs.core.engine import Engine
from fieldgym.io.errors import InputError, warn_of
from fieldgym.sim.arrays import Floats

# Assumed: raw readings seldom change by this much in a step, in the median over channels, while
# normalised ones differ from raw ones by about 0.7, the median size of a standard normal number.
_SUSPICIOUS_CHANGE = 0.3
_ADVICE = (
    "Give it as (model, VecNormalize.load(FILE, env)), or as (model, None) if only rewards were "
    "normalised."
)


@runtime_checkable
class Predictor(Protocol):
    """An algorithm of Stable-Baselines3, or its `policy`."""

    observation_space: gym.Space[Any]
    action_space: gym.Space[Any]

    def predict(
        self, observation: Any, state: Any, episode_start: Any, deterministic: bool
    ) -> tuple[Floats, Any]: ...


@runtime_checkable
class Algorithm(Predictor, Protocol):
    def get_vec_normalize_env(self) -> "Normaliser | None": ...


@runtime_checkable
class Normaliser(Protocol):
    """A `VecNormalize`."""

    def normalize_obs(self, obs: Any) -> Any: ...

    def unnormalize_obs(self, obs: Any) -> Any: ...


@runtime_checkable
class VecWrapper(Protocol):
    """A `VecEnvWrapper`."""

    venv: object


@dataclasses.dataclass(frozen=True)
class Model:
    """A trained model, with the `VecNormalize` that its observations pass through, if any."""

    predictor: Predictor
    normaliser: Any
    name: str


class Normalised(enum.Enum):
    """Whether a model was trained under a `VecNormalize`."""

    YES = enum.auto()
    PROBABLY = enum.auto()
    NO_SIGN = enum.auto()
    NO = enum.auto()


def was_normalised(stored: Mapping[str, Any]) -> Normalised:
    """What the last observations of a training say. Stable-Baselines3 keeps no other record.

    Args:
        stored: an algorithm's attributes, as its `save` writes them.
    """
    if not stored.get("num_timesteps"):
        return Normalised.NO_SIGN
    original = stored.get("_last_original_obs")
    if original is None:
        return Normalised.NO
    if "train_freq" not in stored:
        return Normalised.YES

    # Without a VecNormalize, an off-policy learner keeps the observation before the last there.
    if stored.get("_last_obs") is None:
        return Normalised.NO_SIGN
    changes = []
    originals = as_parts(original)
    spaces = _boxes(stored["observation_space"])
    for key, seen in as_parts(stored["_last_obs"]).items():
        if seen.dtype == np.uint8:
            continue
        if seen.shape != originals[key].shape or _exceeds_bounds(seen, spaces[key]):
            return Normalised.YES
        change = np.abs(seen - originals[key])
        changes += change[change > 0].tolist()
    is_suspicious = bool(changes) and np.median(changes) > _SUSPICIOUS_CHANGE
    return Normalised.PROBABLY if is_suspicious else Normalised.NO_SIGN


def require_raw(stored: Mapping[str, Any], name: str, advice: str) -> None:
    """Object to a model that comes without the `VecNormalize` under which it was trained."""
    normalised = was_normalised(stored)
    if normalised is Normalised.YES:
        raise InputError(
            f"{name} was trained under a VecNormalize, and comes without its statistics.\n{advice}"
        )
    if normalised is Normalised.PROBABLY:
        warn_of(
            name, f"seems to have been trained under a VecNormalize, and has none here. {advice}"
        )


def as_model(policy: object) -> Model | None:
    """The `Model` of an algorithm or of (algorithm, `VecNormalize`); `None` for anything else."""
    match policy:
        case Model():
            return policy
        case (Predictor() as predictor, wrapped):
            normaliser = normaliser_of(wrapped)
            if normaliser is None and wrapped is not None:
                raise InputError(
                    f"a model is paired with its VecNormalize or None, got {wrapped!r:.80}"
                )
            return Model(predictor, normaliser, type(predictor).__name__)
        case Algorithm():
            name = type(policy).__name__
            normaliser = policy.get_vec_normalize_env()
            if normaliser is None:
                require_raw(vars(policy), f"this {name} model", _ADVICE)
            elif was_normalised(vars(policy)) is not Normalised.NO_SIGN:
                _require_statistics(normaliser, name)
            return Model(policy, normaliser, name)
        case Predictor():
            return Model(policy, None, type(policy).__name__)
    return None


def normaliser_of(env: object) -> Normaliser | None:
    """The `VecNormalize` among a vector environment's wrappers."""
    return next((each for each in _layers(env) if isinstance(each, Normaliser)), None)


def _layers(env: object) -> Iterator[object]:
    yield env
    # One that was unpickled wraps nothing, and looks for each missing attribute without end.
    if not isinstance(env, Normaliser) and isinstance(env, VecWrapper):
        yield from _layers(env.venv)


def _require_statistics(normaliser: Any, name: str) -> None:
    if not normaliser.norm_obs:
        return
    statistics = normaliser.obs_rms
    each_part = statistics.values() if isinstance(statistics, Mapping) else [statistics]
    if any(each.count < 1 for each in each_part):
        raise InputError(
            f"the VecNormalize of this {name} model is new, and has no statistics.\n{_ADVICE}"
        )


class ModelPolicy(PartsPolicy):
    """Acts deterministically, with the model's normalisation, stack of frames and recurrent state.

    Args:
        engine: that of the environment in which it will act.
        space: what one agent observes there.
        model: the trained model.
    """

    def __init__(self, engine: Engine, space: gym.Space[Any], model: Model) -> None:
        super().__init__(engine, space)
        self._model = model
        _check_actions(model, engine)
        self._frames = _frames_stacked(model, space)
        self._stacks: Parts = {}
        if self._frames > 1:
            for key, box in _boxes(space).items():
                self._stacks[key] = self.memory(_stacked_shape(box, self._frames), box.dtype)

        self._normalises_stack = self._follows_stacking(space)
        self._state: Any = None
        self._episode_start = self.memory(dtype=bool, fill=True) if self._is_recurrent() else None

    def act_on_parts(self, parts: Parts) -> Floats:
        if self._normalises_stack:
            parts = self._normalised(self._stacked(parts))
        else:
            parts = self._stacked(self._normalised(parts))
        action, self._state = self._model.predictor.predict(
            from_parts(parts), self._state, self._episode_start, deterministic=True
        )
        if self._episode_start is not None:
            self._episode_start[:] = False
        return action

    def _normalised(self, parts: Parts) -> Parts:
        if self._model.normaliser is None:
            return parts
        return as_parts(self._model.normaliser.normalize_obs(from_parts(parts)))

    def _stacked(self, parts: Parts) -> Parts:
        """As `VecFrameStack` has them: along the last axis, the oldest first, zeros at first."""
        for key, stack in self._stacks.items():
            width = parts[key].shape[-1]
            stack[...] = np.concatenate([stack[..., width:], parts[key]], axis=-1)
        return self._stacks or parts

    def _follows_stacking(self, space: gym.Space[Any]) -> bool:
        """Whether the `VecNormalize` was outside the `VecFrameStack`."""
        normaliser = self._model.normaliser
        if normaliser is None:
            return False
        shapes = _shapes(normaliser.observation_space)
        for frames in (1, self._frames):
            if shapes == {key: _stacked_shape(box, frames) for key, box in _boxes(space).items()}:
                return frames > 1
        raise InputError(
            f"the VecNormalize of {self._model.name} is for observations of "
            f"{_described(normaliser.observation_space)}, and this environment gives "
            f"{_described(space)}"
        )

    def _is_recurrent(self) -> bool:
        predictor = self._model.predictor
        boxes = _boxes(predictor.observation_space)
        blank = {key: np.zeros((1, *box.shape), box.dtype) for key, box in boxes.items()}
        _, state = predictor.predict(from_parts(blank), None, None, deterministic=True)
        return state is not None


def _check_actions(model: Model, engine: Engine) -> None:
    trained = model.predictor.action_space
    if trained != engine.actions.space():
        raise InputError(
            f"{model.name} acts in {trained!s:.100}, and {engine.entry.name} takes "
            f"{engine.actions.size} numbers from -1 to 1. Give the settings that it was trained "
            "with; if it was trained through a wrapper, pass a function that does the same."
        )


def _frames_stacked(model: Model, space: gym.Space[Any]) -> int:
    """How many observations a `VecFrameStack` joined for the model: 1 if there was none."""
    trained = _boxes(model.predictor.observation_space)
    offered = _boxes(space)
    mismatch = InputError(
        f"{model.name} takes observations of {_described(model.predictor.observation_space)}, and "
        f"this environment gives {_described(space)}. Give the settings that it was trained with; "
        "if it had a wrapper other than VecNormalize and VecFrameStack, pass a function that does "
        "the same."
    )
    if trained.keys() != offered.keys():
        raise mismatch
    first = next(iter(offered))
    frames = max(trained[first].high.size // offered[first].high.size, 1)

    for key, box in offered.items():
        # VecFrameStack repeats each bound in turn, which tells it from other ways of stacking.
        expected = np.repeat(box.high, frames, axis=-1)
        actual = _channels_last(trained[key].high, expected.shape)
        if actual.shape != expected.shape:
            raise mismatch
        if np.array_equal(actual, expected) or (box.dtype == np.uint8 and model.normaliser):
            continue
        if frames > 1:
            raise mismatch
        warn_of(
            model.name,
            "was trained on observations with other bounds than these, so on another task or "
            "through a wrapper, such as NormalizeObservation. No wrapper is applied here.",
        )
    return frames


def _channels_last(bounds: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Undo `VecTransposeImage`, which `predict` applies by itself."""
    is_transposed = bounds.dtype == np.uint8 and bounds.ndim == 3 and bounds.shape != shape
    return np.moveaxis(bounds, 0, -1) if is_transposed else bounds


def _boxes(space: Any) -> dict[str, gym.spaces.Box]:
    boxes: dict[str, Any] = (
        dict(space.spaces) if isinstance(space, gym.spaces.Dict) else {"": space}
    )
    if not all(isinstance(box, gym.spaces.Box) for box in boxes.values()):
        raise InputError(f"no fieldgym environment has the observations {space!s:.100}")
    return boxes


def _shapes(space: gym.Space[Any]) -> dict[str, tuple[int, ...]]:
    return {key: box.shape for key, box in _boxes(space).items()}


def _stacked_shape(box: gym.spaces.Box, frames: int) -> tuple[int, ...]:
    return (*box.shape[:-1], box.shape[-1] * frames)


def _exceeds_bounds(observations: Floats, box: gym.spaces.Box) -> bool:
    """Whether they cannot be raw. In a stack of frames, only the largest bound is sure to hold."""
    bounds = box.high.ravel()
    sizes = np.abs(observations).reshape(-1, bounds.size).max(axis=0)
    run_starts = np.flatnonzero(np.diff(bounds, prepend=np.nan))
    may_be_stacked = np.gcd.reduce([*run_starts, bounds.size]) > 1
    return bool((sizes > (bounds.max() if may_be_stacked else bounds)).any())


def _described(space: gym.Space[Any]) -> str:
    return ", ".join(f"{key or 'shape'} {shape}" for key, shape in _shapes(space).items())
