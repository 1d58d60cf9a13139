"""Inverse kinematics for the seven-joint arm, within its joint limits."""

from typing import Any

import mujoco
import numpy as np

from fieldgym import kernels as k
from fieldgym import rotations

_LEVER = 0.03  # m of position error that weigh as much as a radian, so position wins where not both can be had
_POSTURE = 0.002**2  # the pull of the spare degree of freedom towards the resting posture
_DAMPING = 0.006**2
_SWEEPS = 40
_PALM_DOWN = np.array([np.pi, 0.0, 0.0])


class Reach:
    """Joint angles that bring the last of a chain of hinged bodies to a pose.

    A pose is x, y, z, then roll, pitch and yaw away from palm down with the fingers along +x.
    """

    def __init__(self, model: mujoco.MjModel, joints: list[str], posture: np.ndarray) -> None:
        ids = [model.joint(name).id for name in joints]
        bodies = model.jnt_bodyid[ids]
        columns = (model.body_pos[bodies], model.body_quat[bodies], model.jnt_pos[ids], model.jnt_axis[ids])
        self._chain = np.column_stack([*columns, model.jnt_range[ids], posture])

    def solve(self, angles: np.ndarray, poses: np.ndarray, iterations: int = 2) -> np.ndarray:
        """Improve one row of joint angles for each pose."""
        solved = angles.copy()
        _solve(self._chain, poses[:, :3].copy(), rotations.from_rpy(poses[:, 3:] + _PALM_DOWN), iterations, solved)
        return solved


def pose_of(xpos: np.ndarray, xquat: np.ndarray) -> np.ndarray:
    """A body's pose, in the terms of `Reach`."""
    return np.concatenate([xpos, rotations.to_rpy(rotations.multiply(xquat, (0, -1, 0, 0)))], axis=-1)


@k.kernel
def _solve(chain: Any, positions: Any, orientations: Any, iterations: int, angles: Any) -> None:
    count = len(chain)
    anchors, jacobian, error, change = np.empty((count, 3)), np.empty((count, 6)), np.empty(6), np.empty(count)
    for i in range(len(angles)):
        for _ in range(iterations):
            position, turn = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)
            for j in range(count):
                link = chain[j]
                position = k.add(position, k.rotate(turn, k.vec(link, 0)))
                turn = k.multiply(turn, k.quat(link, 3))
                anchor = k.add(position, k.rotate(turn, k.vec(link, 7)))
                k.put(anchors[j], 0, anchor)
                k.put(jacobian[j], 3, k.rotate(turn, k.vec(link, 10)))
                turn = k.multiply(turn, k.from_rotvec(k.scale(k.vec(link, 10), angles[i, j])))
                position = k.sub(anchor, k.rotate(turn, k.vec(link, 7)))
            for j in range(count):
                axis = k.vec(jacobian[j], 3)
                k.put(jacobian[j], 0, k.cross(axis, k.sub(position, k.vec(anchors[j], 0))))
                k.put(jacobian[j], 3, k.scale(axis, _LEVER))
                change[j] = 0.0
            k.put(error, 0, k.sub(k.vec(positions[i], 0), position))
            k.put(error, 3, k.scale(k.to_rotvec(k.multiply(k.quat(orientations[i], 0), k.conjugate(turn))), _LEVER))
            # Damped least squares by projected Gauss-Seidel, which keeps to the limits as it goes.
            for _ in range(_SWEEPS):
                for j in range(count):
                    angle = angles[i, j] + change[j]
                    slope, curvature = _POSTURE * (chain[j, 15] - angle) - _DAMPING * change[j], _POSTURE + _DAMPING
                    for row in range(6):
                        slope += jacobian[j, row] * error[row]
                        curvature += jacobian[j, row] ** 2
                    step = k.clip(angle + slope / curvature, chain[j, 13], chain[j, 14]) - angle
                    change[j] += step
                    for row in range(6):
                        error[row] -= jacobian[j, row] * step
            for j in range(count):
                angles[i, j] += change[j]
