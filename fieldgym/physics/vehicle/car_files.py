"""Reading cars: the shipped ones, TOML files and nested dicts, each perhaps over a `base`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.text import PathLike
from fieldgym.io.toml import read_toml
from fieldgym.physics.vehicle.spec import CarSpec
from fieldgym.sim.specs import ASSETS

#: Every way of saying which car.
CarLike = CarSpec | Mapping[str, Any] | PathLike

_SHIPPED = ASSETS / "cars"
_LONGEST_CHAIN = 16  # files, each the base of the one before


def shipped_cars() -> list[str]:
    """The names that stand for a file of the package."""
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load_car(car: CarLike = "leaf") -> CarSpec:
    """Every parameter of a car.

    Args:
        car: a shipped car's name, the path of a TOML file, a nested dict, or a `CarSpec`. A file
            or dict with the key `base` need only give what differs from that shipped car or other
            file. A file's base is relative to the file, and a dict's to the working directory.
    """
    if isinstance(car, CarSpec):
        return car
    if isinstance(car, Mapping):
        return _from_table(car, folder=Path(), chain=[])
    if not isinstance(car, str | os.PathLike):
        raise InputError(f"a car is a name, a TOML path, a dict or a CarSpec, got {car!r}")
    return _from_file(_locate("car", car, Path()), chain=[])


def car_files(car: CarLike) -> list[Path]:
    """The user's file that `car` names, followed by those of its bases. Shipped cars have none."""
    if isinstance(car, CarSpec | Mapping):
        return []
    chain: list[Path] = []
    _from_file(_locate("car", car, Path()), chain)
    return [path for path in chain if path.parent != _SHIPPED]


def _locate(key: str, name: PathLike, folder: Path) -> Path:
    """The file of a shipped car, or the one that `name` leads to from `folder`."""
    if name in shipped_cars():
        return _SHIPPED / f"{name}.toml"
    path = folder / name
    if not path.suffix and not os.path.isfile(path):
        raise InputError(
            f"{unknown(key, str(name), shipped_cars())} Or give the path of a TOML file."
        )
    return path


def _from_file(path: Path, chain: list[Path]) -> CarSpec:
    """The car in a file. `chain` holds the files that led here, and gains those that are read."""
    table = read_toml(path)
    if any(path.samefile(earlier) for earlier in chain):
        raise InputError(f"the bases go in a circle, back to {path}")
    if len(chain) >= _LONGEST_CHAIN:
        raise InputError(f"a car has at most {_LONGEST_CHAIN} files, with its bases")
    chain.append(path)
    with blaming(path):
        return _from_table(table, path.parent, chain)


def _from_table(table: Mapping[str, Any], folder: Path, chain: list[Path]) -> CarSpec:
    if "base" not in table:
        return _from_whole_table(table)
    changes = dict(table)
    name = changes.pop("base")
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"base must be a shipped car or a file, in quotes, got {name!r:.80}")
    base = _from_file(_locate("base", name, folder), chain)
    if isinstance(changes.get("resistance"), Mapping):
        changes["resistance"] = _replacing_resistance(changes["resistance"])
    return base.merged(changes)


def _from_whole_table(table: Mapping[str, Any]) -> CarSpec:
    try:
        return CarSpec.from_dict(table)
    except InputError as error:
        if str(error).endswith("is missing"):
            raise InputError(f'{error}; to change only some values, add base = "leaf"') from None
        raise


def _replacing_resistance(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Changes that also drop the base's road load, if they give theirs in the other way."""
    if "epa" in changes:
        return {"rolling": None, "drag_area": None, **changes}
    if "rolling" in changes or "drag_area" in changes:
        return {"epa": None, **changes}
    return dict(changes)
