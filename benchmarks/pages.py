"""Writing a table into the docs, between `<!-- benchmark: NAME -->` and `<!-- /benchmark -->`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from fieldgym.io.atomic import write_text

ROOT = Path(__file__).parents[1]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table. Each row is printed as it comes."""
    text = ""
    for part in ([header, ["---"] * len(header)], rows):
        for row in part:
            line = f"| {' | '.join(row)} |\n"
            print(line, end="", flush=True)
            text += line
    return text


def publish(page: str, name: str, text: str) -> None:
    marked = re.compile(f"(<!-- benchmark: {name} -->\n).*?(<!-- /benchmark -->)", re.DOTALL)
    content, places = marked.subn(
        lambda match: match[1] + text + match[2], (ROOT / page).read_text(encoding="utf-8")
    )
    if not places:
        raise LookupError(f"{page} has no place marked for {name!r}")
    write_text(ROOT / page, content)
    print(f"Wrote it into {page}\n", flush=True)
