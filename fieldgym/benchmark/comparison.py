"""A user's results beside the published ones, and the folder that they are written to."""

import contextlib
import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

import fieldgym
from fieldgym.agents.loading import shipped
from fieldgym.benchmark import tables
from fieldgym.benchmark.conditions import SEED, Conditions
from fieldgym.benchmark.results import Result, Results
from fieldgym.benchmark.rows import Row, own_rows, published_rows, settings_text
from fieldgym.benchmark.suite import DIFFICULTIES, VARIANT, is_published, results_path, suite_of
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.io.atomic import write_text
from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.folders import locked

RESULTS = "results.json"

_UNFINISHED = "unfinished.json"
_MARKDOWN = "table.md"
_CSV = "table.csv"
_LATEX = "table.tex"
_PLOTS = ("plot.png", "plot.pdf")
_ENOUGH_SEEDS = 5


def reserved(folder: Path, overwrite: bool) -> contextlib.AbstractContextManager[None]:
    """Keep other writers out of a comparison's folder, and refuse one that holds an earlier."""

    def require_new() -> None:
        for name in (RESULTS, _MARKDOWN, _CSV, _LATEX, *_PLOTS):
            path = folder / name
            if path.exists() and not overwrite:
                raise InputError(f"{path} exists: add --overwrite, or choose another --out")

    return locked(folder, require_new)


class Comparison:
    """Gathers results, and shows them.

    Args:
        entry: the task.
        difficulties: those to show.
        episodes: how many of the first episodes count; by default as many as are published.
    """

    def __init__(self, entry: Entry, difficulties: Sequence[str], episodes: int | None) -> None:
        self._entry = entry
        self._suite = suite_of(entry)
        self.difficulties = difficulties
        self.episodes = episodes or self._suite.episodes
        self._own: list[Result] = []
        self._published = Results(entry.id)
        if is_published(entry):
            self._published = Results.load(results_path(entry))

    def add(self, result: Result) -> None:
        """Take in a new result. It replaces its row's earlier one of that network or that path."""
        self._own = [each for each in self._own if not _is_superseded(each, result)]
        self._own.append(result)

    def add_file(self, path: Path, prefix: str = "") -> None:
        """Take in an earlier comparison's results, which must be of the task as it is today.

        Args:
            path: its `results.json`.
            prefix: a name to put before those of its rows.
        """
        stored = Results.load(path)
        if stored.task != self._entry.id:
            raise InputError(f"{path} has results of {stored.task}, not of {self._entry.id}")
        if change := self._first_change(stored, DIFFICULTIES):
            raise InputError(f"{path}: the task has changed since, so measure again ({change})")
        if any(each.first_seed != str(evaluation_seed(SEED)) for each in stored.results):
            raise InputError(f"{path}: its results are not of the benchmark's episodes")
        if not self._shown(stored.results):
            raise InputError(f"{path} has no results at {' or '.join(self.difficulties)}")
        if any(each.versions.get("fieldgym") != fieldgym.__version__ for each in stored.results):
            warn_of(path, "was measured with another version of fieldgym.")

        results = stored.results
        if prefix:
            results = [dataclasses.replace(one, name=f"{prefix}: {one.name}") for one in results]
        known = {_subject(each) for each in self._own}
        results = [each for each in results if _subject(each) not in known]
        for name in sorted({each.name for each in results} & {each.name for each in self._own}):
            warn_of(path, f"adds seeds to the row {name}. NAME={path} would keep them apart.")
        self._own += results

    def require_rows(self, coming: Sequence[str]) -> None:
        """Refuse a table that would be empty, and warn of baselines that no longer hold.

        Args:
            coming: the policies that are yet to be measured.
        """
        name = self._entry.name
        has_own = bool(coming or self._own)
        if not self._shown(self._published.results):
            lack = f"has no published baselines at {' or '.join(self.difficulties)}"
            if not has_own:
                raise InputError(f"{name} {lack}: give a policy or a run folder")
            if not set(coming) & set(shipped(self._entry)):
                warn_of(name, f"{lack}. Give `scripted` or `random` too, to measure those.")
        elif has_own and (change := self._first_change(self._published, self.difficulties)):
            warn_of(name, f"differs from the task that the baselines were measured on ({change}).")

    def rows(self) -> list[Row]:
        """The baselines, then the user's. A variant is there only if a user has its settings."""
        own = own_rows(self._shown(self._own))
        own_settings = [row.baseline.settings for row in own if row.baseline.settings]
        published = [
            row
            for row in published_rows(self._suite, self._shown(self._published.results))
            if row.baseline.role != VARIANT or row.baseline.settings in own_settings
        ]
        return [*published, *own]

    def text(self) -> str:
        """For a terminal: the table, and what a reader must know of it."""
        rows = self.rows()
        return _with_notes(tables.comparison(rows, self._suite.score).text(), self._notes(rows))

    def write(self, folder: Path) -> None:
        """Write every file into a folder that is `reserved`, the dearest first."""
        from fieldgym.benchmark.plot import draw

        self._save(folder / RESULTS)
        rows = self.rows()
        table = tables.comparison(rows, self._suite.score)
        notes = self._notes(rows)
        write_text(folder / _MARKDOWN, _with_notes(table.markdown(), notes) + "\n")
        write_text(folder / _LATEX, table.latex(notes))
        tables.write_numbers(folder / _CSV, rows)
        draw([folder / name for name in _PLOTS], self._entry.name, rows)

    def keep_unfinished(self, folder: Path) -> Path | None:
        """Save the results so far, if there are any, apart from a finished comparison's."""
        if not self._own:
            return None
        self._save(folder / _UNFINISHED)
        return folder / _UNFINISHED

    def _save(self, path: Path) -> None:
        """All of a user's results, whichever difficulties and episodes are shown."""
        levels = dict.fromkeys(each.difficulty for each in self._own)
        conditions = {each: Conditions.of(self._entry, each) for each in levels}
        Results(self._entry.id, conditions, self._own).save(path)

    def _shown(self, results: Iterable[Result]) -> list[Result]:
        wanted = (each for each in results if each.difficulty in self.difficulties)
        return [each.shortened(self.episodes) for each in wanted]

    def _first_change(self, stored: Results, difficulties: Sequence[str]) -> str:
        for difficulty in difficulties:
            conditions = stored.conditions.get(difficulty)
            if conditions and (changes := conditions.changes(self._entry, difficulty)):
                return f"at {difficulty}, {changes[0]}"
        return ""

    def _notes(self, rows: Sequence[Row]) -> list[str]:
        notes = ["Brackets hold 95% intervals."]
        if any(row.seeds > 1 for row in rows):
            notes.append(
                "A row of several seeds has their interquartile mean, with a bootstrap interval. "
                f"Under {_ENOUGH_SEEDS} seeds, that interval tends to be too narrow."
            )
        if any(row.seeds > 1 and row.steps for row in rows):
            notes.append("Steps and minutes are medians over the seeds.")
        if any(row.minutes for row in rows):
            notes.append("Minutes are CPU time for the baselines, and clock time for your runs.")
        if self._published.results and any(each.settings for each in self._own):
            notes.append(
                "Some of your rows have settings of their own, shown after their names. Baselines "
                "without them solved another problem: give `scripted` or `oracle` and the same "
                "`--set` to measure those on yours."
            )
        return notes


def _with_notes(table: str, notes: Sequence[str]) -> str:
    return "\n".join([table, *(f"- {note}" for note in notes)])


def _place(result: Result) -> tuple[str, str, str]:
    """The cell of the table to which a result belongs."""
    return result.name, settings_text(result.settings), result.difficulty


def _subject(result: Result) -> tuple[str, ...]:
    """What was measured. A network is known by its content, and any other policy by its name."""
    return *_place(result), result.sha256 or result.policy


def _is_superseded(old: Result, new: Result) -> bool:
    """By the same network, or by what now lies at its path, as after a run is resumed."""
    return _subject(old) == _subject(new) or (_place(old), old.policy) == (_place(new), new.policy)
