"""The kinematics of a serial chain of hinges and slides, and damped least squares on it."""

from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.marine.floating import ATTITUDE, ZERO
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import index

#: A row of `Chain.rows` starts with the joint's pose in the frame of the one before. These columns
#: follow: its axis, its reading in that pose, and 1 if it slides.
AXIS, REFERENCE, SLIDES = 7, 10, 11

IDENTITY = (1.0, 0.0, 0.0, 0.0)

_DAMPING = 0.02  # of the least-squares solution, which keeps joint speeds finite at a singularity
_SOLVE_STEPS = 20
_LONGEST_STEP = 0.3  # rad or m of one joint in one of those
_KINDS = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)


class Chain:
    """The geometry from a base body, through some joints, to a site. It holds no state.

    Args:
        model: The compiled model.
        joints: The names of the hinges and slides, from the base outwards.
        tool: The name of the site at the end.
        base: The body in whose frame poses are given. The default carries the first joint's body.

    Attributes:
        joints: (joints,), their ids.
        range: (joints, 2), rad or m. It is infinite for a joint without limits.
        rows: (joints + 1, 12), for kernels. The last row is the tool's.
    """

    def __init__(
        self, model: mujoco.MjModel, joints: Sequence[str], tool: str, base: str | None = None
    ) -> None:
        self.joints = np.array([index(model, "joint", name) for name in joints])
        self._model = model
        if base is None:
            self._base = int(model.body_parentid[model.jnt_bodyid[self.joints[0]]])
        else:
            self._base = index(model, "body", base)
        site = model.site(index(model, "site", tool))
        rows, last_frame = self._walk(int(site.bodyid[0]))
        passed = [joint for joint, _ in rows]
        if passed != self.joints.tolist():
            found = ", ".join(model.joint(joint).name for joint in passed) or "none"
            raise InputError(
                f"the arm's joints must be those on the way to site {tool!r}, in order: {found}"
            )
        tool_pose = last_frame @ Pose(site.pos, site.quat)
        self.rows = np.array([*(row for _, row in rows), [*tool_pose.to_array(), *ZERO, 0, 0]])
        limited = model.jnt_limited[self.joints, None].astype(bool)
        self.range = np.where(limited, model.jnt_range[self.joints], (-np.inf, np.inf))

    def carrier(self, body: int) -> tuple[int, Pose]:
        """How many of the joints move a body, and its pose in the last one's frame."""
        rows, pose = self._walk(body)
        return len(rows), pose

    def tool_pose(self, position: Floats) -> Floats:
        """(rows, 7): the tool's position and attitude, for joint positions (rows, joints)."""
        return _tool_poses(self.rows, np.array(position, float))

    def jacobian(self, position: Floats) -> Floats:
        """(rows, joints, 6): the twist, in its own frame, that each joint gives the tool."""
        return _jacobians(self.rows, np.array(position, float))

    def solve(self, pose: Floats, guess: Floats, attitude_only: bool = False) -> Floats:
        """Joint positions within range that put the tool at a pose, or as near as they get.

        Args:
            pose: (rows, 7), the tool's position and attitude.
            guess: (joints,) or (rows, joints), where the search starts.
            attitude_only: Whether to leave the tool's position free.
        """
        position = np.empty((len(pose), len(self.joints)))
        position[...] = guess
        _solve(self.rows, np.array(pose, float), self.range, attitude_only, position)
        return position

    def _walk(self, body: int) -> tuple[list[tuple[int, list[float]]], Pose]:
        """Each joint with its row, from the base to a body; and that body in the last frame."""
        model = self._model
        path = []
        while body != self._base:
            if body == 0:
                raise InputError(f"the arm is not carried by body {model.body(self._base).name!r}")
            path.append(body)
            body = int(model.body_parentid[body])

        rows = []
        pose = Pose()
        for link in reversed(path):
            pose = pose @ Pose(model.body_pos[link], model.body_quat[link])
            first = model.body_jntadr[link]
            for number in range(first, first + model.body_jntnum[link]):
                joint = model.joint(number)
                kind = mujoco.mjtJoint(joint.type[0])
                if kind not in _KINDS:
                    raise InputError(f"joint {joint.name!r} of the arm must be a hinge or a slide")
                slides = kind == mujoco.mjtJoint.mjJNT_SLIDE
                anchor = pose.shifted(joint.pos).to_array()
                rows.append((number, [*anchor, *joint.axis, joint.qpos0[0], slides]))
                pose = Pose(-joint.pos)
        return rows, pose


@k.helper
def step_out(origin: k.Vec, attitude: k.Quat, row: Floats) -> tuple[k.Vec, k.Quat]:
    """The frame that a row places in this one, before its joint moves."""
    return k.add(origin, k.rotate(attitude, row)), k.multiply(attitude, k.quat(row, ATTITUDE))


@k.helper
def move_joint(
    origin: k.Vec, attitude: k.Quat, row: Floats, position: float
) -> tuple[k.Vec, k.Quat]:
    """A joint's frame once the joint has moved to `position`."""
    travel = k.scale(k.vec(row, AXIS), position - row[REFERENCE])
    if row[SLIDES]:
        return k.add(origin, k.rotate(attitude, travel)), attitude
    return origin, k.multiply(attitude, k.from_rotvec(travel))


@k.helper
def forward(rows: Floats, position: Floats, jacobian: Floats) -> tuple[k.Vec, k.Quat]:
    """The tool's pose. Row j of `jacobian` becomes joint j's twist of the tool, in its frame."""
    count = len(rows) - 1
    origin: k.Vec = ZERO
    attitude: k.Quat = IDENTITY
    for joint in range(count):
        origin, attitude = step_out(origin, attitude, rows[joint])
        # Until the tool's pose is known, the row holds the joint's anchor and axis.
        k.put(jacobian[joint], 0, origin)
        k.put(jacobian[joint], 3, k.rotate(attitude, k.vec(rows[joint], AXIS)))
        origin, attitude = move_joint(origin, attitude, rows[joint], position[joint])
    origin, attitude = step_out(origin, attitude, rows[count])

    for joint in range(count):
        axis = k.vec(jacobian[joint], 3)
        if rows[joint, SLIDES]:
            k.put(jacobian[joint], 0, k.unrotate(attitude, axis))
            k.put(jacobian[joint], 3, ZERO)
        else:
            lever = k.sub(origin, jacobian[joint])
            k.put(jacobian[joint], 0, k.unrotate(attitude, k.cross(axis, lever)))
            k.put(jacobian[joint], 3, k.unrotate(attitude, axis))
    return origin, attitude


@k.helper
def least_squares(jacobian: Floats, twist: Floats, normal: Floats, speeds: Floats) -> None:
    """Set the `speeds` that best give a twist. `normal` is square scratch space.

    The damped normal equations are positive definite, so elimination needs no pivots.
    """
    count = len(speeds)
    for row in range(count):
        speeds[row] = 0.0
        for axis in range(6):
            speeds[row] += jacobian[row, axis] * twist[axis]
        for column in range(count):
            normal[row, column] = _DAMPING**2 if row == column else 0.0
            for axis in range(6):
                normal[row, column] += jacobian[row, axis] * jacobian[column, axis]
    for pivot in range(count):
        for row in range(count):
            if row != pivot:
                factor = normal[row, pivot] / normal[pivot, pivot]
                speeds[row] -= factor * speeds[pivot]
                for column in range(count):
                    normal[row, column] -= factor * normal[pivot, column]
    for row in range(count):
        speeds[row] /= normal[row, row]


@k.kernel
def _tool_poses(rows: Floats, position: Floats) -> Floats:
    poses = np.empty((len(position), 7))
    jacobian = np.empty((len(rows) - 1, 6))
    for case in range(len(position)):
        origin, attitude = forward(rows, position[case], jacobian)
        k.put(poses[case], 0, origin)
        k.put(poses[case], ATTITUDE, attitude)
    return poses


@k.kernel
def _jacobians(rows: Floats, position: Floats) -> Floats:
    jacobians = np.empty((len(position), len(rows) - 1, 6))
    for case in range(len(position)):
        forward(rows, position[case], jacobians[case])
    return jacobians


@k.kernel
def _solve(
    rows: Floats, pose: Floats, limits: Floats, attitude_only: bool, position: Floats
) -> None:
    count = len(rows) - 1
    error = np.empty(6)
    change = np.empty(count)
    jacobian = np.empty((count, 6))
    normal = np.empty((count, count))
    for case in range(len(position)):
        for _ in range(_SOLVE_STEPS):
            origin, attitude = forward(rows, position[case], jacobian)
            turn = k.multiply(k.conjugate(attitude), k.quat(pose[case], ATTITUDE))
            k.put(error, 0, k.unrotate(attitude, k.sub(pose[case], origin)))
            k.put(error, 3, k.to_rotvec(turn))
            if attitude_only:
                for joint in range(count):
                    k.put(jacobian[joint], 0, ZERO)
            least_squares(jacobian, error, normal, change)
            for joint in range(count):
                moved = position[case, joint] + k.clip(change[joint], -_LONGEST_STEP, _LONGEST_STEP)
                position[case, joint] = k.clip(moved, limits[joint, 0], limits[joint, 1])
