"""Writing Minari datasets that are whole at every instant.

The first commit creates the `data` folder in one rename. A later one adds a file of episodes,
replaces the index that links to them, and then replaces the metadata that counts them.
"""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldgym.agents.loading import policy_file
from fieldgym.agents.network import interface
from fieldgym.envs.core.engine import Engine
from fieldgym.io.atomic import PARTIAL
from fieldgym.io.errors import InputError
from fieldgym.io.folders import atomic_folder, check_shape, is_used, locked, write_json
from fieldgym.io.identity import identify
from fieldgym.io.stored_settings import StoredSettings, as_words
from fieldgym.logs.episode_files import append_episodes, require_episodes
from fieldgym.logs.metadata import (
    FORMAT,
    METADATA,
    declare_namespace,
    locate,
    new_metadata,
    read_metadata,
)
from fieldgym.logs.recording import Trajectory
from fieldgym.logs.recovery import environment_spec

_COLLECTION_PROGRESS = {"started": int, "unfinished": [int]}
_TELEOPERATION_PROGRESS = {"next_seed": int}
_MINARI_MEGABYTE = 1e6


class DatasetWriter:
    """A new dataset, or one that exists and was made in the same way.

    Args:
        name: a Minari id, or a folder.
        id: the task's id. That of a user's own task may have its module in front.
        engine: the batch whose episodes are to be committed.
        source: how they come about: the `policy`'s name, and for a collection its `seed` and
            options. A dataset grows only from the same source.
        resume: whether to add to a dataset that exists.

    Attributes:
        folder: where the dataset lies.
        progress: the caller's own notes, which are saved with each commit.
    """

    def __init__(
        self, name: str, id: str, engine: Engine, source: dict[str, Any], resume: bool
    ) -> None:
        self.folder = locate(name)
        self.progress: dict[str, Any] = {}
        self._data = self.folder / "data"
        self._name = name
        self._id = id
        self._engine = engine
        self._resume = resume
        self._source = {**interface(engine), **source}
        self._policy_digest = _policy_digest(source["policy"])
        self._settings = StoredSettings.of(engine.config, engine.identity)
        self._metadata = new_metadata(self.folder, engine, source["policy"])
        self._has_committed = False

    @property
    def episodes(self) -> int:
        return self._metadata["total_episodes"]

    @property
    def successes(self) -> int:
        return self._metadata["fieldgym"]["successes"]

    def summary(self) -> str:
        """Where the dataset is, what it holds, and how to open it."""
        is_given_as_path = self.folder == Path(self._name).expanduser()
        known_as = str(self.folder.resolve()) if is_given_as_path else self._name
        return (
            f"{self.folder} holds {self.episodes:,} episodes ({self.successes:,} successful) and "
            f"{self._metadata['total_steps']:,} steps.\n"
            f"Open it with minari.load_dataset({known_as!r})"
        )

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Keep other writers out. Nothing but the lock is written until the first commit."""
        with locked(self.folder, self._require_allowed):
            if is_used(self._data):
                self._continue()
            for partial in self._data.rglob(f"{PARTIAL}-*"):
                partial.unlink()
            yield

    def commit(self, trajectories: list[Trajectory]) -> None:
        """Add episodes, and save `progress`. A failure or a kill leaves the dataset as it was."""
        if not trajectories:
            return
        if is_used(self._data):
            self._metadata = self._write(self._data, trajectories)
        else:
            declare_namespace(self.folder)
            shutil.rmtree(self._data, ignore_errors=True)
            with atomic_folder(self._data) as partial:
                metadata = self._write(partial, trajectories)
            self._metadata = metadata
        self._has_committed = True

    def _write(self, data: Path, trajectories: list[Trajectory]) -> dict[str, Any]:
        """Add episodes to a `data` folder, and return its new metadata."""
        metadata = dict(self._metadata)
        if not self._has_committed:  # the folder may be of format 1, or have moved or lost a copy
            self._settings.carry(data)
            metadata.update(self._description())
        append_episodes(data, self.episodes, trajectories)

        successes = self.successes + sum(each.outcome == "success" for each in trajectories)
        size = sum(each.stat().st_size for each in data.rglob("*"))
        metadata["total_episodes"] += len(trajectories)
        metadata["total_steps"] += sum(each.steps for each in trajectories)
        metadata["dataset_size"] = round(size / _MINARI_MEGABYTE, 1)
        counts = {"successes": successes, "progress": self.progress}
        metadata["fieldgym"] = {**metadata["fieldgym"], **counts}
        write_json(data / METADATA, metadata)
        return metadata

    def _description(self) -> dict[str, Any]:
        """The keys of the metadata that say how the episodes come about."""
        ours = {
            **self._metadata["fieldgym"],
            **self._source,
            **self._settings.to_json(),
            "format": FORMAT,
            "policy_sha256": self._policy_digest,
        }
        if self._engine.agents:  # Minari recovers Gymnasium's environments only
            return {"fieldgym": ours}
        spec = environment_spec(self._id, self._settings, self._data)
        return {"fieldgym": ours, "env_spec": spec.to_json()}

    def _require_allowed(self) -> None:
        if is_used(self._data):
            if not self._resume:
                raise InputError(
                    f"{self.folder} already holds a dataset: add --resume to add to it, "
                    "or choose another name"
                )
            read_metadata(self._data)
        elif is_used(self.folder) and not self._data.is_dir():
            raise InputError(f"{self.folder} is not empty and is no dataset: choose another name")

    def _continue(self) -> None:
        path = self._data / METADATA
        self._metadata = read_metadata(self._data)
        ours = self._metadata["fieldgym"]
        self._require_same(ours, "task")
        self._require_same_settings(StoredSettings.from_json(path, ours))
        self._require_same_policy(ours)
        for key in self._source:
            if key != "policy":
                self._require_same(ours, key)

        shape = _COLLECTION_PROGRESS if "seed" in self._source else _TELEOPERATION_PROGRESS
        check_shape(path, ours["progress"], shape, "fieldgym.progress")
        self.progress = ours["progress"]
        require_episodes(self._data, self.episodes)

    def _require_same(self, recorded: dict[str, Any], key: str) -> None:
        old = recorded.get(key)
        new = self._source[key]
        if old != new:
            values = "" if isinstance(new, list) else f": {old}, not {new}"
            raise self._refusal(f"another {key}{values}")

    def _require_same_policy(self, recorded: dict[str, Any]) -> None:
        digest = recorded.get("policy_sha256")
        if not (digest and self._policy_digest):
            self._require_same(recorded, "policy")
        elif digest != self._policy_digest:
            raise self._refusal(f"another policy than {self._source['policy']} now holds")

    def _require_same_settings(self, recorded: StoredSettings) -> None:
        differences = recorded.differences(self._engine.config)
        if not differences:
            return
        name = differences[0][0]
        words = as_words(differences[0])
        if name in recorded.files and recorded.files[name].copy:
            copy = self._data / recorded.files[name].copy
            words += f".\nIts own copy is {copy}"
        raise self._refusal(words)

    def _refusal(self, difference: str) -> InputError:
        return InputError(f"{self.folder} was recorded with {difference}. Choose another name.")


def _policy_digest(policy: str) -> str:
    """The digest of the file that a policy is read from, or "" if it has none."""
    path = None if policy == "teleop" else policy_file(policy)
    return identify(policy, [path])["sha256"] if path else ""
