"""The `env_spec` from which Minari's `recover_environment` makes a dataset's environment.

Minari does not tell the environment where its dataset lies. So the small files that settings name
travel within the spec itself, which then holds wherever the dataset is moved or downloaded to.
"""

import atexit
import base64
import dataclasses
import functools
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.single import TaskEnv
from fieldgym.io.config import nested
from fieldgym.io.file_sets import FileSet
from fieldgym.io.stored_settings import StoredSettings
from fieldgym.io.text import MEGABYTE

# Of one setting's files. Minari parses the metadata anew for each thing that it looks up there.
_EMBEDDED_LIMIT = MEGABYTE


def environment_spec(id: str, settings: StoredSettings, data: Path) -> EnvSpec:
    """The spec of a single agent's task.

    Args:
        id: the task's id. That of a user's own task may have its module in front.
        settings: the task's settings, with the content of their files.
        data: the dataset's `data` folder, whose copies serve for files that are too large to embed.
    """
    entry = lookup(id)
    paths = {}
    embedded = {}
    for name, file in settings.files.items():
        file_set = settings.file_sets.get(name)
        if file_set and file_set.size <= _EMBEDDED_LIMIT:
            paths[name] = file.file
            embedded[name] = _packed(file_set)
        else:
            paths[name] = str(data.absolute() / file.copy) if file.copy else file.path

    task_id = id if ":" in id else entry.id
    keywords = {"task_id": task_id, "config": nested({**settings.config, **paths})}
    registered = gym.spec(entry.id)
    if not embedded:
        return dataclasses.replace(registered, kwargs=keywords)
    return dataclasses.replace(
        registered,
        entry_point=f"{__name__}:{make_environment.__name__}",
        vector_entry_point=None,
        kwargs={**keywords, "files": embedded},
    )


def make_environment(
    task_id: str, config: dict[str, Any], files: dict[str, dict[str, Any]], **keywords: Any
) -> TaskEnv:
    """The environment of a spec with embedded files. Stored datasets name this function.

    Args:
        task_id: the task's id.
        config: its settings.
        files: the embedded files, by the dotted names of their settings.
        keywords: those of `gym.make`.
    """
    paths = {name: _unpacked(json.dumps(packed)) for name, packed in files.items()}
    return TaskEnv(task_id, config=nested({**config, **paths}), **keywords)


def _packed(file_set: FileSet) -> dict[str, Any]:
    contents = {name: base64.b64encode(raw).decode() for name, raw in file_set.contents.items()}
    return {"named": file_set.named, "base64": contents}


@functools.cache
def _unpacked(packed_json: str) -> str:
    """The named file, which lasts as long as the process: a copied environment rereads it."""
    packed = json.loads(packed_json)
    contents = {name: base64.b64decode(text) for name, text in packed["base64"].items()}
    folder = tempfile.mkdtemp(prefix="fieldgym-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(FileSet(packed["named"], contents).write(Path(folder)))
