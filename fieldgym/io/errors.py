"""The error for a user's mistake, and the wording that such errors share."""

import contextlib
import difflib
import warnings
from collections.abc import Iterable, Iterator

_MOST_CHOICES = 24  # that a message lists


class InputError(ValueError):
    """Bad input: the message names the cause and, where there is one, the mend."""


class NewerFormatError(InputError):
    """A sound file from a later release, which nobody should be told to remove."""


class MissingDependencyError(ImportError):
    """A package or system library is absent: the message says what to install."""


class InputWarning(UserWarning):
    """A file was read, but part of it was left out or had to be filled in."""


@contextlib.contextmanager
def blaming(place: object) -> Iterator[None]:
    """Begin the message of an `InputError` with a file, a key or a step, unless that is empty."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def warn_of(place: object, remark: str) -> None:
    """Give an `InputWarning` about `place`, which is a file and perhaps its line."""
    warnings.warn(f"{place}: {remark}", InputWarning, stacklevel=2)


def print_warnings_plainly() -> None:
    """From now on, a warning about a user's input is one line, and is printed once.

    Other kinds keep their place in the code. This is for processes of our own, not for a library.
    """
    printed = set()

    def format_warning(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        line: str | None = None,
    ) -> str:
        if not issubclass(category, UserWarning):
            return f"{filename}:{lineno}: {category.__name__}: {message}\n"
        if str(message) in printed:  # Python forgets that whenever any library changes a filter
            return ""
        printed.add(str(message))
        return f"fieldgym: warning: {message}\n"

    warnings.formatwarning = format_warning


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match and the choices.

    Args:
        kind: what the name should stand for, such as "unit".
        name: the name that was given.
        known: the names that would do.
    """
    names = [str(each) for each in known if each != ""]
    message = f"unknown {kind} {name!r:.200}."
    if not names:
        return InputError(f"{message} There are none.")
    by_lower_case = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(str(name)[:200].lower(), by_lower_case, n=1)
    if nearest:
        message += f" Did you mean {by_lower_case[nearest[0]]!r}?"
    choices = ", ".join(names[:_MOST_CHOICES])
    if len(names) > _MOST_CHOICES:
        choices += ", ..."
    return InputError(f"{message} Known: {choices}.")


def missing_extra(feature: str, extra: str) -> MissingDependencyError:
    """The error for a feature whose optional dependencies are not installed."""
    return MissingDependencyError(
        f"{feature} needs the `{extra}` extra. "
        f'In a clone of fieldgym, run: pip install ".[{extra}]"'
    )
