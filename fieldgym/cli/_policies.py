"""The `--policy` of `eval` and `video`, which may also be a model of Stable-Baselines3."""

import json
from typing import Annotated, Any

import typer

from fieldgym.cli._options import takes_mission
from fieldgym.envs.core.registry import Entry
from fieldgym.io.errors import InputError

Policy = Annotated[
    str,
    typer.Option(
        help="A name from `fieldgym list`, a run folder, a .npz file, a mission .toml, "
        "module:callable, or a Stable-Baselines3 .zip file or RL Zoo folder."
    ),
]
VecNormalize = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|none",
        help="The VecNormalize of a Stable-Baselines3 model.  [default: found beside the model]",
    ),
]
Mission = Annotated[
    str | None, typer.Option(metavar="FILE", help="A mission's TOML file, for a plug task to run.")
]


def with_mission(
    entry: Entry, policy: str, mission: str | None, settings: list[str]
) -> tuple[str, list[str]]:
    """The policy and the texts of `--set`, once `--mission` has taken its place among them."""
    if mission is None:
        return policy, settings
    if not mission:
        raise InputError("--mission needs the path of a file")
    if takes_mission(entry):
        return policy, [*settings, f"mission={json.dumps(mission, ensure_ascii=False)}"]
    if policy != "scripted" or not mission.lower().endswith(".toml"):
        raise InputError(
            f"{entry.name} cannot run the mission {mission} with the policy {policy}. "
            "PlugMission-v1, PlugExtract-v1 and PlugPanel-v1 run missions with any."
        )
    return mission, settings


def own(entry: Entry, policy: str) -> str:
    """The policy's name if it may bring settings with it, which only our own formats do."""
    from fieldgym.agents.loading import is_saved_model

    return "" if is_saved_model(policy, entry) else policy


def opened(entry: Entry, policy: str, vec_normalize: str | None = None) -> Any:
    """What `agents.load` takes for the value of `--policy`."""
    from fieldgym.agents.loading import is_saved_model
    from fieldgym.train import load_model

    if is_saved_model(policy, entry):
        return load_model(policy, vec_normalize)
    if vec_normalize is not None:
        raise InputError(f"--vec-normalize is for a .zip file of Stable-Baselines3, not {policy}")
    return policy
