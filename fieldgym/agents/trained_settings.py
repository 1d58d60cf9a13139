"""The settings that a trained policy needs again in order to run, and the files that they name."""

import dataclasses
import os
from collections.abc import Container
from pathlib import Path
from typing import Any

from fieldgym.agents.embodiment import embodiment
from fieldgym.agents.loading import network_file
from fieldgym.agents.network import Network
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError
from fieldgym.io.identity import agree, identify
from fieldgym.io.stored_settings import StoredFile, read_stored_files

#: The folder of a run that holds its checkpoints, each a folder with a policy file.
CHECKPOINTS = "checkpoints"


def trained_settings(engine: Engine, files: dict[str, StoredFile]) -> dict[str, Any]:
    """The keys `settings`, `files` and `embodiment` of a policy file.

    Args:
        engine: that of the environment in which the policy is trained.
        files: those that the run folder carries, by the dotted names of their settings.
    """
    defaults = {leaf.name: leaf.value for leaf in engine.entry.make_config().leaves()}
    settings = {
        leaf.name: identify(leaf.value)
        for leaf in engine.config.leaves()
        if leaf.fixed and leaf.value != defaults.get(leaf.name)
    }
    records = {name: dataclasses.asdict(file) for name, file in files.items()}
    return {"settings": settings, "files": records, "embodiment": embodiment(engine)}


def with_trained_settings(
    entry: Entry, config: TaskConfig, policy: str, overridden: Container[str]
) -> TaskConfig:
    """A config with the fixed settings that a policy was trained with laid over it.

    Args:
        entry: the task.
        config: its settings so far.
        policy: a name that `agents.load` takes. Only a trained policy of this task has settings.
        overridden: the dotted names of settings that the user gives anyway. Their files need not
            be found.
    """
    path = network_file(policy, entry)
    if path is None:
        return config
    about = Network.load(path).about
    if about["task"] not in (entry.id, *entry.kin):
        return config

    settings = dict(about["settings"])
    needed = {}
    for name, file in read_stored_files(path, about["files"]).items():
        settings.pop(name, None)
        if name not in overridden:
            needed[name] = file
            settings[name] = os.path.abspath(file.locate(_run_folder(path)))
            if not os.path.exists(settings[name]):
                raise _lost_file(policy, name, f"{file.path}, which is gone")

    config = config.merged(settings)
    identity = config.identity() if needed else {}
    for name, file in needed.items():
        if not agree(file.identity, identity.get(name)):
            raise _lost_file(policy, name, f"{settings[name]}, whose content has changed since")
    return config


def _run_folder(policy_path: Path) -> Path:
    folder = Path(os.path.abspath(policy_path)).parent
    return folder.parent.parent if folder.parent.name == CHECKPOINTS else folder


def _lost_file(policy: str, name: str, fate: str) -> InputError:
    return InputError(
        f"the policy {policy} was trained with {name} = {fate}.\n"
        f"Say which to use with --set {name}=..."
    )
