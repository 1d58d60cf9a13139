"""`docs/public.toml` is the public surface: the code, the reference and the manual keep to it."""

import ast
import importlib
import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "reference"
PUBLIC = tomllib.loads((ROOT / "docs" / "public.toml").read_text(encoding="utf-8"))
LISTED = [
    f"{module}.{name}"
    for page in PUBLIC.values()
    for module, names in page["modules"].items()
    for name in names
]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "fieldgym").rglob("*.py")
}
PUBLIC_MODULES = {name.rpartition(".")[0] for name in LISTED}


def listed_on(page):
    """(module, name) and (module, name, member). What is handed out has no module."""
    handed_out = page.get("handed out", {})
    groups = page["modules"] | {
        None: {path.rpartition(".")[2]: handed_out[path] for path in handed_out}
    }
    for module, names in groups.items():
        for name, members in names.items():
            yield module, name
            yield from ((module, name, member) for member in members)


def shown_on(markdown):
    """The same, from a page's headings and its tables of attributes."""
    module = name = None
    for block in markdown.split("\n\n"):
        code = re.findall(r"^(?:#+|\|) `([\w.]+)`", block, re.MULTILINE)
        if block.startswith("## "):
            module = code[0] if code else None
        elif block.startswith("### "):
            (name,) = code
            yield module, name
        elif block.startswith(("#### ", "| Attribute |")):
            yield from ((module, name, each.removeprefix(f"{name}.")) for each in code)


def names_used(program):
    """The dotted names of fieldgym that a program imports, or takes from what it has imported."""
    nodes = list(ast.walk(ast.parse(program)))
    imported = {"fieldgym": "fieldgym"}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {each.asname or each.name: prefix + each.name for each in node.names}
    used = list(imported.values())
    for node in nodes:
        if isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", ast.unparse(node)):
            head, _, rest = ast.unparse(node).partition(".")
            used.append(f"{imported.get(head)}.{rest}")
    return {name for name in used if name.partition(".")[0] == "fieldgym"}


def is_public(name):
    if name in SOURCES:
        return any(f"{module}.".startswith(f"{name}.") for module in PUBLIC_MODULES)
    return name in LISTED or name == "fieldgym.__version__" or is_member(name)


def is_member(name):
    return any(name.startswith(f"{listed}.") for listed in LISTED)


def test_the_list_is_what_the_modules_export():
    exported = [
        f"{module}.{name}"
        for module, path in SOURCES.items()
        if re.search(r"^__all__\b", path.read_text(encoding="utf-8"), re.MULTILINE)
        for name in importlib.import_module(module).__all__
    ]
    assert sorted(exported) == sorted(LISTED), (
        "edit docs/public.toml, and run: python docs/make_reference.py"
    )


def test_the_reference_has_no_other_pages():
    assert {path.stem for path in REFERENCE.iterdir()} == {*PUBLIC, "index", "command-line"}


@pytest.mark.parametrize("stem", PUBLIC)
def test_the_reference_shows_exactly_the_list(stem):
    shown = list(shown_on((REFERENCE / f"{stem}.md").read_text(encoding="utf-8")))
    assert sorted(shown, key=str) == sorted(listed_on(PUBLIC[stem]), key=str)


def test_the_manual_and_the_examples_use_only_public_names():
    programs = [(path, path.read_text("utf-8")) for path in (ROOT / "examples").rglob("*.py")]
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        text = page.read_text(encoding="utf-8")
        blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        if page.name != "upgrading.md":  # which names the paths of earlier releases
            in_prose = re.findall(r"`(fieldgym(?:\.\w+)+)[`(]", text)
            blocks += [name for name in in_prose if name not in SOURCES]
        programs += [(page, block) for block in blocks]
    used = {(path.name, name) for path, program in programs for name in names_used(program)}
    assert len(used) > 50
    assert sorted(each for each in used if not is_public(each[1])) == []


@pytest.mark.parametrize(
    "program",
    [
        "from fieldgym.envs.subsea.insert import PlugInsert",
        "from fieldgym.physics.skin import laws",
        "import fieldgym.sim.batch",
        "from fieldgym import train as t; t.require_extra('x')",
    ],
)
def test_a_private_name_is_noticed(program):
    assert not all(map(is_public, names_used(program)))
