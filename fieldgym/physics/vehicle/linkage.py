"""The pose and velocity of one body, straight from `qpos` and `qvel`.

MuJoCo's own poses are one step old when a part runs, and a tyre at a standstill is too stiff for
that delay.
"""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

# The kinds of link. A chain that is shorter than its table ends in rows of zeros.
_END, _FRAME, _FREE, _BALL, _SLIDE, _HINGE = range(6)
_JOINT_KINDS = {
    int(mujoco.mjtJoint.mjJNT_FREE): _FREE,
    int(mujoco.mjtJoint.mjJNT_BALL): _BALL,
    int(mujoco.mjtJoint.mjJNT_SLIDE): _SLIDE,
    int(mujoco.mjtJoint.mjJNT_HINGE): _HINGE,
}

# The columns of a link.
_KIND = 0
_QPOS_ADDRESS = 1
_DOF_ADDRESS = 2
_VECTOR = 3  # three numbers: a frame's offset, or a joint's axis
_TURN = 6  # four numbers: a frame's quaternion
_ZERO = 10  # a joint's `qpos0`
_COLUMNS = 11


def chains(model: mujoco.MjModel, bodies: Sequence[int]) -> Floats:
    """(bodies, links, columns): for each body, the links that lead to it from the world."""
    found = [_links(model, body) for body in bodies]
    longest = max(len(links) for links in found)
    table = np.zeros((len(found), longest, _COLUMNS))
    for rows, links in zip(table, found, strict=True):
        rows[: len(links)] = links
    return table


def carrying_bodies(model: mujoco.MjModel, body: int) -> list[int]:
    """A body and its ancestors, without the world, from the root down."""
    if body == 0:
        return []
    return [*carrying_bodies(model, int(model.body_parentid[body])), body]


def joints_of(model: mujoco.MjModel, body: int) -> range:
    """The ids of a body's joints."""
    first = model.body_jntadr[body]
    return range(first, first + model.body_jntnum[body])


def _links(model: mujoco.MjModel, last_body: int) -> list[Floats]:
    links = []
    for body in carrying_bodies(model, last_body):
        links.append(_frame_link(model.body_pos[body], model.body_quat[body]))
        for joint in joints_of(model, body):
            link = _joint_link(model, joint)
            anchor = model.jnt_pos[joint]
            if link[_KIND] == _FREE:
                links = [link]
            elif anchor.any():
                links += [_frame_link(anchor), link, _frame_link(-anchor)]
            else:
                links.append(link)
    return links


def _frame_link(offset: Floats, turn: ArrayLike = (1, 0, 0, 0)) -> Floats:
    link = np.zeros(_COLUMNS)
    link[_KIND] = _FRAME
    link[_VECTOR:_TURN] = offset
    link[_TURN:_ZERO] = turn
    return link


def _joint_link(model: mujoco.MjModel, joint: int) -> Floats:
    link = np.zeros(_COLUMNS)
    link[_KIND] = _JOINT_KINDS[model.jnt_type[joint]]
    link[_QPOS_ADDRESS] = model.jnt_qposadr[joint]
    link[_DOF_ADDRESS] = model.jnt_dofadr[joint]
    link[_VECTOR:_TURN] = model.jnt_axis[joint]
    link[_ZERO] = model.qpos0[model.jnt_qposadr[joint]]
    return link


@k.helper
def follow(links: Floats, qpos: Floats, qvel: Floats) -> tuple[k.Quat, k.Vec, k.Vec]:
    """The body's attitude, the velocity of its origin and its spin, in the world frame."""
    attitude = (1.0, 0.0, 0.0, 0.0)
    velocity = (0.0, 0.0, 0.0)
    spin = (0.0, 0.0, 0.0)
    for n in range(len(links)):
        kind = int(links[n, _KIND])
        if kind == _END:
            break
        address = int(links[n, _QPOS_ADDRESS])
        dof = int(links[n, _DOF_ADDRESS])
        local_vector = (links[n, _VECTOR], links[n, _VECTOR + 1], links[n, _VECTOR + 2])
        vector = k.rotate(attitude, local_vector)

        if kind == _FRAME:
            velocity = k.add(velocity, k.cross(spin, vector))
            turn = (links[n, _TURN], links[n, _TURN + 1], links[n, _TURN + 2], links[n, _TURN + 3])
            attitude = k.multiply(attitude, turn)
        elif kind == _SLIDE:
            swept = k.scale(k.cross(spin, vector), qpos[address] - links[n, _ZERO])
            velocity = k.add(velocity, k.add(swept, k.scale(vector, qvel[dof])))
        elif kind == _HINGE:
            spin = k.add(spin, k.scale(vector, qvel[dof]))
            angle = qpos[address] - links[n, _ZERO]
            attitude = k.multiply(attitude, k.from_rotvec(k.scale(local_vector, angle)))
        else:
            if kind == _FREE:  # three slides, followed by a ball joint
                velocity = k.vec(qvel, dof)
                address += 3
                dof += 3
            attitude = k.multiply(attitude, k.quat(qpos, address))
            spin = k.add(spin, k.rotate(attitude, k.vec(qvel, dof)))
    return attitude, velocity, spin
