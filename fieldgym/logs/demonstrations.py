"""Reading a dataset back, for cloning."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from fieldgym.agents.embodiment import embodiment_differences
from fieldgym.agents.history import History, Recall
from fieldgym.agents.network import interface
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.form import ObservationForm
from fieldgym.io.errors import InputError
from fieldgym.io.folders import is_used
from fieldgym.io.stored_settings import StoredSettings, as_words
from fieldgym.io.text import MEGABYTE
from fieldgym.logs.episode_files import HDF5_ERRORS, INDEX, episode_name, require_episodes
from fieldgym.logs.metadata import METADATA, locate, read_metadata
from fieldgym.sim.arrays import Floats

_CLONING_LIMIT = 8192 * MEGABYTE
_BYTES_PER_NUMBER = 4


def read_demonstrations(
    name: str, engine: Engine, successes_only: bool, recall: Recall | None = None
) -> tuple[Floats, Floats]:
    """Observations and the actions taken on them, with one row for each agent and step.

    An observation is the flat vector, also where the dataset holds a dict.

    Args:
        name: a Minari id, or a folder.
        engine: that of the environment to train in. The dataset must be of its task, its robot
            and its channels.
        successes_only: whether to leave out the episodes that failed.
        recall: the earlier observations to put beside each; by default none.
    """
    recall = recall or Recall()
    folder = locate(name)
    data = folder / "data"
    if not is_used(data):
        raise InputError(f"there is no dataset at {folder}: `fieldgym collect` writes one")
    metadata = read_metadata(data)
    _require_fit(name, data / METADATA, metadata["fieldgym"], engine)

    observation_size = engine.observations.size
    action_size = engine.actions.size
    team_size = max(len(engine.agents), 1)
    rows = metadata["total_steps"] * team_size
    if rows * (observation_size + recall.size + action_size) * _BYTES_PER_NUMBER > _CLONING_LIMIT:
        limit = _CLONING_LIMIT // MEGABYTE
        raise InputError(f"{name} is larger than the {limit} MB that cloning loads")

    require_episodes(data, metadata["total_episodes"])
    observations = []
    actions = []
    try:
        with h5py.File(data / INDEX) as index:
            for number in range(metadata["total_episodes"]):
                episode = index[episode_name(number)]
                if not successes_only or episode["infos/is_success"][-1]:
                    vectors = _vectors(episode, engine.form)
                    steps = vectors[:-1].reshape(-1, team_size, observation_size)
                    observations.append(_with_history(steps, recall))
                    actions.append(episode["actions"][()].reshape(-1, action_size))
    except HDF5_ERRORS as error:
        raise InputError(f"{folder}: an episode is damaged ({error})") from None
    if not actions:
        kind = "successful episodes" if successes_only else "episodes"
        raise InputError(f"{name} has no {kind}")
    return np.concatenate(observations), np.concatenate(actions)


def _vectors(episode: h5py.Group, form: ObservationForm) -> Floats:
    """(steps + 1, ..., size), an episode's observations without their pictures."""
    if not form.parts:
        return episode["observations"][()]
    return np.concatenate([episode["observations"][key][()] for key in form.parts], axis=-1)


def _with_history(steps: Floats, recall: Recall) -> Floats:
    """(steps * agents, size + recall.size), from an episode's (steps, agents, size)."""
    if not recall.ages:
        return steps.reshape(-1, steps.shape[-1])
    history = History(recall, steps.shape[1])
    return np.concatenate([history.extend(step) for step in steps])


def _require_fit(name: str, path: Path, recorded: dict[str, Any], engine: Engine) -> None:
    offered = interface(engine)
    if recorded["task"] != offered["task"]:
        raise InputError(f"{name} is a dataset of {recorded['task']}, not of {offered['task']}")
    settings = StoredSettings.from_json(path, recorded)
    differences = embodiment_differences(engine, settings.identity)
    if differences:
        raise InputError(f"{name} was recorded with {as_words(differences[0])}")
    # Settings such as the arm's control mode show in the channels' names.
    if any(recorded.get(key) != channels for key, channels in offered.items()):
        flags = _flags_that_restore(settings, path.parent, engine)
        mend = f": add {' '.join(flags)}" if flags else ""
        raise InputError(f"{name} has other observations or actions than this environment{mend}")


def _flags_that_restore(settings: StoredSettings, data: Path, engine: Engine) -> list[str]:
    fixed = {leaf.name for leaf in engine.config.leaves() if leaf.fixed}
    flags = []
    for name, recorded, _ in settings.differences(engine.config):
        if name in settings.files:
            flags.append(f"--set {name}={settings.files[name].locate(data)}")
        elif name in fixed:
            flags.append(f"--set {name}={json.dumps(recorded)}")
    return flags
