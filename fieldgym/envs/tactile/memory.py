"""What the explorer remembers, made only from its joint angles and from what it has felt."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.tactile.objects import RigidObject
from fieldgym.physics import Worlds
from fieldgym.physics.skin import Skin
from fieldgym.sim import kernels as k

AZIMUTHS, ELEVATIONS = 16, (0, 35, 65)
CELLS, CELL = 10, 0.018  # the reach map's side, and the size of a cell in metres
CHANNELS = (
    Channel(
        "reach_map",
        CELLS**2,
        "cm by which a fingertip has been below 16 cm in each 18 mm cell, x by x",
        16,
    ),
    Channel(
        "felt_centre", 3, "cm: the middle of the outline of all touched points, and their top", 50
    ),
    Channel(
        "felt_extent",
        AZIMUTHS * len(ELEVATIONS),
        "cm that they extend from it, 16 ways at each of 3 elevations",
        30,
    ),
    Channel("felt_mean", 6, "their mean position from it (cm) and mean outward normal", 30),
    Channel(
        "felt_covariance", 21, "the covariance of those six numbers, as its upper triangle", 100
    ),
    Channel("felt_count", 1, "touched points so far, in hundreds", 100),
)

_CEILING = 0.16  # m
_TABLE = 0.01  # m, below which a touch is taken to be of the table
_TIP = (0.018, 0.0, 0.0)  # the centre of a fingertip's dome
_TOUCH = (
    0.3  # N on a pad. Noise now and then lifts a single taxel over its threshold, but not this far.
)
_NEAR = 0.012  # m from a touch within which the surface counts as covered
_POINTS = 128
_DIRECTIONS = np.array(
    [
        (math.cos(up) * math.cos(around), math.cos(up) * math.sin(around), math.sin(up))
        for up in np.radians(ELEVATIONS)
        for around in np.arange(AZIMUTHS) * 2 * math.pi / AZIMUTHS
    ]
    + [(0.0, 0.0, 1.0)]
)
_UPPER = np.triu_indices(6)


class Pads:
    """The five fingertips and the palm: where they are, and where they are touched."""

    def __init__(self, skin: Skin, worlds: Worlds) -> None:
        model = worlds.model
        self._bodies = np.array([model.body(patch.body).id for patch in skin.patches])
        self._joints = np.column_stack([model.body_parentid, model.body_jntadr]).astype(np.int64)
        self._xpos, self._xquat = worlds.field("xpos"), worlds.field("xquat")
        self._starts = np.array([where.start for where in skin.slices] + [len(skin.ids)])
        self._geometry = np.hstack([skin.positions, skin.normals])

    def locate(self, force: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """(worlds, pads, 9) in the world frame, as joint readings with these `errors` place them.

        A row is the centre of pressure, the touched surface's normal (both NaN without a touch), and the tip.
        """
        pads = np.full((len(force), len(self._bodies), 9), np.nan)
        _locate(
            force,
            errors,
            self._geometry,
            self._starts,
            self._bodies,
            self._joints,
            self._xpos,
            self._xquat,
            pads,
        )
        return pads


class Memory:
    """Running summaries of an episode, about a `spot` on the table."""

    def __init__(self, worlds: Worlds, spot: tuple[float, float, float]) -> None:
        self._spot = spot
        self._reach = worlds.array("reach_map", (CELLS, CELLS))
        self._extents = worlds.array("extents", (len(_DIRECTIONS),), fill=-1000.0)
        self._moments = worlds.array("moments", (7, 7))

    def update(self, ids: np.ndarray, pads: np.ndarray) -> None:
        _remember(ids, pads, self._spot, _DIRECTIONS, self._reach, self._extents, self._moments)

    def observe(self) -> dict[str, np.ndarray]:
        count = self._moments[:, 6, 6]
        moments = self._moments / np.maximum(count, 1)[:, None, None]
        extents = np.where(count[:, None] > 0, self._extents, 0.0)
        # The Steiner point of the outline, which moves and turns with it.
        x, y = (
            (extents[:, :AZIMUTHS] * _DIRECTIONS[:AZIMUTHS, axis]).sum(axis=1) * 2 / AZIMUTHS
            for axis in (0, 1)
        )
        centre = np.column_stack([x, y, extents[:, -1]])
        mean = moments[:, 6, :6]
        covariance = moments[:, _UPPER[0], _UPPER[1]] - mean[:, _UPPER[0]] * mean[:, _UPPER[1]]
        return {
            "reach_map": self._reach,
            "felt_centre": centre,
            "felt_extent": extents[:, :-1]
            - sum(centre[:, axis, None] * _DIRECTIONS[:-1, axis] for axis in range(3)),
            "felt_mean": np.hstack([mean[:, :3] - centre, mean[:, 3:]]),
            "felt_covariance": covariance,
            "felt_count": count / 100,
        }


class Coverage:
    """The share of an object's surface that has been near a touch. It is for the reward, not for the agent."""

    def __init__(self, objects: Sequence[RigidObject], worlds: Worlds) -> None:
        self.points = np.array([each.surface_points(_POINTS) for each in objects])
        self.covered = worlds.array("covered", (_POINTS,), bool)

    def update(self, chosen: np.ndarray, touches: np.ndarray) -> np.ndarray:
        """Mark the surface near (worlds, pads, 3) points in each object's frame, and return the share gained."""
        before = self.share()
        _cover(self.points, chosen, touches, self.covered)
        return self.share() - before

    def share(self) -> np.ndarray:
        return np.count_nonzero(self.covered, axis=1) / _POINTS


@k.kernel
def _locate(
    force: Any,
    errors: Any,
    geometry: Any,
    starts: Any,
    bodies: Any,
    joints: Any,
    xpos: Any,
    xquat: Any,
    pads: Any,
) -> None:
    palm = bodies[-1]
    for i in range(len(force)):
        for pad in range(len(bodies)):
            body = bodies[pad]
            origin, turn = k.vec(xpos[i, body], 0), k.quat(xquat[i, body], 0)
            # Turning the tip about each joint's axis by its error, outermost first, is exact forward kinematics.
            while body != palm:
                if joints[body, 1] >= 0:
                    error = k.from_rotvec(
                        k.rotate(k.quat(xquat[i, body], 0), (0.0, 0.0, errors[i, joints[body, 1]]))
                    )
                    anchor = k.vec(xpos[i, body], 0)
                    origin, turn = (
                        k.add(anchor, k.rotate(error, k.sub(origin, anchor))),
                        k.multiply(error, turn),
                    )
                body = joints[body, 0]
            k.put(pads[i, pad], 6, k.add(origin, k.rotate(turn, _TIP)))
            total, point, normal = 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
            for t in range(starts[pad], starts[pad + 1]):
                if force[i, t] > 0:
                    total += force[i, t]
                    point = k.add(point, k.scale(k.vec(geometry[t], 0), force[i, t]))
                    normal = k.sub(normal, k.scale(k.vec(geometry[t], 3), force[i, t]))
            if total > _TOUCH:
                k.put(pads[i, pad], 0, k.add(origin, k.rotate(turn, k.scale(point, 1 / total))))
                k.put(
                    pads[i, pad], 3, k.rotate(turn, k.scale(normal, 1 / max(k.norm(normal), 1e-9)))
                )


@k.kernel
def _remember(
    ids: Any, pads: Any, spot: Any, directions: Any, reach: Any, extents: Any, moments: Any
) -> None:
    for i in ids:
        for finger in range(pads.shape[1] - 1):
            x, y, z = k.sub(k.vec(pads[i, finger], 6), spot)
            row, column = x / CELL + CELLS / 2, y / CELL + CELLS / 2
            if 0 <= row < CELLS and 0 <= column < CELLS:
                reach[i, int(row), int(column)] = max(
                    reach[i, int(row), int(column)], 100 * (_CEILING - z)
                )
        for pad in range(pads.shape[1]):
            touch = pads[i, pad]
            if touch[2] > _TABLE:
                point = k.scale(k.sub(k.vec(touch, 0), spot), 100.0)
                for way in range(len(directions)):
                    extents[i, way] = max(extents[i, way], k.dot(point, k.vec(directions[way], 0)))
                sample = (point[0], point[1], point[2], touch[3], touch[4], touch[5], 1.0)
                for a in range(7):
                    for b in range(7):
                        moments[i, a, b] += sample[a] * sample[b]


@k.kernel
def _cover(points: Any, chosen: Any, touches: Any, covered: Any) -> None:
    for i in range(len(touches)):
        for pad in range(touches.shape[1]):
            if math.isfinite(touches[i, pad, 0]):
                for p in range(points.shape[1]):
                    offset = k.sub(k.vec(points[chosen[i], p], 0), k.vec(touches[i, pad], 0))
                    covered[i, p] |= k.dot(offset, offset) < _NEAR**2
