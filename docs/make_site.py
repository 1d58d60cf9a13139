"""Builds the site into `site/`, and fails at any fault: `python docs/make_site.py`.

The pages are written to be read on a forge, and link to files all over the repository. So the site
is built from a copy of them, in which such a link leads to a page that shows the file.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pygments.lexers import find_lexer_class_for_filename

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
SITE = ROOT / "site"
CONFIG = yaml.safe_load((ROOT / "mkdocs.yml").read_text(encoding="utf-8"))
COPY = ROOT / CONFIG["docs_dir"]

LINK = re.compile(r'(?P<opening>\]\(|href="|src=")(?P<path>[^)#:"\s]+)(?=[)#"])')
CODE = re.compile(r"(^ *```.*?^ *```|`[^`\n]+`)", re.DOTALL | re.MULTILINE)
# A forge lets a table or a list follow a paragraph at once. The site takes it for more prose.
UNRENDERED = re.compile(r"<p>(?:(?!</p>).)*?^(\||[-*] |1\. )", re.DOTALL | re.MULTILINE)
FETCHED = re.compile(r'<(?:script|link|img)\b[^>]*\b(?:src|href)="((?:https?:)?//[^"]*)')
PICTURES = {".gif", ".jpg", ".png", ".svg"}
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n\n"


def place(path: Path) -> Path:
    """Where a file or folder of the repository is in the copy."""
    if path.is_relative_to(DOCS) and path.suffix in {".md", *PICTURES}:
        return COPY / path.relative_to(DOCS)
    suffix = "" if path.suffix in {".md", *PICTURES} else ".md"
    return COPY / "repository" / f"{path.relative_to(ROOT)}{suffix}"


def as_markdown(path: Path) -> str:
    """A page as it is, a folder as a list, and any other file as code."""
    title = f"# {path.relative_to(ROOT).as_posix()}\n\n".replace("_", r"\_")
    if path.is_dir():
        names = [each.name for each in sorted(path.iterdir()) if is_shown(each)]
        return title + "".join(f"- [`{name}`]({path.name}/{name})\n" for name in names)
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return in_the_sites_dialect(text)
    lexer = find_lexer_class_for_filename(path.name)
    return f"{title}`````{lexer.aliases[0] if lexer else 'text'}\n{text.rstrip()}\n`````\n"


def in_the_sites_dialect(markdown: str) -> str:
    def folded(details: re.Match[str]) -> str:
        inside = details[1].replace("\n## ", "\n#### ")  # which keeps it out of the contents
        return f'<details class="note" markdown="1">{inside}</details>'

    # In a table, a forge needs a bar in code to be escaped, and the site shows the backslash.
    markdown = re.sub(r"`[^`\n]+`", lambda code: code[0].replace(r"\|", "|"), markdown)
    return re.sub(r"<details>(.*?)</details>", folded, markdown, flags=re.DOTALL)


def is_shown(path: Path) -> bool:
    """Whether this is a picture or a text file."""
    return path.is_file() and (path.suffix in PICTURES or b"\0" not in path.read_bytes())


def relinked(markdown: str, source: Path) -> tuple[str, list[Path]]:
    """The page of `source` with its links pointed at the copies, and what they led to before."""
    targets = []

    def relink(link: re.Match[str]) -> str:
        target = (source.parent / link["path"]).resolve()
        targets.append(target)
        if ROOT not in target.parents:
            return link[0]
        address = os.path.relpath(place(target), place(source).parent)
        return link["opening"] + Path(address).as_posix()

    pieces = CODE.split(markdown)
    pieces[::2] = [LINK.sub(relink, prose) for prose in pieces[::2]]
    return "".join(pieces), targets


def copy_pages(pages: list[Path]) -> Iterator[str]:
    """Copy the pages and all that their links reach. Yields the links that lead nowhere."""
    shutil.rmtree(COPY, ignore_errors=True)
    COPY.mkdir(parents=True)
    for name in CONFIG["extra_css"]:
        shutil.copy(DOCS / name, COPY)
    waiting = list(pages)
    while waiting:
        source = waiting.pop()
        copy = place(source)
        if copy.exists():
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix in PICTURES:
            shutil.copy(source, copy)
            continue
        markdown = as_markdown(source)
        if source.is_dir() or source.suffix == ".md":
            markdown, targets = relinked(markdown, source)
            for target in targets:
                if ROOT in target.parents and target.exists():
                    waiting.append(target)
                else:
                    yield f"{source.relative_to(ROOT)}: a link to {target} leads nowhere"
        copy.write_text(markdown if source in pages else UNSEARCHED + markdown, encoding="utf-8")


def in_nav(entry: Any) -> Iterator[Path]:
    """The pages in the nav, or in a part of it."""
    if isinstance(entry, str):
        yield DOCS / entry
    else:
        for each in entry.values() if isinstance(entry, dict) else entry:
            yield from in_nav(each)


def nav_faults(pages: list[Path]) -> Iterator[str]:
    listed = set(in_nav(CONFIG["nav"]))
    for page in sorted(listed.symmetric_difference(pages)):
        fault = "is in the nav of mkdocs.yml, and is no page"
        if page not in listed:
            fault = "is missing from the nav of mkdocs.yml"
        yield f"{page.relative_to(ROOT)} {fault}"


def html_faults() -> Iterator[str]:
    for page in sorted(SITE.rglob("*.html")):
        html = page.read_text(encoding="utf-8")
        name = page.relative_to(ROOT)
        for start in UNRENDERED.findall(html):
            yield f"{name}: a table or list ({start!r}) came out as prose: put a blank line above"
        for address in FETCHED.findall(html):
            yield f"{name} fetches {address}"


def faults() -> Iterator[str]:
    """Build the site, and yield all that is wrong with it."""
    pages = sorted(DOCS.rglob("*.md"))
    yield from nav_faults(pages)
    yield from copy_pages(pages)
    build = [sys.executable, "-m", "zensical", "build", "--strict", "--clean"]
    if subprocess.run(build, cwd=ROOT, check=False).returncode:
        yield "Zensical failed, as it says above"
    yield from html_faults()


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
