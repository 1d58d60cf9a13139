"""Robot files: shipped names, `base`, presets, and the other files that they name."""

import copy
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.text import PathLike
from fieldgym.io.toml import overlaid, read_toml
from fieldgym.robots.subsea.description import Description
from fieldgym.robots.subsea.models import model_files
from fieldgym.sim.specs import ASSETS

Tables = dict[str, Any]

SHIPPED = Path(__file__).parent / "shipped"
#: Tables that are inherited like the rest, and are checked by whatever reads them.
OPEN_TABLES = ("log", "sensors")

_MOST_BASES = 16
_WITH_MODELS = ("hull", "arm", "gripper")
_SECTIONS = (*(field.name for field in dataclasses.fields(Description)), *OPEN_TABLES)
_NAMED_TABLES = (("hull", "ballast"), ("arm", "links"), ("cameras",))

_GAINS = ("autopilot.bandwidth", "autopilot.inertia", "autopilot.leash")
# When a file gives the key on the left, its base's values on the right no longer hold.
_OUTDATES = {
    "hull.model": ("hull.body", "hull.size"),
    "hull.mass": _GAINS,
    "hull.inertia": _GAINS,
    "hull.added_mass": _GAINS,
    "hull.ballast": _GAINS,
    "thrusters": _GAINS,
    "thrusters.curve": ("thrusters.max_thrust", "thrusters.deadband"),
    "thrusters.max_thrust": ("thrusters.curve",),
    "arm.model": ("arm", *_GAINS),
    "gripper.model": ("gripper",),
}


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def robot_files(robot: PathLike) -> list[Path]:
    """The user's files that a robot depends on, its own first. A shipped robot has none.

    Args:
        robot: A shipped name, or the path of a TOML file.
    """
    tables, sources = read_tables(robot)
    files = list(sources)
    for section in _WITH_MODELS:
        model = tables.get(section, {}).get("model")
        if isinstance(model, str) and not _is_shipped(Path(model)):
            files += model_files(Path(model))
    return [file for file in dict.fromkeys(files) if not _is_shipped(file)]


def read_tables(robot: PathLike) -> tuple[Tables, list[Path]]:
    """A robot's tables with all that they inherit, and the TOML files read, its own first."""
    if not isinstance(robot, str | os.PathLike):
        raise InputError(f"a robot is a shipped name or a TOML file, got {robot!r:.80}")
    path: Path | None = _locate(os.fspath(robot), Path())
    layers: dict[Path, Tables] = {}
    while path is not None:
        if any(path.resolve() == earlier.resolve() for earlier in layers):
            circle = " -> ".join(file.name for file in (*layers, path))
            raise InputError(f"{path}: is its own base: {circle}")
        if len(layers) > _MOST_BASES:
            raise InputError(f"{robot}: has more than the limit of {_MOST_BASES} bases")
        layer = layers[path] = read_toml(path)
        path = _base_of(path, layer.pop("base", None))

    tables: Tables = {}
    for source, layer in reversed(layers.items()):
        with blaming(source):
            tables = laid_over(tables, layer, source.parent)
    return tables, list(layers)


def laid_over(base: Tables, layer: Mapping[str, Any], folder: Path) -> Tables:
    """The tables of a file in `folder` over those of its base: first its preset, then its own."""
    own = copy.deepcopy(dict(layer))
    chosen = own.pop("preset", None)
    presets = own.pop("presets", {})
    if not isinstance(presets, dict) or not all(isinstance(p, dict) for p in presets.values()):
        raise InputError("presets must be tables, written [presets.NAME.hull] and so on")
    for sections in (own, *presets.values()):
        _check_sections(sections)
        _anchor_paths(sections, folder)

    tables = overlaid(copy.deepcopy(base), {"presets": presets})
    if chosen is not None:
        if not isinstance(chosen, str) or chosen not in tables["presets"]:
            raise unknown("preset", chosen, tables["presets"])
        tables = _inherit(tables, tables["presets"][chosen])
    return _inherit(tables, own)


def describe(tables: Tables) -> Description:
    """The checked description in some tables."""
    if "hull" not in tables:
        names = " or ".join(f'"{name}"' for name in shipped_names())
        raise InputError(f"hull is missing: describe it, or begin with base = {names}")
    values = copy.deepcopy(tables)
    for name in (*OPEN_TABLES, "presets"):
        values.pop(name, None)
    for *sections, key in _NAMED_TABLES:
        holder = values.get(sections[0], {}) if sections else values
        named = holder.get(key, {})
        if not isinstance(named, dict) or not all(isinstance(t, dict) for t in named.values()):
            dotted = ".".join([*sections, key])
            raise InputError(f"{dotted} must be tables, each written [{dotted}.NAME]")
        holder[key] = [{**table, "name": name} for name, table in named.items()]
    return Description.from_dict(values)


def _is_shipped(path: Path) -> bool:
    return any(path.resolve().is_relative_to(folder.resolve()) for folder in (SHIPPED, ASSETS))


def _locate(name: str, folder: Path) -> Path:
    if name in shipped_names():
        return SHIPPED / f"{name}.toml"
    path = folder / os.path.expanduser(name)
    if not path.suffix and not os.path.isfile(path):
        raise InputError(f"{unknown('robot', name, shipped_names())} Or name a TOML file.")
    if path.suffix.lower() in (".xml", ".urdf", ".xacro"):
        raise InputError(
            f'{path}: a robot is a TOML file. For an arm, write one with base = "rexrov" and a '
            "table [arm] that gives this file as `model`, and its last link as `flange`"
        )
    return path


def _base_of(path: Path, base: object) -> Path | None:
    if base is None:
        return None
    if not isinstance(base, str):
        raise InputError(f"{path}: base must be a shipped name or a file, got {base!r:.80}")
    with blaming(f"{path}: base"):
        return _locate(base, path.parent)


def _check_sections(sections: Tables) -> None:
    for name, table in sections.items():
        if name not in _SECTIONS:
            raise unknown("key", name, ("base", "preset", *_SECTIONS, "presets"))
        if not isinstance(table, dict):
            raise InputError(f"{name} must be a table, written [{name}], got {table!r:.80}")


def _anchor_paths(sections: Tables, folder: Path) -> None:
    """Make the models' paths absolute, as each is relative to the file that names it."""
    for name in _WITH_MODELS:
        model = sections.get(name, {}).get("model")
        if isinstance(model, str):
            sections[name]["model"] = os.path.abspath(folder / os.path.expanduser(model))


def _inherit(base: Tables, own: Tables) -> Tables:
    had_arm = "arm" in base
    mount = base.get("arm", {}).get("mount")
    for given, outdated in _OUTDATES.items():
        if _has(own, given):
            for dotted in outdated:
                _drop(base, dotted)
    if had_arm and _has(own, "arm.model"):
        # Another arm goes where the old one was, and the vehicle is trimmed for it.
        base["arm"] = {} if mount is None else {"mount": mount}
        base.setdefault("hull", {})["trim"] = True
    if any(_has(own, f"hull.{key}") for key in ("volume", "buoyancy_centre", "ballast")):
        _drop(base, "hull.trim")  # it would undo what the file states
    return overlaid(base, own)


def _has(tables: Tables, dotted: str) -> bool:
    section, _, key = dotted.partition(".")
    return section in tables and (not key or key in tables[section])


def _drop(tables: Tables, dotted: str) -> None:
    section, _, key = dotted.partition(".")
    if key:
        tables.get(section, {}).pop(key, None)
    else:
        tables.pop(section, None)
