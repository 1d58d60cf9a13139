"""The published baselines: `python benchmarks/baselines.py [--measure | --check] [ID ...]`.

Without a flag it makes docs/baselines.md, the README's table and those of the tasks' pages, from
the results in fieldgym/benchmark/published/. That runs no episode.

`--measure` first measures the rows that are missing or out of date. A row of trained seeds, and a
learning curve, need their run folders as RUNS/ID/NAME. `--check` instead replays the first
episodes of every row, and exits with status 1 if one has changed. The tasks that insert a plug
replay alike only on the kind of processor that measured them.
"""

import argparse
import dataclasses
import sys
import time
from pathlib import Path

from baseline_pages import write_pages

from fieldgym.benchmark import measuring, staleness
from fieldgym.benchmark.conditions import Conditions
from fieldgym.benchmark.results import Result, Results
from fieldgym.benchmark.rows import results_of, settings_text
from fieldgym.benchmark.suite import DIFFICULTIES, Baseline, results_path, suite_of
from fieldgym.benchmark.training import Training, training_of
from fieldgym.envs.core.registry import Entry, entries, lookup
from fieldgym.train.run import Run


class Measurer:
    """Brings one task's file of results up to date, and saves it after each row."""

    def __init__(self, entry: Entry, runs: Path, threads: int | None, again: list[str]) -> None:
        self.entry = entry
        self.suite = suite_of(entry)
        self.runs = runs / entry.name
        self.threads = threads
        self.again = again
        self.path = results_path(entry)
        self.stored = Results.load(self.path) if self.path.exists() else Results(entry.id)

    def measure(self) -> None:
        self.drop_outdated()
        for baseline in self.suite.baselines:
            for difficulty in baseline.difficulties:
                self.measure_row(baseline, difficulty)

    def drop_outdated(self) -> None:
        """Those of rows that are no longer listed, and of a task that has changed."""
        kept = [
            result
            for baseline in self.suite.baselines
            for result in results_of(baseline, self.stored.results)
            if result.difficulty in baseline.difficulties
        ]
        for difficulty in DIFFICULTIES:
            conditions = self.stored.conditions.get(difficulty)
            if conditions is None or conditions.changes(self.entry, difficulty):
                self.stored.conditions[difficulty] = Conditions.of(self.entry, difficulty)
                kept = [result for result in kept if result.difficulty != difficulty]
        self.stored.results = kept

    def measure_row(self, baseline: Baseline, difficulty: str) -> None:
        row = results_of(baseline, self.stored.results)
        old = [each for each in row if each.difficulty == difficulty]
        trainings = [self.training(baseline, stages) for stages in baseline.runs]
        if self.is_current(baseline, old):
            new = old
        elif baseline.policy:
            new = [self.result(baseline, difficulty, baseline.shipped_policy())]
        elif all(trainings):
            folders = [str(self.runs / stages[-1]) for stages in baseline.runs]
            new = [self.result(baseline, difficulty, folder) for folder in folders]
        else:
            print(f"{self.entry.name}: {baseline.name} needs its runs under {self.runs}")
            return

        if not trainings or not all(trainings):
            # A curve outlasts its run folder, for as long as the network is the same.
            kept = {each.sha256: each.training for each in row}
            trainings = [kept.get(each.sha256) for each in new]
        others = [each for each in self.stored.results if each not in old]
        self.stored.results = others + [
            dataclasses.replace(result, training=training)
            for result, training in zip(new, trainings, strict=True)
        ]
        self.stored.save(self.path)

    def is_current(self, baseline: Baseline, results: list[Result]) -> bool:
        if baseline.name in self.again or len(results) != max(len(baseline.runs), 1):
            return False
        return not any(staleness.of_result(self.entry, baseline, each) for each in results)

    def result(self, baseline: Baseline, difficulty: str, policy: str) -> Result:
        began_at = time.process_time()
        config = self.entry.make_config(difficulty, baseline.settings)
        episodes = baseline.episodes or self.suite.episodes
        result = measuring.measure(
            self.entry, baseline.name, policy, difficulty, config, episodes, self.threads
        )
        print(
            f"{self.entry.name}, {difficulty}, {baseline.name} {settings_text(baseline.settings)}:",
            f"{result.won.count('1')} of {episodes} {result.figures['failures']}",
            f"in {time.process_time() - began_at:.0f} CPU s",
            flush=True,
        )
        return dataclasses.replace(result, policy=Path(policy).name, settings=baseline.settings)

    def training(self, baseline: Baseline, stages: tuple[str, ...]) -> Training | None:
        """One seed's, up to the baseline's `steps`, if its folders are there."""
        runs = [Run(self.runs / name) for name in stages]
        if not all((run.folder / "curve.png").exists() for run in runs):  # written at the end
            return None
        training = training_of(runs)
        if training is None:
            return None
        steps = baseline.steps or training.steps
        curve = [point for point in training.curve if point.steps <= steps]
        return Training(training.seed, steps, baseline.minutes, curve)


def check(entry: Entry, threads: int | None) -> list[str]:
    """All in which a task's results are out of date."""
    stored = Results.load(results_path(entry))
    faults = staleness.of_task(entry, stored)
    for baseline in suite_of(entry).baselines:
        # The actions of `random` depend on the size of the batch, and the seeds are not shipped.
        if baseline.policy in ("random", ""):
            continue
        for result in results_of(baseline, stored.results):
            policy = baseline.shipped_policy()
            differences = staleness.replay_differences(entry, result, policy, threads)
            faults += [f"{result.name} at {result.difficulty}: {each}" for each in differences]
    print(entry.name, "has changed:" if faults else "is as measured", *faults, sep="\n  ")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ids", nargs="*", metavar="ID", help="by default, all")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--measure", action="store_true")
    action.add_argument("--check", action="store_true")
    parser.add_argument("--again", nargs="+", default=[], metavar="ROW", help="also measure these")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    chosen = [lookup(id) for id in given.ids] or entries()

    if given.check:
        faults = [fault for entry in chosen for fault in check(entry, given.threads)]
        sys.exit(1 if faults else 0)
    for entry in chosen if given.measure else ():
        Measurer(entry, given.runs, given.threads, given.again).measure()
    write_pages()


if __name__ == "__main__":
    main()
