"""Typed, frozen settings that are checked at construction and merge with dicts and TOML files."""

import copy
import dataclasses
import functools
import os
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.identity import FileLister, agree, identify, is_file, named_file
from fieldgym.io.text import PathLike
from fieldgym.io.toml import read_toml
from fieldgym.io.values import Range, Table, check_bounds, coerce, is_number_type

_hints = functools.cache(typing.get_type_hints)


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

    Args:
        default: its value unless another is given. Give a new setting the default that changes
            nothing, since older snapshots and runs are taken to have had it.
        doc: its unit and meaning, for the docs' tables.
        least: the lowest value of a number, or of every number of a tuple.
        above: a value that they must exceed.
        most: their highest value.
        fixed: whether it shapes the model or the spaces, and so cannot change in a running
            environment, nor differ between its worlds.
    """
    metadata = {"doc": doc, "least": least, "above": above, "most": most, "fixed": fixed}
    return dataclasses.field(default=default, metadata=metadata)


def file_setting(default: Any, doc: str, *, files: FileLister = named_file) -> Any:
    """A fixed setting that can name a file. Snapshots and runs know it by that file's content.

    Args:
        default: its value unless another is given.
        doc: its meaning, for the docs' tables.
        files: from a value to all files that it depends on, the named file or folder first. It
            gives none for a value that names no file, such as a shipped name.
    """
    return dataclasses.field(default=default, metadata={"doc": doc, "fixed": True, "files": files})


class Leaf(NamedTuple):
    """One setting of a tree of them, under its dotted name."""

    name: str
    value: Any
    doc: str
    fixed: bool


class _Place(NamedTuple):
    """A leaf, with the field that declares it and that field's type."""

    leaf: Leaf
    field: dataclasses.Field[Any]
    hint: Any

    def files(self, value: Any) -> list[Path]:
        lister = self.field.metadata.get("files")
        return list(lister(value)) if lister else []


@dataclasses.dataclass(frozen=True)
class Config(Table):
    """Base of every settings class. Subclasses are frozen dataclasses of `setting` fields."""

    #: Whether a pair, given for a number of this tree that is not fixed, is a `Range`.
    _takes_ranges: ClassVar[bool] = False
    #: The tree's ranges by dotted name. An instance that has any holds its own.
    _ranges: ClassVar[Mapping[str, Range]] = {}

    def __post_init__(self) -> None:
        hints = _hints(type(self))  # type: ignore[arg-type]
        values = self._with_ranges(self._values())
        ranges = {}
        for field in dataclasses.fields(self):
            value = coerce(field.name, values[field.name], hints[field.name])
            check_bounds(field.name, value, field.metadata)
            object.__setattr__(self, field.name, value)
            if isinstance(value, Range):
                ranges[field.name] = value
            elif isinstance(value, Config):
                ranges |= {f"{field.name}.{name}": ends for name, ends in value._ranges.items()}
        if ranges:
            object.__setattr__(self, "_ranges", ranges)
        for extreme in self.extremes():
            extreme.check()

    def check(self) -> None:
        """Raise `InputError` if settings contradict each other. It never sees a range."""

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Build from a nested dict, naming any unknown or missing key."""
        fields = {field.name: field for field in dataclasses.fields(cls)}
        arguments = {}
        for key, value in cls._with_ranges(values).items():
            if key not in fields:
                raise unknown("key", key, fields)
            arguments[key] = _laid_over(key, fields[key].default, value)
        for name, field in fields.items():
            is_required = field.default is field.default_factory is dataclasses.MISSING
            if is_required and name not in values:
                raise InputError(f"{name} is missing")
        return cls(**arguments)

    def merged(self, changes: "Self | Mapping[str, Any] | PathLike | None") -> Self:
        """This config with changes laid over it.

        Args:
            changes: a dict, nested or with dotted keys; the path of a TOML file; or an instance,
                which replaces this one whole.
        """
        if changes is None:
            return self
        if isinstance(changes, type(self)):
            return changes
        if isinstance(changes, str | os.PathLike):
            table = read_toml(changes)
            with blaming(changes):
                return self.merged(table)
        if not isinstance(changes, Mapping):
            kind = type(self).__name__
            raise InputError(f"config must be a {kind}, a dict or a TOML path, got {changes!r}")
        values = self._values()
        for key, new in self._with_ranges(nested(changes)).items():
            if key not in values:
                deeper = [leaf.name for leaf in self.leaves() if leaf.name.endswith(f".{key}")]
                raise unknown("key", key, deeper or values)
            values[key] = _laid_over(key, values[key], new)
        return self.from_dict(values)

    def to_dict(self) -> dict[str, Any]:
        """A nested dict that `from_dict` and `merged` accept."""
        return dataclasses.asdict(self)

    def leaves(self, prefix: str = "", fixed: bool = False) -> Iterator[Leaf]:
        """Every setting, with nested ones under dotted names."""
        return (place.leaf for place in self._places(prefix, fixed))

    def episode_numbers(self) -> dict[str, float | Range | None]:
        """The numbers and switches that are not fixed, and so can differ between worlds."""
        return {
            leaf.name: leaf.value
            for leaf, _, hint in self._places()
            if not leaf.fixed and (is_number_type(hint) or isinstance(leaf.value, int | float))
        }

    def ranges(self) -> dict[str, Range]:
        """The settings that each episode draws, by dotted name."""
        return dict(self._ranges)

    def drawn(self, shares: Mapping[str, float]) -> Self:
        """This config without ranges.

        Args:
            shares: how far up its range, from 0 to 1, each setting is to lie, by dotted name.
                Those left out lie half way.
        """
        if not self._ranges:
            return self
        plain = copy.copy(self)
        object.__delattr__(plain, "_ranges")
        for key in {name.partition(".")[0] for name in self._ranges}:
            value = vars(self)[key]
            if isinstance(value, Range):
                value = value.at(shares.get(key, 0.5))
            else:
                value = value.drawn(_under(key, shares))
            object.__setattr__(plain, key, value)
        return plain

    def extremes(self) -> Iterator[Self]:
        """This config at the ends of its ranges: all at one end, and each against the others."""
        if not self._ranges:
            yield self
            return
        for end in (0.0, 1.0):
            shares = dict.fromkeys(self._ranges, end)
            yield self.drawn(shares)
            for name in self._ranges:
                yield self.drawn({**shares, name: 1 - end})

    def files(self) -> dict[str, list[Path]]:
        """The files that settings name and depend on, by dotted name."""
        listed = {place.leaf.name: place.files(place.leaf.value) for place in self._places()}
        return {name: paths for name, paths in listed.items() if paths}

    def identity(self) -> dict[str, Any]:
        """Every setting by dotted name, as JSON holds it. A file is its content's digest."""
        files = self.files()
        return {leaf.name: identify(leaf.value, files.get(leaf.name, ())) for leaf in self.leaves()}

    def differences(
        self, stored: Mapping[str, Any], identity: Mapping[str, Any] | None = None
    ) -> list[tuple[str, Any, Any]]:
        """The name, stored value and present value of each setting on which the two disagree.

        A setting that `stored` lacks is newer than it, and is taken to have had its default.

        Args:
            stored: an earlier `identity()`, or an earlier `to_dict()`.
            identity: this config's `identity()`, if that was taken when its files were read.
        """
        now = self.identity() if identity is None else identity
        before = _dotted(stored, now)
        defaults = dict(_defaults(type(self)))
        found = []
        for place in self._places():
            name = place.leaf.name
            old = identify(before.pop(name, defaults.get(name)))
            if not (agree(old, now[name]) or _is_path_to(old, now[name], place)):
                found.append((name, old, now[name]))
        return found + [(name, old, None) for name, old in before.items()]

    def _values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def _places(self, prefix: str = "", fixed: bool = False) -> Iterator[_Place]:
        hints = _hints(type(self))  # type: ignore[arg-type]
        for field in dataclasses.fields(self):
            name = prefix + field.name
            value = getattr(self, field.name)
            is_fixed = fixed or field.metadata.get("fixed", False)
            if isinstance(value, Config):
                yield from value._places(f"{name}.", is_fixed)
            else:
                leaf = Leaf(name, value, field.metadata.get("doc", ""), is_fixed)
                yield _Place(leaf, field, hints[field.name])

    @classmethod
    def _with_ranges(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return _pairs_as_ranges(cls, values) if cls._takes_ranges else values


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
            node[name] = dict(node[name])  # a copy, which leaves the caller's table alone
            node = node[name]
        if isinstance(node.get(last), dict) and isinstance(value, Mapping):
            value = {**node[last], **value}
        node[last] = value
    return tree


def _laid_over(key: str, old: Any, new: Any) -> Any:
    if not (isinstance(old, Config) and isinstance(new, Mapping)):
        return new
    with blaming(f"in [{key}]"):
        return old.merged(new)


def _pairs_as_ranges(
    kind: type[Config], values: Mapping[str, Any], prefix: str = "", fixed: bool = False
) -> dict[str, Any]:
    """`values`, with a `Range` for each pair that is given for one of `kind`'s numbers."""
    hints = _hints(kind)  # type: ignore[arg-type]
    converted = dict(values)
    for field in dataclasses.fields(kind):
        name = prefix + field.name
        value = values.get(field.name)
        is_fixed = fixed or field.metadata.get("fixed", False)
        if isinstance(value, Mapping):
            for table in _config_types(hints[field.name]):
                converted[field.name] = _pairs_as_ranges(table, nested(value), f"{name}.", is_fixed)
        elif _is_pair(value) and is_number_type(hints[field.name]):
            if is_fixed:
                raise InputError(
                    f"{name} cannot vary between episodes, since it shapes the model or the "
                    "spaces: give it one value, not a range"
                )
            converted[field.name] = Range(*values[field.name])
    return converted


def _config_types(hint: Any) -> list[type[Config]]:
    options = (hint, *typing.get_args(hint))
    return [each for each in options if isinstance(each, type) and issubclass(each, Config)]


def _is_pair(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.shape == (2,)
    return isinstance(value, list | tuple) and len(value) == 2


def _under(key: str, dotted: Mapping[str, float]) -> dict[str, float]:
    prefix = f"{key}."
    return {name.removeprefix(prefix): dotted[name] for name in dotted if name.startswith(prefix)}


def _dotted(tree: Mapping[str, Any], leaves: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A tree under dotted names. It is not opened below the names of `leaves`."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = prefix + key
        if isinstance(value, Mapping) and name not in leaves and not is_file(value):
            flat |= _dotted(value, leaves, f"{name}.")
        else:
            flat[name] = value
    return flat


def _defaults(kind: type[Config]) -> Iterator[tuple[str, Any]]:
    for field in dataclasses.fields(kind):
        if isinstance(field.default, Config):
            yield from ((leaf.name, leaf.value) for leaf in field.default.leaves(f"{field.name}."))
        elif field.default is not dataclasses.MISSING:
            yield field.name, field.default


def _is_path_to(old: Any, now: Any, place: _Place) -> bool:
    """Whether `old` is a path, as format 1 stored it, to the file that a setting names now."""
    if not (isinstance(old, str) and is_file(now)):
        return False
    try:
        return old == place.leaf.value or agree(identify(old, place.files(old)), now)
    except InputError:
        return False
