"""A scripted driver for EVLaneChange."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.agents.policy import Policy
from fieldgym.agents.vehicle.steering import steer_for
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.vehicle.course import lanes
from fieldgym.physics.vehicle import SURFACES, load_car, pedal_for
from fieldgym.physics.vehicle.spec import GRAVITY
from fieldgym.sim.arrays import Floats


class Tuning(NamedTuple):
    """The path and the gains for one surface, or for each row."""

    knots: Floats  # from x = 5 to 60 m, in units of the side lane's offset
    preview: Floats | float  # m
    offset_gain: Floats | float  # 1/m2
    course_gain: Floats | float  # 1/m
    yaw_gain: Floats | float  # m
    braking: Floats | float  # as a share of grip


# Found with CMA-ES, on the Leaf.
_DRY = Tuning(
    knots=np.array([0, 0.01, -0.01, 0.59, 1.11, 1.01, 1.05, 0.84, 0.29, 0.02, 0.16, 0.08]),
    preview=1.27,
    offset_gain=0.021,
    course_gain=0.24,
    yaw_gain=1.74,
    braking=0.92,
)
_ICE = Tuning(
    knots=np.array([0, 0.02, -0.07, 0.58, 1.18, 0.94, 1.07, 0.92, 0.25, -0.03, 0.15, 0.07]),
    preview=1.52,
    offset_gain=0.038,
    course_gain=0.6,
    yaw_gain=1.34,
    braking=0.81,
)
# The path is a cubic B-spline whose control points start at x = -10 m.
_KNOT_SPACING = 5.0  # m
_KNOTS_BEFORE = 3  # on the entry lane's middle
_KNOTS_AFTER = 4  # that repeat the last

_SAFE_PACE = 12.5  # m/s over the square root of grip, below which it does not brake
_SPEED_MARGIN = 0.035  # of the entry speed
_SPEED_GAIN = 6.0  # 1/s
_DRIVING = 0.3  # of the grip, at most


class LaneChangePolicy(Policy):
    """Brakes in the entry lane as far as the rules allow, then tracks a fixed path."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        # It does not see which `speed_kept` an episode drew, so it obeys the strictest.
        drawn = engine.config.ranges().get("speed_kept")
        self._speed_kept = self.config.speed_kept if drawn is None else drawn.high

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        _, side_lane, _ = lanes(self._car.body.width)
        _, _, right, left = side_lane
        self._side_offset = (right + left) / 2

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        tuning = _tuning_for(seen["grip"][:, 0])
        return np.column_stack([self._pedal(seen, tuning), self._steering(seen, tuning)])

    def _steering(self, seen: Mapping[str, Floats], tuning: Tuning) -> Floats:
        x, y = seen["position"].T
        speed, sideways, _ = seen["velocity"].T
        knots = np.pad(tuning.knots, ((0, 0), (_KNOTS_BEFORE, 0)))
        knots = self._side_offset * np.pad(knots, ((0, 0), (0, _KNOTS_AFTER)), "edge")
        offset, slope, _ = _spline(knots, x)
        _, _, bend_ahead = _spline(knots, x + tuning.preview)

        course = seen["heading"][:, 0] + np.arctan2(sideways, speed)
        to_path = tuning.offset_gain * (offset - y)
        along_path = tuning.course_gain * (np.arctan(slope) - course)
        yaw_gain = tuning.yaw_gain / np.maximum(speed, 1.0)
        return steer_for(self._car, seen, bend_ahead + to_path + along_path, yaw_gain)

    def _pedal(self, seen: Mapping[str, Floats], tuning: Tuning) -> Floats:
        speed, _, _ = seen["velocity"].T
        grip = seen["grip"][:, 0]
        entry_speed = speed / np.maximum(seen["speed_kept"][:, 0], 0.01)
        slowest_allowed = (self._speed_kept + _SPEED_MARGIN) * entry_speed
        comfortable = np.minimum(_SAFE_PACE * np.sqrt(grip), entry_speed)
        target = np.maximum(slowest_allowed, comfortable)
        hardest = -tuning.braking * GRAVITY * grip
        wanted = np.clip(_SPEED_GAIN * (target - speed), hardest, _DRIVING * GRAVITY * grip)
        return pedal_for(self._car, speed, wanted)


def _tuning_for(grip: Floats) -> Tuning:
    """For each row, a blend of the two tunings by the square root of its grip."""
    iciness = (1 - np.sqrt(grip)) / (1 - np.sqrt(SURFACES["ice"].grip))

    def blend(dry: ArrayLike, ice: ArrayLike) -> Floats:
        return np.add(dry, np.multiply.outer(iciness, np.subtract(ice, dry)))

    return Tuning(*map(blend, _DRY, _ICE))


def _spline(knots: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
    """The offset, slope and second derivative of each row's path, at its x in m."""
    place = np.clip(x / _KNOT_SPACING + 1, 0, knots.shape[1] - 3.001)
    first = place.astype(int)
    t = place - first
    a, b, c, d = np.take_along_axis(knots, first[:, None] + np.arange(4), axis=1).T

    # The value and its derivatives at t = 0, per knot.
    value = (a + 4 * b + c) / 6
    slope = (c - a) / 2
    bend = a - 2 * b + c
    jerk = d - a + 3 * (b - c)
    return (
        value + t * (slope + t * (bend / 2 + t * jerk / 6)),
        (slope + t * (bend + t * jerk / 2)) / _KNOT_SPACING,
        (bend + t * jerk) / _KNOT_SPACING**2,
    )
