"""Standard output, which may be a file on a full disk. Its errors name it."""

import os
import sys

from fieldgym.io.atomic import naming

_NAME = "standard output"


def say(text: str) -> None:
    """Print a line now."""
    with naming(_NAME):
        print(text, flush=True)


def flush() -> None:
    """Write all that has been printed."""
    with naming(_NAME):
        print(end="", flush=True)


def drop_unwritten() -> None:
    """Before exit: Python would try it again, print a second error and change the status."""
    try:
        flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
