"""Typed, frozen settings that are checked at construction and merge with dicts and TOML files."""

import dataclasses
import functools
import math
import os
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

import numpy as np

from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import PathLike
from fieldgym.io.toml import read_toml

_LARGEST = 1e30  # so that products and powers of settings cannot overflow


def setting(
    default: Any = dataclasses.MISSING,
    doc: str = "",
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    fixed: bool = False,
) -> Any:
    """A field of a `Config`.

    `least`, `above` and `most` bound a number, or every number of a tuple. A `fixed` setting shapes the
    model or the spaces, so a running environment cannot change it.
    """
    metadata = {"doc": doc, "least": least, "above": above, "most": most, "fixed": fixed}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Config:
    """Base of every settings class. Subclasses are frozen dataclasses whose fields use `setting`."""

    def __post_init__(self) -> None:
        hints = _hints(type(self))  # type: ignore[arg-type]
        for field in dataclasses.fields(self):
            value = _coerce(field.name, getattr(self, field.name), hints[field.name])
            _check_bounds(field.name, value, field.metadata)
            object.__setattr__(self, field.name, value)
        self.check()

    def check(self) -> None:
        """Raise `InputError` if settings contradict each other."""

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Build from a nested dict, naming any unknown or missing key."""
        fields = {field.name: field for field in dataclasses.fields(cls)}
        changes = {}
        for key, value in values.items():
            if key not in fields:
                raise unknown("key", key, fields)
            changes[key] = _over(key, fields[key].default, value)
        for name, field in fields.items():
            if name not in values and field.default is field.default_factory is dataclasses.MISSING:
                raise InputError(f"{name} is missing")
        return cls(**changes)

    def merged(self, changes: "Self | Mapping[str, Any] | PathLike | None") -> Self:
        """This config with a nested dict or a TOML file laid over it. An instance replaces it whole."""
        if changes is None:
            return self
        if isinstance(changes, type(self)):
            return changes
        if isinstance(changes, str | os.PathLike):
            table = read_toml(changes)
            try:
                return self.merged(table)
            except InputError as error:
                raise InputError(f"{changes}: {error}") from None
        if not isinstance(changes, Mapping):
            raise InputError(
                f"config must be a {type(self).__name__}, a dict or a TOML path, got {changes!r}"
            )
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        for key, new in nested(changes).items():
            if key not in values:
                deeper = [leaf.name for leaf in self.leaves() if leaf.name.endswith(f".{key}")]
                raise unknown("key", key, deeper or values)
            values[key] = _over(key, values[key], new)
        return self.from_dict(values)

    def to_dict(self) -> dict[str, Any]:
        """A nested dict that `from_dict` and `merged` accept."""
        return dataclasses.asdict(self)

    def leaves(self, prefix: str = "", fixed: bool = False) -> Iterator["Leaf"]:
        """Every setting, with nested ones under dotted names."""
        for field in dataclasses.fields(self):
            value, is_fixed = getattr(self, field.name), fixed or field.metadata.get("fixed", False)
            if isinstance(value, Config):
                yield from value.leaves(f"{prefix}{field.name}.", is_fixed)
            else:
                yield Leaf(prefix + field.name, value, field.metadata.get("doc", ""), is_fixed)


class Leaf(typing.NamedTuple):
    name: str
    value: Any
    doc: str
    fixed: bool


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """A nested dict from one whose keys may be dotted, such as "sea.speed"."""
    tree: dict[str, Any] = {}
    for key, value in dotted.items():
        *path, last = str(key).split(".")
        node = tree
        for name in path:
            if not isinstance(node.setdefault(name, {}), Mapping):
                raise InputError(
                    f"{name} is given both as a value and as a table: give all of it as {name}.KEY"
                )
            node[name] = node = dict(node[name])
        node[last] = (
            {**node[last], **value}
            if isinstance(node.get(last), dict) and isinstance(value, Mapping)
            else value
        )
    return tree


_hints = functools.cache(typing.get_type_hints)


def _over(key: str, old: Any, new: Any) -> Any:
    if not (isinstance(old, Config) and isinstance(new, Mapping)):
        return new
    try:
        return old.merged(new)
    except InputError as error:
        raise InputError(f"in [{key}]: {error}") from None


def _coerce(name: str, value: Any, hint: Any) -> Any:
    origin, options = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if origin in (types.UnionType, typing.Union):
        errors = []
        for option in options:
            try:
                return _coerce(name, value, option)
            except InputError as error:
                errors.append(error)
        raise errors[0]
    if origin is Literal:
        if value not in options:
            raise unknown(name, value, options)
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            shape = (
                "[A, ...]"
                if options[-1] is Ellipsis
                else f"[{', '.join('ABCDEFGH'[: len(options)])}]"
            )
            raise InputError(f"{name} must be a list, written {shape}, got {value!r:.80}")
        hints = options[:1] * len(value) if options[-1] is Ellipsis else options
        if len(hints) != len(value):
            raise InputError(f"{name} must have {len(hints)} entries, got {len(value)}")
        return tuple(_coerce(name, item, each) for item, each in zip(value, hints, strict=True))
    return _coerce_plain(name, value, hint)


def _coerce_plain(name: str, value: Any, hint: type) -> Any:
    if hint in (float, int):
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
            raise InputError(f"{name} must be a finite number, got {value!r:.80}")
        if abs(value) > _LARGEST:
            raise InputError(
                f"{name} must be between {-_LARGEST:g} and {_LARGEST:g}, got {value:g}"
            )
        if hint is int and value != math.floor(value):
            raise InputError(f"{name} must be a whole number, got {value!r:.80}")
        return hint(value)
    if hint is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    if issubclass(hint, Config) and isinstance(value, Mapping):
        try:
            return hint.from_dict(value)
        except InputError as error:
            raise InputError(f"in [{name}]: {error}") from None
    if not isinstance(value, hint):
        wanted = {bool: "true or false", str: "text"}.get(
            hint, f"a table of {hint.__name__} settings"
        )
        if dataclasses.is_dataclass(hint) and not issubclass(hint, Config):
            wanted = f"made with {hint.__name__}({', '.join(field.name for field in dataclasses.fields(hint))})"
        raise InputError(f"{name} must be {wanted}, got {value!r:.80}")
    return value


def _check_bounds(name: str, value: Any, bounds: Mapping[str, Any]) -> None:
    if isinstance(value, tuple):
        for item in value:
            _check_bounds(name, item, bounds)
    elif isinstance(value, int | float):
        if bounds.get("least") is not None and value < bounds["least"]:
            raise InputError(f"{name} must be at least {bounds['least']:g}, got {value:g}")
        if bounds.get("above") is not None and value <= bounds["above"]:
            raise InputError(f"{name} must be above {bounds['above']:g}, got {value:g}")
        if bounds.get("most") is not None and value > bounds["most"]:
            raise InputError(f"{name} must be at most {bounds['most']:g}, got {value:g}")
