"""Any callable as a policy, whether it was written for one observation or for a batch."""

import copy
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.agents.parts import Parts, PartsPolicy, from_parts
from fieldgym.envs.core.engine import Engine
from fieldgym.io.errors import InputError, warn_of
from fieldgym.sim.arrays import Floats

_SAME_ACTION = 1e-5


@runtime_checkable
class Resettable(Protocol):
    """A callable with memory, which `reset` clears."""

    def reset(self) -> object: ...


class _WrongShapeError(InputError):
    """The function ran, and gave something other than actions."""


class FunctionPolicy(PartsPolicy):
    """Finds at its first step how the function is to be called.

    One that takes a single observation always gets them singly. A batch might give the right shape
    too, and wrong values: a norm or a maximum would run over all rows.

    Args:
        engine: that of the environment in which it will act.
        space: what one agent observes there.
        function: from an observation to an action, or from a batch of them to a batch.
        name: for messages.
    """

    def __init__(
        self, engine: Engine, space: gym.Space[Any], function: Callable[[Any], Any], name: str
    ) -> None:
        super().__init__(engine, space)
        self._function = function
        self._name = name
        self._takes_one: bool | None = None
        self._copies: list[Any] = []  # one for each row, of a function that has `reset`
        self._remembers = isinstance(function, Resettable)
        if self._remembers:
            self._is_kept = self.memory(dtype=bool)

    def act_on_parts(self, parts: Parts) -> Floats:
        if self._takes_one is None:
            return self._first_action(parts)
        return self._row_by_row(parts) if self._takes_one else self._as_batch(parts)

    def reset(self, mask: ArrayLike | None = None) -> None:
        if not isinstance(self._function, Resettable):
            return
        self._is_kept[:] = True
        super().reset(mask)
        ended = ~self._is_kept
        if self._copies:
            for row in np.flatnonzero(ended):
                self._copies[row].reset()
        elif ended.all() or self._takes_one is None:
            self._function.reset()
        elif ended.any():
            raise InputError(
                f"{self._name} takes a batch, and its reset() would forget every world. Subclass "
                "agents.Policy, whose memory is cleared world by world."
            )

    def _first_action(self, parts: Parts) -> Floats:
        # The batch comes first, so that a function of batches sizes its memory by that.
        self.reset()
        together = _attempt(lambda: self._as_batch(parts))
        self.reset()
        alone = _attempt(lambda: self._as_one(self._function, parts, 0))
        self.reset()

        if isinstance(alone, Exception):
            if isinstance(together, Exception):
                raise self._refusal(together, alone)
            self._takes_one = False
            return self._as_batch(parts) if self._remembers else together

        self._takes_one = True
        if self._remembers and self.rows > 1:
            self._copies = [copy.deepcopy(self._function) for _ in range(self.rows)]
        action = self._row_by_row(parts)
        if not self._remembers and self.rows > 1:
            self._warn_if_it_varies(parts, action[0])
        return action

    def _warn_if_it_varies(self, parts: Parts, first_action: Floats) -> None:
        again = self._as_one(self._function, parts, 0)
        if not np.allclose(again, first_action, atol=_SAME_ACTION, equal_nan=True):
            warn_of(
                self._name,
                "gave two actions for one observation. If it has a memory, that mixes up the "
                "worlds of a batch: make it an object with reset(), and each world gets a copy.",
            )

    def _as_batch(self, parts: Parts) -> Floats:
        batch = {key: values.copy() for key, values in parts.items()}
        return self._checked(self._function(from_parts(batch)), (_rows(parts), self.action_size))

    def _row_by_row(self, parts: Parts) -> Floats:
        functions = self._copies or [self._function] * _rows(parts)
        return np.stack([self._as_one(each, parts, row) for row, each in enumerate(functions)])

    def _as_one(self, function: Callable[[Any], Any], parts: Parts, row: int) -> Floats:
        one = {key: values[row].copy() for key, values in parts.items()}
        result = function(from_parts(one))
        if self.action_size == 1 and np.isscalar(result):
            result = [result]
        return self._checked(result, (self.action_size,))

    def _checked(self, result: Any, shape: tuple[int, ...]) -> Floats:
        try:
            action = np.array(result, float)
        except (TypeError, ValueError):
            found = f"a {type(result).__name__}"
        else:
            if action.shape == shape:
                return action
            found = "None" if result is None else str(action.shape)
        raise _WrongShapeError(
            f"{self._name} must return one action for each row, shape {shape}, not {found}"
        )

    def _refusal(self, together: Exception, alone: Exception) -> Exception:
        """A function that fails in both forms has a fault of its own, and keeps its traceback."""
        if not isinstance(together, _WrongShapeError) and not isinstance(alone, _WrongShapeError):
            alone.add_note(f"{self._name} was given one observation. With a batch: {together!r}")
            return alone
        reasons = [
            str(each) if isinstance(each, _WrongShapeError) else f"{self._name} raised {each!r}"
            for each in (together, alone)
        ]
        return InputError(f"given a batch, {reasons[0]}.\nGiven one observation, {reasons[1]}.")


def _rows(parts: Parts) -> int:
    return len(next(iter(parts.values())))


def _attempt(call: Callable[[], Floats]) -> Floats | Exception:
    try:
        return call()
    except Exception as error:  # whatever a user's code raises at a shape that it did not expect
        return error
