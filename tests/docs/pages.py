"""The manual's pages, and the blocks of code on them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

# Three groups of like cost, each with a test file, so that parallel workers can share them.
LESSONS = [DOCS / "tutorial.md", *sorted(DOCS.glob("your-*.md")), DOCS / "to-the-pool.md"]
TASK_PAGES = [page for page in PAGES if page.parent == DOCS / "envs"]
OTHER_PAGES = [page for page in PAGES if page not in LESSONS + TASK_PAGES]

_MARK = re.compile(r"<!-- not run: (\S.*?) -->")
_FILE_NAME = re.compile(r"# ([\w./-]+\.(?:toml|py))\n")


class Block(NamedTuple):
    language: str
    code: str
    line: int  # of the page, on which its fence opens
    excuse: str | None  # why it is not run

    @property
    def file_name(self) -> str | None:
        """The file that it shows, if its first line names one."""
        named = _FILE_NAME.match(self.code)
        return named[1] if named else None


def blocks(page: Path) -> Iterator[Block]:
    """A page's blocks in order, also those inside lists and quotations."""
    excuse = None
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type in ("fence", "code_block"):
            language = token.info.partition(" ")[0]
            yield Block(language, token.content, token.map[0] + 1, excuse)
        mark = _MARK.fullmatch(token.content.strip()) if token.type == "html_block" else None
        excuse = mark[1] if mark else None


def title(page: Path) -> str:
    """A page's name in the id of a test."""
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")
