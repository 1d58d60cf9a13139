"""TactileGrasp's scripted policy, and the fixed grips that it is compared with."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.tactile.base import HAND_SPEEDS, MOTOR_SPEED
from fieldgym.envs.tactile.grasp import SPOT

__all__ = ["FixedGrip"]

# These numbers were tuned together by random search.
_GRASP = np.array(
    [SPOT[0] - 0.008, -0.012, 0.091, 0.014, 0.564, 0.0]
)  # the hand's pose around the object
_OPEN = np.radians([42.5, 75.5, 0, 32, 1, 32, 1, 32, 0])
_SYNERGY = np.array(
    [0, 0, 0.51, 0.79, 0.84, 0.37, 0.84, 0.37, 0]
)  # each motor's share of a squeeze
_INDEX, _MIDDLE = 4, 6  # their proximal motors
_SINKING = 0.034  # m lower for each radian that they close
_CLOSE_AT, _LIFT_AT, _LOADED_AT = 0.7, 2.3, 3.9  # s
_LOADING_SPEED, _LIFT_SPEED = 0.0043, 0.08  # m/s
_OVERSHOOT = 0.027  # m above the goal, for slip and the arm's sag
_BASE_GRIP, _GRIP_PER_LOAD = 0.88, 1.88  # N, and N per N
_TOUCH, _SEEKING = (
    0.3,
    0.08,
)  # N below which nothing is felt yet, and the further squeeze until then
# Action for each newton: of missing grip, between the two fingers, of sideways load, and of pressing down.
_CLOSING, _BALANCING, _YIELDING, _RISING = 0.235, 0.035, 0.06, 0.29


class TactileGraspPolicy(Policy):
    """Pinches with thumb, index and middle finger, and lifts slowly at first while the grip follows the load."""

    def grip(self, load: np.ndarray) -> np.ndarray:
        """The sum of normal forces to hold, from the newtons that hang on the hand."""
        return _BASE_GRIP + _GRIP_PER_LOAD * load

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        time = seen["time"][:, 0] + 1e-4
        return np.hstack([self._hand(seen, time), self._motors(seen, time)])

    def _hand(self, seen: dict[str, np.ndarray], time: np.ndarray) -> np.ndarray:
        load, target, closing = seen["load"], seen["hand_target"], time > _CLOSE_AT
        # The further the fingers close, the smaller the object, and the lower its middle.
        pose = np.tile(_GRASP, (len(time), 1))
        pose[:, 2] -= _SINKING * seen["motor_targets"][:, [_INDEX, _MIDDLE]].mean(axis=1)
        hand = np.clip(0.5 * (pose - target) / (HAND_SPEEDS * self.dt), -0.7, 0.7)
        # Giving way to the load centres the hand on the object, and keeps it from pressing it into the table.
        hand[closing, :2] = _YIELDING * load[closing, :2]
        hand[:, 2] += _RISING * np.maximum(load[:, 2], 0)
        speed = np.interp(time, (_LOADED_AT, _LOADED_AT + 0.5), (_LOADING_SPEED, _LIFT_SPEED))
        speed = np.minimum(speed, 4 * (_GRASP[2] + self.config.lift + _OVERSHOOT - target[:, 2]))
        hand[:, 2] = np.where(time > _LIFT_AT, speed / HAND_SPEEDS[2], hand[:, 2])
        return hand

    def _motors(self, seen: dict[str, np.ndarray], time: np.ndarray) -> np.ndarray:
        index, middle, thumb = seen["pads"][:, [0, 1, 4]].T
        # The two sides of a pinch push alike, and the one that reads less has a link without skin on the object.
        felt, lifting = 2 * np.maximum(index + middle, thumb), time > _LIFT_AT
        squeeze = _CLOSING * (self.grip(np.maximum(-seen["load"][:, 2], 0) * lifting) - felt)
        squeeze += _SEEKING * ((felt < _TOUCH) & ~lifting)
        closing = squeeze[:, None] * _SYNERGY
        closing[:, [_INDEX, _MIDDLE]] += _BALANCING * (middle - index)[:, None] * (1, -1)
        opening = 0.5 * (_OPEN - seen["motor_targets"]) / (MOTOR_SPEED * self.dt)
        return np.where((time[:, None] > _CLOSE_AT) & (_SYNERGY > 0), closing, opening)


class FixedGrip(TactileGraspPolicy):
    """The same motion with one grip for every object: `newtons`, as the skin reads them."""

    newtons = 1.5  # the best of nine from 0.9 to 5.5 N on standard episodes

    def grip(self, load: np.ndarray) -> np.ndarray:
        return np.full_like(load, self.newtons)
