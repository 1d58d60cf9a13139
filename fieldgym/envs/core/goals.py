"""The reward and the ending of a step, had its goal been another: what hindsight replay asks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.envs.core.task import Task
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Bools, Floats


class _Rows(NamedTuple):
    """Goals as (rows, size), and the leading shape with which they came."""

    achieved: Floats
    desired: Floats
    lead: tuple[int, ...]

    def flag(self, info: Any, name: str) -> Bools:
        """(rows,), one of the flags of `info`. It is false wherever it is absent."""
        if info is None:
            values = np.array(False)
        elif isinstance(info, Mapping):
            values = np.asarray(info.get(name, False), bool)
        else:
            dicts = np.asarray(info, object)
            values = np.array([each.get(name, False) for each in dicts.flat], bool)
            values = values.reshape(dicts.shape)
        if values.shape not in ((), self.lead):
            raise InputError(
                f"info must be one dict, or one for each goal: shape {self.lead}, "
                f"not {values.shape}"
            )
        return np.broadcast_to(values, self.lead).flatten()

    def shaped(self, values: np.ndarray) -> Any:
        """(rows,) in the goals' leading shape, and so a scalar for one goal."""
        return values.reshape(self.lead)[()]


class Goals:
    """The three functions of a goal environment, as Gymnasium-Robotics defines them.

    Each takes `achieved_goal` and `desired_goal`, (..., size), and the `info` of their steps: one
    dict, whose values may be arrays, or an array of dicts. It returns (...).

    Args:
        task: whose `goal_reached` and `goal_reward` decide.
        size: how many numbers a goal has.
    """

    def __init__(self, task: Task[Any], size: int) -> None:
        self._task = task
        self._size = size

    def reward(self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any = None) -> Any:
        """The reward. A step in which the physics diverged has none."""
        rows = self._rows(achieved_goal, desired_goal)
        reward = self._task.goal_reward(rows.achieved, rows.desired, rows.flag(info, "failed"))
        return rows.shaped(np.where(rows.flag(info, "sim_error"), 0.0, reward).astype(float))

    def terminated(
        self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any = None
    ) -> Any:
        """Whether the goal is reached, or the episode has failed."""
        rows = self._rows(achieved_goal, desired_goal)
        return rows.shaped(self._ends(rows, info))

    def truncated(self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any = None) -> Any:
        """Whether time has run out, and nothing else ends the episode."""
        rows = self._rows(achieved_goal, desired_goal)
        return rows.shaped(rows.flag(info, "out_of_time") & ~self._ends(rows, info))

    def _ends(self, rows: _Rows, info: Any) -> Bools:
        return self._task.goal_reached(rows.achieved, rows.desired) | rows.flag(info, "failed")

    def _rows(self, achieved_goal: ArrayLike, desired_goal: ArrayLike) -> _Rows:
        achieved = np.asarray(achieved_goal, float)
        desired = np.asarray(desired_goal, float)
        is_one_for_all = desired.shape == (self._size,)
        has_right_size = achieved.shape[-1:] == (self._size,)
        if not (has_right_size and (is_one_for_all or desired.shape == achieved.shape)):
            raise InputError(
                f"achieved_goal and desired_goal must have one shape, (..., {self._size}); "
                f"got {achieved.shape} and {desired.shape}"
            )
        desired = np.broadcast_to(desired, achieved.shape).copy()
        as_rows = (-1, self._size)
        return _Rows(achieved.reshape(as_rows), desired.reshape(as_rows), achieved.shape[:-1])
