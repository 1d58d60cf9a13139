"""TactileGrasp's scripted policy, and the fixed grip that it is compared with."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.tactile.grasp import SPOT
from fieldgym.envs.tactile.joints import HAND_SPEEDS, MOTOR_SPEED
from fieldgym.envs.tactile.reach import X, Y, Z
from fieldgym.robots.icub import MOTORS, PADS
from fieldgym.sim.arrays import Floats

__all__ = ["FixedGrip"]

_INDEX_MOTOR = MOTORS.index("index_proximal")
_MIDDLE_MOTOR = MOTORS.index("middle_proximal")
_PINCH_PADS = [PADS.index(name) for name in ("index", "middle", "thumb")]
_TIME_ROUNDING = 1e-4  # s, since the observed time is in single precision

# The numbers below were tuned together by random search.
_GRASP_POSE = np.array([SPOT[X] - 0.008, -0.012, 0.091, 0.014, 0.564, 0.0])  # around the object
_OPEN = np.radians([42.5, 75.5, 0, 32, 1, 32, 1, 32, 0])
_SYNERGY = np.array([0, 0, 0.51, 0.79, 0.84, 0.37, 0.84, 0.37, 0])  # motors' shares of a squeeze
_SINKING = 0.034  # m lower for each radian that the index and middle finger close
_APPROACH = 0.5  # of the way to the pose and the open hand, in each step
_FASTEST_APPROACH = 0.7  # of the hand's top speeds

_CLOSE_AT = 0.7  # s
_LIFT_AT = 2.3  # s
_LOADED_AT = 3.9  # s, when the hand has taken the weight, and speeds up
_SPEEDING_UP = 0.5  # s
_LOADING_SPEED = 0.0043  # m/s
_LIFT_SPEED = 0.08  # m/s
_SLOWING = 4  # m/s for each metre that is left to rise
_OVERSHOOT = 0.027  # m above the goal, for slip and the arm's sag

_BASE_GRIP = 0.88  # N
_GRIP_PER_LOAD = 1.88  # N per N
_TOUCH = 0.3  # N, below which nothing is felt yet
_SEEKING = 0.08  # further squeeze until then

# Action for each newton:
_CLOSING = 0.235  # of missing grip
_BALANCING = 0.035  # between the index and the middle finger
_YIELDING = 0.06  # of sideways load
_RISING = 0.29  # of pressing down


class TactileGraspPolicy(Policy):
    """Pinches with three fingertips, and lifts slowly at first while the grip follows the load.

    Args:
        engine: that of a TactileGrasp environment.
    """

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        # An episode's own `lift` is not observed, so a range is met at its top.
        ranges = engine.config.ranges()
        self._lift = ranges["lift"].high if "lift" in ranges else self.config.lift

    def grip(self, load: Floats) -> Floats:
        """The sum of normal forces to hold, N.

        Args:
            load: (rows,) N that hang on the hand.
        """
        return _BASE_GRIP + _GRIP_PER_LOAD * load

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        time = seen["time"][:, 0] + _TIME_ROUNDING
        action = np.empty((len(observation), self.action_size))
        action[:, self.action_slices["hand"]] = self._move_hand(seen, time)
        action[:, self.action_slices["motors"]] = self._move_fingers(seen, time)
        return action

    def _move_hand(self, seen: Mapping[str, Floats], time: Floats) -> Floats:
        load = seen["load"]
        target = seen["hand_target"]

        # The further the fingers close, the smaller the object, and the lower its middle.
        closure = seen["motor_targets"][:, [_INDEX_MOTOR, _MIDDLE_MOTOR]].mean(axis=1)
        pose = np.tile(_GRASP_POSE, (len(time), 1))
        pose[:, Z] -= _SINKING * closure
        approach = _APPROACH * (pose - target) / (HAND_SPEEDS * self.dt)
        action = np.clip(approach, -_FASTEST_APPROACH, _FASTEST_APPROACH)

        # Giving way to the load centres the hand on the object, and keeps it from pressing the
        # object into the table.
        closing = time > _CLOSE_AT
        for axis in (X, Y):
            action[closing, axis] = _YIELDING * load[closing, axis]
        action[:, Z] += _RISING * np.maximum(load[:, Z], 0)

        ramp = (_LOADED_AT, _LOADED_AT + _SPEEDING_UP)
        planned_speed = np.interp(time, ramp, (_LOADING_SPEED, _LIFT_SPEED))
        left_to_rise = _GRASP_POSE[Z] + self._lift + _OVERSHOOT - target[:, Z]
        speed = np.minimum(planned_speed, _SLOWING * left_to_rise)
        lifting = time > _LIFT_AT
        action[lifting, Z] = speed[lifting] / HAND_SPEEDS[Z]
        return action

    def _move_fingers(self, seen: Mapping[str, Floats], time: Floats) -> Floats:
        index, middle, thumb = seen["pads"][:, _PINCH_PADS].T
        # The two sides of a pinch push alike, and the one that reads less has a link without skin
        # on the object.
        felt_grip = 2 * np.maximum(index + middle, thumb)
        lifting = time > _LIFT_AT
        weight = np.maximum(-seen["load"][:, Z], 0) * lifting
        seeking = (felt_grip < _TOUCH) & ~lifting
        squeeze = _CLOSING * (self.grip(weight) - felt_grip) + _SEEKING * seeking

        pinch = squeeze[:, None] * _SYNERGY
        balance = _BALANCING * (middle - index)
        pinch[:, _INDEX_MOTOR] += balance
        pinch[:, _MIDDLE_MOTOR] -= balance

        stay_open = _APPROACH * (_OPEN - seen["motor_targets"]) / (MOTOR_SPEED * self.dt)
        pinching = (time[:, None] > _CLOSE_AT) & (_SYNERGY > 0)
        return np.where(pinching, pinch, stay_open)


class FixedGrip(TactileGraspPolicy):
    """The same motion with one grip for every object: `newtons`, as the skin reads them."""

    #: N of grip: the best of nine from 0.9 to 5.5 N on standard episodes.
    newtons = 1.5

    def grip(self, load: Floats) -> Floats:
        return np.full_like(load, self.newtons)
