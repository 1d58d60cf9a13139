import re
import tomllib
from pathlib import Path

import mujoco
import pytest

import fieldgym

PACKAGE = Path(fieldgym.__file__).parent


def test_one_module_alone_touches_mujocos_batch():
    uses = re.compile(r"from mujoco.batch|import mujoco.batch|worlds\.batch\b")
    users = [path for path in PACKAGE.rglob("*.py") if uses.search(path.read_text("utf-8"))]
    assert users == [PACKAGE / "sim" / "batch.py"]


def test_every_public_name_resolves():
    assert all(getattr(fieldgym, name) for name in fieldgym.__all__)


@pytest.mark.parametrize(
    "path", sorted((PACKAGE / "assets/mjcf/subsea").glob("*.xml")), ids=lambda path: path.name
)
def test_an_asset_opens_by_itself(path):
    assert mujoco.MjModel.from_xml_path(str(path)).ngeom > 0


def test_the_version_is_the_same_wherever_it_stands():
    root = Path(__file__).parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    citation = (root / "CITATION.cff").read_text("utf-8").splitlines()
    assert project["version"] == fieldgym.__version__
    assert f"version: {fieldgym.__version__}" in citation
