"""Minari datasets that are whole at every instant, and reading them back for cloning.

A kill during a write can ruin an HDF5 file. So episodes go into files that are written once, and Minari's
`main_data.hdf5` holds only links to them. A commit replaces the links, then the metadata that counts them.
"""

import contextlib
import dataclasses
import importlib.metadata
import io
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import h5py
import minari
import numpy as np
from gymnasium.vector.utils import batch_space
from minari.serialization import serialize_space

from fieldgym.agents.network import interface
from fieldgym.envs.core.engine import Engine
from fieldgym.io.atomic import atomic_path
from fieldgym.io.errors import InputError
from fieldgym.io.folders import check_shape, is_used, locked, read_json, write_json
from fieldgym.io.text import MEGABYTE
from fieldgym.logs.recording import Trajectory

FORMAT = 1
_MINARI_ID = re.compile(r"(?:[-\w]{2,}/)*[-\w]+-v\d+")
_COMPRESSED_FROM = 16_384  # bytes; below it, the chunk index costs more than is saved
_CLONING_LIMIT = 8192 * MEGABYTE
_HDF5_ERRORS = (OSError, KeyError, ValueError, TypeError, RuntimeError)
_SHAPE = {
    "total_episodes": int,
    "total_steps": int,
    "fieldgym": {"task": str, "config": dict, "progress": dict, "successes": int},
}


def locate(name: str) -> Path:
    """A dataset's folder: for a Minari id, under Minari's root, unless a dataset lies at that path here."""
    if _MINARI_ID.fullmatch(name) and not (Path(name) / "data").is_dir():
        return (
            Path(os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari" / "datasets"))
            / name
        )
    return Path(name).expanduser()


class DatasetWriter:
    """A new dataset, or with `resume` one that exists and was made with the same `source` and settings.

    Attributes:
        progress: the writer's own notes, which are saved with each commit.
    """

    def __init__(
        self, name: str, id: str, engine: Engine, source: dict[str, Any], resume: bool
    ) -> None:
        self.folder = locate(name)
        self._data = self.folder / "data"
        self._name, self._resume = name, resume
        self._identity = json.loads(
            json.dumps(interface(engine) | source | {"config": engine.task.config.to_dict()})
        )
        self._metadata = _new_metadata(name, id, engine, self._identity)
        self.progress: dict[str, Any] = {}

    @property
    def episodes(self) -> int:
        return self._metadata["total_episodes"]

    @property
    def successes(self) -> int:
        return self._metadata["fieldgym"]["successes"]

    def summary(self) -> str:
        """Where the dataset is, what it holds, and how to open it."""
        known = (
            self._name
            if self.folder != Path(self._name).expanduser()
            else str(self.folder.resolve())
        )
        return (
            f"{self.folder} holds {self.episodes:,} episodes ({self.successes:,} successful) and "
            f"{self._metadata['total_steps']:,} steps.\nOpen it with minari.load_dataset({known!r})"
        )

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Keep other writers out. Nothing but the lock is written until the first commit."""
        if is_used(self.folder) and not self._data.is_dir():
            raise InputError(f"{self.folder} is not empty and is no dataset: choose another name")
        with locked(self.folder):
            if (self._data / "metadata.json").exists():
                self._continue()
            for partial in self._data.glob(".partial-*"):
                partial.unlink()
            yield

    def commit(self, trajectories: list[Trajectory]) -> None:
        if not trajectories:
            return
        self._data.mkdir(exist_ok=True)
        first, index = self.episodes, self._data / "main_data.hdf5"
        part, names = (
            f"episodes-{first:09d}.hdf5",
            [f"episode_{first + n}" for n in range(len(trajectories))],
        )
        with _hdf5(self._data / part, libver=("v108", "v108")) as file:
            for number, (name, trajectory) in enumerate(
                zip(names, trajectories, strict=True), first
            ):
                _write_episode(file.create_group(name), number, trajectory)
        with _hdf5(index, index.read_bytes() if first else b"", track_order=True) as file:
            for number in range(first, len(file)):  # from a commit that was cut short
                del file[f"episode_{number}"]
            for name in names:
                file[name] = h5py.ExternalLink(part, name)
        successes = self.successes + sum(each.outcome == "success" for each in trajectories)
        metadata = self._metadata | {
            "total_episodes": first + len(trajectories),
            "total_steps": self._metadata["total_steps"] + sum(each.steps for each in trajectories),
            "dataset_size": round(
                sum(each.stat().st_size for each in self._data.iterdir()) / 1e6, 1
            ),
            "fieldgym": self._metadata["fieldgym"]
            | {"successes": successes, "progress": self.progress},
        }
        write_json(self._data / "metadata.json", metadata)
        self._metadata = metadata

    def _continue(self) -> None:
        if not self._resume:
            raise InputError(
                f"{self.folder} already holds a dataset: add --resume to add to it, or choose another name"
            )
        path, index = self._data / "metadata.json", self._data / "main_data.hdf5"
        self._metadata = read_json(path, FORMAT, _SHAPE, "fieldgym")
        own = self._metadata["fieldgym"]
        for key, value in self._identity.items():
            if own.get(key) != value:
                shown = (
                    f": {own.get(key)}, not {value}" if isinstance(value, str | int | float) else ""
                )
                raise InputError(
                    f"{self.folder} was recorded with another {key}{shown}. Choose another name."
                )
        self.progress = own["progress"]
        shape = (
            {"started": int, "unfinished": [int]}
            if "seed" in self._identity
            else {"next_seed": int}
        )
        check_shape(path, self.progress, shape, "fieldgym.progress")
        try:
            with h5py.File(index) as file:
                if (
                    set(file) != {f"episode_{number}" for number in range(len(file))}
                    or len(file) < self.episodes
                ):
                    raise ValueError(
                        f"it lacks some of the {self.episodes:,} episodes that {path.name} counts"
                    )
        except _HDF5_ERRORS as error:
            raise InputError(f"{index}: missing or damaged ({error})") from None


def read_demonstrations(
    name: str, engine: Engine, successes_only: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Observations and the actions taken on them, with one row for each agent and step."""
    folder = locate(name)
    if not (path := folder / "data" / "metadata.json").exists():
        raise InputError(f"there is no dataset at {folder}: `fieldgym collect` writes one")
    metadata = read_json(path, FORMAT, _SHAPE, "fieldgym")
    own, expected = metadata["fieldgym"], interface(engine)
    if own["task"] != expected["task"]:
        raise InputError(f"{name} is a dataset of {own['task']}, not of {expected['task']}")
    # Settings such as the arm's control mode show in the channels' names.
    if any(own.get(key) != value for key, value in expected.items()):
        try:
            recorded = engine.entry.make_config(config=own["config"])
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        now = {leaf.name: leaf.value for leaf in engine.task.config.leaves()}
        changed = [
            f"--set {each.name}={json.dumps(each.value, default=vars)}"
            for each in recorded.leaves()
            if each.fixed and each.value != now.get(each.name)
        ]
        mend = f": add {' '.join(changed)}" if changed else ""
        raise InputError(f"{name} has other observations or actions than this environment{mend}")
    sizes = engine.observations.size, engine.actions.size
    if metadata["total_steps"] * max(len(engine.task.agents), 1) * sum(sizes) * 4 > _CLONING_LIMIT:
        raise InputError(
            f"{name} is larger than the {_CLONING_LIMIT // MEGABYTE} MB that cloning loads"
        )
    observations, actions = [], []
    try:
        with h5py.File(folder / "data" / "main_data.hdf5") as file:
            for number in range(metadata["total_episodes"]):
                episode = file[f"episode_{number}"]
                if not successes_only or episode.attrs["outcome"] == "success":
                    observations.append(episode["observations"][:-1].reshape(-1, sizes[0]))
                    actions.append(episode["actions"][()].reshape(-1, sizes[1]))
    except _HDF5_ERRORS as error:
        raise InputError(f"{folder}: an episode is missing or damaged ({error})") from None
    if not actions:
        raise InputError(f"{name} has no {'successful ' * successes_only}episodes")
    return np.concatenate(observations), np.concatenate(actions)


@contextlib.contextmanager
def _hdf5(path: Path, start: bytes = b"", **options: Any) -> Iterator[h5py.File]:
    """A file that is built in memory and then replaces `path`: HDF5 can crash when a write fails."""
    content = io.BytesIO(start)
    with h5py.File(content, "r+" if start else "w", **options) as file:
        yield file
    with atomic_path(path) as partial:
        partial.write_bytes(content.getvalue())


def _new_metadata(name: str, id: str, engine: Engine, identity: dict[str, Any]) -> dict[str, Any]:
    team, spaces = len(engine.task.agents), (engine.observations.space(), engine.actions.space())
    observations, actions = (
        serialize_space(batch_space(space, team) if team else space) for space in spaces
    )
    versions = {
        package: importlib.metadata.version(package)
        for package in ("fieldgym", "mujoco", "numpy", "numba")
    }
    plain = re.sub(r"[^-\w]", "-", Path(name).resolve().name)
    metadata = {
        "dataset_id": next(
            each for each in (name, plain, f"{plain}-v0") if _MINARI_ID.fullmatch(each)
        ),
        "total_episodes": 0,
        "total_steps": 0,
        "data_format": "hdf5",
        "jpeg_encoding": False,
        "observation_space": observations,
        "action_space": actions,
        "minari_version": minari.__version__,
        "algorithm_name": identity["policy"],
        "description": f"{engine.entry.id}, recorded by fieldgym with the policy {identity['policy']}",
        "requirements": [f"{package}=={versions[package]}" for package in ("fieldgym", "mujoco")],
        "fieldgym": {
            "format": FORMAT,
            **identity,
            "versions": versions,
            "successes": 0,
            "progress": {},
        },
    }
    if not team:  # Minari recovers Gymnasium environments only
        keywords = {"task_id": id if ":" in id else engine.entry.id, "config": identity["config"]}
        metadata["env_spec"] = dataclasses.replace(
            gym.spec(engine.entry.id), kwargs=keywords
        ).to_json()
    return metadata


def _write_episode(group: h5py.Group, number: int, trajectory: Trajectory) -> None:
    rewards = trajectory.arrays["rewards"]
    group.attrs.update(
        id=number, seed=trajectory.seed, total_steps=trajectory.steps, outcome=trajectory.outcome
    )
    group.attrs.update(
        {
            f"rewards_{name}": getattr(rewards, name)()
            for name in ("sum", "mean", "std", "max", "min")
        }
    )
    for name, values in trajectory.arrays.items():
        if values.dtype == object:
            group.create_dataset(name, data=values, dtype=h5py.string_dtype())
        elif values.nbytes < _COMPRESSED_FROM:
            group.create_dataset(name, data=values)
        else:
            group.create_dataset(
                name, data=values, compression="gzip", compression_opts=1, shuffle=True
            )
