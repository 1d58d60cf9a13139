"""The site's build is strict. `make docs` builds the real one; these build small ones."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def build(folder, home):
    """Build a site of this home page, with the project's own script and configuration."""
    (folder / "docs").mkdir(exist_ok=True)
    for name in ("make_site.py", "site.css"):
        shutil.copy(ROOT / "docs" / name, folder / "docs")
    config, _ = (ROOT / "mkdocs.yml").read_text(encoding="utf-8").split("\nnav:\n")
    (folder / "mkdocs.yml").write_text(f"{config}\nnav: [index.md]\n", encoding="utf-8")
    (folder / "docs/index.md").write_text(f"# Home\n\n{home}\n", encoding="utf-8")
    command = [sys.executable, str(folder / "docs/make_site.py")]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_links_out_of_docs_details_and_tables_work(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/dive.py").write_text("depth = 30")
    table = "| a |\n|---|\n| `b\\|c` |"
    home = f"[All](../scripts)\n\n<details><summary>More</summary>\n\n{table}\n\n</details>"
    result = build(tmp_path, home)
    assert result.returncode == 0, result.stderr

    page = tmp_path / "site/index.html"
    assert re.search(r"(?s)<details.*<td><code>b\|c</code>.*</details>", page.read_text("utf-8"))
    for label in ("All", "<code>dive.py</code>"):
        page = page.parent / re.search(f'href="([^"]+)">{label}<', page.read_text("utf-8"))[1]
    assert "depth" in page.read_text("utf-8")


def test_a_broken_anchor_fails(tmp_path):
    result = build(tmp_path, "[Here](#nowhere)")
    assert result.returncode and "anchor does not exist" in result.stderr


@pytest.mark.parametrize(
    ("home", "fault"),
    [
        ("[Gone](../gone.py)", "gone.py leads nowhere"),
        ("Prose\n| a |\n|---|", "came out as prose"),
        ('<img src="//localhost/far.png">', "fetches //localhost/far.png"),
    ],
)
def test_a_fault_fails(home, fault, tmp_path):
    result = build(tmp_path, home)
    assert result.returncode and fault in result.stderr


def test_a_page_that_the_nav_lacks_fails(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/stray.md").write_text("# Stray")
    result = build(tmp_path, "")
    assert result.returncode and "stray.md is missing from the nav" in result.stderr
