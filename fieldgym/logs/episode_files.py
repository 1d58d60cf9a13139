"""The HDF5 files of a dataset.

A kill during a write can ruin an HDF5 file. So episodes go into files that are written once, and
Minari's `main_data.hdf5`, the index, holds only links to them.
"""

import collections
import contextlib
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py

from fieldgym.io.atomic import write_bytes
from fieldgym.io.errors import InputError
from fieldgym.logs.recording import Trajectory

INDEX = "main_data.hdf5"
#: What h5py raises for a file that is missing or damaged.
HDF5_ERRORS = (OSError, KeyError, ValueError, TypeError, RuntimeError)

_COMPRESSED_FROM = 16_384  # bytes; below it, the chunk index costs more than is saved


def episode_name(number: int) -> str:
    """The name of an episode's group."""
    return f"episode_{number}"


def append_episodes(data: Path, first: int, trajectories: Sequence[Trajectory]) -> None:
    """Write a file of episodes, and then replace the index with one that links to them.

    Args:
        data: the dataset's `data` folder.
        first: the number of episodes that the dataset has, and so that of the first new one.
        trajectories: the new ones.
    """
    part = f"episodes-{first:09d}.hdf5"
    with _built_in_memory(data / part, libver=("v108", "v108")) as file:
        for number, trajectory in enumerate(trajectories, first):
            _write_episode(file.create_group(episode_name(number)), number, trajectory)

    old_index = (data / INDEX).read_bytes() if first else b""
    with _built_in_memory(data / INDEX, old_index, track_order=True) as index:
        for number in range(first, len(index)):  # from a commit that was cut short
            del index[episode_name(number)]
        for number in range(first, first + len(trajectories)):
            index[episode_name(number)] = h5py.ExternalLink(part, episode_name(number))


def require_episodes(data: Path, count: int) -> None:
    """Name the file that is missing or damaged, unless the first `count` episodes are there."""
    for part, names in _linked_episodes(data / INDEX, count).items():
        with _reading(data / part) as file:
            if not names <= set(file):
                raise ValueError("it lacks some of its episodes")


def _linked_episodes(path: Path, count: int) -> dict[str, set[str]]:
    """The names of the episodes that an index expects in each file."""
    names_by_part = collections.defaultdict(set)
    with _reading(path) as index:
        is_gapless = set(index) == {episode_name(number) for number in range(len(index))}
        if not is_gapless or len(index) < count:
            raise ValueError(f"it lacks some of the {count:,} episodes that the metadata counts")
        for number in range(count):
            link = index.get(episode_name(number), getlink=True)
            if isinstance(link, h5py.ExternalLink):  # those that Minari adds lie in the index
                names_by_part[link.filename].add(episode_name(number))
    return names_by_part


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[h5py.File]:
    if not path.exists():
        raise InputError(f"{path}: missing, so the dataset has lost episodes. Restore that file.")
    try:
        with h5py.File(path) as file:
            yield file
    except HDF5_ERRORS as error:
        raise InputError(f"{path}: damaged ({error})") from None


@contextlib.contextmanager
def _built_in_memory(path: Path, start: bytes = b"", **options: Any) -> Iterator[h5py.File]:
    """A file that replaces `path` once it is whole: HDF5 can crash when a write fails."""
    content = io.BytesIO(start)
    with h5py.File(content, "r+" if start else "w", **options) as file:
        yield file
    write_bytes(path, content.getvalue())


def _write_episode(group: h5py.Group, number: int, trajectory: Trajectory) -> None:
    rewards = trajectory.arrays["rewards"]
    group.attrs.update(
        id=number,
        seed=trajectory.seed,
        total_steps=trajectory.steps,
        outcome=trajectory.outcome,
        rewards_sum=rewards.sum(),
        rewards_mean=rewards.mean(),
        rewards_std=rewards.std(),
        rewards_max=rewards.max(),
        rewards_min=rewards.min(),
    )
    for name, values in trajectory.arrays.items():
        options: dict[str, Any] = {}
        if values.dtype == object:
            options = {"dtype": h5py.string_dtype()}
        elif values.nbytes >= _COMPRESSED_FROM:
            options = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
        group.create_dataset(name, data=values, **options)
