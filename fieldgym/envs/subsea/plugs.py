"""The loose plugs of a mission: in the water, on their leads, and between the jaws."""

import mujoco
import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.physics.marine.current import Flow
from fieldgym.physics.marine.lead import Lead, LeadConfig
from fieldgym.physics.marine.water import Water
from fieldgym.physics.mating import Plug
from fieldgym.robots.subsea import Robot
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Part, Worlds

# A loose plug is lost once its axis points up by less than this, or it is this far below the shelf.
_TOPPLED = 0.3
_FALLEN = 0.15  # m


class FreePlugs:
    """Adds a scene's plugs to a spec. Their `parts` go to the task, and `bind` follows theirs.

    Attributes:
        worksite: the scene.
        names: each plug's name.
        lengths: the places along each one's axis.
        homes: where each stands on the shelf.
        poses: live, at the site, over (worlds, plugs).
        held: (worlds, plugs), whether both jaws press on each.
    """

    def __init__(
        self,
        spec: mujoco.MjSpec,
        worksite: Worksite,
        lead: LeadConfig,
        equipment: Equipment,
        flow: Flow,
    ) -> None:
        self.worksite = worksite
        self.names = worksite.plug_names
        self.lengths = worksite.plug_lengths
        self.homes = worksite.homes
        self._floors = np.array([spot.floor - _FALLEN for spot in worksite.plugs])
        self._gripper = equipment.robot.gripper
        self._firm_force = equipment.grasp.firm_force
        self.plugs: list[Plug] = []
        self.leads: list[Lead] = []
        self._waters: list[Water] = []
        for spot in worksite.plugs:
            home = spot.home
            self.plugs.append(
                spot.connector.add_plug(
                    spec, spot.name, spot.gender, pos=home.position, quat=home.attitude
                )
            )
            self.leads.append(Lead(spot.name, spot.kind.gland, spot.reel, lead, flow))
            self._waters.append(Water(spot.name, spot.kind.hydrodynamics, flow))
        self.parts: list[Part] = [*self.leads, *self._waters]

    def bind(self, worlds: Worlds) -> None:
        """Take live views of the plugs' state."""
        self._worlds = worlds
        first = worlds.model.joint(self.names[0]).qposadr[0]
        qpos = worlds.field("qpos")[:, first : first + 7 * len(self.names)]
        self.poses = Pose.from_array(qpos.reshape(worlds.count, -1, 7))
        self.held = worlds.array("held", (len(self.names),), bool)
        self._bodies = [worlds.model.body(name).id for name in self.names]
        self._jaw_forces = []
        for name in self.names:
            sensors = [f"{name}/{finger}/pull" for finger in self._gripper.fingers]
            self._jaw_forces.append([worlds.sensor(sensor) for sensor in sensors])

    def stand(self, ids: Ints, mass_factors: Floats, max_offset: float, max_yaw: float) -> None:
        """Stand the plugs near their homes.

        Args:
            ids: the worlds.
            mass_factors: (len(ids), bodies), by which each body's mass was varied.
            max_offset: m by which a plug may be off its home, if its shelf has the room.
            max_yaw: rad by which it may be turned.
        """
        random = self._worlds.random
        for number, water in enumerate(self._waters):
            home = self.homes[number]
            yaw = random.uniform(ids, -max_yaw, max_yaw)
            room = self.worksite.room_at_home(number)
            offset = random.in_ball(ids, min(max_offset, room), dimensions=2)
            turn = rotations.from_rotvec(np.outer(yaw, site.Z_AXIS))
            position = home.position + np.column_stack([offset, np.zeros(len(ids))])
            self._put(ids, number, Pose(position, rotations.multiply(turn, home.attitude)))
            water.volume[ids] = water.hydrodynamics.volume * mass_factors[:, self._bodies[number]]
            water.reset(ids)

    def put_in(self, ids: Ints, name: str, socket: Pose) -> None:
        """Seat a plug of some worlds in the socket that has this pose."""
        number = self.names.index(name)
        self._put(ids, number, site.along_axis(socket, self.lengths.seat[number]))

    def _put(self, ids: Ints, number: int, pose: Pose) -> None:
        self.poses.position[ids, number] = pose.position
        self.poses.attitude[ids, number] = pose.attitude

    def feel(self, ids: Ints) -> None:
        """Bring `held` up to date in some worlds."""
        for number, (left, right) in enumerate(self._jaw_forces):
            weaker = np.minimum(rotations.length(left[ids]), rotations.length(right[ids]))
            self.held[ids, number] = weaker > self._firm_force

    def nominal_wet_weights(self) -> dict[str, float]:
        """Each plug's weight in water, in N, before any variation."""
        model = self._worlds.model
        gravity = np.linalg.norm(model.opt.gravity)
        weights = {}
        for name, water in zip(self.names, self._waters, strict=True):
            displaced = water.hydrodynamics.density * water.hydrodynamics.volume
            weights[name] = float((model.body(name).mass[0] - displaced) * gravity)
        return weights

    def wet_weight(self, ids: Ints, carried: Bools) -> tuple[Floats, Floats]:
        """The load of the plug that each of some worlds carries, if any.

        Args:
            ids: the worlds.
            carried: (len(ids), plugs).

        Returns:
            Its weight in water in N, and its centre of mass at the site, each (len(ids), 3).
        """
        model = self._worlds.model
        masses = self._worlds.model_field("body_mass")[ids][:, self._bodies]
        displaced = [water.hydrodynamics.density * water.volume[ids] for water in self._waters]
        wet_mass = ((masses - np.column_stack(displaced)) * carried).sum(axis=1)
        plug = carried.argmax(axis=1)
        centre = self.poses[ids, plug].apply(model.body_ipos[self._bodies][plug])
        return np.outer(wet_mass, model.opt.gravity), centre

    def fallen(self) -> Bools:
        """(worlds, plugs): whether a plug that is not held lies on its side or below the shelf."""
        upward = rotations.rotate(self.poses.attitude, site.X_AXIS)[..., 2]
        height = self.poses.position[..., 2]
        return ~self.held & ((upward < _TOPPLED) | (height < self._floors))


def most_pull(model: mujoco.MjModel, robot: Robot) -> float:
    """N along the tool's axis, at about which a plug slips from the jaws."""
    gripper = robot.gripper
    return gripper.force * sum(float(model.geom(pad).friction[0]) for pad in gripper.pads)
