"""Starting a run from another run's weights, critic and normalisation."""

import json
from pathlib import Path
from typing import Any

from fieldgym.agents.network import FILE_NAME, Network
from fieldgym.agents.trained_settings import CHECKPOINTS
from fieldgym.io.errors import InputError
from fieldgym.train.learner import Learner
from fieldgym.train.recipe import Recipe
from fieldgym.train.run import Run

_RECORDED = ("task", "difficulty", "steps", "command")


def start_from(learner: Learner, source: str) -> list[dict[str, Any]]:
    """Give a new learner what another run has learnt, and return the runs that this comes from.

    Args:
        learner: one that has not learnt yet.
        source: a run folder, whose last checkpoint is taken, or one of its checkpoints.

    Returns:
        For the source, and then for each run that it started from: the `path`, and the `task`,
        `difficulty`, `steps` and `command` of its training.
    """
    run, checkpoint = _locate(source)
    about = Network.load(checkpoint / FILE_NAME).about
    for key in ("observations", "actions"):
        if about[key] != learner.about[key]:
            raise InputError(
                f"{source} was trained with other {key} than this run has, so it cannot be "
                "started from"
            )
    _require_same_networks(source, run.read_recipe(), learner.recipe)
    learner.adopt(checkpoint)
    record = {key: about.get(key) for key in _RECORDED}
    return [{"path": source, **record}, *about.get("started_from", [])]


def _locate(source: str) -> tuple[Run, Path]:
    path = Path(source).expanduser()
    if path.is_dir() and path.resolve().parent.name == CHECKPOINTS:
        return Run(path.resolve().parent.parent), path
    if path.is_file():
        raise InputError(
            f"{source}: start_from takes a run folder, since a policy file has no critic. "
            "--from-policy clones a policy file"
        )
    run = Run(path)
    if not run.checkpoints():
        raise InputError(f"{source}: start_from takes a run folder that has a checkpoint")
    return run, run.checkpoints()[-1]


def _require_same_networks(source: str, theirs: Recipe, ours: Recipe) -> None:
    own_settings = ours.network_settings()
    for name, value in theirs.network_settings().items():
        if value != own_settings[name]:
            setting = f"{name}={json.dumps(value, separators=(',', ':'))}"
            raise InputError(f"{source} has other networks than this run: add --tune '{setting}'")
