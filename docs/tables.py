"""Fills in the tables of the docs from the code: `python docs/tables.py [PAGE ...]`.

A page marks a place with `<!-- tables: PlugInsert-v0 -->` or `<!-- settings: module:ConfigClass -->`, and ends it
with `<!-- /tables -->`.
"""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from fieldgym.envs.core.layout import Layout
from fieldgym.envs.core.registry import lookup, resolve
from fieldgym.io.config import Config

MARKED = re.compile(r"(<!-- (tables|settings): (\S+) -->\n).*?(<!-- /tables -->)", re.DOTALL)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def channel_rows(layout: Layout) -> list[list[object]]:
    rows: list[list[object]] = []
    for channel in layout.channels:
        where = layout.slices[channel.name]
        rows.append(
            [f"`{channel.name}`", f"{where.start}:{where.stop}", channel.doc, f"±{channel.bound:g}"]
        )
    return rows


def shown(value: object) -> str:
    if isinstance(value, tuple):
        text = f"[{', '.join(map(shown, value))}]"
        return text if len(text) < 70 else f"{len(value)} entries"
    return (
        f"{value:.10g}"
        if type(value) is int
        else f"{value:.4g}"
        if type(value) is float
        else json.dumps(value, default=str)
    )


def settings_table(standard: Config, **presets: Config) -> str:
    others = [{leaf.name: leaf.value for leaf in preset.leaves()} for preset in presets.values()]
    rows = []
    for name, value, doc, fixed in standard.leaves():
        changes = ["" if other.get(name) == value else shown(other.get(name)) for other in others]
        rows.append(
            [f"`{name}`", shown(value), *changes, doc + (" (fixed)" if fixed and presets else "")]
        )
    return table(
        ["Setting", "Standard" if presets else "Default", *map(str.title, presets), "Meaning"], rows
    )


def task_tables(id: str) -> str:
    entry = lookup(id)
    task = entry.task_class()(entry.make_config())
    task.build()
    observations, actions = Layout(task.observation_channels()), Layout(task.action_channels())
    presets = {level: entry.make_config(level) for level in ("easy", "hard")}
    sections = {
        "Observation": table(["Name", "Slice", "Meaning", "Bound"], channel_rows(observations)),
        "Action": table(["Name", "Slice", "Meaning"], [row[:3] for row in channel_rows(actions)]),
        "Reward": table(
            ["In `info`", "Meaning"],
            [[f"`reward_{name}`", doc] for name, doc in task.reward_terms.items()],
        ),
        "Failures": table(
            ["In `info`", "Meaning"],
            [[f"`failure_{name}`", doc] for name, doc in task.failure_causes.items()],
        ),
        "Settings": settings_table(task.config, **presets),
    }
    return "".join(
        f"## {title}\n\n{text}\n" for title, text in sections.items() if text.count("\n") > 2
    )


def filled(text: str) -> str:
    def fill(match: re.Match[str]) -> str:
        if match[2] == "tables":
            return match[1] + task_tables(match[3]) + match[4]
        config = resolve(match[3])
        return (
            match[1] + settings_table(config if isinstance(config, Config) else config()) + match[4]
        )

    return MARKED.sub(fill, text)


if __name__ == "__main__":
    for page in (
        map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(Path(__file__).parent.rglob("*.md"))
    ):
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
