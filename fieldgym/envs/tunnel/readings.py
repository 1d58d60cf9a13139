"""The channels of a robot's observation that are scaled or summed up from what it knows."""

import math
import types

import numpy as np

from fieldgym.envs.tunnel import briefing, channels
from fieldgym.envs.tunnel.channels import ATTEMPT_UNIT, COST_UNIT, COUNT_UNIT, TIME_UNIT
from fieldgym.envs.tunnel.columns import HEADING, SPEED, TURN_RATE, X, Y
from fieldgym.envs.tunnel.config import MOST_BREADCRUMBS, TILE
from fieldgym.envs.tunnel.knowledge import Knowledge
from fieldgym.envs.tunnel.network import COLUMNS
from fieldgym.robots.rover import TOP_SPEED, TOP_TURN
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import prepare
from fieldgym.sim.kernels import kernel, put

# The channels that `_scale` writes, in the order in which it takes them.
_SCALED = ("velocity", "pose", "relays", "finds", "find_error", "attempts", "time")


class Readings:
    """Reads the live arrays that it is given.

    Args:
        episode: each world's settings.
        steps: (worlds,), the present step.
        dt: the seconds in a step.
        motion: (worlds, robots, 6), the rovers' true motion.
        poses: (worlds, robots, 3), where each believes that it is.
        known: what the robots know.
        carried: (worlds, robots), the breadcrumbs that each has left.
        relay_costs: (worlds, robots), the visibility cost to the nearest relay that each knows.
    """

    def __init__(
        self,
        episode: types.SimpleNamespace,
        steps: Ints,
        dt: float,
        motion: Floats,
        poses: Floats,
        known: Knowledge,
        carried: Ints,
        relay_costs: Floats,
    ) -> None:
        sizes = {channel.name: channel.size for channel in channels.OBSERVATION}
        lead = carried.shape
        names = ("teammates", "base_link", *_SCALED)
        self._values: dict[str, Floats] = {name: np.zeros((*lead, sizes[name])) for name in names}

        teammates = self._values["teammates"].reshape(*lead, briefing.TEAMMATES, -1)
        base_link = self._values["base_link"]
        tally = np.zeros((*lead, briefing.TALLY_SIZE))
        self._summarise = prepare(
            briefing.summarise, known.arrays(), poses, steps, dt, teammates, base_link, tally
        )
        settings = (episode.time_limit, episode.artifacts, episode.attempts, episode.tolerance)
        self._scale = prepare(
            _scale,
            settings,
            steps,
            dt,
            motion,
            poses,
            carried,
            relay_costs,
            known.spent,
            tally,
            tuple(self._values[name] for name in _SCALED),
        )

    def read(self) -> dict[str, Floats]:
        """The channels by name, each (worlds, robots, size). The next call overwrites them."""
        self._summarise()
        self._scale()
        return self._values


@kernel
def _scale(
    settings: tuple[Floats, ...],
    steps: Ints,
    dt: float,
    motion: Floats,
    poses: Floats,
    carried: Ints,
    relay_costs: Floats,
    known_spent: Ints,
    tallies: Floats,
    scaled: tuple[Floats, ...],
) -> None:
    time_limit, artifacts, attempts, tolerance = settings
    velocity, pose, relays, finds, find_error, attempts_left, time_left = scaled
    worlds, robots = carried.shape
    for world in range(worlds):
        seconds_left = time_limit[world] - steps[world] * dt
        tolerances_per_tile = TILE / tolerance[world]
        for robot in range(robots):
            truth = motion[world, robot]
            put(velocity[world, robot], 0, (truth[SPEED] / TOP_SPEED, truth[TURN_RATE] / TOP_TURN))
            estimate = poses[world, robot]
            place = (estimate[X] / COLUMNS, estimate[Y] / COLUMNS)
            direction = (math.cos(estimate[HEADING]), math.sin(estimate[HEADING]))
            put(pose[world, robot], 0, place + direction)

            # The cost is infinite while a robot knows no way to a relay.
            cost = relay_costs[world, robot] / COST_UNIT
            relays[world, robot, channels.RELAY_COST] = min(cost, channels.MOST_RELAY_COST)
            relays[world, robot, channels.CARRIED] = carried[world, robot] / MOST_BREADCRUMBS

            tally = tallies[world, robot]
            to_report = tally[briefing.TO_REPORT]
            scored = tally[briefing.KNOWN_SCORED]
            missing = artifacts[world] - to_report - scored
            finds[world, robot, channels.FINDS_TO_REPORT] = to_report / COUNT_UNIT
            finds[world, robot, channels.FINDS_SCORED] = scored / COUNT_UNIT
            finds[world, robot, channels.FINDS_MISSING] = missing / COUNT_UNIT
            find_error[world, robot, 0] = tally[briefing.WORST_ERROR] * tolerances_per_tile

            unspent = attempts[world] - known_spent[world, robot]
            attempts_left[world, robot, 0] = unspent / ATTEMPT_UNIT
            time_left[world, robot, 0] = seconds_left / TIME_UNIT
