"""Inverse kinematics for the seven-joint arm, within its joint limits."""

from typing import Any

import mujoco
import numpy as np

from fieldgym.sim import kernels as k
from fieldgym.sim import rotations

_LEVER = 0.03  # m of position error that weigh as much as a radian, so position wins where not both can be had
_POSTURE = 0.002**2  # the pull of the spare degree of freedom towards the resting posture
_DAMPING = 0.006**2
_SWEEPS = 40
_JOINTS = 7  # a constant, so that the kernel's loops unroll
_PALM_DOWN = np.array([np.pi, 0.0, 0.0])


class Reach:
    """Joint angles that bring the last of a chain of seven hinged bodies to a pose.

    A pose is x, y, z, then roll, pitch and yaw away from palm down with the fingers along +x.
    """

    def __init__(self, model: mujoco.MjModel, joints: list[str], posture: np.ndarray) -> None:
        ids = [model.joint(name).id for name in joints]
        bodies = model.jnt_bodyid[ids]
        columns = (
            model.body_pos[bodies],
            model.body_quat[bodies],
            model.jnt_pos[ids],
            model.jnt_axis[ids],
        )
        self._chain = np.column_stack([*columns, model.jnt_range[ids], posture])

    def solve(self, angles: np.ndarray, poses: np.ndarray, iterations: int = 2) -> np.ndarray:
        """Improve one row of joint angles for each pose."""
        solved = angles.copy()
        _solve(
            self._chain,
            poses[:, :3].copy(),
            rotations.from_rpy(poses[:, 3:] + _PALM_DOWN),
            iterations,
            solved,
        )
        return solved


def pose_of(xpos: np.ndarray, xquat: np.ndarray) -> np.ndarray:
    """A body's pose, in the terms of `Reach`."""
    return np.concatenate(
        [xpos, rotations.to_rpy(rotations.multiply(xquat, (0, -1, 0, 0)))], axis=-1
    )


@k.kernel
def _solve(chain: Any, positions: Any, orientations: Any, iterations: int, angles: Any) -> None:
    anchors, jacobian, error = np.empty((_JOINTS, 3)), np.empty((_JOINTS, 6)), np.empty(6)
    coupling, slope = np.empty((_JOINTS, _JOINTS)), np.empty(_JOINTS)
    for i in range(len(angles)):
        for _ in range(iterations):
            position, turn = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)
            for j in range(_JOINTS):
                link = chain[j]
                position = k.add(position, k.rotate(turn, k.vec(link, 0)))
                turn = k.multiply(turn, k.quat(link, 3))
                anchor = k.add(position, k.rotate(turn, k.vec(link, 7)))
                k.put(anchors[j], 0, anchor)
                k.put(jacobian[j], 3, k.rotate(turn, k.vec(link, 10)))
                turn = k.multiply(turn, k.from_rotvec(k.scale(k.vec(link, 10), angles[i, j])))
                position = k.sub(anchor, k.rotate(turn, k.vec(link, 7)))
            for j in range(_JOINTS):
                axis = k.vec(jacobian[j], 3)
                k.put(jacobian[j], 0, k.cross(axis, k.sub(position, k.vec(anchors[j], 0))))
                k.put(jacobian[j], 3, k.scale(axis, _LEVER))
            k.put(error, 0, k.sub(k.vec(positions[i], 0), position))
            k.put(
                error,
                3,
                k.scale(
                    k.to_rotvec(k.multiply(k.quat(orientations[i], 0), k.conjugate(turn))), _LEVER
                ),
            )
            for j in range(_JOINTS):
                for other in range(_JOINTS):
                    coupling[j, other] = _dot(jacobian[j], jacobian[other])
                coupling[j, j] += _POSTURE + _DAMPING
                slope[j] = _dot(jacobian[j], error) + _POSTURE * (chain[j, 15] - angles[i, j])
            _descend(coupling, slope, chain[:, 13], chain[:, 14], angles[i])


@k.helper
def _dot(a: Any, b: Any) -> float:
    return k.dot(k.vec(a, 0), k.vec(b, 0)) + k.dot(k.vec(a, 3), k.vec(b, 3))


@k.helper
def _descend(coupling: Any, slope: Any, low: Any, high: Any, angles: Any) -> None:
    """Damped least squares by projected Gauss-Seidel, which keeps to the limits as it goes."""
    for j in range(_JOINTS):
        inverse = 1 / coupling[j, j]
        slope[j] *= inverse
        for other in range(_JOINTS):
            coupling[j, other] *= inverse
    for _ in range(_SWEEPS):
        for j in range(_JOINTS):
            step = k.clip(slope[j], low[j] - angles[j], high[j] - angles[j])
            angles[j] += step
            for other in range(_JOINTS):
                slope[other] -= coupling[other, j] * step
