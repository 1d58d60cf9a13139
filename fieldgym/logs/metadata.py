"""Where a Minari dataset lies, what it is called, and its `metadata.json`."""

import contextlib
import importlib.metadata
import os
import re
from pathlib import Path
from typing import Any

import gymnasium as gym
import minari
from gymnasium.vector.utils import batch_space
from minari.namespace import create_namespace
from minari.serialization import serialize_space

from fieldgym.envs.core.engine import Engine
from fieldgym.io.errors import InputError
from fieldgym.io.folders import read_json

FORMAT = 2
METADATA = "metadata.json"

_MINARI_ID = re.compile(r"(?:[-\w]{2,}/)*[-\w]+-v\d+")
_REQUIRED_PACKAGES = ("fieldgym", "mujoco")
_PACKAGES = (*_REQUIRED_PACKAGES, "numpy", "numba")
_SHAPE = {
    "total_episodes": int,
    "total_steps": int,
    "fieldgym": {"task": str, "config": dict, "progress": dict, "successes": int},
}


def locate(name: str) -> Path:
    """A dataset's folder. A Minari id lies under Minari's root, unless it is a dataset here."""
    if _MINARI_ID.fullmatch(name) and not (Path(name) / "data").is_dir():
        return _minari_root() / name
    return Path(name).expanduser()


def dataset_id(folder: Path) -> str:
    """The id under which Minari finds a folder, or else one that is made from the folder's name."""
    plain = re.sub(r"[^-\w]", "-", folder.resolve().name)
    return _id_under_root(folder) or (plain if _MINARI_ID.fullmatch(plain) else f"{plain}-v0")


def declare_namespace(folder: Path) -> None:
    """Let Minari list and upload the namespace of a dataset under its root."""
    namespace = _id_under_root(folder).rpartition("/")[0]
    if namespace:
        with contextlib.suppress(ValueError):  # it exists
            create_namespace(namespace)


def read_metadata(data: Path) -> dict[str, Any]:
    """The metadata in a dataset's `data` folder, of any format."""
    path = data / METADATA
    if not path.exists():
        raise InputError(f"{path}: missing, so the dataset cannot be read. Restore that file.")
    return read_json(path, FORMAT, _SHAPE, "fieldgym")


def new_metadata(folder: Path, engine: Engine, policy: str) -> dict[str, Any]:
    """The metadata of a dataset that has no episodes yet, without its `env_spec` and settings."""
    observation_space: gym.Space[Any] = engine.form.space()
    action_space: gym.Space[Any] = engine.actions.space()
    team_size = len(engine.agents)
    if team_size:
        observation_space = batch_space(observation_space, team_size)
        action_space = batch_space(action_space, team_size)
    versions = {package: importlib.metadata.version(package) for package in _PACKAGES}
    return {
        "dataset_id": dataset_id(folder),
        "total_episodes": 0,
        "total_steps": 0,
        "data_format": "hdf5",
        "jpeg_encoding": False,
        "observation_space": serialize_space(observation_space),
        "action_space": serialize_space(action_space),
        "minari_version": minari.__version__,
        "algorithm_name": policy,
        "description": f"{engine.entry.id}, recorded by fieldgym with the policy {policy}",
        "requirements": [f"{package}=={versions[package]}" for package in _REQUIRED_PACKAGES],
        "fieldgym": {"format": FORMAT, "versions": versions, "successes": 0, "progress": {}},
    }


def _minari_root() -> Path:
    # Minari's own function for this creates the folder.
    return Path(os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari" / "datasets"))


def _id_under_root(folder: Path) -> str:
    place = Path(os.path.abspath(folder))
    root = os.path.abspath(_minari_root())
    relative = place.relative_to(root).as_posix() if place.is_relative_to(root) else ""
    return relative if _MINARI_ID.fullmatch(relative) else ""
