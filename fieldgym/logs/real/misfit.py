"""How far a robot is from its logs, as residuals for least squares.

This is the output-error method with multiple shooting. The logs are cut into short stretches, each
simulated from a start of its own, since a free vehicle's errors grow without bound. The starts are
not known exactly either. Their effect is nearly linear, so it is projected out of the residuals,
and the optimiser sees only the robot's parameters.
"""

import dataclasses
from collections.abc import Collection, Sequence

import numpy as np

from fieldgym.logs.real import quantities
from fieldgym.logs.real.log import Log
from fieldgym.logs.real.replaying import root_mean_square, starting_runs
from fieldgym.logs.real.simulation import Run, Simulator, Variant
from fieldgym.logs.real.stretches import STATE_SIZE, Motion, Stretch, split
from fieldgym.robots.subsea import Robot
from fieldgym.sim.arrays import Floats

_STRETCH = 5.0  # s: about two swings of a small vehicle, and short of where its path turns chaotic
_FIRST_STRETCHES = 8  # at least
_MOST_SAMPLES = 125  # of one signal in one stretch
# How far a start may be from the log's reading of it, in rad, m/s and rad/s. Assumed.
_START_SPREAD = np.repeat([0.05, 0.2, 0.1], 3)
_NUDGE = 1e-4  # of that spread
_LEAST_NOISE = 5e-4  # in SI units, so that a signal without noise does not outweigh all others
_ODD_STRETCH = 2.0  # times the usual error, beyond which a stretch of a signal counts for less
_MOST_CORRELATION = 0.98


@dataclasses.dataclass
class _Shot:
    """One stretch, as it enters the misfit.

    Attributes:
        first_state: (9,), as the log shows it.
        shift: (9,), the best start less that, in units of `_START_SPREAD`.
        weights: Of each signal that is compared.
        basis: (residuals, 9), orthonormal: the residuals that another start would explain.
    """

    stretch: Stretch
    first_state: Floats
    shift: Floats
    weights: dict[str, float]
    basis: Floats

    def run(self, variant: Variant, nudge: Floats | float = 0.0) -> Run:
        return Run(self.stretch, self.first_state + (self.shift + nudge) * _START_SPREAD, variant)

    def errors(self, motion: Motion) -> dict[str, Floats]:
        errors = {}
        for name in self.weights:
            every = self.stretch.errors(self.stretch.readings(motion, name), name)
            thinned = every[:: 1 + (len(every) - 1) // _MOST_SAMPLES]
            errors[name] = thinned - thinned.mean() if self._has_own_zero(name) else thinned
        return errors

    def _has_own_zero(self, name: str) -> bool:
        """Where roll and pitch say what is level, a bias or a crooked marker must not."""
        if name in quantities.PLACES or name == "mocap_yaw":
            return True
        also_shows_tilt = name in (*quantities.SPECIFIC_FORCE, *quantities.MOCAP_ATTITUDE)
        return also_shows_tilt and "roll" in self.weights and "pitch" in self.weights

    def weighted(self, errors: dict[str, Floats], nudge: Floats | float = 0.0) -> Floats:
        rows = [self.weights[name] * values for name, values in errors.items()]
        return np.concatenate([*rows, self.shift + nudge])


class Misfit:
    """Residuals, which have a variance of about 1 where the robot is right. Call `settle` first.

    Of long logs it begins with a few stretches, which bring a fit near its answer for little work.

    Args:
        logs: Those to fit.
        robot: The model, of which each `Variant` is one.
        density: kg/m^3 of the water.
        compared: The quantities that count.
    """

    def __init__(
        self, logs: Sequence[Log], robot: Robot, density: float, compared: Collection[str]
    ) -> None:
        self._simulator = Simulator(robot, density)
        stretches = [stretch for log in logs for stretch in split(log, robot, _STRETCH)]
        self._every_shot = []
        for run in starting_runs(stretches, self._simulator, density):
            weights = {name: 1.0 for name in run.stretch.samples if name in compared}
            if weights:
                shift = np.zeros(STATE_SIZE)
                self._every_shot.append(_Shot(run.stretch, run.state, shift, weights, np.empty(0)))
        self._shots = self._every_shot[:: max(len(self._every_shot) // _FIRST_STRETCHES, 1)]

    def take_in_the_rest(self) -> bool:
        """Use all stretches from now on, and say whether that is more than before."""
        is_more = len(self._shots) < len(self._every_shot)
        self._shots = self._every_shot
        return is_more

    def residuals(self, variants: Sequence[Variant]) -> Floats:
        """(variants, residuals), all from one pass through the simulator."""
        runs = [shot.run(variant) for shot in self._shots for variant in variants]
        motions = self._simulator.run(runs)
        blocks = []
        for shot in self._shots:
            block = np.array([shot.weighted(shot.errors(next(motions))) for _ in variants])
            blocks.append(block - block @ shot.basis @ shot.basis.T)
        return np.hstack(blocks)

    def speeds(self, variant: Variant) -> Floats:
        """(steps, 6): this robot's m/s and rad/s in each axis, throughout the logs."""
        motions = self._simulator.run([shot.run(variant) for shot in self._every_shot])
        return np.abs(np.vstack([np.hstack([each.body_velocity, each.spin]) for each in motions]))

    def settle(self, variant: Variant) -> None:
        """Find the starts and the weights that suit this robot. The residuals change with them."""
        nudges = _NUDGE * np.vstack([np.zeros(STATE_SIZE), np.eye(STATE_SIZE)])
        runs = [shot.run(variant, nudge) for shot in self._shots for nudge in nudges]
        motions = self._simulator.run(runs)
        errors = [[shot.errors(next(motions)) for _ in nudges] for shot in self._shots]

        # The weights follow from the errors that the best starts leave, and the reverse.
        left = [unnudged for unnudged, *_ in errors]
        for _ in range(2):
            self._weigh(left)
            steps = [
                _step(shot, nudged, nudges)
                for shot, nudged in zip(self._shots, errors, strict=True)
            ]
            left = [_after(nudged, step) for nudged, step in zip(errors, steps, strict=True)]
        for shot, step in zip(self._shots, steps, strict=True):
            shot.shift = shot.shift + step

    def _weigh(self, errors: Sequence[dict[str, Floats]]) -> None:
        """Weigh each signal by its own error, and by how many of its samples are independent."""
        for name in {name for shot in self._shots for name in shot.weights}:
            shots = [shot for shot in self._shots if name in shot.weights]
            parts = [each[name] for each in errors if name in each]
            sizes = np.array([root_mean_square(part) for part in parts])
            usual = max(float(np.median(sizes)), _LEAST_NOISE)
            noises = np.maximum(usual, sizes / _ODD_STRETCH)
            alike = _samples_alike(
                [part / noise for part, noise in zip(parts, noises, strict=True)]
            )
            for shot, noise in zip(shots, noises, strict=True):
                shot.weights[name] = 1 / (noise * np.sqrt(alike))


def _step(shot: _Shot, errors: Sequence[dict[str, Floats]], nudges: Floats) -> Floats:
    """(9,), the Gauss-Newton step of a start. The shot's `basis` is renewed on the way."""
    unnudged, *nudged = map(shot.weighted, errors, nudges)
    slopes = (np.array(nudged) - unnudged).T / _NUDGE
    shot.basis, triangle = np.linalg.qr(slopes)
    return -np.linalg.solve(triangle, shot.basis.T @ unnudged)


def _after(errors: Sequence[dict[str, Floats]], step: Floats) -> dict[str, Floats]:
    """The errors that a step of the start would leave."""
    unnudged, *nudged = errors
    return {
        name: values + step @ (np.array([each[name] for each in nudged]) - values) / _NUDGE
        for name, values in unnudged.items()
    }


def _samples_alike(errors: Sequence[Floats]) -> float:
    """How many samples in a row say no more than one, if each error is a share of the last."""
    power = sum(float(part @ part) for part in errors)
    lagged = sum(float(part[1:] @ part[:-1]) for part in errors)
    correlation = np.clip(lagged / power, 0, _MOST_CORRELATION) if power > 0 else 0.0
    return float((1 + correlation) / (1 - correlation))
