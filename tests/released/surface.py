"""The public surface, a line for each thing that a user's program can rely on.

After adding to it, run `python tests/released/surface.py` to append the new lines to `surface.txt`.
"""

import dataclasses
import enum
import functools
import importlib
import inspect
import re
from pathlib import Path

import typer

import fieldgym
from fieldgym import _moved
from fieldgym.cli import make_app
from fieldgym.envs.face import Face
from fieldgym.envs.registry import entries
from fieldgym.envs.single import TaskEnv
from fieldgym.envs.team import TeamEnv
from fieldgym.envs.vector import TaskVectorEnv
from fieldgym.physics import Part
from fieldgym.train.evaluation import Episode, Evaluation
from fieldgym.train.recipe import Recipe

PINNED = Path(__file__).with_name("surface.txt")
ROOT = Path(__file__).parents[2]
PACKAGE = Path(fieldgym.__file__).parent


@functools.cache
def named_in_the_manual():
    """Every word that the docs set as code, or that an example uses."""
    pages = "\n".join(path.read_text(encoding="utf-8") for path in sorted((ROOT / "docs").rglob("*.md")))
    code = re.findall(r"```.*?```|`[^`]+`", pages, re.DOTALL)
    code += [path.read_text(encoding="utf-8") for path in (ROOT / "examples").glob("*.py")]
    return set(re.findall(r"\b[A-Za-z]\w*", " ".join(code)))


def public_modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        if "\n__all__ = " in path.read_text(encoding="utf-8"):
            yield ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for old in (f"fieldgym.{name}" for name in _moved.MODULES):
        if hasattr(importlib.import_module(old), "__all__"):
            yield old


def parameters(function):
    """Names, order and plain defaults."""

    def shown(each):
        star = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        if each.default is each.empty:
            return star + each.name
        plain = each.default is None or type(each.default) in (bool, int, float, str)
        return f"{each.name}={each.default!r}" if plain else f"{each.name}=..."

    listed = inspect.signature(function).parameters.values()
    return "(" + ", ".join(shown(each) for each in listed if each.name != "self") + ")"


def described(name, thing):
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        yield name + parameters(thing)
    elif not inspect.isclass(thing) or issubclass(thing, Exception):
        yield name
    elif issubclass(thing, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
    else:
        yield name + parameters(thing)
        fields = getattr(thing, "__dataclass_fields__", getattr(thing, "_fields", ()))
        for member, value in vars(thing).items():
            overrides = any(hasattr(base, member) for base in thing.__mro__[1:] if base in (Part, fieldgym.Config))
            if member in named_in_the_manual() and not (overrides or member in fields or inspect.isclass(value)):
                yield from described(f"{name}.{member}", getattr(thing, member))


def python_names():
    for module in map(importlib.import_module, public_modules()):
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    for face in (Face, TaskEnv, TaskVectorEnv, TeamEnv):
        yield from described(f"<{face.__name__}>", face)
    yield from described("<Face>", Face)  # its name in release 0.1
    for result in (Evaluation, Episode):
        yield from (f"<{result.__name__}>.{field.name}" for field in dataclasses.fields(result))


def command_line():
    for verb, command in typer.main.get_command(make_app()).commands.items():
        yield " ".join(["$", verb, *(each.name for each in command.params if each.param_type_name == "argument")])
        yield from (f"$ {verb} {flag}" for each in command.params for flag in each.opts if flag.startswith("-"))
    yield from (f"$ train --tune {leaf.name}" for leaf in Recipe().leaves())


def environments():
    for entry in entries():
        if entry.id.startswith("fieldgym/"):
            task = entry.task_class()(entry.make_config())
            task.build()
            for kind, channels in (("observes", task.observation_channels()), ("takes", task.action_channels())):
                yield f"{entry.name} {kind} " + " ".join(f"{each.name}:{each.size}" for each in channels)
            yield f"{entry.name} rewards {' '.join(task.reward_terms)}"
            yield f"{entry.name} fails by {' '.join(task.failure_causes)}"
            yield from (f"{entry.name} setting {leaf.name}" for leaf in task.config.leaves())


def surface():
    return [*python_names(), *command_line(), *environments()]


if __name__ == "__main__":
    pinned = PINNED.read_text(encoding="utf-8").splitlines()
    PINNED.write_text("".join(f"{line}\n" for line in dict.fromkeys(pinned + surface())), encoding="utf-8")
