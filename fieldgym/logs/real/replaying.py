"""Replaying a log through a robot's model, and how far the two then differ."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.logs.real import quantities
from fieldgym.logs.real.log import Log
from fieldgym.logs.real.settings import water_density
from fieldgym.logs.real.simulation import Run, Simulator
from fieldgym.logs.real.stretches import Stretch, split
from fieldgym.robots.subsea import Robot
from fieldgym.sim.arrays import Floats

_SHORTEST_RESTART = 0.5  # s


@dataclasses.dataclass(frozen=True)
class Trace:
    """The model's version of one signal.

    Attributes:
        times: (steps,), s.
        values: (steps,), in SI units and the model's axes, with a NaN before each restart.
        errors: (samples,), the model less the log, at the log's own times.
    """

    times: Floats
    values: Floats
    errors: Floats

    @property
    def rms(self) -> float:
        return root_mean_square(self.errors)


@dataclasses.dataclass(frozen=True)
class Replay:
    """A log, and what the model made of it.

    Attributes:
        log: The one that was replayed.
        traces: The model's, by quantity: of the vehicle's motion, then of the joints.
    """

    log: Log
    traces: Mapping[str, Trace]

    @property
    def rms(self) -> dict[str, float]:
        """The RMS error by the log's own headers, in SI units."""
        return {self.log.signals[name].column: trace.rms for name, trace in self.traces.items()}


def replay(log: Log, robot: Robot, restart: float | None = None) -> Replay:
    """Drive a robot's model with a log's arm readings and thruster commands, from its first state.

    Args:
        log: From `read_log`.
        robot: The model. Its `[log]` table may give the water's density.
        restart: s after which the model is put back on the log's state, again and again. By
            default it never is, so that its errors add up.
    """
    return replay_all([log], robot, restart)[0]


def replay_all(logs: Sequence[Log], robot: Robot, restart: float | None = None) -> list[Replay]:
    """As `replay`, for several logs in one batch."""
    check_restart(restart)
    density = water_density(robot)
    has_jaws = any(quantities.jaws_name(robot) in log.signals for log in logs)
    simulator = Simulator(robot, density, has_jaws)
    by_log = [split(log, robot, restart) for log in logs]
    runs = starting_runs([each for stretches in by_log for each in stretches], simulator, density)
    motions = simulator.run(runs)

    replays = []
    for log, stretches in zip(logs, by_log, strict=True):
        pieces: dict[str, list[Trace]] = {name: [] for name in log.signals}
        for stretch in stretches:
            motion = next(motions)
            for name in stretch.samples:
                values = stretch.readings(motion, name)
                pieces[name].append(Trace(stretch.times, values, stretch.errors(values, name)))
        in_order = dict.fromkeys([*log.motion, *log.signals])
        replays.append(
            Replay(log, {name: _joined(pieces[name]) for name in in_order if pieces[name]})
        )
    return replays


def check_restart(restart: float | None) -> None:
    if restart is not None and not restart >= _SHORTEST_RESTART:
        raise InputError(f"restart must be at least {_SHORTEST_RESTART} s, got {restart:g}")


def starting_runs(stretches: Sequence[Stretch], simulator: Simulator, density: float) -> list[Run]:
    """Each stretch with its first state.

    In the middle of a log, a velocity that is not recorded is the one with which the model ends the
    stretch before: drag soon makes it forget the one that it began with.
    """
    runs = [Run(stretch, stretch.first_state(density)) for stretch in stretches]
    later = [number for number, stretch in enumerate(stretches) if stretch.start > 0]
    if later:
        lead_ins = simulator.run([runs[number - 1] for number in later])
        for number, motion in zip(later, lead_ins, strict=True):
            stretch = stretches[number]
            runs[number] = Run(stretch, stretch.first_state(density, motion.body_velocity[-1]))
    return runs


def pooled_rms(replays: Iterable[Replay]) -> dict[str, float]:
    """The RMS error over every sample of several replays, by quantity."""
    errors: dict[str, list[Floats]] = {}
    for each in replays:
        for name in each.log.motion:
            errors.setdefault(name, []).append(each.traces[name].errors)
    return {name: root_mean_square(np.concatenate(parts)) for name, parts in errors.items()}


def root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _joined(pieces: Sequence[Trace]) -> Trace:
    return Trace(
        np.concatenate([np.append(piece.times, piece.times[-1]) for piece in pieces])[:-1],
        np.concatenate([np.append(piece.values, np.nan) for piece in pieces])[:-1],
        np.concatenate([piece.errors for piece in pieces]),
    )
