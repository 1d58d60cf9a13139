"""The named parts of an observation or an action, declared once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import DTypeLike


class Channel(NamedTuple):
    """One named piece of an observation or an action.

    Attributes:
        name: its key in `observe` and in `observation_slices`.
        size: how many numbers it has.
        doc: their unit and meaning, for the docs' tables.
        bound: each is clipped to [-bound, bound].
    """

    name: str
    size: int
    doc: str
    bound: float = 1.0


class ImageChannel(NamedTuple):
    """One picture of an observation.

    Attributes:
        name: its key in `images` and in the observation.
        shape: of one world's picture, such as (height, width, 3).
        dtype: of its values, such as `np.uint8` or `np.float32`.
        high: each value is clipped to [0, high].
        doc: their unit and meaning, for the docs' tables.
    """

    name: str
    shape: tuple[int, ...]
    dtype: DTypeLike
    high: float
    doc: str

    def space(self) -> gym.spaces.Box:
        """The box of this picture's values."""
        dtype: np.dtype[Any] = np.dtype(self.dtype)
        return gym.spaces.Box(0, self.high, self.shape, dtype)


class Layout:
    """A flat `float32` box made of channels."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self.channels = tuple(channels)
        self.slices: dict[str, slice] = {}
        self.size = 0
        for channel in channels:
            self.slices[channel.name] = slice(self.size, self.size + channel.size)
            self.size += channel.size
        self.high = np.concatenate(
            [np.full(each.size, each.bound, np.float32) for each in channels]
        )
        self.low = -self.high

    def space(self) -> gym.spaces.Box:
        return gym.spaces.Box(self.low, self.high, dtype=np.float32)

    def pack(self, values: Mapping[str, np.ndarray], out: np.ndarray) -> None:
        """Lay one array for each channel side by side in `out`, (..., size), without clipping."""
        lead = out.shape[:-1]
        columns = [values[each.name].reshape(*lead, each.size) for each in self.channels]
        np.concatenate(columns, axis=-1, out=out)
