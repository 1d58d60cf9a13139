"""The published results are of today's tasks and policies, and the docs show those results."""

import dataclasses
import importlib
from pathlib import Path

import pytest

from fieldgym.benchmark import staleness
from fieldgym.benchmark.conditions import SEED
from fieldgym.benchmark.results import Results
from fieldgym.benchmark.suite import ROLES, results_path, suite_of
from fieldgym.envs.core.registry import entries, lookup
from fieldgym.envs.core.task import Outcome
from fieldgym.evaluation.episodes import evaluate

ROOT = Path(__file__).parents[2]
SHIPPED = [entry for entry in entries() if entry.id.startswith("fieldgym/")]
NAMES = {entry.name for entry in SHIPPED}
CURRENT = [each for each in SHIPPED if f"{each.name[:-1]}{int(each.name[-1]) + 1}" not in NAMES]
# Another processor's rounding changes how a plug finds its socket, and so how long that takes.
CHAOTIC = [lookup(f"Plug{name}-v1") for name in ("Insert", "Mission", "Panel", "Team")]
MEND = "run: python benchmarks/baselines.py --measure"


def each_of(listed):
    return pytest.mark.parametrize("entry", listed, ids=lambda entry: entry.name)


def stored(entry):
    return Results.load(results_path(entry))


def scripted_result(entry):
    return next(
        each
        for each in stored(entry).results
        if (each.name, each.difficulty, each.settings) == ("scripted", "standard", {})
    )


def replay(entry):
    return staleness.replay_differences(entry, scripted_result(entry), "scripted", 1)


@each_of(SHIPPED)
def test_the_task_and_its_networks_are_those_that_were_measured(entry):
    assert staleness.of_task(entry, stored(entry)) == [], f"{MEND} {entry.name}"


@each_of([entry for entry in CURRENT if entry not in CHAOTIC])
def test_whole_episodes_end_as_they_did(entry):
    assert replay(entry) == [], f"{MEND} {entry.name} --again scripted"


@each_of(CHAOTIC)
def test_at_least_half_of_the_first_insertions_have_the_same_outcome(entry):
    before = [each["outcome"] for each in scripted_result(entry).first_episodes]
    now = evaluate(entry.id, "scripted", len(before), SEED, num_threads=1).episodes
    same = [episode.outcome == outcome for episode, outcome in zip(now, before, strict=True)]
    assert 2 * sum(same) >= len(before), f"{MEND} {entry.name} --again scripted"


@each_of(CURRENT)
def test_every_kind_of_baseline_is_there_at_both_difficulties_or_has_a_reason(entry):
    suite = suite_of(entry)
    present = {each.role for each in suite.baselines if len(each.difficulties) == 2}
    assert present & set(ROLES) == set(ROLES) - set(suite.absent)
    unexplained = [each for each in suite.baselines if each.role in ROLES[1:] and not each.how]
    assert unexplained == []


def test_the_pages_are_what_the_results_make(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    pages = importlib.import_module("baseline_pages")
    outdated = [
        (page, name)
        for page, name, text in pages.blocks(pages.published_tasks())
        if f"<!-- benchmark: {name} -->\n{text}<!-- /" not in (ROOT / page).read_text("utf-8")
    ]
    assert outdated == [], "run: python benchmarks/baselines.py"


class TestAChangeIsNoticed:
    entry = lookup("EVLaneChange-v0")

    def reasons(self, results=None):
        return "\n".join(staleness.of_task(self.entry, results or stored(self.entry)))

    def judged(self, monkeypatch, change):
        task = self.entry.task_class()
        judge = task.judge
        monkeypatch.setattr(task, "judge", lambda self: change(judge(self)))

    def test_in_a_preset(self, monkeypatch):
        presets = self.entry.task_class().presets
        monkeypatch.setitem(presets, "hard", {**presets["hard"], "time_limit": 29})
        assert "at hard, time_limit" in self.reasons()
        assert "at standard" not in self.reasons()

    def test_in_a_reward(self, monkeypatch):
        def richer(outcome):
            rewards = {name: 1.01 * term for name, term in outcome.rewards.items()}
            return Outcome(rewards, outcome.success, outcome.failures)

        self.judged(monkeypatch, richer)
        assert "first steps differ in reward_" in self.reasons()

    def test_in_the_physics(self, monkeypatch):
        task = self.entry.task_class()
        build = task.build

        def on_another_planet(self):
            spec = build(self)
            spec.option.gravity[2] *= 1.01
            return spec

        monkeypatch.setattr(task, "build", on_another_planet)
        assert "first steps differ" in self.reasons()

    def test_in_how_an_episode_ends(self, monkeypatch):
        self.judged(monkeypatch, lambda one: dataclasses.replace(one, success=one.success & False))
        assert self.reasons() == ""
        assert len(replay(self.entry)) == 4

    def test_in_a_network_or_in_the_rows(self):
        results = stored(self.entry)
        results.results = [
            dataclasses.replace(each, sha256="0") if each.name == "pretrained" else each
            for each in results.results
            if (each.name, each.difficulty) != ("scripted", "hard")
        ]
        assert "pretrained at hard was another network" in self.reasons(results)
        assert "scripted has no result at hard" in self.reasons(results)
