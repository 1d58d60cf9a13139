"""The lines of a page's sh blocks. They may have comments, `\\`, `NAME=value`, `$NAME` and `*`.

fieldgym
    is parsed by the real command line, and its id and its `--set` and `--tune` keys are checked.
    Then it is run, with the options of `SMALL` added.
python FILE
    is run, if it is an example or a file of the page.
python benchmarks/FILE, python -m MODULE
    takes minutes and rewrites results. It is only followed until it has parsed its arguments.
make
    must name targets that the Makefile has.
cd, cp
    are run.

Any other program, such as pip, needs the mark "not run" on its block.
"""

import argparse
import contextlib
import glob
import importlib.util
import os
import re
import runpy
import shlex
import string
import subprocess
import sys
from pathlib import Path
from unittest import mock

import typer

from fieldgym import cli
from fieldgym.cli._options import assignments
from fieldgym.envs.core.registry import lookup
from fieldgym.train.recipe import Recipe

from .pages import ROOT

_SMALL_RECIPE = (
    "ppo.worlds=2 ppo.n_steps=8 ppo.batch_size=16 ppo.n_epochs=1 sac.worlds=2 "
    "clone.worlds=2 clone.rounds=1 clone.samples=16 clone.updates=2 clone.dataset_updates=2 "
    "cnn.clone_updates=2 recurrent.passes=1"
)
_TUNED = " ".join(f"--tune {each}" for each in _SMALL_RECIPE.split())
_SHORT = "--set time_limit=1"

#: What is added to a command that has these words. The last of two like options counts.
SMALL = {
    "train": f"--steps 16 {_TUNED} --threads 1",
    "eval": "--episodes 2 --threads 1 --set time_limit=5",
    "eval --report": _SHORT,  # a report has videos
    "eval --record": _SHORT,
    "compare": "--episodes 2 --threads 1",
    "collect": "--episodes 2 --threads 1",
    "video": f"--size 160x90 --fps 2 {_SHORT}",
    "sweep": f"--seeds 1 --episodes 1 --workers 1 {_SHORT}",
    "sweep --train": f"--steps 16 {_TUNED}",
    "comms-test": "--seconds 2",
    "fit": "--parameters thrust",
}


class Shell:
    """The one terminal into which a reader types a page's commands."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}

    def run(self, code: str, only_check: bool) -> None:
        for line in code.replace("\\\n", " ").splitlines():
            words = self._words(line)
            if not words:
                continue
            name, is_assignment, value = words[0].partition("=")
            if is_assignment:
                assert len(words) == 1, f"give a variable a line of its own: {line}"
                self._variables[name] = value
                continue
            print("$", line)
            _check(*words)
            if not only_check:
                _run(*words)

    def _words(self, line: str) -> list[str]:
        words = shlex.split(string.Template(line).safe_substitute(self._variables), comments=True)
        return [
            each for word in words for each in ("*" in word and sorted(glob.glob(word))) or [word]
        ]


def _check(program: str, *arguments: str) -> None:
    if program == "fieldgym":
        _check_verb(*arguments)
    elif program == "make":
        targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.M)
        assert {each for each in arguments if "=" not in each} <= set(targets), "no such target"
    elif program == "python" and _is_long_job(arguments):
        _check_long_job(*arguments)
    elif "fieldgym" in arguments[:-1] and program == "ssh":
        _check_verb(*arguments[arguments.index("fieldgym") + 1 :])


def _run(program: str, *arguments: str) -> None:
    if program == "fieldgym":
        status = cli.run([*arguments, *_small(arguments)])
        assert status == 0, f"fieldgym {shlex.join(arguments)} exited with {status}"
    elif program == "python":
        if not _is_long_job(arguments):
            with mock.patch.object(sys, "argv", list(arguments)):
                runpy.run_path(arguments[0], run_name="__main__")
    elif program == "cd":
        os.chdir(*arguments)
    elif program == "cp":
        subprocess.run([program, *arguments], check=True)
    else:
        assert program == "make", f"{program} cannot run here: mark its block as not run"


def _small(arguments: tuple[str, ...]) -> list[str]:
    added = []
    for words, options in SMALL.items():
        verb, *flags = words.split()
        if verb == arguments[0] and set(flags) <= set(arguments):
            added += options.split()
    return added


def _check_verb(verb: str, *arguments: str) -> None:
    if "--help" in (verb, *arguments):
        return
    commands = typer.main.get_command(cli.make_app()).commands
    assert verb in commands, f"fieldgym has no verb {verb}"
    given = commands[verb].make_context(verb, list(arguments)).params
    Recipe().merged(assignments(given.get("tune")))
    if "id" in given:
        # Only the keys are checked, since a value may name a file of the reader's.
        names = [f"{leaf.name}." for leaf in lookup(given["id"]).make_config().leaves()]
        for text in given.get("settings") or ():
            key = text.partition("=")[0] + "."
            is_known = any(name.startswith(key) or key.startswith(name) for name in names)
            assert is_known, f"{given['id']} has no setting for --set {text}"


def _is_long_job(arguments: tuple[str, ...]) -> bool:
    return arguments[0] == "-m" or arguments[0].startswith("benchmarks/")


class _ParsedError(Exception):
    """Ends a program that has accepted its arguments."""


def _check_long_job(first: str, *arguments: str) -> None:
    path = ROOT / first
    if first == "-m":
        module, *arguments = arguments
        found = importlib.util.find_spec(module)
        assert found, f"there is no module {module}"
        if not module.startswith("fieldgym"):
            return
        path = Path(found.origin)
    source = path.read_text(encoding="utf-8")
    compile(source, path, "exec")
    if "parse_args(" not in source:
        assert not arguments, f"{path.name} takes no arguments"
        return

    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser, *_):
        try:
            parse(parser, arguments)
        except SystemExit:
            raise AssertionError(f"{path.name} refuses {shlex.join(arguments)}") from None
        raise _ParsedError

    with (
        mock.patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
        mock.patch.object(sys, "path", [str(ROOT / "benchmarks"), *sys.path]),
        contextlib.suppress(_ParsedError),
    ):
        runpy.run_path(str(path), run_name="__main__")
