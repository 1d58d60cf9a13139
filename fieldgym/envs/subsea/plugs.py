"""The loose plugs of a mission: in the water, on their leads, and between the jaws."""

import itertools

import mujoco
import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.rov import FINGERS
from fieldgym.physics.marine.current import Current
from fieldgym.physics.marine.lead import Lead, LeadConfig
from fieldgym.physics.marine.water import Water
from fieldgym.physics.mating import add_plug
from fieldgym.physics.mating.connectors import PLUGS
from fieldgym.sim import rotations
from fieldgym.sim.worlds import Worlds
from fieldgym.viewing.render import Scene

_GLANDS = {"male": (0.115, 0, 0.03), "female": (0.21, 0, 0.03)}  # where the lead leaves each plug
_COLOURS = {"male": (1.0, 0.45, 0.12, 1), "female": (0.3, 0.85, 0.45, 1)}
_FIRM = 40.0  # N on each jaw, from which a plug counts as held
_FALLEN = 0.3  # a loose plug whose axis points up by less than this, or that is this far below the shelf, is lost


class FreePlugs:
    """A plug's name is its gender. `poses` is (worlds, plugs, 7), and `held` (worlds, plugs)."""

    def __init__(
        self, spec: mujoco.MjSpec, names: tuple[str, ...], lead: LeadConfig, current: Current
    ) -> None:
        self.names, self.homes = names, site.home_poses(names)
        self.nose, self.bar, self.seat = site.shapes(names)
        self.plugs = [
            add_plug(spec, name, name, pos=home[:3], quat=home[3:])
            for name, home in zip(names, self.homes, strict=True)
        ]
        self.leads = [Lead(name, _GLANDS[name], site.REEL, lead, current) for name in names]
        self._waters = [Water(name, PLUGS[name].hydrodynamics, current) for name in names]
        self.parts = [*self.leads, *self._waters]

    def bind(self, worlds: Worlds) -> None:
        self._worlds, first = worlds, worlds.model.joint(self.names[0]).qposadr[0]
        self.poses = worlds.field("qpos")[:, first : first + 7 * len(self.names)].reshape(
            worlds.count, -1, 7
        )
        self._bodies = [worlds.model.body(name).id for name in self.names]
        self.held = worlds.array("held", (len(self.names),), bool)
        self._squeezes = [
            [worlds.sensor(f"{name}/{finger}/pull") for finger in FINGERS] for name in self.names
        ]

    def stand(self, ids: np.ndarray, masses: np.ndarray, offset: float, yaw: float) -> None:
        """Stand the plugs near their places. `masses` are the factors by which each body's mass was varied."""
        random = self._worlds.random
        for number, (water, home) in enumerate(zip(self._waters, self.homes, strict=True)):
            turn = rotations.from_rotvec(np.outer(random.uniform(ids, -yaw, yaw), (0, 0, 1)))
            self.poses[ids, number] = home
            self.poses[ids, number, :2] += random.in_ball(ids, offset, 2)
            self.poses[ids, number, 3:] = rotations.multiply(turn, home[3:])
            water.volume[ids] = water.hydrodynamics.volume * masses[:, self._bodies[number]]
            water.reset(ids)

    def put_in(self, ids: np.ndarray, name: str, socket_pose: np.ndarray) -> None:
        self.poses[ids, self.names.index(name)] = site.shifted(socket_pose, PLUGS[name].seat)

    def feel(self, ids: np.ndarray) -> None:
        for number, (left, right) in enumerate(self._squeezes):
            self.held[ids, number] = (
                np.minimum(rotations.length(left[ids]), rotations.length(right[ids])) > _FIRM
            )

    def wet_weight(self, ids: np.ndarray, carried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight in water of the plug that each world carries, if any, and its centre of mass at the site."""
        model, which = self._worlds.model, carried.argmax(axis=1)
        displaced = np.stack(
            [water.hydrodynamics.density * water.volume[ids] for water in self._waters], axis=1
        )
        excess = self._worlds.model_field("body_mass")[ids][:, self._bodies] - displaced
        pose = self.poses[ids, which]
        centre = pose[:, :3] + rotations.rotate(pose[:, 3:], model.body_ipos[self._bodies][which])
        return np.outer((excess * carried).sum(axis=1), model.opt.gravity), centre

    def fallen(self) -> np.ndarray:
        upward = rotations.rotate(self.poses[..., 3:], (1.0, 0.0, 0.0))[..., 2]
        return ~self.held & (
            (upward < _FALLEN) | (self.poses[..., 2] < site.SHELF_TOP - _FALLEN / 2)
        )

    def draw_leads(self, world: int, scene: Scene) -> None:
        for lead in self.leads:
            points = lead.curve(world, scene.qpos)
            for start, end in itertools.pairwise(points):
                scene.line(start, end, lead.config.diameter / 2, _COLOURS[lead.body])
