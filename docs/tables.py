"""Fills in the tables of the docs from the code: `python docs/tables.py [PAGE ...]`.

A page marks a place with `<!-- tables: PlugInsert-v0 -->` or
`<!-- settings: module:ConfigClass -->`, and ends it with `<!-- /tables -->`.
"""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fieldgym.envs.core.layout import Layout
from fieldgym.envs.core.registry import lookup, resolve
from fieldgym.io.config import Config

MARKED = re.compile(
    r"(?P<opening><!-- (?P<kind>tables|settings): (?P<name>\S+) -->\n)"
    r".*?(?P<closing><!-- /tables -->)",
    re.DOTALL,
)
LONGEST_LIST = 69  # characters; a longer one is shown as a count


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        rule = ["---"] * len(self.header)
        text = ""
        for row in (self.header, rule, *self.rows):
            cells = [cell.replace("|", "\\|") for cell in row]
            text += f"| {' | '.join(cells)} |\n"
        return text


def shown(value: object) -> str:
    """A setting's value as a cell."""
    if isinstance(value, tuple):
        text = f"[{', '.join(map(shown, value))}]"
        return text if len(text) <= LONGEST_LIST else f"{len(value)} entries"
    if type(value) is int:
        return f"{value:.10g}"
    if type(value) is float:
        return f"{value:.4g}"
    return json.dumps(value, default=str)


def channel_table(layout: Layout, with_bounds: bool) -> Table:
    header = ["Name", "Slice", "Meaning"]
    if with_bounds:
        header.append("Bound")
    rows = []
    for channel in layout.channels:
        where = layout.slices[channel.name]
        row = [f"`{channel.name}`", f"{where.start}:{where.stop}", channel.doc]
        if with_bounds:
            row.append(f"±{channel.bound:g}")
        rows.append(row)
    return Table(header, rows)


def info_table(prefix: str, meanings: Mapping[str, str]) -> Table:
    rows = [[f"`{prefix}{name}`", meaning] for name, meaning in meanings.items()]
    return Table(["In `info`", "Meaning"], rows)


def settings_table(standard: Config, **presets: Config) -> Table:
    """Every setting, with a column for each preset that shows where it differs."""
    preset_values = [values_of(preset) for preset in presets.values()]
    rows = []
    for leaf in standard.leaves():
        row = [f"`{leaf.name}`", shown(leaf.value)]
        for values in preset_values:
            value = values.get(leaf.name)
            row.append("" if value == leaf.value else shown(value))
        remark = " (fixed)" if leaf.fixed and presets else ""
        rows.append([*row, leaf.doc + remark])
    columns = ["Standard", *map(str.title, presets)] if presets else ["Default"]
    return Table(["Setting", *columns, "Meaning"], rows)


def values_of(config: Config) -> dict[str, object]:
    return {leaf.name: leaf.value for leaf in config.leaves()}


def task_sections(id: str) -> str:
    """The tables of a task's page, each under its heading. Empty ones are left out."""
    entry = lookup(id)
    task = entry.task_class()(entry.make_config().drawn({}))
    task.build()
    presets = {level: entry.make_config(level) for level in ("easy", "hard")}
    tables = {
        "Observation": channel_table(Layout(task.observation_channels()), with_bounds=True),
        "Action": channel_table(Layout(task.action_channels()), with_bounds=False),
        "Reward": info_table("reward_", task.reward_terms),
        "Failures": info_table("failure_", task.failure_causes),
        "Settings": settings_table(entry.make_config(), **presets),
    }
    return "".join(
        f"## {title}\n\n{table.markdown()}\n" for title, table in tables.items() if table.rows
    )


def config_section(name: str) -> str:
    """The table of "module:name", which is a config or its class."""
    found = resolve(name)
    config = found if isinstance(found, Config) else found()
    return settings_table(config).markdown()


def filled(text: str) -> str:
    """A page with all its marked places filled in."""

    def fill(place: re.Match[str]) -> str:
        content_for = task_sections if place["kind"] == "tables" else config_section
        return place["opening"] + content_for(place["name"]) + place["closing"]

    return MARKED.sub(fill, text)


if __name__ == "__main__":
    named_pages = [Path(argument) for argument in sys.argv[1:]]
    for page in named_pages or sorted(Path(__file__).parent.rglob("*.md")):
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
