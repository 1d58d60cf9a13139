"""The small vehicle that watches a mating, and what its camera can see. Its numbers are assumed."""

import dataclasses
import math
from typing import Any

import mujoco
import numpy as np

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.autopilot import Autopilot
from fieldgym.physics.marine.current import Current
from fieldgym.physics.marine.thrusters import ThrusterLayout, Thrusters
from fieldgym.physics.marine.water import SEA_WATER, Hydrodynamics, Water
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.specs import load_mjcf
from fieldgym.sim.worlds import Part, Worlds

BODY, CAMERA = "spotter", "spotter/camera"
#: A full action: m/s forward, left and up, and rad/s to the left.
SPEED = np.array([0.5, 0.5, 0.5, 0.8])

_HYDRODYNAMICS = Hydrodynamics(
    volume=13 / SEA_WATER,
    buoyancy_centre=(0, 0, 0.02),
    added_mass=(7, 9, 15, 0.2, 0.2, 0.3),
    linear_drag=(6, 8, 15, 0.5, 0.5, 0.5),
    quadratic_drag=(45, 60, 90, 1.2, 1.2, 1.5),
)
_INERTIA = (20.0, 22.0, 28.0, 0.5, 0.5, 0.7)  # with added mass
_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
_THRUSTERS = ThrusterLayout(
    positions=tuple(
        (x * a, y * b, z)
        for x, y, z in ((0.15, 0.1, -0.03), (0.12, 0.21, 0.07))
        for a, b in _CORNERS
    ),
    directions=(*((1, -a * b, 0) for a, b in _CORNERS), *((0, 0, 1),) * 4),
    max_thrust=40.0,
    lag=0.03,
)
_BANDWIDTH = 4.0  # rad/s


@dataclasses.dataclass(frozen=True)
class SpotterConfig(Config):
    distance: tuple[float, float] = setting(
        (2.0, 2.8), "m to either side of the socket at the start", least=1.5
    )
    heading: float = setting(
        0.8, "rad, the most by which it starts facing away from the socket", least=0, most=math.pi
    )
    visibility: float = setting(1.2, "m from its camera beyond which it sees nothing", above=0)
    position_noise: float = setting(
        0.004, "m on each axis of a fix from 1 m; it grows as the range squared", least=0
    )
    angle_noise: float = setting(math.radians(1), "rad, likewise", least=0)
    force_limit: float = setting(
        20.0, "N of contact with anything, averaged over 50 ms, that fails", above=0
    )


class Spotter:
    """Adds the vehicle to a spec. Its `parts` go to the task, after the current; `bind` follows once they are bound."""

    def __init__(self, spec: mujoco.MjSpec, current: Current) -> None:
        hull = load_mjcf("subsea/spotter.xml").body("hull")
        body = spec.worldbody.add_frame(pos=(1, 4, 3)).attach_body(hull, f"{BODY}/")
        body.name = BODY
        body.add_freejoint(name=BODY)
        thrusters = Thrusters(BODY, _THRUSTERS)
        self.autopilot = Autopilot(thrusters, _INERTIA, _BANDWIDTH)
        self.gauge = ImpactGauge("bump", [BODY], "world")
        self._water = Water(BODY, _HYDRODYNAMICS, current)
        self.parts: list[Part] = [self.autopilot, thrusters, self._water, self.gauge]

    def bind(self, worlds: Worlds, watched: tuple[str, ...]) -> None:
        """Every solid can block the camera's view, but for those of the `watched` bodies."""
        model, self._worlds = worlds.model, worlds
        joint, camera = model.joint(BODY), model.camera(CAMERA)
        self._body, self.address = model.body(BODY).id, int(joint.qposadr[0])
        self.pose = worlds.field("qpos")[:, self.address :][:, :7]
        self.twist = worlds.field("qvel")[:, joint.dofadr[0] :][:, :6]
        self._lens, self._axis = camera.pos.copy(), rotations.rotate(camera.quat, (0.0, 0.0, -1.0))
        self._cosine = math.cos(math.radians(camera.fovy[0]) / 2)
        ignored = [model.body(name).id for name in ("world", BODY, *watched)]
        solids = np.flatnonzero(~np.isin(model.geom_bodyid, ignored))
        turns, (centres, halves) = model.geom_quat[solids], np.hsplit(model.geom_aabb[solids], 2)
        self._boxes = np.hstack(
            [model.geom_pos[solids] + rotations.rotate(turns, centres), turns, halves]
        )
        self._owners = model.geom_bodyid[solids].astype(np.int64)
        self._frames = worlds.field("xpos"), worlds.field("xquat")

    def launch(
        self, ids: np.ndarray, masses: np.ndarray, socket: np.ndarray, config: SpotterConfig
    ) -> None:
        """Start hovering to one side of the socket. `masses` are the factors by which each body's mass was varied."""
        worlds = self._worlds
        side = 2 * worlds.random.integers(ids, 2) - 1
        low, high = (
            (0.1, config.distance[0], 0.2, -config.heading),
            (0.8, config.distance[1], 0.9, config.heading),
        )
        x, y, z, heading = worlds.random.uniform(ids, low, high, (4,)).T
        attitude = rotations.from_rotvec(np.outer(heading - side * np.pi / 2, (0, 0, 1)))
        self.pose[ids] = np.hstack([socket + np.column_stack([x, side * y, z]), attitude])
        self._water.volume[ids] = _HYDRODYNAMICS.volume * masses[:, self._body]
        self._water.reset(ids)
        trim = -self._water.resting_wrench(ids)
        trim[:, :3] -= (
            worlds.model_field("body_mass")[ids, self._body, None] * worlds.model.opt.gravity
        )
        self.autopilot.hold(ids, trim)

    def lens(self, pose: np.ndarray) -> np.ndarray:
        """Where the camera is, for poses (..., 7) of the vehicle."""
        return pose[..., :3] + rotations.rotate(pose[..., 3:], self._lens)

    def look(
        self, ids: np.ndarray, points: np.ndarray, visibility: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Whether the camera sees points (worlds, points, 3) of the site, and how far they are."""
        pose = self.pose[ids]
        lens = self.lens(pose)
        rays = points - lens[:, None]
        ranges = rotations.length(rays)
        ahead = (rays * rotations.rotate(pose[:, 3:], self._axis)[:, None]).sum(axis=2)
        seen = (ranges < visibility[:, None]) & (ahead > self._cosine * ranges)
        _hide(ids, lens, rays, *self._frames, self._owners, self._boxes, seen)
        return seen, ranges


@k.kernel
def _hide(
    ids: Any, lens: Any, rays: Any, xpos: Any, xquat: Any, owners: Any, boxes: Any, seen: Any
) -> None:
    """Clear `seen` for each ray that crosses a box: a centre and a quaternion in its owner's frame, and half-sizes."""
    for row in range(len(ids)):
        for b in range(len(boxes)):
            body, turn = k.quat(xquat[ids[row], owners[b]], 0), k.quat(boxes[b], 3)
            in_body = k.unrotate(
                body, k.sub(k.vec(lens[row], 0), k.vec(xpos[ids[row], owners[b]], 0))
            )
            start = k.unrotate(turn, k.sub(in_body, k.vec(boxes[b], 0)))
            for r in range(rays.shape[1]):
                ray = k.unrotate(turn, k.unrotate(body, k.vec(rays[row, r], 0)))
                enter, leave = 0.0, 1.0
                for c in range(3):
                    along, half = ray[c] if ray[c] != 0 else 1e-12, boxes[b, 7 + c]
                    near, far = (-half - start[c]) / along, (half - start[c]) / along
                    enter, leave = max(enter, min(near, far)), min(leave, max(near, far))
                if enter < leave:
                    seen[row, r] = False
