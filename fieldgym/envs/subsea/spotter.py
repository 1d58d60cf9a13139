"""The small vehicle that watches a mating, and what its camera can see. Its numbers are assumed."""

import dataclasses
import math

import mujoco
import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.autopilot import Autopilot
from fieldgym.physics.marine.current import Current
from fieldgym.physics.marine.thrusters import ThrusterLayout, Thrusters
from fieldgym.physics.marine.water import SEA_WATER, Hydrodynamics, Water
from fieldgym.physics.marine.waves import WaveFlow, Waves
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import load_mjcf
from fieldgym.sim.worlds import Part, Worlds

BODY = "spotter"
CAMERA = "spotter/camera"
#: A full action: m/s forward, left and up, and rad/s to the left.
SPEED = np.array([0.5, 0.5, 0.5, 0.8])
#: m, the acoustic modem's place on the vehicle.
TRANSDUCER = (-0.12, 0.0, 0.18)

_HYDRODYNAMICS = Hydrodynamics(
    volume=13 / SEA_WATER,
    buoyancy_centre=(0, 0, 0.02),
    added_mass=(7, 9, 15, 0.2, 0.2, 0.3),
    linear_drag=(6, 8, 15, 0.5, 0.5, 0.5),
    quadratic_drag=(45, 60, 90, 1.2, 1.2, 1.5),
)
_INERTIA = (20.0, 22.0, 28.0, 0.5, 0.5, 0.7)  # with added mass
_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))  # the signs of x and y
# Four level thrusters at 45 degrees, then four upright ones.
_THRUSTERS = ThrusterLayout(
    positions=(
        *((0.15 * fore, 0.1 * left, -0.03) for fore, left in _CORNERS),
        *((0.12 * fore, 0.21 * left, 0.07) for fore, left in _CORNERS),
    ),
    directions=(
        *((1, -fore * left, 0) for fore, left in _CORNERS),
        *((0, 0, 1) for _ in _CORNERS),
    ),
    max_thrust=40.0,
    lag=0.03,
)
_BANDWIDTH = 4.0  # rad/s, of the autopilot

_OPEN_WATER = (1, 4, 3)  # m, where the vehicle is until an episode places it
_START_AHEAD = (0.1, 0.8)  # m in front of the socket
_START_ABOVE = (0.2, 0.9)  # m above it


@dataclasses.dataclass(frozen=True)
class SpotterConfig(Config):
    """Where the spotter starts, and how well it sees."""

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
    """Adds the vehicle to a spec. Its `parts` go to the task, and `bind` follows theirs.

    Args:
        spec: the site.
        current: that of the site.
        waves: those of the site, if it has any.

    Attributes:
        pose: live, at the site, in each world.
        twist: (worlds, 6), live: m/s in the site's axes, and rad/s in its own.
        gauge: its contact force with anything.
    """

    def __init__(self, spec: mujoco.MjSpec, current: Current, waves: Waves | None = None) -> None:
        own = load_mjcf("subsea/spotter.xml")
        # The site's options hold. MuJoCo would warn of each that this model has otherwise.
        own.option = spec.option
        own.memory = spec.memory
        hull = own.body("hull")
        body = spec.worldbody.add_frame(pos=_OPEN_WATER).attach_body(hull, f"{BODY}/")
        body.name = BODY
        body.add_freejoint(name=BODY)
        thrusters = Thrusters(BODY, _THRUSTERS)
        self.autopilot = Autopilot(thrusters, _INERTIA, _BANDWIDTH)
        self.gauge = ImpactGauge("bump", [BODY], "world")
        self._swell = None if waves is None else WaveFlow(waves, BODY, current)
        self._water = Water(BODY, _HYDRODYNAMICS, self._swell or current)
        in_order = (self._swell, self.autopilot, thrusters, self._water, self.gauge)
        self.parts: list[Part] = [part for part in in_order if part is not None]

    def bind(self, worlds: Worlds, watched: tuple[str, ...]) -> None:
        """Take live views. Every solid can block the camera, but those of the `watched` bodies."""
        self._worlds = worlds
        model = worlds.model
        joint = model.joint(BODY)
        self._body = model.body(BODY).id
        self.qpos_slice = slice(joint.qposadr[0], joint.qposadr[0] + 7)
        self.pose = Pose.from_array(worlds.field("qpos")[:, self.qpos_slice])
        self.twist = worlds.field("qvel")[:, joint.dofadr[0] : joint.dofadr[0] + 6]

        camera = model.camera(CAMERA)
        self._lens = camera.pos.copy()
        self._optical_axis = rotations.rotate(camera.quat, (0.0, 0.0, -1.0))
        self._edge_cosine = math.cos(math.radians(camera.fovy[0]) / 2)

        ignored = [model.body(name).id for name in ("world", BODY, *watched)]
        solids = np.flatnonzero(~np.isin(model.geom_bodyid, ignored))
        centres, self._half_sizes = np.hsplit(model.geom_aabb[solids], 2)
        self._boxes = Pose(model.geom_pos[solids], model.geom_quat[solids]).shifted(centres)
        self._box_bodies = model.geom_bodyid[solids].astype(np.int64)
        self._body_poses = Pose(worlds.field("xpos"), worlds.field("xquat"))

    def launch(
        self, ids: Ints, mass_factors: Floats, socket: Floats, config: SpotterConfig
    ) -> None:
        """Start hovering to one side of the socket.

        Args:
            ids: the worlds.
            mass_factors: (len(ids), bodies), by which each body's mass was varied.
            socket: (3,) or (len(ids), 3), m, where the vehicle takes it to be.
            config: how far off to start.
        """
        worlds = self._worlds
        side = 2 * worlds.random.integers(ids, 2) - 1
        headings = (-config.heading, config.heading)
        low, high = zip(_START_AHEAD, config.distance, _START_ABOVE, headings, strict=True)
        ahead, aside, above, turn = worlds.random.uniform(ids, low, high, (4,)).T
        heading = turn - side * np.pi / 2
        self.pose.position[ids] = socket + np.column_stack([ahead, side * aside, above])
        self.pose.attitude[ids] = rotations.from_rotvec(np.outer(heading, site.Z_AXIS))

        if self._swell is not None:
            self._swell.start(ids)
        self._water.volume[ids] = _HYDRODYNAMICS.volume * mass_factors[:, self._body]
        self._water.reset(ids)
        mass = worlds.model_field("body_mass")[ids, self._body, None]
        force, torque = np.hsplit(self._water.resting_wrench(ids), 2)
        self.autopilot.hold(ids, -np.hstack([force + mass * worlds.model.opt.gravity, torque]))

    def lens(self, pose: Pose) -> Floats:
        """Where the camera is at the site, for poses of the vehicle."""
        return pose.apply(self._lens)

    def look(self, ids: Ints, points: Floats, visibility: Floats) -> tuple[Bools, Floats]:
        """Look for some points of the site.

        Args:
            ids: the worlds.
            points: (len(ids), points, 3), m.
            visibility: (len(ids),), m beyond which the camera sees nothing.

        Returns:
            Whether the camera sees each point, and its distance in m, each (len(ids), points).
        """
        pose = self.pose[ids]
        lens = self.lens(pose)
        rays = points - lens[:, None]
        ranges = rotations.length(rays)
        optical_axis = rotations.rotate(pose.attitude, self._optical_axis)
        ahead = (rays * optical_axis[:, None]).sum(axis=2)
        seen = (ranges < visibility[:, None]) & (ahead > self._edge_cosine * ranges)
        _hide_blocked(
            ids,
            lens,
            rays,
            self._body_poses.position,
            self._body_poses.attitude,
            self._box_bodies,
            self._boxes.position,
            self._boxes.attitude,
            self._half_sizes,
            seen,
        )
        return seen, ranges


@k.helper
def _crosses_box(start: k.Vec, ray: k.Vec, half_size: Floats) -> bool:
    """Whether a segment, in a box's frame, is at some point between all three pairs of faces."""
    enter = 0.0
    leave = 1.0
    for axis in range(3):
        along = ray[axis] if ray[axis] != 0 else 1e-12
        at_lower_face = (-half_size[axis] - start[axis]) / along
        at_upper_face = (half_size[axis] - start[axis]) / along
        enter = max(enter, min(at_lower_face, at_upper_face))
        leave = min(leave, max(at_lower_face, at_upper_face))
    return enter < leave


@k.kernel
def _hide_blocked(
    ids: Ints,
    lens: Floats,
    rays: Floats,
    body_position: Floats,
    body_attitude: Floats,
    box_body: Ints,
    box_position: Floats,
    box_attitude: Floats,
    half_sizes: Floats,
    seen: Bools,
) -> None:
    """Clear `seen` for each ray that crosses a box. A box's pose is in its body's frame."""
    for row, world in enumerate(ids):
        for box, body in enumerate(box_body):
            body_turn = k.quat(body_attitude[world, body], 0)
            box_turn = k.quat(box_attitude[box], 0)
            from_body = k.sub(k.vec(lens[row], 0), k.vec(body_position[world, body], 0))
            from_box = k.sub(k.unrotate(body_turn, from_body), k.vec(box_position[box], 0))
            start = k.unrotate(box_turn, from_box)
            for point in range(rays.shape[1]):
                ray = k.unrotate(box_turn, k.unrotate(body_turn, k.vec(rays[row, point], 0)))
                if _crosses_box(start, ray, half_sizes[box]):
                    seen[row, point] = False
