"""Checking one setting's value against its type and its bounds."""

import dataclasses
import math
import os
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from fieldgym.io.errors import InputError, blaming, unknown

_LARGEST = 1e30  # so that products and powers of settings cannot overflow
_UNIONS = (types.UnionType, typing.Union)


class Range(NamedTuple):
    """The ends between which a setting is drawn evenly for each episode. Both can be drawn."""

    low: float
    high: float

    def at(self, share: float) -> float:
        """The value that lies `share`, from 0 to 1, of the way up. Whole ends give whole values."""
        if type(self.low) is int:
            return min(self.low + math.floor(share * (self.high - self.low + 1)), self.high)
        return min(self.low + share * (self.high - self.low), self.high)


class Table:
    """A value that a nested dict, such as a TOML table, can stand for."""

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        raise NotImplementedError


def is_number_type(hint: Any) -> bool:
    """Whether a type is `float` or `int`, or one of them or `None`."""
    options = typing.get_args(hint) if typing.get_origin(hint) in _UNIONS else (hint,)
    return set(options) <= {float, int, types.NoneType}


def coerce(name: str, value: Any, hint: Any) -> Any:
    """A value as the type `hint`, or an `InputError` that names the setting."""
    origin = typing.get_origin(hint)
    options = typing.get_args(hint)
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if origin in _UNIONS:
        return _first_that_fits(name, value, options)
    if origin is Literal:
        if value not in options:
            raise unknown(name, value, options)
        return value
    if origin is tuple:
        return _tuple(name, value, options)
    if hint in (float, int):
        return _range(name, value, hint) if isinstance(value, Range) else _number(name, value, hint)
    return _instance(name, value, hint)


def check_bounds(name: str, value: Any, bounds: Mapping[str, Any]) -> None:
    """Refuse a number, or any number of a tuple, beyond the bounds "least", "above" and "most"."""
    if isinstance(value, tuple):
        for item in value:
            check_bounds(name, item, bounds)
    elif isinstance(value, int | float):
        if bounds.get("least") is not None and value < bounds["least"]:
            raise InputError(f"{name} must be at least {bounds['least']:g}, got {value:g}")
        if bounds.get("above") is not None and value <= bounds["above"]:
            raise InputError(f"{name} must be above {bounds['above']:g}, got {value:g}")
        if bounds.get("most") is not None and value > bounds["most"]:
            raise InputError(f"{name} must be at most {bounds['most']:g}, got {value:g}")


def _first_that_fits(name: str, value: Any, options: tuple[Any, ...]) -> Any:
    errors = []
    for option in options:
        try:
            return coerce(name, value, option)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _tuple(name: str, value: Any, options: tuple[Any, ...]) -> tuple[Any, ...]:
    any_length = options[-1] is Ellipsis
    if not isinstance(value, list | tuple):
        entries = "A, ..." if any_length else ", ".join("ABCDEFGH"[: len(options)])
        raise InputError(f"{name} must be a list, written [{entries}], got {value!r:.80}")
    hints = options[:1] * len(value) if any_length else options
    if len(hints) != len(value):
        raise InputError(f"{name} must have {len(hints)} entries, got {len(value)}")
    return tuple(coerce(name, item, hint) for item, hint in zip(value, hints, strict=True))


def _range(name: str, value: Range, hint: type) -> Range:
    low = coerce(name, value.low, hint)
    high = coerce(name, value.high, hint)
    if low > high:
        raise InputError(f"the range of {name} must run from low to high, got ({low:g}, {high:g})")
    return Range(low, high)


def _number(name: str, value: Any, hint: type) -> float:
    if isinstance(value, list | tuple) and len(value) == 2:
        raise InputError(
            f"{name} must be a finite number, got {value!r:.80}. It cannot vary here: a range goes "
            "in an environment's `config` dict, for a setting that is not in a list"
        )
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise InputError(f"{name} must be a finite number, got {value!r:.80}")
    if abs(value) > _LARGEST:
        raise InputError(f"{name} must be between {-_LARGEST:g} and {_LARGEST:g}, got {value:g}")
    if hint is int and value != math.floor(value):
        raise InputError(f"{name} must be a whole number, got {value!r:.80}")
    return hint(value)


def _instance(name: str, value: Any, hint: type) -> Any:
    if hint is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    if issubclass(hint, Table) and isinstance(value, Mapping):
        with blaming(f"in [{name}]"):
            return hint.from_dict(value)
    if not isinstance(value, hint):
        raise InputError(f"{name} must be {_described(hint)}, got {value!r:.80}")
    return value


def _described(hint: type) -> str:
    if dataclasses.is_dataclass(hint) and not issubclass(hint, Table):
        arguments = ", ".join(field.name for field in dataclasses.fields(hint))
        return f"made with {hint.__name__}({arguments})"
    return {bool: "true or false", str: "text"}.get(hint, f"a table of {hint.__name__} settings")
