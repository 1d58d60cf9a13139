"""A user's results beside the published ones, and the folder that they are written to."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from fieldgym.benchmark import tables
from fieldgym.benchmark.conditions import SEED, Conditions
from fieldgym.benchmark.results import Result, Results
from fieldgym.benchmark.rows import Row, own_rows, published_rows, settings_text
from fieldgym.benchmark.suite import VARIANT, is_published, results_path, suite_of
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.io.atomic import write_text
from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.folders import locked

_RESULTS = "results.json"
_MARKDOWN = "table.md"
_CSV = "table.csv"
_LATEX = "table.tex"
_PLOTS = ("plot.png", "plot.pdf")
_ENOUGH_SEEDS = 5


def reserved(folder: Path, overwrite: bool) -> contextlib.AbstractContextManager[None]:
    """Keep other writers out of a comparison's folder, and refuse one that holds an earlier."""

    def require_new() -> None:
        for name in (_RESULTS, _MARKDOWN, _CSV, _LATEX, *_PLOTS):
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

    def add(self, results: Iterable[Result]) -> None:
        """Take in a user's results. One replaces an earlier one of the same policy in its row."""
        self._own = list({_subject(each): each for each in (*self._own, *results)}.values())

    def add_file(self, path: Path) -> None:
        """Take in an earlier comparison's results, which must be of the task as it is today."""
        stored = Results.load(path)
        if stored.task != self._entry.id:
            raise InputError(f"{path} has results of {stored.task}, not of {self._entry.id}")
        if change := self._first_change(stored):
            raise InputError(f"{path}: the task has changed since, so measure again ({change})")
        if any(each.first_seed != str(evaluation_seed(SEED)) for each in stored.results):
            raise InputError(f"{path}: its results are not of the benchmark's episodes")
        wanted = [each for each in stored.results if each.difficulty in self.difficulties]
        if not wanted:
            raise InputError(f"{path} has no results at {' or '.join(self.difficulties)}")
        self.add(wanted)

    def require_rows(self, coming: int) -> None:
        """Refuse a table that would be empty, and warn of baselines that no longer hold.

        Args:
            coming: how many results are yet to be measured.
        """
        name = self._entry.name
        has_own = bool(coming or self._own)
        if not self._shown(self._published.results):
            lack = f"has no published baselines at {' or '.join(self.difficulties)}"
            if not has_own:
                raise InputError(f"{name} {lack}: give a policy or a run folder")
            warn_of(name, f"{lack}. Give `scripted` or `random` too, to measure those.")
        elif has_own and (change := self._first_change(self._published)):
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

    def markdown(self) -> str:
        """The table, and what a reader must know of it."""
        rows = self.rows()
        table = tables.comparison(rows, self._suite.score).markdown()
        return "\n".join([table, *(f"- {note}" for note in self._notes(rows))])

    def write(self, folder: Path) -> None:
        """Write every file into a folder that is `reserved`, the dearest first."""
        from fieldgym.benchmark.plot import draw

        conditions = {each: Conditions.of(self._entry, each) for each in self.difficulties}
        Results(self._entry.id, conditions, self._own).save(folder / _RESULTS)
        rows = self.rows()
        write_text(folder / _MARKDOWN, self.markdown() + "\n")
        write_text(folder / _LATEX, tables.comparison(rows, self._suite.score).latex())
        tables.write_numbers(folder / _CSV, rows)
        draw([folder / name for name in _PLOTS], self._entry.name, rows)

    def _shown(self, results: Iterable[Result]) -> list[Result]:
        wanted = (each for each in results if each.difficulty in self.difficulties)
        return [each.shortened(self.episodes) for each in wanted]

    def _first_change(self, stored: Results) -> str:
        for difficulty in self.difficulties:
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
        if any(row.minutes for row in rows):
            notes.append("Minutes are CPU time for the baselines, and clock time for your runs.")
        if self._published.results and any(each.settings for each in self._own):
            notes.append(
                "Some of your rows have settings of their own, shown after their names. Baselines "
                "without them solved another problem: give `scripted` or `oracle` and the same "
                "`--set` to measure those on yours."
            )
        return notes


def _subject(result: Result) -> tuple[str, str, str, str]:
    """What was measured. A network is known by its content, and any other policy by its name."""
    policy = result.sha256 or result.policy
    return result.name, policy, result.difficulty, settings_text(result.settings)
