"""A robot's lidar, position estimate and artifact detector, and what they add to its knowledge."""

import math
from typing import Any

import numpy as np

from fieldgym.comms.memory import Memory
from fieldgym.envs.tunnel.config import ARTIFACTS, TILE, TunnelConfig
from fieldgym.envs.tunnel.knowledge import SEARCHED, WEIGHT, Knowledge
from fieldgym.envs.tunnel.network import (
    BASE_ROW,
    EAST,
    NORTH,
    SOUTH,
    TILES,
    WEST,
    cell_at,
    ends,
    is_open,
)
from fieldgym.sim.kernels import helper, kernel
from fieldgym.sim.streams import next_normal, next_uniform

RAYS = 24
#: Anticlockwise from straight ahead.
RAY_ANGLES = np.arange(RAYS) * (2 * np.pi / RAYS)

_ROBOT_RADIUS = 0.25  # m: other robots show in the lidar as discs
_DRIFT_TIME = 5.0  # s over which the error of the position estimate changes
_COSINES, _SINES = np.cos(RAY_ANGLES), np.sin(RAY_ANGLES)


class Senses:
    """Arrays of (worlds, robots, ...), with lengths in tiles.

    Attributes:
        ranges: as a share of the lidar's reach.
        poses: a robot's estimate of its x and y, and its heading.
        sighting: whether its detector sighted an artifact in this step.
        firsts: how many tiles it was the first to search in this step, and artifacts the first to sight.
        searched, sighted: by any robot, for each tile and each artifact of a world.
    """

    def __init__(self, worlds: Memory, config: TunnelConfig) -> None:
        robots = config.robots
        self.ranges = worlds.array("ranges", (robots, RAYS))
        self.poses = worlds.array("poses", (robots, 3))
        self.sighting = worlds.array("sighting", (robots,), bool)
        self.firsts = worlds.array("firsts", (robots, 2))
        self.searched = worlds.array("searched", (TILES,), bool)
        self.sighted = worlds.array("sighted", (len(ARTIFACTS),), bool)
        self._drift = worlds.array("drift", (robots, 2))
        self._settings = worlds.array("sensor_settings", (7,))
        self._random = worlds.random
        self._constants = (_ROBOT_RADIUS / config.tile, math.exp(-config.dt / _DRIFT_TIME))

    def start(self, ids: np.ndarray, config: TunnelConfig) -> None:
        own = config.sensors
        lengths = (
            np.array([own.lidar_range, own.lidar_noise, own.pose_noise, own.detector_range]) / TILE
        )
        self._settings[ids] = (*lengths, own.detector_chance, own.detector_noise, config.artifacts)
        self._drift[ids] = self._random.normal(ids, self._drift.shape[1:]) * own.pose_noise / TILE

    def read(
        self,
        ids: np.ndarray,
        motion: np.ndarray,
        networks: np.ndarray,
        artifacts: np.ndarray,
        known: Knowledge,
    ) -> None:
        """Cast the rays and run the detector once."""
        world = (motion, networks, self._settings, self._random.state)
        _scan(ids, world, *self._constants, known.maps, self._drift, self.poses, self.ranges)
        tallies = (self.sighting, self.firsts, self.searched, self.sighted)
        _search(ids, world, artifacts, self._drift, known.maps, known.finds, tallies)


@helper
def _cast(
    exits: Any, x: float, y: float, dx: float, dy: float, reach: float, seen: Any, mapping: bool
) -> float:
    """The distance to rock along a unit vector, up to `reach`. If `mapping`, passages crossed go into `seen`."""
    i, j = cell_at(x, y)
    across, along = 1 if dx > 0 else -1, 1 if dy > 0 else -1
    next_x = ((i + across / 2) / 2 - x) / dx if dx != 0 else np.inf
    next_y = ((j + along / 2) / 2 - BASE_ROW - y) / dy if dy != 0 else np.inf
    travelled, stride_x, stride_y = 0.0, 0.5 / abs(dx), 0.5 / abs(dy)
    while travelled < reach and is_open(exits, i, j):
        if mapping and (i | j) & 1:
            first, second = ends(i, j)
            seen[first] |= EAST if i & 1 else NORTH
            seen[second] |= WEST if i & 1 else SOUTH
        if next_x < next_y:
            travelled, next_x, i = next_x, next_x + stride_x, i + across
        else:
            travelled, next_y, j = next_y, next_y + stride_y, j + along
    return min(travelled, reach)


@helper
def _to_robots(motion: Any, own: int, dx: float, dy: float, radius: float, reach: float) -> float:
    for other in range(len(motion)):
        x, y = motion[other, 0] - motion[own, 0], motion[other, 1] - motion[own, 1]
        ahead, aside = x * dx + y * dy, x * dy - y * dx
        if other != own and ahead > 0 and abs(aside) < radius:
            reach = min(reach, ahead - math.sqrt(radius * radius - aside * aside))
    return reach


@kernel
def _scan(
    ids: Any, world: Any, radius: float, keep: float, maps: Any, drift: Any, poses: Any, ranges: Any
) -> None:
    motion, networks, settings, random = world
    for w in ids:
        reach, noise, pose_noise = settings[w, 0], settings[w, 1], settings[w, 2]
        robots, exits = motion[w], networks[w]
        for r in range(len(robots)):
            for axis in range(2):
                fresh = pose_noise * math.sqrt(1 - keep * keep) * next_normal(random, w)
                drift[w, r, axis] = keep * drift[w, r, axis] + fresh
                poses[w, r, axis] = robots[r, axis] + drift[w, r, axis]
            poses[w, r, 2] = robots[r, 2]
            cosine, sine, seen = math.cos(robots[r, 2]), math.sin(robots[r, 2]), maps[w, r]
            for ray in range(RAYS):
                dx, dy = (
                    cosine * _COSINES[ray] - sine * _SINES[ray],
                    sine * _COSINES[ray] + cosine * _SINES[ray],
                )
                free = _to_robots(robots, r, dx, dy, radius, reach)
                free = _cast(exits, robots[r, 0], robots[r, 1], dx, dy, free, seen, True)
                if free < reach:
                    free += noise * math.sqrt(12.0) * (next_uniform(random, w) - 0.5)
                ranges[w, r, ray] = min(max(free / reach, 0.0), 1.0)


@kernel
def _search(
    ids: Any, world: Any, artifacts: Any, drift: Any, maps: Any, finds: Any, tallies: Any
) -> None:
    motion, networks, settings, random = world
    sighting, firsts, searched, sighted = tallies
    for w in ids:
        reach, chance, noise, count = (
            settings[w, 3],
            settings[w, 4],
            settings[w, 5],
            int(settings[w, 6]),
        )
        for r in range(motion.shape[1]):
            x, y = motion[w, r, 0], motion[w, r, 1]
            sighting[w, r], firsts[w, r, 0], firsts[w, r, 1] = False, 0, 0
            tile, other = ends(*cell_at(x, y))
            if tile == other:
                maps[w, r, tile] |= SEARCHED
                firsts[w, r, 0], searched[w, tile] = not searched[w, tile], True
            for kind in range(count):
                dx, dy = artifacts[w, kind, 0] - x, artifacts[w, kind, 1] - y
                away = max(math.hypot(dx, dy), 1e-9)
                if not away < reach or next_uniform(random, w) >= chance:
                    continue
                if _cast(networks[w], x, y, dx / away, dy / away, away, maps[w, r], False) < away:
                    continue
                error, find = noise * max(away, reach / 4), finds[w, r, kind]
                find[WEIGHT] += error**-2
                for axis in range(2):
                    measured = (
                        artifacts[w, kind, axis]
                        + drift[w, r, axis]
                        + error * next_normal(random, w)
                    )
                    find[axis] += (measured - find[axis]) * error**-2 / find[WEIGHT]
                firsts[w, r, 1] += not sighted[w, kind]
                sighting[w, r] = sighted[w, kind] = True
