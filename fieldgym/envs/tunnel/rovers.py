"""The MuJoCo side of the tunnel search: the rovers, the floor and the rock that they can touch."""

import itertools
import math
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.tunnel.network import BASE_ROW, cell_at, is_open
from fieldgym.sim.kernels import kernel
from fieldgym.sim.specs import load_mjcf
from fieldgym.sim.worlds import Worlds
from fieldgym.viewing.overlay import AMBER, BLUE, VIOLET

#: m/s at the rim of a wheel and rad/s of a turn without slip, at full command. Both assumed.
TOP_SPEED, TOP_TURN = 2.0, 5.0
WALL_HEIGHT = 0.7
COLORS = (
    AMBER,
    BLUE,
    VIOLET,
    (255, 140, 200),
    (90, 230, 225),
    (255, 150, 80),
    (225, 225, 225),
    (150, 160, 255),
)

_WHEELS = ("front_left", "rear_left", "front_right", "rear_right")
_WHEEL_RADIUS, _HALF_TRACK = 0.1, 0.19
_WALLS = 3  # for each rover
_BURIED = -10.0  # m, the height of a block that is not needed


def build(names: tuple[str, ...], tile: float) -> mujoco.MjSpec:
    """A floor with rovers.

    A rover can reach only the three cells around its quarter of a cell within a step. Each rover therefore has
    three blocks of its own, which stand on whichever of those cells are rock. The contacts are those of the
    whole network, at a cost that does not grow with it.
    """
    spec = load_mjcf("tunnel/floor.xml")
    for number, name in enumerate(names):
        rover = load_mjcf("tunnel/rover.xml")
        rover.geom("shell").rgba = (*np.divide(COLORS[number], 255), 1)
        spec.attach(
            rover, prefix=f"{name}/", frame=spec.worldbody.add_frame(pos=(*_berth(number), 0))
        )
        for wheel in _WHEELS:
            # A tyre that sinks a few millimetres. A hard one hops when it skids, by an amount that
            # depends on the time step.
            spec.add_pair(
                geomname1="floor",
                geomname2=f"{name}/{wheel}",
                friction=(0.7, 0.7, 0, 0, 0),
                solref=(0.04, 1),
                solimp=(0, 0.9, 0.02, 0.5, 2),
            )
    for name, wall in itertools.product(names, range(_WALLS)):
        block = spec.worldbody.add_geom(name=f"{name}/rock_{wall}", type=mujoco.mjtGeom.mjGEOM_BOX)
        block.size, block.pos = (tile / 4, tile / 4, WALL_HEIGHT), (0, 0, _BURIED)
        spec.add_pair(geomname1=block.name, geomname2=f"{name}/bumper", condim=1)
    for first, second in itertools.combinations(names, 2):
        spec.add_pair(geomname1=f"{first}/bumper", geomname2=f"{second}/bumper", condim=1)
    return spec


def _berth(number: int) -> tuple[float, float]:
    """Two abreast from the back of the staging area."""
    return -0.55 + 0.8 * (number // 2), 0.42 if number % 2 else -0.42


class Rovers:
    """The rovers of all worlds, as arrays of (worlds, robots, ...). Positions are in tiles."""

    def __init__(self, worlds: Worlds, robots: int, tile: float) -> None:
        self._worlds, self._tile = worlds, tile
        lead = (worlds.count, robots, -1)
        self._qpos, self._qvel = (
            worlds.field("qpos").reshape(lead),
            worlds.field("qvel").reshape(lead),
        )
        self._ctrl = worlds.field("ctrl").reshape(lead)
        first = worlds.model.geom("floor").id + 1
        self._blocks = worlds.model_field("geom_pos")[:, first : first + _WALLS * robots]

    def start(self, ids: np.ndarray) -> None:
        jitter = self._worlds.random.uniform(ids, -1, 1, (self._qpos.shape[1], 3))
        self._qpos[ids, :, :2] += 0.08 * jitter[..., :2]
        self._qpos[ids, :, 3], self._qpos[ids, :, 6] = (
            np.cos(0.3 * jitter[..., 2]),
            np.sin(0.3 * jitter[..., 2]),
        )

    def drive(self, command: np.ndarray, networks: np.ndarray) -> None:
        """Set wheel speeds from (forward, turn), and stand the blocks on the rock around each rover."""
        ctrl, blocks = np.empty(self._ctrl.shape), np.empty(self._blocks.shape)
        _drive(command.copy(), self._qpos[..., :2] / self._tile, networks, self._tile, ctrl, blocks)
        self._ctrl[...], self._blocks[...] = ctrl, blocks

    def measure(self) -> np.ndarray:
        """x, y, heading, forward speed (m/s), turn rate (rad/s), and the cosine of the tilt."""
        motion = np.empty((*self._qpos.shape[:2], 6))
        _measure(self._qpos.copy(), self._qvel.copy(), self._tile, motion)
        return motion


@kernel
def _drive(
    command: Any, positions: Any, networks: Any, tile: float, ctrl: Any, blocks: Any
) -> None:
    for w in range(len(command)):
        for r in range(command.shape[1]):
            # Where both do not fit under the top speed, the turn is kept and the rover slows.
            turn = command[w, r, 1] * TOP_TURN * _HALF_TRACK
            room = TOP_SPEED - abs(turn)
            forward = min(max(command[w, r, 0] * TOP_SPEED, -room), room)
            ctrl[w, r, 0] = ctrl[w, r, 1] = (forward - turn) / _WHEEL_RADIUS
            ctrl[w, r, 2] = ctrl[w, r, 3] = (forward + turn) / _WHEEL_RADIUS

            x, y = positions[w, r, 0], positions[w, r, 1]
            i, j = cell_at(x, y)
            across, along = 1 if 2 * x > i else -1, 1 if 2 * (y + BASE_ROW) > j else -1
            for wall in range(_WALLS):
                a, b = i + across * (wall != 1), j + along * (wall != 0)
                block = blocks[w, _WALLS * r + wall]
                block[0], block[1] = a / 2 * tile, (b / 2 - BASE_ROW) * tile
                block[2] = _BURIED if is_open(networks[w], a, b) else 0.0


@kernel
def _measure(qpos: Any, qvel: Any, tile: float, motion: Any) -> None:
    for w in range(len(qpos)):
        for r in range(qpos.shape[1]):
            q, v, out = qpos[w, r], qvel[w, r], motion[w, r]
            heading = math.atan2(
                2 * (q[3] * q[6] + q[4] * q[5]), 1 - 2 * (q[5] * q[5] + q[6] * q[6])
            )
            out[0], out[1], out[2] = q[0] / tile, q[1] / tile, heading
            out[3], out[4] = v[0] * math.cos(heading) + v[1] * math.sin(heading), v[5]
            out[5] = 1 - 2 * (q[4] * q[4] + q[5] * q[5])
