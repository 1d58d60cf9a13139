"""What is published for each task: `published/<id>.toml` lists it, and `<id>.json` has results."""

import dataclasses
from pathlib import Path
from typing import Any

from fieldgym.envs.core.registry import Entry
from fieldgym.io.toml import read_toml

DIFFICULTIES = ("standard", "hard")
#: The kinds of baseline, in the order of a table.
ROLES = ("random", "simple", "scripted", "blind", "learned", "oracle")
#: The role of a row that only a task's own page shows, such as one at half the time step.
VARIANT = "variant"
#: The role of a user's rows.
YOURS = "yours"

_PUBLISHED = Path(__file__).parent / "published"
_WEIGHTS = Path(__file__).parents[1] / "agents" / "weights"


@dataclasses.dataclass(frozen=True)
class Baseline:
    """One row of a task's table.

    Attributes:
        role: one of `ROLES`, or `VARIANT`.
        policy: a shipped name, or a file among the shipped weights. Without one, each of `runs` is
            evaluated.
        title: what tables call it; by default `policy`.
        how: how it was made, in Markdown.
        settings: changes to the task's, by dotted name.
        difficulties: those at which it is measured.
        episodes: how many of the task's episodes it is measured on; by default all.
        runs: for each seed, the names of the run folders of its training, first stage first.
        steps: agent steps of training, where `runs` do not tell.
        minutes: CPU time of one seed's training, by the shell's `time`.
    """

    role: str
    policy: str = ""
    title: str = ""
    how: str = ""
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    difficulties: tuple[str, ...] = DIFFICULTIES
    episodes: int | None = None
    runs: tuple[tuple[str, ...], ...] = ()
    steps: int | None = None
    minutes: float | None = None

    @property
    def name(self) -> str:
        return self.title or self.policy

    def shipped_policy(self) -> str:
        """What `agents.load` takes for `policy`."""
        return str(_WEIGHTS / self.policy) if self.policy.endswith(".npz") else self.policy


@dataclasses.dataclass(frozen=True)
class Score:
    """A cost that tells successful policies apart, such as the energy of a trip."""

    metric: str
    title: str


@dataclasses.dataclass(frozen=True)
class Suite:
    """A task's baselines. The defaults are those of a task that has no file.

    Attributes:
        episodes: how many each policy is measured on.
        baselines: the rows.
        score: is given as a share above the oracle's.
        absent: by role, why the task has no such baseline.
        columns: further figures for the task's own page.
    """

    episodes: int = 128
    baselines: tuple[Baseline, ...] = (
        Baseline("random", "random", difficulties=("standard",)),
        Baseline("scripted", "scripted", difficulties=("standard",)),
        Baseline("learned", "pretrained", difficulties=("standard",)),
    )
    score: Score | None = None
    absent: dict[str, str] = dataclasses.field(default_factory=dict)
    columns: tuple[dict[str, Any], ...] = ()


def suite_of(entry: Entry) -> Suite:
    """What is published for a task."""
    path = results_path(entry).with_suffix(".toml")
    if not (_is_ours(entry) and path.exists()):
        return Suite()
    table = read_toml(path)
    table["baselines"] = tuple(Baseline(**each) for each in table["baselines"])
    if "score" in table:
        table["score"] = Score(**table["score"])
    return Suite(**table)


def results_path(entry: Entry) -> Path:
    """Where a shipped task's results are kept."""
    return _PUBLISHED / f"{entry.name}.json"


def is_published(entry: Entry) -> bool:
    """Whether a task has published results."""
    return _is_ours(entry) and results_path(entry).exists()


def _is_ours(entry: Entry) -> bool:
    return entry.id.startswith("fieldgym/")
