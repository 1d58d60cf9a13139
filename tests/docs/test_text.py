"""What the pages say outside their blocks of code."""

import re
import runpy

from fieldgym.envs.core.registry import entries

from .pages import PAGES, ROOT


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


def test_the_scripts_that_the_pages_name_exist():
    script = re.compile(r"\b(?:benchmarks|examples)/[\w/]+\.py")
    named = [(page, name) for page in PAGES for name in script.findall(page.read_text("utf-8"))]
    assert [f"{page.name}: {name}" for page, name in named if not (ROOT / name).exists()] == []
