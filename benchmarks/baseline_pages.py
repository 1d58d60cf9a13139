"""The tables and plots of the docs that follow from the published results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pages import ROOT, publish

from fieldgym.benchmark import estimates, tables
from fieldgym.benchmark.estimates import Estimate
from fieldgym.benchmark.results import Result, Results
from fieldgym.benchmark.rows import Row, oracle_result, published_rows
from fieldgym.benchmark.suite import DIFFICULTIES, VARIANT, Suite, results_path, suite_of
from fieldgym.benchmark.tables import Table, percent, success_cell
from fieldgym.envs.core.registry import Entry, entries

PAGE = "docs/baselines.md"
PLOTS = ROOT / "docs" / "images" / "baselines"
OPEN_FROM = 0.1  # the gap in success, from which a problem counts as open
NAMED_FAILURES = 3
#: The README's rows.
HEADLINES = (
    *("PlugInsert-v1", "PlugMission-v1", "PlugTeam-v1"),
    *("HapticExplore-v1", "TactileGrasp-v1", "BrailleRead-v0"),
    *("TunnelSearch-v1", "EVConvoy-v1", "EVEcoDrive-v0"),
)


class Task(NamedTuple):
    """All that is published of one id."""

    entry: Entry
    suite: Suite
    rows: list[Row]
    variants: list[Row]

    @classmethod
    def of(cls, entry: Entry) -> "Task":
        suite = suite_of(entry)
        rows = published_rows(suite, Results.load(results_path(entry)).results)
        variants = [row for row in rows if row.baseline.role == VARIANT]
        return cls(entry, suite, [row for row in rows if row not in variants], variants)

    @property
    def page(self) -> Path:
        """The one that has its channels."""
        mark = f"<!-- tables: {self.entry.name} -->"
        pages = sorted((ROOT / "docs" / "envs").glob("*.md"))
        return next(page for page in pages if mark in page.read_text("utf-8"))

    def link(self, page: str = "") -> str:
        """To its section of the baselines."""
        return f"[{self.entry.name}]({page}#{self.entry.name.lower()})"

    def best(self, difficulty: str, roles: Sequence[str]) -> Row | None:
        """The row that wins most. Only a blind one may have settings of its own."""
        rows = [
            row
            for row in self.rows
            if row.baseline.role in roles and row.at(difficulty)
            if row.baseline.role == "blind" or not row.baseline.settings
        ]
        return max(rows, key=lambda row: estimates.success(row.at(difficulty)).value, default=None)


def is_current(entry: Entry) -> bool:
    """Whether no later version of the task is registered."""
    task, version = entry.name.rsplit("-v", 1)
    return f"{task}-v{int(version) + 1}" not in {each.name for each in entries()}


def published_tasks() -> list[Task]:
    return [Task.of(entry) for entry in entries() if entry.id.startswith("fieldgym/")]


def blocks(tasks: Sequence[Task]) -> Iterator[tuple[str, str, str]]:
    """The page, the name and the text of each marked place."""
    current = [task for task in tasks if is_current(task.entry)]
    yield PAGE, "open", open_problems(current)
    yield PAGE, "scores", open_scores(current)
    yield PAGE, "tasks", "".join(map(section, current))
    yield PAGE, "earlier", earlier_versions([task for task in tasks if task not in current])
    yield PAGE, "versions", versions(tasks)
    yield "README.md", "headlines", headlines(current)
    for task in current:
        yield task.page.relative_to(ROOT).as_posix(), "details", details(task)


def write_pages() -> None:
    from fieldgym.benchmark.plot import draw

    tasks = published_tasks()
    for page, name, text in blocks(tasks):
        publish(page, name, text)
    PLOTS.mkdir(exist_ok=True)
    for task in tasks:
        if is_current(task.entry):
            draw([PLOTS / f"{task.entry.name}.png"], task.entry.name, task.rows)


def linked_table(cells: list[list[str]]) -> str:
    """A table whose cells are Markdown already."""
    header, *body = cells
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))


def gap(task: Task, difficulty: str, roles: Sequence[str]) -> tuple[Row, Estimate]:
    """The best row of some roles, and how far it is behind the oracle."""
    best = task.best(difficulty, roles)
    oracle = oracle_result(task.rows, difficulty)
    return best, estimates.success_gap(best.at(difficulty), oracle)


def open_problems(tasks: Sequence[Task]) -> str:
    fair = ("simple", "scripted", "learned")
    lines = []
    for task in sorted(tasks, key=lambda task: -gap(task, "hard", fair)[1].value):
        standard, hard = (gap(task, difficulty, fair) for difficulty in DIFFICULTIES)
        learned = gap(task, "hard", ("learned",))
        cells = [f"{percent(behind)}, `{row.baseline.name}`" for row, behind in (standard, hard)]
        lines.append([task.link(), verdict(hard[1]), *cells, percent(learned[1])])
    header = [
        "Task",
        "Success at hard is",
        "Gap at standard",
        "Gap at hard",
        "Gap of the best network at hard",
    ]
    return linked_table([header, *lines])


def verdict(behind: Estimate) -> str:
    if behind.low <= 0:
        return "solved"
    return "**open**" if behind.value >= OPEN_FROM else "nearly solved"


def open_scores(tasks: Sequence[Task]) -> str:
    lines = []
    for task in tasks:
        if task.suite.score:
            cells = [least_excess(task, difficulty) for difficulty in DIFFICULTIES]
            lines.append([task.link(), task.suite.score.title, *cells])
    return linked_table([["Task", "Score", "At standard, %", "At hard, %"], *lines])


def least_excess(task: Task, difficulty: str) -> str:
    """With the policy's success, since a score says nothing of the episodes that it lost."""
    found = [
        (excess, row.baseline.name, estimates.success(row.at(difficulty)).value)
        for row in task.rows
        if row.baseline.role != "oracle" and (excess := tables.excess(row, task.rows, difficulty))
    ]
    excess, name, rate = min(found)
    return f"{percent(excess, '+')}, `{name}`, which wins {rate:.0%}"


def section(task: Task) -> str:
    name = task.entry.name
    page = task.page.relative_to(ROOT / "docs").as_posix()
    made = [how_made(row) for row in task.rows if row.baseline.how]
    made += [f"- No {role} policy: {reason}." for role, reason in task.suite.absent.items()]
    return "\n".join(
        [
            f"### {name}\n",
            f"[{task.entry.summary}]({page}).\n",
            tables.comparison(task.rows, task.suite.score).markdown(),
            f"![{name}: success, and any learning curves](images/baselines/{name}.png)\n",
            *made,
            "\n",
        ]
    )


def how_made(row: Row) -> str:
    line = f"- `{row.label}`: {row.baseline.how}."
    return line if row.baseline.policy else f"{line} Not shipped."


def earlier_versions(tasks: Sequence[Task]) -> str:
    header = ["Task", "Episodes", *(f"`{row.label}`, %" for row in tasks[0].rows)]
    lines = [
        [task.entry.name, str(task.suite.episodes)]
        + [success_cell(row, "standard") for row in task.rows]
        for task in tasks
    ]
    return linked_table([header, *lines])


def versions(tasks: Sequence[Task]) -> str:
    results = [each for task in tasks for row in task.rows for each in row.results]
    used = {package: set() for package in results[0].versions}
    for result in results:
        for package, version in result.versions.items():
            used[package].add(version)
    listed = ", ".join(f"{package} {' and '.join(sorted(each))}" for package, each in used.items())
    return f"Measured with {listed}. The first episode's seed is {results[0].first_seed}.\n"


def headlines(tasks: Sequence[Task]) -> str:
    kinds = {
        "Simple": ("simple",),
        "Scripted": ("scripted",),
        "Blind": ("blind",),
        "Learned": ("learned",),
        "Oracle": ("oracle",),
    }
    by_name = {task.entry.name: task for task in tasks}
    lines = [
        [by_name[name].link(PAGE), *(best_rates(by_name[name], roles) for roles in kinds.values())]
        for name in HEADLINES
    ]
    return linked_table([["Success at standard / hard, %", *kinds], *lines])


def best_rates(task: Task, roles: Sequence[str]) -> str:
    rows = [(task.best(difficulty, roles), difficulty) for difficulty in DIFFICULTIES]
    rates = [estimates.success(row.at(difficulty)).value for row, difficulty in rows if row]
    return " / ".join(f"{100 * rate:.0f}" for rate in rates)


def details(task: Task) -> str:
    """For the task's own page: what each policy costs and how it fails, and the variants."""
    columns = task.suite.columns
    header = ["Policy", *(column["title"] for column in columns)]
    header += [f"Failures at {difficulty}" for difficulty in DIFFICULTIES]
    lines = [
        [
            row.label + (f", seed {first.training.seed}" if row.seeds > 1 else ""),
            *(figure(first, column) for column in columns),
            *(failures(row.at(difficulty)[0]) for difficulty in DIFFICULTIES),
        ]
        for row in task.rows
        for first in row.at("standard")[:1]
        if row.baseline.role != "random"
    ]
    text = Table([header, *lines]).markdown()
    if task.variants:
        text += "\nWith other settings:\n\n" + variants(task)
    return text


def variants(task: Task) -> str:
    columns = {
        "Policy": [row.label for row in task.variants],
        "Episodes": [str(row.episodes) for row in task.variants],
    }
    for difficulty in DIFFICULTIES:
        cells = [success_cell(row, difficulty) for row in task.variants]
        columns[f"Success at {difficulty}, %"] = cells
    for column in task.suite.columns[:1]:
        columns[column["title"]] = [figure(row.at("standard")[0], column) for row in task.variants]
    return Table.of_columns(columns).markdown()


def figure(result: Result, column: dict[str, Any]) -> str:
    """A cell of a column, as a task's file describes that.

    A `metric` is a mean over the successes, or with `over = "all"` over all episodes. A `load` is
    the 95th percentile and the worst of the successes. `factor` and `format` are optional.
    """
    if "load" in column:
        load = result.figures["success_loads"].get(column["load"], {})
        values = [load.get("percentile_95"), load.get("worst")]
    else:
        means = result.figures["metrics" if column.get("over") == "all" else "success_metrics"]
        values = [means.get(column["metric"])]
    scaled = [column.get("factor", 1) * value for value in values if value is not None]
    return " / ".join(format(value, column.get("format", ".1f")) for value in scaled)


def failures(result: Result) -> str:
    counts = list(result.figures["failures"].items())
    named = [f"{cause} {count}" for cause, count in counts[:NAMED_FAILURES]]
    if others := sum(count for _, count in counts[NAMED_FAILURES:]):
        named.append(f"others {others}")
    return ", ".join(named)
