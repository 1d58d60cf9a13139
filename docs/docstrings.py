"""Reads what the source says of a name: its signature, its docstring and its `#:` comment."""

import ast
import dataclasses
import functools
import inspect
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import docstring_parser

WIDTH = 100  # columns of a signature


@dataclasses.dataclass
class Docstring:
    """A Google-style docstring. A key of its mappings can be several names: "begin, end"."""

    text: str
    arguments: dict[str, str]
    attributes: dict[str, str]


def docstring(thing: Any) -> Docstring:
    """That of a class or function as it is written, since a dataclass makes up a `__doc__`."""
    raw = ast.get_docstring(definition(thing))
    parsed = docstring_parser.parse(raw or "", docstring_parser.DocstringStyle.GOOGLE)
    found = Docstring((parsed.description or "").strip(), {}, {})
    for entry in parsed.meta:
        meaning = " ".join((entry.description or "").split())
        if entry.args[0] == "param":
            found.arguments[entry.args[1]] = meaning
        elif entry.args[0] == "attribute":
            found.attributes[entry.args[1]] = meaning
        else:
            found.text += f"\n\n{' '.join(entry.args).capitalize()}: {meaning}"
    return found


def of_method(kind: type, name: str) -> Docstring:
    """That of a method. What it leaves unsaid comes from the methods of ours that it overrides."""
    said = [docstring(getattr(base, name)) for base in lineage(kind) if name in vars(base)]
    text = next((each.text for each in said if each.text), "")
    arguments = next((each.arguments for each in said if each.arguments), {})
    return Docstring(text, arguments, {})


def names_in(key: str) -> list[str]:
    return [name.strip(" *") for name in key.split(",")]


def is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith("fieldgym")


def lineage(kind: type) -> list[type]:
    """A class and those of its bases that are fieldgym's, the nearest first."""
    return [base for base in kind.__mro__ if is_ours(base)]


@functools.cache
def source(thing: Any) -> str:
    return textwrap.dedent(inspect.getsource(thing))


@functools.cache
def definition(thing: Any) -> Any:
    return ast.parse(source(thing)).body[0]


def comment(owner: type | ModuleType, name: str) -> str:
    """The `#:` lines above a constant of a class, module or package, or above it in `__all__`."""
    if inspect.isclass(owner):
        texts = [source(base) for base in lineage(owner)]
    else:
        file = Path(inspect.getfile(owner))
        files = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
        texts = [each.read_text(encoding="utf-8") for each in files]
    found = re.search(rf"((?:^ *#:.*\n)+) *\"?{name}\b", "".join(texts), re.MULTILINE)
    return " ".join(found[1].replace("#:", "").split()) if found else ""


def parameters(function: Callable[..., Any]) -> dict[str, str]:
    """Each parameter as it is written, by name. A default that is a plain constant is spelt out."""
    node = definition(function).args
    written = {each.arg: each for each in ast.walk(node) if isinstance(each, ast.arg)}
    positional = zip(reversed(node.args), reversed(node.defaults), strict=False)
    defaults = dict([*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)])
    shown = {}
    for name, each in inspect.signature(function).parameters.items():
        if name in ("self", "cls"):
            continue
        if each.kind == each.KEYWORD_ONLY and not node.vararg:
            shown.setdefault("*", "*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        shown[name] = f"{stars}{name}: {unquoted(written[name].annotation)}"
        if each.default is not each.empty:
            default = ast.unparse(defaults[written[name]])
            if default.isidentifier() and isinstance(each.default, int | float | str | tuple):
                default = repr(each.default)
            shown[name] += " = " + default.replace("'", '"')
    return shown


def signature(name: str, function: Callable[..., Any]) -> str:
    """A call of `function` under this name, on one line or with a line for each parameter."""
    result = unquoted(definition(function).returns)
    ending = ")" if result == "None" else f") -> {result}"
    written = parameters(function).values()
    line = f"{name}({', '.join(written)}{ending}"
    if len(line) <= WIDTH:
        return line
    return "\n".join([f"{name}(", *(f"    {each}," for each in written), ending])


def unquoted(annotation: ast.expr) -> str:
    return ast.unparse(annotation).replace("'", "")
