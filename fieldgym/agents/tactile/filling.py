"""TactileGrasp-v1's scripted policy, its oracle, and the blind rules that it is compared with."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.tactile.filling import GRIP_RATE, LIFT_SPEED, TRUTH
from fieldgym.envs.tactile.pinch import GRIP_LOST
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats

Seen = Mapping[str, Floats]

_ARRIVING = 6.0  # m/s for each metre that is left to rise
SLACK = 0.12  # N of the commanded grip that the soft fingertips take up
_ALONG_FINGER = slice(0, None, 3)  # of `pad_shear`: the direction in which the weight pulls


class _Lifter(Policy):
    """Rises slowly at first, and then to the goal. A subclass chooses the grip."""

    #: s at which the hand begins to rise, and at which it begins to speed up.
    lift_at = 0.3
    hurry_at = 0.9
    #: m/s until then, and m/s^2 from then on.
    slow_speed = 0.006
    acceleration = 0.15

    def grip_change(self, seen: Seen) -> Floats:
        """(rows,) by how much the logarithm of the commanded grip should change in this step."""
        raise NotImplementedError

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        time = seen["time"][:, 0] + self.dt / 2
        planned = self.slow_speed + self.acceleration * np.maximum(time - self.hurry_at, 0)
        left_to_rise = self.config.lift + self.config.band / 4 - seen["rise"][:, 0] / 100
        speed = np.minimum(planned, _ARRIVING * left_to_rise) * (time > self.lift_at)
        squeezing = self.grip_change(seen) / (GRIP_RATE * self.dt)
        return np.column_stack([squeezing, speed / LIFT_SPEED])


class FeelingGrip(_Lifter):
    """Lets the fingertips slide at first, and then keeps their shear safely below what it was.

    While they slide, shear over pressure is the friction. So the highest ratio that has been felt
    is a bound on it from below, and the grip grows whenever the ratio comes near that.
    """

    lift_at = 0.1
    hurry_at = 1.1
    slow_speed = 0.0075
    first_grip = 0.7  # N, which the taxels can just feel
    margin = 1.23  # of the highest ratio over the one to keep
    smoothing = 0.6  # share of a new reading in the ratio that counts as the highest
    tightening = 0.5  # share of a shortfall that a step makes up
    loosening = 0.1  # likewise of an excess

    def setup(self) -> None:
        if "pad_shear" not in self.observation_slices:
            raise InputError('the scripted policy needs `tactile` and `shear` other than "none"')
        self._ratio = self.memory()
        self._highest = self.memory(fill=0.3)

    def grip_change(self, seen: Seen) -> Floats:
        pressure = np.maximum(seen["pads"].sum(axis=1), 0.3)
        ratio = np.maximum(seen["pad_shear"][:, _ALONG_FINGER].sum(axis=1) / pressure, 0.01)
        self._ratio += self.smoothing * (ratio - self._ratio)
        np.maximum(self._highest, self._ratio, out=self._highest)
        shortfall = np.log(self.margin * ratio / self._highest)
        change = shortfall * np.where(shortfall > 0, self.tightening, self.loosening)
        return np.maximum(change, np.log(self.first_grip) - seen["grip"][:, 0])


class FixedGrip(_Lifter):
    """One grip for every container. It needs no skin."""

    lift_at = 0.6
    newtons = 4.0

    def grip_change(self, seen: Seen) -> Floats:
        return np.log(self.newtons) - seen["grip"][:, 0]


class WeighingGrip(FixedGrip):
    """Follows the weight that the arm's force sensor shows. It needs no skin."""

    base = 2.5  # N
    per_newton = 0.7
    smoothing = 0.15  # share of a new reading in the weight
    first_weight = 1.8  # N, until the container is off the table

    def setup(self) -> None:
        if "load" not in self.observation_slices:
            raise InputError("the policy weighing reads `load`, so it needs `force_sensor` = true")
        self._weight = self.memory(fill=self.first_weight)

    def grip_change(self, seen: Seen) -> Floats:
        is_up = seen["rise"][:, 0] > 0.2
        self._weight += is_up * self.smoothing * (seen["load"][:, 0] - self._weight)
        wanted = self.base + self.per_newton * np.maximum(self._weight, 0)
        return np.log(wanted) - seen["grip"][:, 0]


class Oracle(_Lifter):
    """Grips midway between what the full container needs and bears, which no robot knows.

    Args:
        engine: that of a TactileGrasp-v1 environment.
    """

    lift_at = 0.6

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        super().__init__(engine)

    def grip_change(self, seen: Seen) -> Floats:
        state = self._engine.true_state()
        true = {name: state[:, where.start] for name, where in TRUTH.slices.items()}
        commanded = np.exp(seen["grip"][:, 0])
        needed = commanded / np.exp(true["margin"] - true["to_come"])
        limit = commanded * np.exp(true["room"])
        lost = GRIP_LOST * np.exp(true["weight"]) * (true["height"] > 0)
        wanted = np.sqrt(needed * limit) + SLACK + lost
        return np.log(wanted / commanded)
