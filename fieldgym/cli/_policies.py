"""The `--policy` of `eval` and `video`, which may also be a model of Stable-Baselines3."""

from typing import Annotated, Any

import typer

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
