"""The `fieldgym` command.

Each public module here is a verb, whose `command` imports what it needs only when it runs.
"""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

import typer

from fieldgym.cli import _output
from fieldgym.io.errors import InputError, MissingDependencyError, print_warnings_plainly

_MISTAKE = 2
# A shell's statuses for a death by SIGINT and by SIGPIPE.
_INTERRUPTED = 130
_READER_GONE = 141


def make_app() -> typer.Typer:
    """The command, with every verb."""
    app = typer.Typer(
        help="MuJoCo reinforcement-learning environments for field robotics.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            verb = importlib.import_module(f"{__name__}.{module.name}")
            app.command(module.name.replace("_", "-"))(verb.command)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status: 2 for a user's mistake, 130 after Ctrl-C.

    Args:
        arguments: the words after `fieldgym`.
    """
    try:
        app = make_app()
        status = app([*arguments] or ["--help"], prog_name="fieldgym", standalone_mode=False)
        _output.flush()
        return status or 0
    except (KeyboardInterrupt, typer.Abort):
        return _INTERRUPTED
    except BrokenPipeError:
        return _READER_GONE
    except (InputError, MissingDependencyError) as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except typer.TyperException as error:
        message = f"{error.format_message()} See --help."
    print(f"fieldgym: {message}", file=sys.stderr)
    return _MISTAKE


def main() -> None:
    """Run this process's command line, and exit."""
    # For "module:name" policies and ids. It comes last, so that it shadows nothing.
    sys.path.append(os.getcwd())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks is no error.
        sys.stdout.reconfigure(errors="backslashreplace")
    print_warnings_plainly()
    status = run(sys.argv[1:])
    _output.drop_unwritten()
    sys.exit(status)
