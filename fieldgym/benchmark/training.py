"""What a policy's training took, and its learning curve, from its run folder."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.tables import Table, read_table
from fieldgym.train.curve import LEVEL
from fieldgym.train.run import Run

_MOST_POINTS = 50  # of the curve of one run's RL


class Point(NamedTuple):
    """Success while training.

    Attributes:
        steps: agent steps so far.
        eased: whether a curriculum had the task at easier settings.
    """

    steps: int
    success_rate: float
    eased: bool


@dataclasses.dataclass(frozen=True)
class Training:
    """One seed's training.

    Attributes:
        seed: that of its last stage.
        steps: agent steps simulated, in cloning and in RL.
        minutes: on the clock, or `None` if they are not known.
    """

    seed: int
    steps: int
    minutes: float | None
    curve: list[Point]


def training_of(runs: Sequence[Run]) -> Training | None:
    """The training that went through these runs, each of which started from the one before.

    Of runs before the first, only the steps of RL are known. A run's policy outlasts its curve:
    if that is lost or damaged, there is a warning and no training.
    """
    try:
        return _training(runs)
    except InputError as error:
        warn_of(runs[-1].folder, f"is shown without its training, since {error}")
        return None


def _training(runs: Sequence[Run]) -> Training:
    descriptions = [run.read_description() for run in runs]
    unseen = descriptions[0].started_from
    steps = sum(each.get("steps", 0) for each in unseen)
    curve = []
    seconds = []
    for run, description in zip(runs, descriptions, strict=True):
        cloning = description.recipe.clone
        rounds = progress = None
        if cloning.teacher and cloning.rounds and not cloning.dataset:
            rounds = read_table(run.cloning / "rounds.csv")
            if len(rounds) < cloning.rounds:
                raise rounds.error(f"has {len(rounds)} of {cloning.rounds} rounds")
            curve += _cloning_curve(rounds, steps, cloning.samples)
            steps += len(rounds) * cloning.samples
        if rl_steps := run.saved_steps():
            progress = read_table(run.folder / "progress.csv")
            curve += _rl_curve(progress, steps)
            steps += rl_steps
        seconds.append(_last_seconds(progress or rounds))

    known = [each for each in seconds if each is not None]
    is_timed = len(known) == len(runs) and not unseen
    minutes = round(sum(known) / 60, 2) if is_timed else None
    return Training(descriptions[-1].seed, steps, minutes, curve)


def _last_seconds(table: Table | None) -> float | None:
    if table is None or table.find("seconds") is None:
        return None
    return float(table.numbers("seconds")[-1])


def _cloning_curve(rounds: Table, steps_before: int, samples: int) -> list[Point]:
    """The rounds in which the student acted alone, with what it had learnt from earlier ones."""
    episodes = rounds.numbers("episodes")
    successes = rounds.numbers("successes")
    alone = np.flatnonzero((rounds.numbers("teacher_share") == 0) & (episodes > 0))
    return [
        Point(steps_before + row * samples, round(float(successes[row] / episodes[row]), 3), False)
        for row in alone.tolist()
    ]


def _rl_curve(progress: Table, steps_before: int) -> list[Point]:
    """The rows of the curve, pooled into stretches."""
    steps = progress.numbers("steps")
    episodes = progress.numbers("episodes")
    successes = episodes * progress.numbers("success_rate")
    levels = np.ones(len(steps)) if progress.find(LEVEL) is None else progress.numbers(LEVEL)

    points = []
    for rows in np.array_split(np.arange(len(steps)), min(len(steps), _MOST_POINTS)):
        rate = successes[rows].sum() / max(episodes[rows].sum(), 1)
        is_eased = bool(levels[rows].min() < 1)
        points.append(Point(steps_before + int(steps[rows[-1]]), round(float(rate), 3), is_eased))
    return points
