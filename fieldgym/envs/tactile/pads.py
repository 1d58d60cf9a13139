"""The five fingertips and the palm: where they are, and where they are touched."""

import numpy as np

from fieldgym.physics import Worlds
from fieldgym.physics.skin import Skin
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints

# Where each vector starts in a pad's row.
_POINT, _NORMAL, _TIP = 0, 3, 6
_ROW_SIZE = 9
#: The centre of pressure, m. It is NaN without a touch.
TOUCH_POINT = slice(_POINT, _POINT + 3)
#: The touched surface's outward normal, likewise.
TOUCH_NORMAL = slice(_NORMAL, _NORMAL + 3)
#: The centre of a fingertip's dome, m.
TIP = slice(_TIP, _TIP + 3)

_DOME_CENTRE = (0.018, 0.0, 0.0)  # m, in the last phalanx's frame
# N on a pad. Noise now and then lifts a single taxel over its threshold, but not this far.
_TOUCH = 0.3


class Pads:
    """Places a hand's touches in the world frame.

    Args:
        skin: the hand's bound skin, whose last patch is the palm.
        worlds: the worlds that it is bound to.
    """

    def __init__(self, skin: Skin, worlds: Worlds) -> None:
        model = worlds.model
        self._skin = skin
        self._taxel_edges = np.array([0, *(columns.stop for columns in skin.slices)])
        self._bodies = np.array([model.body(patch.body).id for patch in skin.patches])
        self._parents = model.body_parentid.astype(np.int64)
        self._joints = model.body_jntadr.astype(np.int64)
        self._xpos = worlds.field("xpos")
        self._xquat = worlds.field("xquat")
        self._pads = np.full((worlds.count, len(self._bodies), _ROW_SIZE), np.nan)

    def locate(self, ids: Ints, force: Floats, errors: Floats) -> Floats:
        """(worlds, pads, 9), whose columns are `TOUCH_POINT`, `TOUCH_NORMAL` and `TIP`.

        Args:
            ids: the worlds whose rows are written. The next call overwrites them.
            force: (worlds, taxels) the readings, N.
            errors: (worlds, joints) rad. The pads are placed as joint readings with these errors
                would place them.
        """
        _locate(
            ids,
            force,
            errors,
            self._skin.positions,
            self._skin.normals,
            self._taxel_edges,
            self._bodies,
            self._parents,
            self._joints,
            self._xpos,
            self._xquat,
            self._pads,
        )
        return self._pads


@k.kernel
def _locate(
    ids: Ints,
    force: Floats,
    errors: Floats,
    positions: Floats,
    normals: Floats,
    taxel_edges: Ints,
    bodies: Ints,
    parents: Ints,
    joints: Ints,
    xpos: Floats,
    xquat: Floats,
    pads: Floats,
) -> None:
    palm = bodies[-1]
    for world in ids:
        for pad in range(len(bodies)):
            row = pads[world, pad]
            row[:] = np.nan
            origin, attitude = _believed_pose(
                bodies[pad], palm, parents, joints, xpos[world], xquat[world], errors[world]
            )
            k.put(row, _TIP, k.add(origin, k.rotate(attitude, _DOME_CENTRE)))

            total = 0.0
            weighted_point: k.Vec = (0.0, 0.0, 0.0)
            push: k.Vec = (0.0, 0.0, 0.0)
            for taxel in range(taxel_edges[pad], taxel_edges[pad + 1]):
                load = force[world, taxel]
                if load > 0:
                    total += load
                    weighted_position = k.scale(k.vec(positions[taxel], 0), load)
                    weighted_point = k.add(weighted_point, weighted_position)
                    push = k.sub(push, k.scale(k.vec(normals[taxel], 0), load))
            if total > _TOUCH:
                point = k.scale(weighted_point, 1 / total)
                normal = k.scale(push, 1 / max(k.norm(push), 1e-9))
                k.put(row, _POINT, k.add(origin, k.rotate(attitude, point)))
                k.put(row, _NORMAL, k.rotate(attitude, normal))


@k.helper
def _believed_pose(
    body: int, palm: int, parents: Ints, joints: Ints, xpos: Floats, xquat: Floats, errors: Floats
) -> tuple[k.Vec, k.Quat]:
    """A body's position and attitude in one world, if the joints from the palm had these errors.

    Turning it about each joint's axis by that joint's error, outermost first, is exact forward
    kinematics. A finger's joint lies at its body's origin, along z.
    """
    origin = k.vec(xpos[body], 0)
    attitude = k.quat(xquat[body], 0)
    while body != palm:
        joint = joints[body]
        if joint >= 0:
            anchor = k.vec(xpos[body], 0)
            turn = k.from_rotvec(k.rotate(k.quat(xquat[body], 0), (0.0, 0.0, errors[joint])))
            origin = k.add(anchor, k.rotate(turn, k.sub(origin, anchor)))
            attitude = k.multiply(turn, attitude)
        body = parents[body]
    return origin, attitude
