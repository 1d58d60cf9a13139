"""The driver at the head of a convoy: it follows a schedule, and now and then brakes hard."""

import math
from typing import Any

import numpy as np

from fieldgym.envs.vehicle import cycles
from fieldgym.envs.vehicle.convoy_config import LONGEST, LeaderConfig
from fieldgym.sim import kernels as k
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.streams import next_uniform

_APPROACH = 150  # s of a generated schedule within which it reaches the highway
_HIGHWAY = 0.6  # of the top speed, which no trip in town reaches
_HORIZON = 1.0  # s within which the driver means to be on the schedule
_RECOVERY = 1.5  # m/s2 with which it catches up with the schedule
_LEAST_SPEED = 10.0  # m/s, below which a hard brake waits
_HOLD = -0.5  # m/s2 asked of the brakes at a stop
_OFFSET, _DUE, _RATE, _UNTIL = range(4)


class Leader:
    """`braking` is the deceleration of each world's hard brake, or 0 between them; `count` says how many began."""

    def __init__(self, worlds: BatchWorlds, config: LeaderConfig) -> None:
        self._random, self._generated = worlds.random, config.cycle is None
        if config.cycle is None:
            self._tables = worlds.array("schedule", (int(LONGEST) + 2 * _APPROACH, 2), keep=True)
        else:
            cycle = cycles.read_cycle(config.cycle, config.speed_unit)
            seconds = np.arange(math.ceil(cycle.duration) + 1)
            self._tables = np.interp(seconds, cycle.times, cycle.speeds)[None, :, None]
        self._state = worlds.array("leader", (4,))
        self.braking, self.count = self._state[:, _RATE], worlds.array("hard_brakes")

    def start(self, ids: np.ndarray, config: LeaderConfig, duration: float) -> np.ndarray:
        """Join a generated schedule as it enters the highway, or a file anywhere. Returns the speeds there."""
        random, tables = self._random, self._tables
        if self._generated:
            shape = (_APPROACH + duration, config.top_speed, config.briskness, 0.0)
            cycles.generate(random.state, ids, *shape, tables, np.empty(len(tables)))
            offsets = np.argmax(tables[ids, :, 0] >= _HIGHWAY * config.top_speed, axis=1)
        else:
            offsets = random.integers(ids, max(tables.shape[1] - math.ceil(duration), 1))
        self._state[ids, _OFFSET] = offsets
        self._state[ids, _DUE] = config.calm * random.uniform(ids, 0.2, 1.0)
        return tables[ids % len(tables), offsets, 0]

    def acceleration(self, times: np.ndarray, speeds: np.ndarray, episode: Any) -> np.ndarray:
        """What the driver asks for in this step. `episode` holds the leader's settings as arrays over worlds."""
        out, settings = np.empty(len(times)), (episode.braking, episode.calm)
        _drive(
            self._tables, self._state, self.count, times, speeds, settings, self._random.state, out
        )
        return out


@k.helper
def _speed_at(table: Any, second: float) -> float:
    second = min(second, len(table) - 1.0)
    row = min(int(second), len(table) - 2)
    return table[row, 0] + (table[row + 1, 0] - table[row, 0]) * (second - row)


@k.kernel
def _drive(
    tables: Any,
    states: Any,
    count: Any,
    times: Any,
    speeds: Any,
    settings: Any,
    random: Any,
    out: Any,
) -> None:
    braking, calm = settings
    for i in range(len(out)):
        table, state, speed = tables[i % len(tables)], states[i], speeds[i]
        if state[_RATE] == 0 and times[i] >= state[_DUE] and speed > _LEAST_SPEED:
            state[_RATE] = braking[i] * (0.7 + 0.3 * next_uniform(random, i))
            state[_UNTIL] = max(
                speed * (0.9 * next_uniform(random, i) - 0.15), 0.1
            )  # one in six is to a halt
            count[i] += 1
        elif state[_RATE] > 0 and speed <= state[_UNTIL]:
            state[_RATE], state[_DUE] = 0.0, times[i] + calm[i] * (0.5 + next_uniform(random, i))
        now, soon = (
            _speed_at(table, state[_OFFSET] + times[i]),
            _speed_at(table, state[_OFFSET] + times[i] + _HORIZON),
        )
        wanted = min((soon - speed) / _HORIZON, max((soon - now) / _HORIZON, _RECOVERY))
        out[i] = (
            -state[_RATE] if state[_RATE] > 0 else min(wanted, _HOLD) if soon < 0.01 else wanted
        )
