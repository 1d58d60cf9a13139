"""Reading the files of a model that a user trained with Stable-Baselines3 or sb3-contrib.

Stable-Baselines3's own `load` runs whatever code they hold. This reader runs none.
"""

import base64
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize

from fieldgym.agents.sb3 import Model, Normalised, require_raw, was_normalised
from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.text import MEGABYTE, PathLike, check_size, read_bytes
from fieldgym.train.safe_pickle import OwnCodeError, unpickle

_NO_STATISTICS = "none"
_LARGEST_MODEL = 2000 * MEGABYTE  # unpacked
_LARGEST_STATISTICS = 200 * MEGABYTE
# What `CheckpointCallback` calls its files.
_CHECKPOINT = re.compile(r"(?P<prefix>.*)_(?P<steps>\d+)_steps")
_STATISTICS_NAME = re.compile(r"vec_?norm(ali[sz]e)?(_stats)?", re.I)
_ZOO_WRAPPERS = re.compile(rb"^[- ]*((vec_)?env_wrapper)\b", re.MULTILINE)
# Of a model's pickled attributes, those that are read. Others, such as schedules, are code.
_NEEDED = (
    "policy_class",
    "policy_kwargs",
    "observation_space",
    "action_space",
    "_last_obs",
    "_last_original_obs",
)
_PICKLED = ":serialized:"
_ADVICE = (
    "Name its file with --vec-normalize (vec_normalize= in load_model), or give "
    f'"{_NO_STATISTICS}" there if only rewards were normalised.'
)


def read_model(path: Path, vec_normalize: PathLike | None) -> Model:
    """As `fieldgym.train.load_model`."""
    file = _model_in(path) if path.is_dir() else path
    if not file.exists() and Path(f"{file}.zip").is_file():
        file = Path(f"{file}.zip")
    stored, predictor = _read_policy(file)
    _warn_of_zoo_wrappers(file)

    if str(vec_normalize or "").lower() == _NO_STATISTICS:
        return Model(predictor, None, str(file))
    if vec_normalize is not None:
        statistics = Path(vec_normalize).expanduser()
    elif was_normalised(stored) is Normalised.NO:
        statistics = None
    else:
        statistics = _statistics_beside(file)

    if statistics is None:
        require_raw(stored, str(file), _ADVICE)
        return Model(predictor, None, str(file))
    return Model(predictor, _read_statistics(statistics), f"{file} with {statistics.name}")


def _model_in(folder: Path) -> Path:
    """The final model of a folder, as RL Zoo's `enjoy` takes it; or else the best or the only."""
    files = sorted(folder.glob("[!.]*.zip"))  # macOS leaves hidden twins on foreign disks
    whole = [file for file in files if not _CHECKPOINT.fullmatch(file.stem)]
    final = [file for file in whole if file.stem != "best_model"]
    candidates = final or whole or files
    if len(candidates) != 1:
        names = ", ".join(file.name for file in candidates) or "none"
        raise InputError(f"{folder} must have one model, and has {names:.300}: name the .zip file")
    return candidates[0]


def _read_policy(file: Path) -> tuple[dict[str, Any], Any]:
    """The algorithm's attributes, and its policy, which needs no knowledge of the algorithm."""
    if not file.is_file():
        raise InputError(f"policy {file}: no such file or folder")
    try:
        stored, weights = _read_archive(file)
        kind = stored["policy_class"]
        keywords = dict(stored["policy_kwargs"])
        if issubclass(kind, ActorCriticPolicy):
            keywords["use_sde"] = stored["use_sde"]
        spaces = (stored["observation_space"], stored["action_space"])
        predictor = kind(*spaces, lambda progress: 0.0, **keywords)
        predictor.load_state_dict(weights)
    except InputError:
        raise
    except Exception as error:  # a pickle can raise anything
        raise _unreadable(file, "a model of Stable-Baselines3", error) from error
    return stored, predictor


def _read_archive(file: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The algorithm's attributes, and its policy's tensors."""
    with zipfile.ZipFile(file) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        if not {"data", "policy.pth"} <= sizes.keys():
            raise InputError(f"{file} is not from a Stable-Baselines3 model's save()")
        check_size(file, sizes["data"] + sizes["policy.pth"], _LARGEST_MODEL)
        stored = json.loads(archive.read("data"))
        tensors = io.BytesIO(archive.read("policy.pth"))
    for name in _NEEDED:
        if isinstance(stored.get(name), dict) and _PICKLED in stored[name]:
            stored[name] = unpickle(base64.b64decode(stored[name][_PICKLED]))
    return stored, torch.load(tensors, map_location="cpu", weights_only=True)


def _statistics_beside(model: Path) -> Path | None:
    """The `VecNormalize` file that is named after this model, or else the folder's only one."""
    beside = sorted(model.parent.glob("*.pkl"))
    checkpoint = _CHECKPOINT.fullmatch(model.stem)
    own = [file for file in beside if _is_named_after(file.stem, model.stem)]
    if checkpoint:
        name = f"{checkpoint['prefix']}_vecnormalize_{checkpoint['steps']}_steps"
        own += [file for file in beside if file.stem == name]
    general = [file for file in beside if _STATISTICS_NAME.fullmatch(file.stem)]
    of_zoo = [config.with_name("vecnormalize.pkl") for config in _zoo_configs(model)]

    found = own or general or [file for file in of_zoo if file.exists()]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} may both belong to {model.name}.\n{_ADVICE}")
    return found[0] if found else None


def _is_named_after(name: str, model: str) -> bool:
    """Such as "ppo_vecnormalize" or "vec_normalize_ppo", for the model "ppo"."""
    own = re.escape(model)
    usual = f"(?:{_STATISTICS_NAME.pattern})"
    return bool(re.fullmatch(f"{own}[._-]{usual}|{usual}[._-]{own}", name, re.I))


def _zoo_configs(model: Path) -> list[Path]:
    """RL Zoo keeps a run's settings and statistics in a folder beside its models."""
    folders = [path.parent for path in sorted(model.parent.glob("*/args.yml"))]
    return [folder / "config.yml" for folder in folders if (folder / "config.yml").exists()]


def _warn_of_zoo_wrappers(model: Path) -> None:
    for config in _zoo_configs(model):
        wrapper = _ZOO_WRAPPERS.search(read_bytes(config, MEGABYTE))
        if wrapper:
            warn_of(config, f"its {wrapper[1].decode()} is not applied here.")


def _read_statistics(file: Path) -> VecNormalize:
    content = read_bytes(file, _LARGEST_STATISTICS)
    try:
        normaliser = unpickle(content)
    except Exception as error:  # a pickle can raise anything
        raise _unreadable(file, "a VecNormalize", error) from error
    if not isinstance(normaliser, VecNormalize):
        raise InputError(f"{file} holds a {type(normaliser).__name__}, not a VecNormalize")
    return normaliser


def _unreadable(file: Path, kind: str, error: Exception) -> InputError:
    if isinstance(error, OwnCodeError):
        return InputError(
            f"{file} needs code of its own ({error!s:.100}), and no code is run from a file.\n"
            "Load it yourself in a module, and give that as module:name."
        )
    if isinstance(error, ModuleNotFoundError):
        return InputError(f"{file} needs the module {error.name}: install it")
    cause = " ".join(str(error).split()) or type(error).__name__
    return InputError(f"{file} cannot be read as {kind} ({cause:.200})")
