"""The pictures that a task adds to its observation."""

from typing import Any

import numpy as np

from fieldgym.envs.core.layout import ImageChannel
from fieldgym.envs.core.task import Task
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Ints


class LatestPictures:
    """Keeps each world's pictures in its memory, so that none is drawn twice.

    A snapshot therefore has them, and a world that has diverged repeats its last good ones.

    Args:
        task: the running task.

    Attributes:
        channels: the task's image channels.
        arrays: for each of them, live, (N, *shape).
    """

    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        self.channels = tuple(task.image_channels())
        self.arrays = {
            each.name: task.worlds.array(f"picture.{each.name}", each.shape, each.dtype)
            for each in self.channels
        }

    def draw(self, ids: Ints) -> None:
        """Replace the pictures of these worlds."""
        if not self.channels:
            return
        sound = ids[~self._task.worlds.diverged[ids]]
        if not len(sound):
            return
        drawn = self._task.images(sound)
        for channel in self.channels:
            if channel.name not in drawn:
                raise InputError(f"the task's images() gave no {channel.name!r}")
            self.arrays[channel.name][sound] = _fitted(drawn[channel.name], channel, len(sound))

    def copies(self) -> dict[str, np.ndarray]:
        """New arrays of every world's pictures."""
        return {name: values.copy() for name, values in self.arrays.items()}


def _fitted(pictures: np.ndarray, channel: ImageChannel, count: int) -> np.ndarray:
    """`count` pictures within their channel's bounds. A NaN becomes 0."""
    shape = (count, *channel.shape)
    if pictures.shape != shape:
        raise InputError(
            f"the task's images() must give {channel.name!r} the shape {shape} for {count} "
            f"world(s), got {pictures.shape}"
        )
    if pictures.dtype == np.uint8 and channel.high >= np.iinfo(np.uint8).max:
        return pictures
    return np.fmin(np.fmax(pictures, 0), channel.high)
