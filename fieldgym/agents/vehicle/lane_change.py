"""A scripted driver for EVLaneChange."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.agents.vehicle.steering import steer_for
from fieldgym.envs.vehicle.lane_change import lanes
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.physics.vehicle.spec import GRAVITY

_KNOT_SPACING = (
    5.0  # m between the control points of the path, a cubic B-spline that starts at x = -10
)
# Those from x = 5 to 60, in units of the side lane's offset; then the preview in m, the gains on offset (1/m2),
# course (1/m) and yaw rate (m), and the braking as a share of grip. Found with CMA-ES, on the Leaf.
_DRY = (
    0,
    0.01,
    -0.01,
    0.59,
    1.11,
    1.01,
    1.05,
    0.84,
    0.29,
    0.02,
    0.16,
    0.08,
    1.27,
    0.021,
    0.24,
    1.74,
    0.92,
)
_ICE = (
    0,
    0.02,
    -0.07,
    0.58,
    1.18,
    0.94,
    1.07,
    0.92,
    0.25,
    -0.03,
    0.15,
    0.07,
    1.52,
    0.038,
    0.6,
    1.34,
    0.81,
)
_KNOTS = 12
_SAFE_PACE = 12.5  # m/s over the square root of grip, below which it does not brake
_SPEED_MARGIN = 0.035  # of the entry speed


class LaneChangePolicy(Policy):
    """Brakes in the entry lane as far as the rules allow, then tracks a fixed path through the cones."""

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        self._side = lanes(self._car.body.width)[1, 2:].mean()

    def tuning(self, grip: np.ndarray) -> np.ndarray:
        iciness = (1 - np.sqrt(grip)) / (1 - np.sqrt(0.1))
        return _DRY + iciness[:, None] * np.subtract(_ICE, _DRY)

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        (x, y), (speed, sideways, _), grip = (
            seen["position"].T,
            seen["velocity"].T,
            seen["grip"][:, 0],
        )
        tuning = self.tuning(grip)
        knots = self._side * np.pad(
            np.pad(tuning[:, :_KNOTS], ((0, 0), (3, 0))), ((0, 0), (0, 4)), "edge"
        )
        preview, offset_gain, course_gain, yaw_gain, braking = tuning[:, _KNOTS:].T

        offset, slope, _ = _spline(knots, x)
        course = seen["heading"][:, 0] + np.arctan2(sideways, speed)
        curvature = (
            _spline(knots, x + preview)[2]
            + offset_gain * (offset - y)
            + course_gain * (np.arctan(slope) - course)
        )
        steering = steer_for(self._car, seen, curvature, yaw_gain / np.maximum(speed, 1.0))

        entry = speed / np.maximum(seen["speed_kept"][:, 0], 0.01)
        target = np.maximum(
            (self.config.speed_kept + _SPEED_MARGIN) * entry,
            np.minimum(_SAFE_PACE * np.sqrt(grip), entry),
        )
        wanted = np.clip(6 * (target - speed), -braking * GRAVITY * grip, 0.3 * GRAVITY * grip)
        return np.column_stack([pedal_for(self._car, speed, wanted), steering])


def _spline(knots: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The path's offset, slope and second derivative."""
    place = np.clip(x / _KNOT_SPACING + 1, 0, knots.shape[1] - 3.001)
    first = place.astype(int)
    a, b, c, d = np.take_along_axis(knots, first[:, None] + np.arange(4), axis=1).T
    t, slope, bend, jerk = place - first, (c - a) / 2, a - 2 * b + c, d - a + 3 * (b - c)
    return (
        (a + 4 * b + c) / 6 + t * (slope + t * (bend / 2 + t * jerk / 6)),
        (slope + t * (bend + t * jerk / 2)) / _KNOT_SPACING,
        (bend + t * jerk) / _KNOT_SPACING**2,
    )
