"""A grip for TactileGrasp-v1 without skin, which uses the arm's encoders as a force sensor.

A newton bends no joint by a tenth of a count. But the encoders have no noise, so during a slow,
known motion the steps at which their counts change give the angles far more finely than a count.
"""

import math
from pathlib import Path

import numpy as np
from scipy.stats import norm

from fieldgym.agents.policy import Policy
from fieldgym.agents.tactile.filling import SLACK, Seen
from fieldgym.envs.tactile.filling import GRIP_RATE, LIFT_SPEED
from fieldgym.envs.tactile.joints import ARM, ARM_COUNT
from fieldgym.envs.tactile.pinch import GRIP_LOST
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats

#: Written by `benchmarks/grasp_encoders.py`, for the shipped containers.
MODEL = Path(__file__).with_name("encoder_grip.npz")
#: How many steps the probe takes, and counts to a rad.
PROBE_STEPS = 42
COUNTS = 4096 / (2 * math.pi)

_DT = 0.05  # s
# The probe slides up under a light grip, rubs down to feel friction, and rises to feel weight.
_RISES = ((0.0, 0.2, 0.35, 1.2, 1.3, 2.2), (0.0, 0.005, 0.005, 0.001, 0.003, 0.007))  # s, m
_PROBING = 2.6  # N
_GRIPS = ((0.1, 0.45), np.log((0.6, _PROBING)))  # s, and the logarithm of N
_SLID = 0.004  # m that a container usually slides in it
_READY = 0.65  # the share of the final grip that holds the container before the pour

_ROUNDING = 1 / 12  # counts squared, the variance of a reading
_MODEL_ERROR = 0.005  # counts
_SWEEPS = 12
_DAMPING = 0.5
_FARTHEST = 5.0  # standard deviations, beyond which a reading is doubted
_LEAST = 0.3  # of the estimates of friction, and of weight in N


class Probe(Policy):
    """Rubs the container on the table, the same way in every episode."""

    def setup(self) -> None:
        if self.dt != _DT:
            raise InputError(f"the policy blind is calibrated for dt = {_DT:g}, got {self.dt:g}")

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        time = seen["time"][:, 0] + self.dt
        return self._towards(seen, np.interp(time, *_GRIPS), np.interp(time, *_RISES))

    def _towards(self, seen: Seen, grip: Floats, rise: Floats) -> Floats:
        """The action for a grip, as the logarithm of N, and a rise in m."""
        squeezing = (grip - seen["grip"][:, 0]) / GRIP_RATE
        rising = (rise - seen["rise"][:, 0] / 100) / LIFT_SPEED
        return np.column_stack([squeezing, rising]) / self.dt


class EncoderGrip(Probe):
    """Probes, infers friction and weight, and then lifts with one grip. It reads no skin."""

    def setup(self) -> None:
        super().setup()
        with np.load(MODEL) as model:
            self._model = dict(model)
        self._counts = self.memory((PROBE_STEPS, ARM_COUNT))
        self._grip = self.memory(fill=1.0)  # N

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        steps = np.rint(seen["time"][:, 0] / self.dt).astype(int)
        rows = np.flatnonzero((steps > 0) & (steps <= PROBE_STEPS))
        self._counts[rows, steps[rows] - 1] = np.rint(COUNTS * seen["joints"][rows, ARM])
        for row in np.flatnonzero(steps == PROBE_STEPS):
            self._grip[row] = self._grip_for(felt_in(self._counts[row].ravel(), self._model))

        is_ready = np.exp(seen["grip"][:, 0]) > _READY * self._grip
        rise = np.where(is_ready, self.config.lift + _SLID, seen["rise"][:, 0] / 100)
        lifting = self._towards(seen, np.log(self._grip), rise)
        return np.where(steps[:, None] < PROBE_STEPS, super().act(observation), lifting)

    def _grip_for(self, felt: Floats) -> float:
        """N, midway between what a usual pour will need, and what a usual container then bears."""
        config = self.config
        weight, needed = np.exp(felt @ self._model["law"])
        fill = np.mean(config.fill)
        needed *= (1 + fill) / (1 - np.mean(config.wetting))
        limit = config.crush_base + np.mean(config.strength) * needed
        return float(np.sqrt(needed * limit) + SLACK + GRIP_LOST * weight * (1 + fill / 2))


def felt_in(counts: Floats, model: dict[str, Floats]) -> Floats:
    """(4,), what a probe felt, as the terms of a linear law.

    They are 1, the logarithms of the friction and of the N that hung on the hand at the end, and
    the ratio of those two. That ratio stops growing where the container is too heavy to rise.

    Args:
        counts: (readings,), of the arm's encoders throughout a probe.
        model: for each container, the true angles in counts are `means + bases @ causes`, whose
            causes are standard normal, and friction and load are `usual + causes @ effects`.
    """
    bases = model["bases"]
    offsets = counts - model["means"]
    shape = int(np.argmin([_misfit(*each) for each in zip(bases, offsets, strict=True)]))
    causes = _causes(bases[shape], offsets[shape])
    friction, load = np.maximum(model["usual"][shape] + causes @ model["effects"][shape], _LEAST)
    return np.array([1.0, np.log(friction), np.log(load), min(load / friction, _PROBING)])


def _belief(basis: Floats, precisions: Floats, pulls: Floats) -> tuple[Floats, Floats]:
    """The causes' mean and covariance, given each angle's precision, and that times its mean."""
    covariance = np.linalg.inv(np.eye(basis.shape[1]) + (basis.T * precisions) @ basis)
    return covariance @ (pulls @ basis), covariance


def _misfit(basis: Floats, offsets: Floats) -> float:
    """How unlikely some readings are for a container, were rounding only noise."""
    causes, _ = _belief(basis, np.full(len(offsets), 1 / _ROUNDING), offsets / _ROUNDING)
    return float(np.sum((offsets - basis @ causes) ** 2) / _ROUNDING + causes @ causes)


def _causes(basis: Floats, offsets: Floats) -> Floats:
    """Their mean, by expectation propagation, as each angle is within half a count of `offsets`."""
    precisions = np.full(len(offsets), 1 / _ROUNDING)
    pulls = precisions * offsets
    for _ in range(_SWEEPS):
        causes, covariance = _belief(basis, precisions, pulls)
        own_variance = ((basis @ covariance) * basis).sum(axis=1)
        # What all the other readings say of each angle.
        variance = 1 / np.maximum(1 / own_variance - precisions, 1e-3)
        mean = variance * (basis @ causes / own_variance - pulls)

        # The slope and the curvature, by that mean, of the logarithm of its reading's chance.
        spread = np.sqrt(variance + _MODEL_ERROR**2)
        low = np.minimum((offsets - 0.5 - mean) / spread, _FARTHEST)
        high = np.maximum((offsets + 0.5 - mean) / spread, -_FARTHEST)
        at_low, at_high = norm.pdf([low, high]) / (norm.cdf(high) - norm.cdf(low))
        slope = (at_low - at_high) / spread
        bend = np.clip(slope**2 + (high * at_high - low * at_low) / spread**2, 0, 0.999 / variance)

        precisions += _DAMPING * (bend / (1 - bend * variance) - precisions)
        pulls += _DAMPING * ((slope + bend * mean) / (1 - bend * variance) - pulls)
    return _belief(basis, precisions, pulls)[0]
