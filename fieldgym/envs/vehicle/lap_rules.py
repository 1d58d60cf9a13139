"""Where a lap of EVTrack starts, what each step earns, and how the lap ends."""

import math
import types

import numpy as np

from fieldgym.envs.core.task import Outcome
from fieldgym.envs.vehicle.survey import GAIN, MARGIN, PROGRESS
from fieldgym.envs.vehicle.tracks import HEADING, LEFT, RIGHT, X, Y
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.calls import prepare
from fieldgym.sim.streams import next_uniform
from fieldgym.sim.worlds import Worlds

STALL_SPEED = 0.5  # m/s

_EDGE_ZONE = 1.0  # m from an edge within which the margin penalty grows
_START_SPREAD = 0.25  # of the spare width, to either side of the middle
_TIME_ROUNDING = 1e-9  # s
_LEAST_GAIN = 1e-9  # m, by which to divide

# The rows of the reward's terms, of the endings, and of the measures.
_PROGRESS_TERM, _MARGIN_TERM, _STEERING_TERM, _ENDING_TERM = range(4)
_LAPPED, _OFF_TRACK, _STALLED = range(3)
_LAP_TIME, _COMPLETED, _LENGTH = range(3)


class LapRules:
    """Judges and measures every world's lap. Its results are overwritten by the next call.

    Args:
        worlds: where it keeps its state.
        episode: each world's settings.
        steps: (worlds,), agent steps so far.
        dt: s in a step.
        points: how many a circuit has.
        spacing: (worlds,), m between them.
        places: (worlds, columns of `survey`).
        steering: (worlds,), rad that were last asked for.

    Attributes:
        steering_before: (worlds,), what `steering` was a step earlier. The task writes it.
    """

    def __init__(
        self,
        worlds: Worlds,
        episode: types.SimpleNamespace,
        steps: Ints,
        dt: float,
        points: int,
        spacing: Floats,
        places: Floats,
        steering: Floats,
    ) -> None:
        self.steering_before = worlds.array("steering_before")
        stalled_for = worlds.array("stalled")
        weights = (
            episode.progress_weight,
            episode.margin_weight,
            episode.steering_weight,
            episode.lap_bonus,
            episode.failure_penalty,
        )
        terms = np.zeros((4, worlds.count))
        endings = np.zeros((3, worlds.count), bool)
        self._judge = prepare(
            _judge,
            dt,
            points,
            spacing,
            places,
            steering,
            self.steering_before,
            weights,
            episode.stall_time,
            stalled_for,
            terms,
            endings,
        )
        self._rewards = {
            "progress": terms[_PROGRESS_TERM],
            "margin": terms[_MARGIN_TERM],
            "steering": terms[_STEERING_TERM],
            "ending": terms[_ENDING_TERM],
        }
        self._lapped = endings[_LAPPED]
        self._failures = {"off_track": endings[_OFF_TRACK], "stalled": endings[_STALLED]}

        measures = np.zeros((3, worlds.count))
        self._measure = prepare(_measure, steps, dt, points, spacing, places, measures)
        self._measures = {
            "lap_time": measures[_LAP_TIME],
            "completed": measures[_COMPLETED],
            "track_length": measures[_LENGTH],
        }

    def judge(self) -> Outcome:
        """The verdict on the step that has just been taken."""
        self._judge()
        return Outcome(dict(self._rewards), self._lapped, dict(self._failures))

    def measure(self) -> dict[str, Floats]:
        """Each lap's time in s, the share of it that is done, and its length in m."""
        self._measure()
        return self._measures


@k.kernel
def draw_starts(
    random: Ints, ids: Ints, circuits: Floats, widening: float, car_width: float
) -> Floats:
    """(3, ids): the x, y and yaw of cars on the start line, near the middle of the road.

    Args:
        random: the state of the worlds' random streams.
        ids: the worlds.
        circuits: (worlds or 1, points, columns of `tracks`).
        widening: m added to the road on each side.
        car_width: m.
    """
    starts = np.empty((3, len(ids)))
    for column, world in enumerate(ids):
        line = circuits[world % len(circuits), 0]
        width = line[RIGHT] + line[LEFT] + 2 * widening
        spare = max(width - 2 * car_width, 0.0)
        middle = (line[LEFT] - line[RIGHT]) / 2
        leftward = middle + spare * (2 * next_uniform(random, world) - 1) * _START_SPREAD
        yaw = line[HEADING]
        x = line[X] - leftward * math.sin(yaw)
        y = line[Y] + leftward * math.cos(yaw)
        k.put(starts[:, column], 0, (x, y, yaw))
    return starts


@k.kernel
def _judge(
    dt: float,
    points: int,
    spacing: Floats,
    places: Floats,
    steering: Floats,
    steering_before: Floats,
    weights: tuple[Floats, Floats, Floats, Floats, Floats],
    stall_time: Floats,
    stalled_for: Floats,
    terms: Floats,
    endings: Bools,
) -> None:
    progress_weight, margin_weight, steering_weight, lap_bonus, failure_penalty = weights
    for world, place in enumerate(places):
        is_standing = place[GAIN] < STALL_SPEED * dt
        stalled_for[world] = stalled_for[world] + dt if is_standing else 0.0
        lapped = place[PROGRESS] >= spacing[world] * points
        off_track = place[MARGIN] < 0
        stalled = stalled_for[world] >= stall_time[world] - _TIME_ROUNDING
        endings[_LAPPED, world] = lapped
        endings[_OFF_TRACK, world] = off_track
        endings[_STALLED, world] = stalled

        crowding = k.clip(1 - place[MARGIN] / _EDGE_ZONE, 0.0, 1.0)
        steering_change = steering[world] - steering_before[world]
        terms[_PROGRESS_TERM, world] = progress_weight[world] * place[GAIN]
        terms[_MARGIN_TERM, world] = -margin_weight[world] * crowding**2 * dt
        terms[_STEERING_TERM, world] = -steering_weight[world] * steering_change**2
        if off_track or stalled:
            terms[_ENDING_TERM, world] = -failure_penalty[world]
        else:
            terms[_ENDING_TERM, world] = lap_bonus[world] * lapped


@k.kernel
def _measure(
    steps: Ints, dt: float, points: int, spacing: Floats, places: Floats, measures: Floats
) -> None:
    for world, place in enumerate(places):
        length = spacing[world] * points
        overshoot = max(place[PROGRESS] - length, 0.0)
        steps_past_line = overshoot / max(place[GAIN], _LEAST_GAIN)
        measures[_LAP_TIME, world] = (steps[world] - min(steps_past_line, 1.0)) * dt
        measures[_COMPLETED, world] = min(place[PROGRESS] / length, 1.0)
        measures[_LENGTH, world] = length
