"""The `fieldgym` command. Each public module here is a verb, whose `command` imports what it needs when it runs."""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

import typer

from fieldgym.io.errors import InputError, MissingDependencyError


def make_app() -> typer.Typer:
    app = typer.Typer(
        help="MuJoCo reinforcement-learning environments for field robotics.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.command(module.name.replace("_", "-"))(
                importlib.import_module(f"{__name__}.{module.name}").command
            )
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status: 2 for a user's mistake, 130 after Ctrl-C."""
    try:
        return (
            make_app()([*arguments] or ["--help"], prog_name="fieldgym", standalone_mode=False) or 0
        )
    except (InputError, MissingDependencyError) as error:
        message = str(error)
    except BrokenPipeError:
        return 141
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public base class
            raise
        message = f"{error.format_message()} See --help."
    print(f"fieldgym: {message}", file=sys.stderr)
    return 2


def main() -> None:
    sys.path.append(
        os.getcwd()
    )  # for "module:name" policies and ids; last, so that it shadows nothing
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # a name that the terminal's encoding lacks is no error
    sys.exit(run(sys.argv[1:]))
