"""What our file formats share: a version, and a bound on nesting."""

from fieldgym.io.errors import InputError, NewerFormatError
from fieldgym.io.text import PathLike

DEEPEST = 32  # levels of tables and lists


def flattened(path: PathLike, tree: object) -> list[object]:
    """Every value of the nested dicts and lists read from `path`, which may not go deep."""
    values: list[object] = []
    level = [tree]
    for _ in range(DEEPEST):
        level = [child for parent in level for child in _children(parent)]
        if not level:
            return values
        values += level
    raise InputError(f"{path}: nested too deeply")


def _children(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def check_format(path: PathLike, found: object, newest: int) -> None:
    """Refuse a file whose format version this release does not know.

    Args:
        path: the file, for the message.
        found: what the file gives as its version.
        newest: the highest version that can be read.
    """
    if type(found) is not int or found < 1:
        raise InputError(
            f"{path}: format must be a whole number such as {newest}, got {found!r:.40}"
        )
    if found > newest:
        raise NewerFormatError(
            f"{path}: has format {found!r:.40}, and this fieldgym reads formats up to {newest}. "
            "Upgrade fieldgym."
        )
