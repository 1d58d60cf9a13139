"""The driver for EVLaneChange that knows the wind, and has a plan for the limit on each surface."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from fieldgym.agents.vehicle.lane_change import LaneChangePolicy, Tuning
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.vehicle.lane_change import LaneChange
from fieldgym.physics.vehicle import SURFACES, pedal_for
from fieldgym.physics.vehicle.spec import GRAVITY, KMH_PER_MPS
from fieldgym.sim.arrays import Floats

#: Written by `benchmarks/lane_change_plans.py`, for the Leaf.
PLANS = Path(__file__).with_name("lane_change_plans.toml")
#: The entry speed of each surface's plans, in km/h on a dry road. Between them it blends the two.
ENTRIES = {"slow": 68.0, "fast": 80.0}

_SPEED_GAIN = 10.0  # 1/s
_DRIVING = 0.3  # of the grip, at most
_TURNING_IN = (8.0, 13.0)  # m along the course, over which the braking eases


class Plan(NamedTuple):
    """How one surface is driven, or each row.

    Attributes:
        knots, preview, offset_gain, course_gain, yaw_gain, braking: as the script's `Tuning`.
        trail_braking: the share of the grip with which it may brake while it steers.
        margin: the share of the entry speed that it keeps above `speed_kept`.
        pace: m/s over the square root of grip, below which it does not brake.
        lean: m by which it aims upwind, in a crosswind as fast as the car.
    """

    knots: Floats
    preview: Floats
    offset_gain: Floats
    course_gain: Floats
    yaw_gain: Floats
    braking: Floats
    trail_braking: Floats
    margin: Floats
    pace: Floats
    lean: Floats


def numbers_of(table: Mapping[str, Any]) -> Floats:
    """A plan's table as one row."""
    return np.hstack(Plan(**table))


def as_plan(numbers: Floats) -> Plan:
    """The plan of one such row, or of several."""
    knots = numbers.shape[-1] - len(Plan._fields) + 1
    return Plan(numbers[..., :knots], *numbers[..., knots:].T)


class Oracle(LaneChangePolicy):
    """Brakes as far as it may, and tracks a path that was optimised on the simulation."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._engine = engine
        tables = tomllib.loads(PLANS.read_text("utf-8"))
        self._plans = np.array(
            [[numbers_of(tables[surface][entry]) for surface in SURFACES] for entry in ENTRIES]
        )

    def act(self, observation: Floats) -> Floats:
        task = cast(LaneChange, self._engine.task)
        plan = self.plan_for(task)
        seen = self.named(observation)
        crosswind = task.car.wind[:, 1]
        speed = np.maximum(task.speed, 1.0)
        airspeed = np.hypot(speed - task.car.wind[:, 0], crosswind)
        seen["position"][:, 1] += plan.lean * crosswind * airspeed / speed**2
        steering = self._steering(seen, Tuning(*plan[: len(Tuning._fields)]))
        return np.column_stack([self._planned_pedal(task, plan), steering])

    def plan_for(self, task: LaneChange) -> Plan:
        """The plan of each world."""
        slow, fast = self._plans[:, task.surface]
        kmh = KMH_PER_MPS * task.entry_speed / np.sqrt(task.grip)
        share = np.interp(kmh, list(ENTRIES.values()), (0.0, 1.0))
        return as_plan(slow + share[:, None] * (fast - slow))

    def _planned_pedal(self, task: LaneChange, plan: Plan) -> Floats:
        slowest_allowed = (task.episode.speed_kept + plan.margin) * task.entry_speed
        comfortable = np.minimum(plan.pace * np.sqrt(task.grip), task.entry_speed)
        target = np.maximum(slowest_allowed, comfortable)
        turned_in = np.interp(task.motion[:, 0], _TURNING_IN, (0.0, 1.0))
        braking = plan.braking + turned_in * (plan.trail_braking - plan.braking)
        traction = GRAVITY * task.grip
        wanted = _SPEED_GAIN * (target - task.speed)
        wanted = np.clip(wanted, -braking * traction, _DRIVING * traction)
        return pedal_for(self._car, task.speed, wanted)
