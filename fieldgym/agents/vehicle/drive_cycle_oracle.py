"""The driver for EVDriveCycle that knows the whole schedule, and plans the least consumption.

The plan is a dynamic programme over time and speed, on the car as a point mass.
"""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.vehicle.drive_cycle import DriveCycle
from fieldgym.envs.vehicle.schedules import GRADE, HIGHEST, LOWEST, TARGET
from fieldgym.physics.vehicle import SURFACES, car_state, load_car, pedal_for
from fieldgym.physics.vehicle.point_mass import (
    air_drag,
    most_drive,
    point_constants,
    push,
    rolling_drag,
)
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

_STAGE = 1.0  # s for which a plan's acceleration is steady
_LEVELS = 48  # speeds to choose from, evenly spread over the band
_LEEWAY = 0.06  # m/s inside the band, for the full car's departures from the plan
_OF_GRIP = 0.85  # the share of it that a plan uses at most
# Prices in place of bans, so that there is a plan even for a schedule that is beyond the car.
_OUTSIDE = 1e8  # J for each m/s outside the band
_OVERLOAD = 1e5  # J for each N that the car cannot give
_SPEED_GAIN = 4.0  # 1/s
_HOLD = -0.1  # of the pedal at a stop, on top of what the grade needs


class _Drive(NamedTuple):
    """What a stage's energy depends on, beside its speeds and its grade.

    Attributes:
        state: the car's, which is written to.
        surface: B, C, D and E of the Magic Formula.
        wind: m/s along and across the road.
        seconds: in a stage.
    """

    state: Floats
    surface: Floats
    wind: Floats
    seconds: float


class Oracle(Policy):
    """Drives the plan of fewest Wh/km inside the band, for the true grades, wind and surface."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        super().__init__(engine)

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        self._constants = point_constants(self._car)
        self._stride = max(round(_STAGE / self.dt), 1)
        self._plans = self.memory(dtype=object, fill=np.array(None))

    def act(self, observation: Floats) -> Floats:
        task = cast(DriveCycle, self._engine.task)
        planned = np.empty((self.rows, 2))
        for world, step in enumerate(task.steps):
            if self._plans[world] is None:
                self._plans[world] = self._plan(task, world)
            planned[world] = self._plans[world].take([step, step + 1], mode="clip")

        now, soon = planned.T
        gain = min(_SPEED_GAIN, 1 / self.dt)
        wanted = (soon - now) / self.dt + gain * (now - task.speed)
        grade = self.named(observation)["grade"][:, 0]
        pedal = pedal_for(self._car, task.speed, wanted + self._against_wind(task), grade)
        holding = np.minimum(pedal, _HOLD - np.abs(grade))
        return np.where(soon > 0, pedal, holding)[:, None]

    def _against_wind(self, task: DriveCycle) -> Floats:
        """m/s2 that the wind takes away."""
        _, _, quadratic = self._car.road_load
        ahead = task.speed - task.car.wind[:, 0]
        extra = ahead * np.hypot(ahead, task.car.wind[:, 1]) - task.speed**2
        return quadratic * extra / self._car.inertial_mass

    def _plan(self, task: DriveCycle, world: int) -> Floats:
        """(steps,), m/s at each step of a world's episode."""
        seconds = self._stride * self.dt
        stages = math.ceil(task.duration[world] / seconds)
        times = self.dt * np.arange(stages * self._stride + 1)
        episode = task.episode
        band = task.schedules.band(world, times, episode.shift[world], episode.tolerance[world])
        leeway = min(_LEEWAY, episode.tolerance[world] / 2)
        band[:, LOWEST] = np.maximum(band[:, LOWEST] + leeway, 0.0)
        band[:, HIGHEST] -= leeway

        state = np.zeros(car_state.COLUMNS)
        state[car_state.CHARGE] = task.car.charge[world]
        surface = np.array(list(SURFACES.values())[task.surface[world]])
        drive = _Drive(state, surface, task.car.wind[world].copy(), seconds)
        speeds = _search(self._constants, drive, band, self._stride)
        return np.interp(times, times[:: self._stride], speeds)


@k.helper
def _stage_energy(car: np.record, drive: _Drive, first: float, last: float, grade: float) -> float:
    """J out of the battery from one speed to another, with the price of any overload."""
    mean = (first + last) / 2
    load = rolling_drag(car, mean) + air_drag(car, mean, drive.wind)
    load += car.weight * grade / math.sqrt(1 + grade**2)
    force = car.mass * (last - first) / drive.seconds + load if mean > 0 else 0.0
    grip = _OF_GRIP * drive.surface[2]
    strongest = most_drive(car, drive.state, max(first, last), 1.0, grip)
    overload = max(force - strongest, -force - grip * car.weight, 0.0)
    push(car, drive.state, drive.surface, mean, force, 0.0)
    return drive.state[car_state.POWER] * drive.seconds + _OVERLOAD * overload


@k.helper
def _outside(band: Floats, first: float, last: float) -> float:
    """The most m/s by which a steady change of speed leaves some rows of the band."""
    most = 0.0
    for row in range(1, len(band) - 1):
        speed = first + (last - first) * row / (len(band) - 1)
        most = max(most, band[row, LOWEST] - speed, speed - band[row, HIGHEST])
    return most


@k.helper
def _usual_consumption(car: np.record, drive: _Drive, ends: Floats) -> float:
    """J/m of following the schedule exactly, given its rows at the ends of the stages."""
    joules = 0.0
    metres = 1.0
    for stage in range(len(ends) - 1):
        first = ends[stage, TARGET]
        last = ends[stage + 1, TARGET]
        _stage_energy(car, drive, first, last, ends[stage, GRADE])
        joules += drive.state[car_state.POWER] * drive.seconds
        metres += (first + last) / 2 * drive.seconds
    return joules / metres


@k.kernel
def _search(constants: NDArray[np.void], drive: _Drive, band: Floats, stride: int) -> Floats:
    """(stages + 1,), the m/s of the best plan, for a `band` with `stride` rows to a stage.

    Each metre earns the usual consumption, which makes the least cost the least J/m, to first
    order. Without that, the best plan would be the shortest drive.
    """
    car = constants[0]
    ends = band[::stride]
    earning = _usual_consumption(car, drive, ends) * drive.seconds
    speeds = np.empty((len(ends), _LEVELS))
    for stage, end in enumerate(ends):
        for level in range(_LEVELS):
            share = level / (_LEVELS - 1)
            between = end[LOWEST] + share * (end[HIGHEST] - end[LOWEST])
            speeds[stage, level] = between if stage else end[TARGET]

    # Backwards: the least cost to the end from each speed, and the choice that gives it.
    costs = np.zeros(speeds.shape)
    choices = np.zeros(speeds.shape, np.int64)
    for stage in range(len(ends) - 2, -1, -1):
        rows = band[stage * stride : (stage + 1) * stride + 1]
        grade = rows[stride // 2, GRADE]
        for level, first in enumerate(speeds[stage]):
            costs[stage, level] = math.inf
            for choice, last in enumerate(speeds[stage + 1]):
                cost = _stage_energy(car, drive, first, last, grade) - earning * (first + last) / 2
                cost += _OUTSIDE * _outside(rows, first, last) + costs[stage + 1, choice]
                if cost < costs[stage, level]:
                    costs[stage, level] = cost
                    choices[stage, level] = choice

    plan = np.empty(len(ends))
    level = 0
    for stage in range(len(ends)):
        plan[stage] = speeds[stage, level]
        level = choices[stage, level]
    return plan
