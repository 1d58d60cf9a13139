"""The water around the links of a vehicle's arm.

Each link has buoyancy, one added mass for all directions, and quadratic drag. The first two are
written into the model, where MuJoCo handles them exactly: the added mass joins the link's mass, and
`gravcomp` carries both its weight and that of the displaced water. The part adds the drag, the
inertia force of waves, and the moment of a buoyancy that does not act at the centre of mass.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine import chain
from fieldgym.physics.marine.current import Flow, acceleration_of, flow_for
from fieldgym.physics.marine.floating import ANGULAR, ATTITUDE, FloatingBody, Gravity, gravity_in
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.specs import index
from fieldgym.sim.worlds import KernelPart, Worlds

# A row of the kernel's `links` starts with the link's pose in its joint's frame. These follow: its
# centre of buoyancy, the way there from its centre of mass, its drag, its displacement per unit of
# its mass in the model, that mass, and its added mass.
_CENTRE, _OFFSET, _DRAG, _DISPLACED_SHARE, _MASS, _ADDED_MASS = 7, 10, 13, 16, 17, 18
# A row of `frames` starts with a joint frame's pose in the world. These follow, in world axes.
_VELOCITY, _SPIN = 7, 10


@dataclasses.dataclass(frozen=True)
class LinkHydrodynamics(Config):
    volume: float = setting(doc="m^3 displaced", least=0)
    buoyancy_centre: tuple[float, float, float] = setting((0, 0, 0), "m from the centre of mass")
    added_mass: float = setting(0.0, "kg, the same in every direction", least=0)
    drag: tuple[float, float, float] = setting(
        (0, 0, 0), "N s^2/m^2 along the link's own axes, at its centre of buoyancy", least=0
    )


def immerse(body: mujoco.MjsBody, link: LinkHydrodynamics, density: float) -> None:
    """Give a body, whose inertia is explicit and diagonal, its added mass and its buoyancy."""
    total = body.mass + link.added_mass
    body.inertia = body.inertia * total / body.mass
    body.mass = total
    body.gravcomp = (link.added_mass + density * link.volume) / total


class LinkWater(KernelPart):
    """Drag and righting moments on links that were passed to `immerse`. It follows the current.

    Args:
        vehicle: The name of the floating body that carries the arm.
        joints: The names of the arm's joints, from the base outwards.
        tool: The name of a site beyond the last one.
        links: The coefficients, by the name of a body that no other joint moves.
        density: kg/m^3 of the water.
        current: The `Current` or the `WaveFlow`, if any.
    """

    def __init__(
        self,
        vehicle: str,
        joints: Sequence[str],
        tool: str,
        links: Mapping[str, LinkHydrodynamics],
        density: float,
        current: Flow | None = None,
    ) -> None:
        self._vehicle = vehicle
        self._joints = joints
        self._tool = tool
        self._links = links
        self._density = density
        self._current = current

    def bind(self, worlds: Worlds) -> None:
        model = worlds.model
        self._timestep = worlds.timestep
        self._body = FloatingBody(worlds, self._vehicle)
        self._flow = flow_for(self, self._current, worlds)
        acceleration = acceleration_of(self._current)
        self._flow_acceleration = (
            np.zeros_like(self._flow) if acceleration is None else acceleration
        )
        self._gravity = Gravity(worlds)
        arm = chain.Chain(model, self._joints, self._tool, self._vehicle)
        self._rows = arm.rows
        self._addresses = np.column_stack(
            [model.jnt_qposadr[arm.joints], model.jnt_dofadr[arm.joints]]
        )
        self._qpos = worlds.field("qpos")
        self._qvel = worlds.field("qvel")
        self._masses = worlds.model_field("body_mass")

        owners = []
        rows = []
        for name, link in self._links.items():
            body = index(model, "body", name)
            joints_before, pose = arm.carrier(body)
            owners.append((body, joints_before))
            centre = model.body_ipos[body] + link.buoyancy_centre
            mass = model.body_mass[body]
            displaced_share = self._density * link.volume / mass
            rows.append(
                [
                    *pose.to_array(),
                    *centre,
                    *link.buoyancy_centre,
                    *link.drag,
                    displaced_share,
                    mass,
                    link.added_mass,
                ]
            )
        self._owners = np.array(owners)
        self._constants = np.array(rows)
        self._applied = worlds.forces_on(*self._owners[:, 0])
        self._all = worlds.all

    def kernel_calls(self) -> list[Call]:
        not_wanted = np.zeros((0, self._qvel.shape[1]))
        return [
            *self._gravity.refreshing(),
            prepare(_push, self._all, *self._inputs(), self._applied, not_wanted),
        ]

    def generalised_loads(self, ids: Ints) -> Floats:
        """(len(ids), nv): what `update` would add now, as forces on the model's freedoms."""
        generalised = np.zeros((len(ids), self._qvel.shape[1]))
        unused = np.zeros_like(self._applied)
        arguments: tuple[Any, ...] = (ids, *self._inputs(), unused, generalised)
        _push(*arguments)
        return generalised

    def _inputs(self) -> tuple[Any, ...]:
        return (
            self._rows,
            self._addresses,
            self._owners,
            self._constants,
            self._body.pose,
            self._body.twist,
            self._body.dofs.start,
            self._qpos,
            self._qvel,
            self._masses,
            self._flow,
            self._flow_acceleration,
            self._gravity.option,
            self._gravity.flags,
            self._timestep,
        )


@k.helper
def _store(frame: Floats, origin: k.Vec, attitude: k.Quat, velocity: k.Vec, spin: k.Vec) -> None:
    k.put(frame, 0, origin)
    k.put(frame, ATTITUDE, attitude)
    k.put(frame, _VELOCITY, velocity)
    k.put(frame, _SPIN, spin)


@k.helper
def _velocity_at(frame: Floats, point: k.Vec) -> k.Vec:
    return k.add(k.vec(frame, _VELOCITY), k.cross(k.vec(frame, _SPIN), k.sub(point, frame)))


@k.helper
def _next_frame(before: Floats, row: Floats, position: float, speed: float, frame: Floats) -> None:
    origin, attitude = chain.step_out(k.vec(before, 0), k.quat(before, ATTITUDE), row)
    origin, attitude = chain.move_joint(origin, attitude, row, position)
    motion = k.scale(k.rotate(attitude, k.vec(row, chain.AXIS)), speed)
    velocity = _velocity_at(before, origin)
    spin = k.vec(before, _SPIN)
    if row[chain.SLIDES]:
        _store(frame, origin, attitude, k.add(velocity, motion), spin)
    else:
        _store(frame, origin, attitude, velocity, k.add(spin, motion))


@k.helper
def _drag(link: Floats, stream: k.Vec, dt: float) -> k.Vec:
    """In the link's axes. It never does more than stop the link within a step."""
    stopping = link[_MASS] / dt
    return (
        min(link[_DRAG] * abs(stream[0]), stopping) * stream[0],
        min(link[_DRAG + 1] * abs(stream[1]), stopping) * stream[1],
        min(link[_DRAG + 2] * abs(stream[2]), stopping) * stream[2],
    )


@k.helper
def _generalise(
    frames: Floats,
    rows: Floats,
    addresses: Ints,
    first_dof: int,
    point: k.Vec,
    force: k.Vec,
    torque: k.Vec,
    generalised: Floats,
) -> None:
    """Add a wrench at a point to the vehicle's freedoms, and to the joints of the later frames."""
    for number in range(len(frames)):
        frame = frames[number]
        attitude = k.quat(frame, ATTITUDE)
        moment = k.unrotate(attitude, k.add(torque, k.cross(k.sub(point, frame), force)))
        if number == 0:
            k.push(generalised[first_dof:], force, moment)
        else:
            row = rows[number - 1]
            load = k.unrotate(attitude, force) if row[chain.SLIDES] else moment
            generalised[addresses[number - 1, 1]] += k.dot(k.vec(row, chain.AXIS), load)


@k.kernel
def _push(
    ids: Ints,
    rows: Floats,
    addresses: Ints,
    owners: Ints,
    links: Floats,
    pose: Floats,
    twist: Floats,
    first_dof: int,
    qpos: Floats,
    qvel: Floats,
    masses: Floats,
    flow: Floats,
    flow_acceleration: Floats,
    gravity: Floats,
    flags: Ints,
    dt: float,
    applied: Floats,
    generalised: Floats,
) -> None:
    """Frames come from `qpos` and `qvel`, as MuJoCo's own are a step old."""
    frames = np.empty((len(rows), _SPIN + 3))  # the vehicle's, then each joint's
    for case, world in enumerate(ids):
        hull = k.quat(pose[world], ATTITUDE)
        spin = k.rotate(hull, k.vec(twist[world], ANGULAR))
        _store(frames[0], k.vec(pose[world], 0), hull, k.vec(twist[world], 0), spin)
        for joint in range(len(addresses)):
            position = qpos[world, addresses[joint, 0]]
            speed = qvel[world, addresses[joint, 1]]
            _next_frame(frames[joint], rows[joint], position, speed, frames[joint + 1])

        down = gravity_in(world, gravity, flags)
        for number in range(len(links)):
            link = links[number]
            body, joints_before = owners[number, 0], owners[number, 1]
            frame = frames[joints_before]
            origin, attitude = chain.step_out(k.vec(frame, 0), k.quat(frame, ATTITUDE), link)
            centre = k.add(origin, k.rotate(attitude, k.vec(link, _CENTRE)))
            stream = k.unrotate(attitude, k.sub(flow[world], _velocity_at(frame, centre)))
            drag = k.rotate(attitude, _drag(link, stream, dt))

            displaced = link[_DISPLACED_SHARE] * masses[world, body]
            lift = k.scale(down, -displaced)
            pressure = k.scale(flow_acceleration[world], displaced)
            at_centre = k.add(drag, pressure)
            # The added mass is part of the link's own, and so is pushed at the centre of mass.
            force = k.add(at_centre, k.scale(flow_acceleration[world], link[_ADDED_MASS]))
            lever = k.rotate(attitude, k.vec(link, _OFFSET))
            torque = k.cross(lever, k.add(lift, at_centre))
            k.push(applied[world, body], force, torque)
            if len(generalised):
                moved = frames[: joints_before + 1]
                point = k.sub(centre, lever)
                _generalise(
                    moved, rows, addresses, first_dof, point, force, torque, generalised[case]
                )
