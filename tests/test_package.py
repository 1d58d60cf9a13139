import ast
from pathlib import Path

import mujoco
import pytest

import fieldgym

PACKAGE = Path(fieldgym.__file__).parent
LAYERS = ("cli", "testing", "train", "validate", "agents", "envs", "physics", "sim", "comms")
FAMILIES = {path.name for path in (PACKAGE / "envs").iterdir() if (path / "__init__.py").exists()}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def depth(parts):
    return LAYERS.index(parts[1]) if parts[1] in LAYERS else len(LAYERS)


def test_imports_point_down_and_families_keep_apart():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        here = path.relative_to(PACKAGE.parent).with_suffix("").parts
        for there in imports(path):
            if there[0] != "fieldgym" or len(there) == 1 or here[1].startswith("__"):
                continue
            between = here[1] == there[1] == "envs" and {here[2], there[2]} <= FAMILIES and here[2] != there[2]
            if depth(there) < depth(here) or between:
                wrong.append(f"{'.'.join(here)} imports {'.'.join(there)}")
    assert wrong == []


def test_every_public_name_resolves():
    assert all(getattr(fieldgym, name) for name in fieldgym.__all__)


@pytest.mark.parametrize("path", sorted((PACKAGE / "assets/mjcf/subsea").glob("*.xml")), ids=lambda path: path.name)
def test_an_asset_opens_by_itself(path):
    assert mujoco.MjModel.from_xml_path(str(path)).ngeom > 0
