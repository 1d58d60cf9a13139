"""The error for a user's mistake, and the wording that such errors share."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input: the message names the cause and, where there is one, the mend."""


class NewerFormatError(InputError):
    """A sound file from a later release, which nobody should be told to remove."""


class MissingDependencyError(ImportError):
    """A package or system library is absent: the message says what to install."""


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match and the choices."""
    names = [str(each) for each in known if each != ""]
    folded = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(str(name)[:200].lower(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    shown = ", ".join(names[:24]) + (", ..." if len(names) > 24 else "")
    return InputError(
        f"unknown {kind} {name!r:.200}.{hint} "
        + (f"Known: {shown}." if names else "There are none.")
    )


def missing_extra(feature: str, extra: str) -> MissingDependencyError:
    """The error for a feature whose optional dependencies are not installed."""
    return MissingDependencyError(
        f'{feature} needs the `{extra}` extra. In a clone of fieldgym, run: pip install ".[{extra}]"'
    )
