"""Writes `docs/reference/` from the docstrings: `python docs/make_reference.py`.

It shows the names of `public.toml`, and the command line. A name or an argument that is not
explained is a fault. With `--check` it writes nothing, and a page that is out of date is one too.
"""

import dataclasses
import enum
import functools
import importlib
import inspect
import pkgutil
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import docstrings
import typer
from tables import Table, shown

from fieldgym import Config
from fieldgym.cli import make_app

DOCS = Path(__file__).resolve().parent
FOLDER = DOCS / "reference"
NOTICE = "<!-- Written by `python docs/make_reference.py`: edit docs/public.toml or the source. -->"
HANDED_OUT = "handed out"
EXPLAINED_ONCE = {"ids", "world"}  # arguments that the introduction explains

INTRODUCTION = """\
These pages show every public name, and no other. The list is [public.toml](../public.toml), and
[what is public](../api.md#what-is-public) says what is promised of it.

Units are SI, and quaternions are (w, x, y, z), unless it says otherwise. `Floats`, `Ints` and
`Bools` are NumPy arrays. In a shape, N and "worlds" are the number of worlds. The argument
`world` is the index of one world, and `ids` has those of several; where it may be `None`, that
means all."""

Members = Sequence[str]


class Writer:
    """Gives the blocks of Markdown for each name, and notes what the source leaves unexplained."""

    def __init__(self, public: Mapping[str, Any]) -> None:
        self.links = {
            pkgutil.resolve_name(path): f"[`{name}`]({stem}.md#{name.lower()})"
            for stem, page in public.items()
            for name, path in paths(page)
            if inspect.isclass(pkgutil.resolve_name(path))
        }
        self.faults: list[str] = []

    def page(self, page: Mapping[str, Any]) -> Iterator[str]:
        yield f"# {page['title']}"
        yield page["about"].strip()
        for key, content in page.items():
            if key == "modules":
                yield from self.modules(content)
            elif key == HANDED_OUT:
                yield from self.handed_out(content)

    def modules(self, modules: Mapping[str, Mapping[str, Members]]) -> Iterator[str]:
        for module_name, names in modules.items():
            module = importlib.import_module(module_name)
            yield f"## `{module_name}`"
            for name, members in names.items():
                yield from self.name(module, name, members)

    def handed_out(self, classes: Mapping[str, Members]) -> Iterator[str]:
        yield "## What you are handed"
        yield "fieldgym makes these for you. Their members are public, but not their paths."
        for path, members in classes.items():
            kind = pkgutil.resolve_name(path)
            yield f"### `{kind.__name__}`"
            yield from self.kind(kind, members, is_made_by_users=False)

    def name(self, module: ModuleType, name: str, members: Members) -> Iterator[str]:
        thing = getattr(module, name)
        yield f"### `{name}`"
        if inspect.isclass(thing):
            yield from self.kind(thing, members)
        elif inspect.isfunction(thing):
            yield from self.function(name, thing, docstrings.docstring(thing))
        else:
            yield self.required(f"{module.__name__}.{name}", docstrings.comment(module, name))

    def function(self, name: str, function: Any, said: docstrings.Docstring) -> Iterator[str]:
        yield code(docstrings.signature(name, function))
        yield self.required(where(function), said.text)
        yield from self.arguments(function, said)

    def arguments(self, function: Any, said: docstrings.Docstring) -> Iterator[str]:
        """Each argument needs a line under "Args", or to be set as code in what is said."""
        names = set(docstrings.parameters(function)) - {"*"}
        listed = {name for key in said.arguments for name in docstrings.names_in(key)}
        mentioned = re.findall(r"`(\w+)`", " ".join([said.text, *said.arguments.values()]))
        for name in sorted(names - listed - set(mentioned) - EXPLAINED_ONCE):
            self.faults.append(f"{where(function)}: `{name}` is not explained")
        for name in sorted(listed - names):
            self.faults.append(f"{where(function)} has no argument `{name}`")
        yield table("Argument", said.arguments)

    def kind(self, kind: type, members: Members, is_made_by_users: bool = True) -> Iterator[str]:
        said = docstrings.docstring(kind)
        fields = inspect.signature(kind).parameters if is_record(kind) else {}
        if is_made_by_users and not fields and docstrings.is_ours(kind.__init__):
            yield from self.constructor(kind, said)
        else:
            yield self.required(where(kind), said.text)
            yield table("Keyword", said.arguments)
        if bases := [self.links[base] for base in kind.__mro__[1:] if base in self.links]:
            yield f"It also has the members of {bases[0]}."
        if issubclass(kind, Config):
            yield self.settings(kind)
        elif is_made_by_users and fields:
            yield self.fields(kind, fields)

        methods = [name for name in members if is_method(getattr(kind, name, None))]
        others = {name: self.attribute(kind, name) for name in members if name not in methods}
        yield table("Attribute", others)
        for name in methods:
            yield f"#### `{kind.__name__}.{name}`"
            yield from self.function(name, getattr(kind, name), docstrings.of_method(kind, name))

    def constructor(self, kind: type, said: docstrings.Docstring) -> Iterator[str]:
        maker = next(base for base in kind.__mro__ if "__init__" in vars(base))
        arguments = said.arguments or docstrings.docstring(maker).arguments
        if not dataclasses.is_dataclass(kind):
            yield code(docstrings.signature(kind.__name__, kind.__init__))
        yield self.required(where(kind), said.text)
        if not dataclasses.is_dataclass(kind):
            yield from self.arguments(kind.__init__, dataclasses.replace(said, arguments=arguments))

    def settings(self, kind: type[Config]) -> str:
        rows = []
        for field in dataclasses.fields(kind):
            meaning = field.metadata.get("doc", "")
            if dataclasses.is_dataclass(field.type) and not meaning:
                meaning = docstrings.docstring(field.type).text.partition("\n\n")[0]
            self.required(f"{where(kind)}.{field.name}", meaning)
            rows.append([f"`{field.name}`", default(field.default), " ".join(meaning.split())])
        return Table(["Setting", "Default", "Meaning"], rows).markdown() if rows else ""

    def fields(self, kind: type, fields: Mapping[str, inspect.Parameter]) -> str:
        defaults = {name: field.default for name, field in fields.items()}
        for field in getattr(kind, "__dataclass_fields__", {}).values():
            if field.name in defaults and callable(field.default_factory):
                defaults[field.name] = field.default_factory()
        rows = [
            [f"`{name}`", default(value), self.attribute(kind, name)]
            for name, value in defaults.items()
        ]
        if all(row[1] == "required" for row in rows):
            return Table(["Field", "Meaning"], [row[::2] for row in rows]).markdown()
        return Table(["Field", "Default", "Meaning"], rows).markdown()

    def attribute(self, kind: type, name: str) -> str:
        """What a class or a base says of a property, a constant or an attribute of instances."""
        member = inspect.getattr_static(kind, name, None)
        meaning = docstrings.comment(kind, name)
        if isinstance(member, property | functools.cached_property):
            meaning = " ".join((member.__doc__ or "").split())
        for base in docstrings.lineage(kind):
            said = docstrings.docstring(base)
            for key, text in {**said.arguments, **said.attributes}.items():
                if name in docstrings.names_in(key):
                    meaning = meaning or text
        sources = "".join(map(docstrings.source, docstrings.lineage(kind)))
        is_assigned = re.search(rf"(self\.|^    ){name}\b", sources, re.MULTILINE)
        if not (hasattr(kind, name) or is_assigned):
            self.faults.append(f"{where(kind)} has no `{name}`")
        self.required(f"{where(kind)}.{name}", meaning)
        return f"{member.value}: {meaning}" if isinstance(member, enum.Enum) else meaning

    def required(self, name: str, text: str | None) -> str:
        if not text:
            self.faults.append(f"{name} is not explained")
        return text or ""

    def command_line(self) -> Iterator[str]:
        yield "# Command line"
        yield (
            "`fieldgym VERB --help` says the same. The exit status is 2 after a user's mistake, "
            "which is told in a line or two, and 130 after Ctrl-C."
        )
        verbs = typer.main.get_command(make_app()).commands
        summaries = [
            [f"[`{name}`](#fieldgym-{name})", " ".join(verb.help.partition("\n\n")[0].split())]
            for name, verb in verbs.items()
        ]
        yield Table(["Verb", "Does"], summaries).markdown()
        for name, verb in verbs.items():
            arguments = [each for each in verb.params if each.param_type_name == "argument"]
            yield f"## `fieldgym {name}`"
            yield code(" ".join(["fieldgym", name, *map(usage, arguments), "[OPTIONS]"]), "text")
            yield self.required(f"fieldgym {name}", verb.help)
            rows = [self.flag(name, each) for each in verb.params if not each.hidden]
            yield Table(["Argument", "Default", "Meaning"], rows).markdown() if rows else ""

    def flag(self, verb: str, parameter: Any) -> list[str]:
        """The row of an argument or a flag. Its help may end with its default in words."""
        meaning, _, in_words = (parameter.help or "").partition("[default: ")
        self.required(f"fieldgym {verb} {usage(parameter)}", meaning.strip())
        default = in_words.removesuffix("]") or flag_default(parameter)
        return [f"`{usage(parameter)}`", default, meaning.strip()]


def paths(page: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each name on a page of the list, with its dotted path."""
    for module, names in page["modules"].items():
        yield from ((name, f"{module}.{name}") for name in names)
    yield from ((path.rpartition(".")[2], path) for path in page.get(HANDED_OUT, {}))


def usage(parameter: Any) -> str:
    """An argument or a flag of the command line, as it is typed."""
    if parameter.param_type_name == "argument":
        word = parameter.metavar or parameter.name.upper() + "..." * (parameter.nargs < 0)
        return word if parameter.required else f"[{word}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return flags
    return f"{flags} {parameter.metavar or parameter.opts[0].split('-')[-1].upper()}"


def flag_default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    is_off = parameter.default is None or parameter.default is False
    return "" if is_off else str(parameter.default)


def is_method(member: object) -> bool:
    return inspect.isfunction(member) or inspect.ismethod(member)


def is_record(kind: type) -> bool:
    """Whether the arguments of a class are simply its fields."""
    return dataclasses.is_dataclass(kind) or issubclass(kind, tuple)


def default(value: object) -> str:
    if value is dataclasses.MISSING or value is inspect.Parameter.empty:
        return "required"
    if isinstance(value, dict) and not value:
        return "empty"
    if isinstance(value, Config):
        return f"a `{type(value).__name__}`"
    return f"`{value}`" if value is None or type(value) is bool else shown(value)


def where(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


def code(text: str, language: str = "py") -> str:
    """A block of code. The blocks that say "python" are programs, and the tests run them."""
    return f"```{language}\n{text}\n```"


def table(heading: str, meanings: Mapping[str, str]) -> str:
    rows = [
        [", ".join(f"`{name}`" for name in docstrings.names_in(key)), meaning]
        for key, meaning in meanings.items()
    ]
    return Table([heading, "Meaning"], rows).markdown() if rows else ""


def index(public: Mapping[str, Any]) -> Iterator[str]:
    yield "# API reference"
    yield INTRODUCTION
    yield "The [command line](command-line.md) has a page of its own."
    for stem, page in public.items():
        groups = {f"`{module}`": list(names) for module, names in page["modules"].items()}
        if HANDED_OUT in page:
            groups[HANDED_OUT] = [path.rpartition(".")[2] for path in page[HANDED_OUT]]
        rows = [
            [group, ", ".join(f"[`{name}`]({stem}.md#{name.lower()})" for name in names)]
            for group, names in groups.items()
        ]
        yield f"## [{page['title']}]({stem}.md)"
        yield Table(["Module", "Names"], rows).markdown()


def main(check: bool) -> None:
    public = tomllib.loads((DOCS / "public.toml").read_text(encoding="utf-8"))
    writer = Writer(public)
    pages = {stem: writer.page(page) for stem, page in public.items()}
    pages |= {"index": index(public), "command-line": writer.command_line()}
    for stem, blocks in pages.items():
        path = FOLDER / f"{stem}.md"
        text = "\n\n".join(block.strip() for block in [*blocks, NOTICE] if block) + "\n"
        if not check:
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            writer.faults.append(f"{path.name} is out of date: run python docs/make_reference.py")
    sys.exit("\n".join(dict.fromkeys(writer.faults)) or None)


if __name__ == "__main__":
    main(check="--check" in sys.argv)
