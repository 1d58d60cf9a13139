"""The pose and velocity of one body, straight from `qpos` and `qvel`.

MuJoCo's own poses are one step old when a part runs, and a tyre at a standstill is too stiff for that delay.
"""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.sim import kernels as k

_END, _FRAME, _FREE, _BALL, _SLIDE, _HINGE = range(6)
_KINDS = {
    int(mujoco.mjtJoint.mjJNT_FREE): _FREE,
    int(mujoco.mjtJoint.mjJNT_BALL): _BALL,
    int(mujoco.mjtJoint.mjJNT_SLIDE): _SLIDE,
    int(mujoco.mjtJoint.mjJNT_HINGE): _HINGE,
}
_UPRIGHT = (1, 0, 0, 0)


def chains(model: mujoco.MjModel, bodies: Sequence[int]) -> np.ndarray:
    """For each body, the links that lead to it from the world.

    A link is its kind, its addresses in `qpos` and `qvel`, a vector, and a quaternion or the joint's zero.
    """
    found = [_links(model, body) for body in bodies]
    table = np.zeros((len(found), max(map(len, found)), 10))
    for row, links in zip(table, found, strict=True):
        row[: len(links)] = links
    return table


def _links(model: mujoco.MjModel, body: int) -> list[tuple[float, ...]]:
    if body == 0:
        return []
    links = [*_links(model, model.body_parentid[body])]
    links.append((_FRAME, 0, 0, *model.body_pos[body], *model.body_quat[body]))
    for joint in model.body_jntadr[body] + np.arange(model.body_jntnum[body]):
        kind, address, anchor = (
            _KINDS[model.jnt_type[joint]],
            model.jnt_qposadr[joint],
            model.jnt_pos[joint],
        )
        link = (
            kind,
            address,
            model.jnt_dofadr[joint],
            *model.jnt_axis[joint],
            model.qpos0[address],
            0,
            0,
            0,
        )
        if kind == _FREE:
            links = [link]
        elif anchor.any():
            links += [(_FRAME, 0, 0, *anchor, *_UPRIGHT), link, (_FRAME, 0, 0, *-anchor, *_UPRIGHT)]
        else:
            links.append(link)
    return links


@k.helper
def follow(links: Any, qpos: Any, qvel: Any) -> tuple[k.Quat, k.Vec, k.Vec]:
    """The body's attitude, the velocity of its origin and its angular velocity, in the world frame."""
    attitude, velocity, spin = (1.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for n in range(len(links)):
        kind, at, dof = int(links[n, 0]), int(links[n, 1]), int(links[n, 2])
        local = (links[n, 3], links[n, 4], links[n, 5])
        vector = k.rotate(attitude, local)
        turn = (links[n, 6], links[n, 7], links[n, 8], links[n, 9])
        if kind == _END:
            break
        if kind == _SLIDE:
            swept = k.scale(k.cross(spin, vector), qpos[at] - links[n, 6])
            velocity = k.add(velocity, k.add(swept, k.scale(vector, qvel[dof])))
            continue
        if kind == _FRAME:
            velocity = k.add(velocity, k.cross(spin, vector))
        elif kind == _HINGE:
            spin = k.add(spin, k.scale(vector, qvel[dof]))
            turn = k.from_rotvec(k.scale(local, qpos[at] - links[n, 6]))
        else:
            if kind == _FREE:
                velocity, at, dof = k.vec(qvel, dof), at + 3, dof + 3
            turn = k.quat(qpos, at)
        attitude = k.multiply(attitude, turn)
        if kind in (_FREE, _BALL):
            spin = k.add(spin, k.rotate(attitude, k.vec(qvel, dof)))
    return attitude, velocity, spin
