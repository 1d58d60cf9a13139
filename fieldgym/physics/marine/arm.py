"""Tool-velocity control of a six-joint arm."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.sim import kernels as k
from fieldgym.sim.specs import index
from fieldgym.sim.worlds import Part, Worlds

_DAMPING = 0.02  # of the least-squares solution, which keeps joint speeds finite at a singularity
_SOLVE_STEPS = 20


class Arm(Part):
    """Six hinges in a chain of six bodies, each driven by an `intvelocity` actuator of the joint's name.

    Poses are those of the site `tool`, in the frame of the body that carries the first joint's body.
    """

    def __init__(self, joints: Sequence[str], tool: str) -> None:
        self._joints, self._tool = joints, tool

    def bind(self, worlds: Worlds) -> None:
        model: mujoco.MjModel = worlds.model
        joints = [index(model, "joint", name) for name in self._joints]
        first, site = index(model, "actuator", self._joints[0]), model.site(self._tool)
        bodies, actuators = model.jnt_bodyid[joints], slice(first, first + 6)
        links = np.hstack([model.body_pos[bodies], model.body_quat[bodies], model.jnt_axis[joints]])
        self._chain = np.vstack([links, [*site.pos, *site.quat, 0, 0, 0]])
        self.range = model.jnt_range[joints]
        self.dofs = slice(model.jnt_dofadr[joints[0]], model.jnt_dofadr[joints[0]] + 6)
        self.position = worlds.field("qpos")[:, model.jnt_qposadr[joints[0]] :][:, :6]
        self.velocity = worlds.field("qvel")[:, self.dofs]
        self._target = worlds.field("act")[:, model.actuator_actadr[first] :][:, :6]
        self._speed = worlds.field("ctrl")[:, actuators]
        self._max_speed = model.actuator_ctrlrange[actuators, 1].copy()
        self._stiffness = model.actuator_gainprm[actuators, 0]
        self._max_lead = model.actuator_forcerange[actuators, 1] / self._stiffness

    def place(
        self, ids: np.ndarray, position: np.ndarray, torque: np.ndarray | float = 0.0
    ) -> None:
        """Put the joints somewhere, with the servos already bearing a torque."""
        self.position[ids] = position
        self._target[ids] = position + torque / self._stiffness

    def drive_joints(self, share: np.ndarray) -> None:
        """Command each joint a share of its top speed."""
        self._unwind()
        self._speed[...] = share * self._max_speed

    def drive_tool(self, twist: np.ndarray) -> None:
        """Command the tool's linear and angular velocity in its own frame, slowed to keep joints in their limits."""
        self._unwind()
        self._speed[...] = _joint_speeds(
            self._chain, self.position.copy(), np.array(twist), self._max_speed
        )

    def tool_pose(self, position: np.ndarray) -> np.ndarray:
        """Positions and quaternions, (rows, 7), for joint angles."""
        return _poses(self._chain, np.array(position, float))

    def solve(self, pose: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """Joint angles within range that put the tool at `pose` (rows, 7), or as near as they get from `guess`."""
        return _solve(self._chain, pose, np.tile(guess, (len(pose), 1)), self.range)

    def _unwind(self) -> None:
        """Keep a stalled joint's target within reach of its full effort, so that it lets go at once."""
        lead = np.minimum(np.maximum(self._target - self.position, -self._max_lead), self._max_lead)
        self._target[...] = self.position + lead


@k.helper
def _forward(chain: Any, angles: Any, jacobian: Any) -> tuple[k.Vec, k.Quat]:
    """The tool's pose. Row j of `jacobian` becomes the twist, in the tool's frame, that joint j gives it."""
    p, q = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)
    for j in range(7):
        p, q = k.add(p, k.rotate(q, k.vec(chain[j], 0))), k.multiply(q, k.quat(chain[j], 3))
        if j < 6:
            k.put(jacobian[j], 0, p + k.rotate(q, k.vec(chain[j], 7)))
            q = k.multiply(q, k.from_rotvec(k.scale(k.vec(chain[j], 7), angles[j])))
    for j in range(6):
        axis = k.vec(jacobian[j], 3)
        k.put(
            jacobian[j],
            0,
            k.unrotate(q, k.cross(axis, k.sub(p, k.vec(jacobian[j], 0)))) + k.unrotate(q, axis),
        )
    return p, q


@k.helper
def _least_squares(jacobian: Any, twist: Any, normal: Any, out: Any) -> None:
    """Solve the damped normal equations by elimination, which needs no pivots as they are positive definite."""
    for a in range(6):
        out[a] = 0.0
        for b in range(6):
            out[a] += jacobian[a, b] * twist[b]
            normal[a, b] = _DAMPING**2 if a == b else 0.0
            for c in range(6):
                normal[a, b] += jacobian[a, c] * jacobian[b, c]
    for a in range(6):
        for b in range(6):
            if b != a:
                factor = normal[b, a] / normal[a, a]
                out[b] -= factor * out[a]
                for c in range(6):
                    normal[b, c] -= factor * normal[a, c]
    for a in range(6):
        out[a] /= normal[a, a]


@k.kernel
def _poses(chain: Any, angles: Any) -> Any:
    poses, jacobian = np.empty((len(angles), 7)), np.empty((6, 6))
    for i in range(len(angles)):
        p, q = _forward(chain, angles[i], jacobian)
        k.put(poses[i], 0, p + q)
    return poses


@k.kernel
def _joint_speeds(chain: Any, angles: Any, twist: Any, limit: Any) -> Any:
    speeds, jacobian, normal = np.empty((len(angles), 6)), np.empty((6, 6)), np.empty((6, 6))
    for i in range(len(angles)):
        _forward(chain, angles[i], jacobian)
        _least_squares(jacobian, twist[i], normal, speeds[i])
        excess = 1.0
        for j in range(6):
            excess = max(excess, abs(speeds[i, j]) / limit[j])
        for j in range(6):
            speeds[i, j] /= excess
    return speeds


@k.kernel
def _solve(chain: Any, pose: Any, angles: Any, limits: Any) -> Any:
    error, change, jacobian, normal = np.empty(6), np.empty(6), np.empty((6, 6)), np.empty((6, 6))
    for i in range(len(angles)):
        for _ in range(_SOLVE_STEPS):
            p, q = _forward(chain, angles[i], jacobian)
            turn = k.to_rotvec(k.multiply(k.conjugate(q), k.quat(pose[i], 3)))
            k.put(error, 0, k.unrotate(q, k.sub(k.vec(pose[i], 0), p)) + turn)
            _least_squares(jacobian, error, normal, change)
            for j in range(6):
                angles[i, j] = k.clip(
                    angles[i, j] + k.clip(change[j], -0.3, 0.3), limits[j, 0], limits[j, 1]
                )
    return angles
