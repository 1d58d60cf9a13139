"""A thruster's steady thrust against its command, and the conversions between the two."""

import dataclasses
import functools

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats

_SQUARE_LAW_POINTS = 201


@dataclasses.dataclass(frozen=True)
class ThrustCurve(Config):
    """Thrust against pulse width. A command is a pulse width on a scale from -1 to 1.

    Thrust is interpolated linearly, is zero inside the deadband, and stays level beyond the table.
    """

    points: tuple[tuple[float, float], ...] = setting(doc="pairs of a pulse width in µs, and N")
    deadband: tuple[float, float] = setting((1500, 1500), "µs between which there is no thrust")
    pulse_range: tuple[float, float] = setting((1100, 1900), "µs at commands of -1 and 1")

    @classmethod
    def square_law(
        cls, max_thrust: float, deadband: tuple[float, float], pulse_range: tuple[float, float]
    ) -> "ThrustCurve":
        """The curve of a propeller whose speed is in proportion to its command."""
        commands = np.linspace(-1, 1, _SQUARE_LAW_POINTS)
        widths = np.linspace(*pulse_range, _SQUARE_LAW_POINTS)
        points = np.column_stack([widths, max_thrust * commands * np.abs(commands)])
        return cls(points.tolist(), deadband, pulse_range)

    def check(self) -> None:
        if len(self.points) < 2:
            raise InputError("the curve needs two or more pairs of a pulse width and a thrust")
        widths, thrusts = np.transpose(self.points)
        if (np.diff(widths) <= 0).any() or (np.diff(thrusts) < 0).any():
            raise InputError("the curve's pulse widths must rise, and its thrust must not fall")
        low, high = self.deadband
        if not self.pulse_range[0] < low <= high < self.pulse_range[1]:
            raise InputError("deadband must be a low and a high pulse width within pulse_range")
        if widths[-1] <= high:
            raise InputError(
                "the curve ends before its thrust turns forward: write its first column as pulse "
                f"widths in µs, from {self.pulse_range[0]:g} to {self.pulse_range[1]:g}"
            )
        if (thrusts[widths < low] > 0).any() or (thrusts[widths > high] < 0).any():
            raise InputError(
                "the curve's thrust must be negative below the deadband and positive above it"
            )
        if self.limits[1] <= 0:
            raise InputError("the curve gives no forward thrust")

    @property
    def limits(self) -> tuple[float, float]:
        """N at full reverse, which is negative, and at full forward."""
        reverse, forward = self.thrust([-1, 1])
        return float(reverse), float(forward)

    @property
    def least(self) -> tuple[float, float]:
        """N just outside the deadband, in reverse and forward. Nothing between them can be had."""
        reverse, forward = self._sides
        return float(reverse[-1, 1]), float(forward[0, 1])

    def pulse_width(self, command: ArrayLike) -> Floats:
        """µs, for commands from -1 to 1."""
        return np.interp(np.asarray(command, float), (-1, 1), self.pulse_range)

    def from_pulse_width(self, pulse_width: ArrayLike) -> Floats:
        """Commands from -1 to 1, for µs."""
        return np.interp(np.asarray(pulse_width, float), self.pulse_range, (-1, 1))

    def thrust(self, command: ArrayLike) -> Floats:
        """N, for commands from -1 to 1."""
        width = self.pulse_width(command)
        low, high = self.deadband
        reverse, forward = self._sides
        in_reverse = np.where(width < low, np.interp(width, *reverse.T), 0.0)
        return np.where(width > high, np.interp(width, *forward.T), in_reverse)

    def command(self, thrust: ArrayLike) -> Floats:
        """The commands, from -1 to 1, that come nearest to giving these N."""
        wanted = np.asarray(thrust, float)
        reverse, forward = self._sides
        least_reverse, least_forward = self.least
        low, high = self.deadband
        beyond = 1e-6 * (self.pulse_range[1] - self.pulse_range[0])  # the edge itself gives nothing
        backward = np.minimum(np.interp(wanted, reverse[:, 1], reverse[:, 0]), low - beyond)
        onward = np.maximum(np.interp(wanted, forward[:, 1], forward[:, 0]), high + beyond)
        width = np.where(wanted > least_forward / 2, onward, (low + high) / 2)
        width = np.where(wanted < least_reverse / 2, backward, width)
        return self.from_pulse_width(width)

    @functools.cached_property
    def _sides(self) -> tuple[Floats, Floats]:
        """The points up to the deadband and from it. An edge that the table lacks gives 0 N."""
        points = np.array(self.points)
        low, high = self.deadband
        reverse = points[(points[:, 0] <= low) & (points[:, 1] <= 0)]
        forward = points[(points[:, 0] >= high) & (points[:, 1] >= 0)]
        if low not in reverse[:, 0]:
            reverse = np.vstack([reverse, (low, 0)])
        if high not in forward[:, 0]:
            forward = np.vstack([(high, 0), forward])
        return reverse, forward
