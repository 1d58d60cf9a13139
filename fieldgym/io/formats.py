"""What our file formats share: a version, and a bound on nesting."""

from fieldgym.io.errors import InputError, NewerFormatError
from fieldgym.io.text import PathLike

DEEPEST = 32  # levels of tables and lists


def flattened(path: PathLike, tree: object) -> list[object]:
    """Every value of nested dicts and lists, which may not go deep."""
    values: list[object] = []
    level = [tree]
    for _ in range(DEEPEST):
        groups = [
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        ]
        if not (level := [value for group in groups for value in group]):
            return values
        values += level
    raise InputError(f"{path}: nested too deeply")


def check_format(path: PathLike, found: object, newest: int) -> None:
    """Refuse a file whose format version this release does not know."""
    if type(found) is not int or found < 1:
        raise InputError(
            f"{path}: format must be a whole number such as {newest}, got {found!r:.40}"
        )
    if found > newest:
        raise NewerFormatError(
            f"{path}: has format {found!r:.40}, and this fieldgym reads formats up to {newest}. Upgrade fieldgym."
        )
