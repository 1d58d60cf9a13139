import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from fieldgym.envs.core.registry import entries

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_tables_are_those_of_the_code():
    filled = runpy.run_path(str(ROOT / "docs" / "tables.py"))["filled"]
    texts = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
    assert [name for name, text in texts.items() if filled(text) != text] == [], (
        "run: python docs/tables.py"
    )
    for entry in entries():
        assert not entry.id.startswith("fieldgym/") or f"<!-- tables: {entry.name} -->" in "".join(
            texts.values()
        )


def test_links_lead_somewhere():
    target = re.compile(r'(?:\]\(|href="|src=")([^)#:"]+)[)#"]')
    links = [
        (page, link) for page in PAGES for link in target.findall(page.read_text(encoding="utf-8"))
    ]
    assert [
        f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()
    ] == []


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/training.md"])
def test_the_code_on_a_page_runs(page, tmp_path):
    code = "\n".join(
        re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    )
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert code and result.returncode == 0, result.stderr
