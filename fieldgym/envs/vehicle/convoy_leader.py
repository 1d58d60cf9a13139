"""The driver at the head of a convoy: it follows a schedule, and now and then brakes hard."""

import math
from typing import Protocol

import numpy as np

from fieldgym.envs.vehicle import cycles
from fieldgym.envs.vehicle.convoy_config import LONGEST, LeaderConfig
from fieldgym.envs.vehicle.schedules import TABLE_SPEED, Schedules, interpolate
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_uniform
from fieldgym.sim.worlds import Worlds

_APPROACH = 150  # s of a generated schedule within which it reaches the highway
_HIGHWAY = 0.6  # of the top speed, which no trip in town reaches
_HORIZON = 1.0  # s within which the driver means to be on the schedule
_RECOVERY = 1.5  # m/s2 with which it catches up with the schedule
_LEAST_SPEED = 10.0  # m/s, below which a hard brake waits
_HALT = 0.1  # m/s, at which a hard brake to a halt is over
_STOPPED = 0.01  # m/s of the schedule
_HOLD = -0.5  # m/s2 asked of the brakes at a stop

# The columns of the driver's state.
_OFFSET = 0  # s of the schedule at which the episode began
_DUE = 1  # s of the episode at which the next hard brake is due
_BRAKING = 2  # m/s2 of the present hard brake, or 0
_UNTIL = 3  # m/s at which it ends
_COLUMNS = 4


class _EpisodeSettings(Protocol):
    """The settings of `LeaderConfig` that count while driving, as arrays over worlds."""

    braking: Floats
    calm: Floats


class Leader:
    """The first car's driver in every world.

    Args:
        worlds: where it keeps its memory and draws its chances.
        config: of which the schedule's file is read now.

    Attributes:
        braking: (worlds,), m/s2 of the present hard brake, or 0 between them.
        count: (worlds,), how many have begun.
    """

    def __init__(self, worlds: Worlds, config: LeaderConfig) -> None:
        self._random = worlds.random
        self._generated = config.cycle is None
        if config.cycle is None:
            self._schedules = Schedules.in_memory(worlds, int(LONGEST) + 2 * _APPROACH)
        else:
            cycle = cycles.read_cycle(config.cycle, config.speed_unit)
            seconds = np.arange(math.ceil(cycle.duration) + 1.0)
            self._schedules = Schedules.sampled(cycle, seconds, spacing=1.0)
        self._state = worlds.array("leader", (_COLUMNS,))
        self.braking = self._state[:, _BRAKING]
        self.count = worlds.array("hard_brakes")

    def start(self, ids: Ints, config: LeaderConfig, duration: float) -> Floats:
        """Join a generated schedule as it enters the highway, or a file anywhere.

        Args:
            ids: the worlds that start.
            config: the settings for their episodes.
            duration: s that those last.

        Returns:
            The m/s at which each starts.
        """
        if self._generated:
            self._generate(ids, config, _APPROACH + duration)
            speeds = self._schedules.speeds_at(ids, slice(None))
            offsets = np.argmax(speeds >= _HIGHWAY * config.top_speed, axis=1)
        else:
            spare_seconds = self._schedules.tables.shape[1] - math.ceil(duration)
            offsets = self._random.integers(ids, max(spare_seconds, 1))
        self._state[ids, _OFFSET] = offsets
        self._state[ids, _DUE] = config.calm * self._random.uniform(ids, 0.2, 1.0)
        return self._schedules.speeds_at(ids, offsets)

    def acceleration(self, times: Floats, speeds: Floats, episode: _EpisodeSettings) -> Floats:
        """m/s2 that the driver asks for now, at each world's time in s and speed in m/s."""
        _brake_at_times(
            self._state,
            self.count,
            times,
            speeds,
            episode.braking,
            episode.calm,
            self._random.state,
        )
        wanted = np.empty(len(times))
        _follow(self._schedules.tables, self._state, times, speeds, wanted)
        return wanted

    def _generate(self, ids: Ints, config: LeaderConfig, duration: float) -> None:
        tables = self._schedules.tables
        hills = 0.0
        unused_ends = np.empty(len(tables))
        cycles.generate(
            self._random.state,
            ids,
            duration,
            config.top_speed,
            config.briskness,
            hills,
            tables,
            unused_ends,
        )


@k.kernel
def _brake_at_times(
    states: Floats,
    count: Floats,
    times: Floats,
    speeds: Floats,
    braking: Floats,
    calm: Floats,
    random: Ints,
) -> None:
    """Begin each hard brake that is due, and end each that has done its work."""
    for i in range(len(states)):
        state = states[i]
        if state[_BRAKING] == 0 and times[i] >= state[_DUE] and speeds[i] > _LEAST_SPEED:
            state[_BRAKING] = braking[i] * (0.7 + 0.3 * next_uniform(random, i))
            share_kept = 0.9 * next_uniform(random, i) - 0.15  # one in six is to a halt
            state[_UNTIL] = max(speeds[i] * share_kept, _HALT)
            count[i] += 1
        elif state[_BRAKING] > 0 and speeds[i] <= state[_UNTIL]:
            state[_BRAKING] = 0.0
            state[_DUE] = times[i] + calm[i] * (0.5 + next_uniform(random, i))


@k.kernel
def _follow(tables: Floats, states: Floats, times: Floats, speeds: Floats, out: Floats) -> None:
    for i in range(len(out)):
        if states[i, _BRAKING] > 0:
            out[i] = -states[i, _BRAKING]
            continue
        table = tables[i % len(tables)]
        second = states[i, _OFFSET] + times[i]
        now = interpolate(table, second, TABLE_SPEED)
        soon = interpolate(table, second + _HORIZON, TABLE_SPEED)
        most = max((soon - now) / _HORIZON, _RECOVERY)
        wanted = min((soon - speeds[i]) / _HORIZON, most)
        out[i] = min(wanted, _HOLD) if soon < _STOPPED else wanted
