"""Hindsight experience replay (Andrychowicz and others, 2017) on a learner's `Inputs`."""

from typing import Any

import numpy as np
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.type_aliases import DictReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

from fieldgym.envs.core.form import ACHIEVED, DESIRED
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.train.inputs import NUMBERS

_FLAGS = ("failed", "sim_error")  # all that the goal functions read of an `info`


class HindsightBuffer(HerReplayBuffer):
    """Stable-Baselines3's buffer, with the goal among the numbers, and endings relabelled too.

    Reaching a goal ends an episode, so it must also end one whose goal was replaced. Of each
    `info` it keeps a few flags, in place of a copy.
    """

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._flags = {name: np.zeros((self.buffer_size, self.n_envs), bool) for name in _FLAGS}
        self._desired = keywords["env"].engine.observations.slices[DESIRED]

    def add(self, *transition: Any) -> None:  # type: ignore[override]
        infos = transition[-1]
        for name, values in self._flags.items():
            values[self.pos] = [info[name] for info in infos]
        super().add(*transition)

    def _get_virtual_samples(
        self, batch_indices: Ints, env_indices: Ints, env: VecNormalize | None = None
    ) -> DictReplayBufferSamples:
        where = (batch_indices, env_indices)
        goals = self._sample_goals(*where)

        def relabelled(stored: dict[str, Floats]) -> dict[str, Any]:
            inputs = {name: values[where] for name, values in stored.items()}
            inputs[NUMBERS][:, self._desired] = goals
            normalised: Any = self._normalize_obs(inputs, env)
            return {name: self.to_torch(values) for name, values in normalised.items()}

        def judged(method: str) -> Any:
            assert self.env is not None
            achieved = self.next_observations[ACHIEVED][where]
            flags = {name: values[where] for name, values in self._flags.items()}
            results = self.env.env_method(method, achieved, goals, flags, indices=[0])[0]
            return self.to_torch(results.astype(np.float32)[:, None])

        return DictReplayBufferSamples(
            observations=relabelled(self.observations),
            actions=self.to_torch(self.actions[where]),
            next_observations=relabelled(self.next_observations),
            dones=judged("compute_terminated"),
            rewards=judged("compute_reward"),
        )


class GoalStatistics(RunningMeanStd):
    """Running statistics in which the two goals share theirs.

    Any achieved goal may be replayed as a desired one, even where the task's own never varies.

    Args:
        size: how many numbers there are.
        slices: where each channel lies among them.
    """

    def __init__(self, size: int, slices: dict[str, slice]) -> None:
        super().__init__(shape=(size,))
        achieved = slices[ACHIEVED]
        desired = slices[DESIRED]
        self._swapped = np.r_[: achieved.start, desired, achieved, desired.stop : size]

    def update(self, arr: Floats) -> None:
        super().update(np.concatenate([arr, arr[:, self._swapped]]))
