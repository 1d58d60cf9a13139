"""The scripted policy of PlugInsert, and the insertion skill that the missions share."""

import numpy as np

from fieldgym import rotations
from fieldgym.agents.policy import Policy
from fieldgym.envs.subsea import site
from fieldgym.errors import InputError

_GAIN = 2.0  # 1/s, from an error to a speed
_TOUCH = 6.0  # N, above the noise and the gripper's own inertia
_MOUTH = 0.075  # m from the seat at which the nose meets the socket
_SEARCH_FORCE = 25.0  # N against the rim while sliding off it
_STIFFNESS_GAIN = 0.0005  # m/s per N of force error


def insertion_twist(
    position: np.ndarray, rotation: np.ndarray, push: np.ndarray, wanted_push: np.ndarray, mouth: np.ndarray | float
) -> np.ndarray:
    """A tool twist that lines a plug up outside the socket, moves it in, and presses with `wanted_push`.

    `position` and `rotation` lead from the nose to its seat, in the tool frame. `push` is the force felt now.
    """
    axis = rotations.rotate(rotations.from_rotvec(rotation), (1.0, 0.0, 0.0))
    depth = (position * axis).sum(axis=1)
    lateral = position - depth[:, None] * axis
    misfit = rotations.length(lateral) + 0.2 * rotations.length(rotation)
    lined_up = (misfit < 0.03) | (depth < mouth - 0.015)
    creep = np.where(push > _TOUCH, _STIFFNESS_GAIN * (wanted_push - push), 0.03 + 1.5 * np.maximum(depth - mouth, 0))
    forward = np.where(lined_up, creep, _GAIN * (depth - mouth - 0.04))
    return np.hstack([_GAIN * lateral + np.minimum(forward, 0.1)[:, None] * axis, _GAIN * rotation])


def limited(twist: np.ndarray) -> np.ndarray:
    """A twist as an action, scaled so that each half keeps its direction."""
    halves = (twist / site.TOOL_SPEED).reshape(-1, 2, 3)
    return (halves / np.maximum(np.abs(halves).max(axis=2, keepdims=True), 1)).reshape(-1, 6)


def felt_offset(force: np.ndarray, torque: np.ndarray, depth: np.ndarray, dt: float) -> np.ndarray:
    """This step's correction, in the tool frame, to where the socket is believed to be.

    A nose that presses on the rim is pressed on the side away from the opening, which the torque about it shows.
    Inside, the wall pushes it towards the axis.
    """
    push = -force[:, 0]
    contact = np.column_stack([np.zeros(len(push)), torque[:, 2], -torque[:, 1]]) / np.maximum(push, _TOUCH)[:, None]
    reach = np.maximum(rotations.length(contact), 0.03)[:, None]
    on_rim = (push > _TOUCH) & (depth > 0.02)
    sideways = force * (0, 1, 1)
    beyond_noise = np.maximum(1 - _TOUCH / np.maximum(rotations.length(sideways), 1e-9), 0)[:, None]
    return dt * np.where(on_rim[:, None], -0.025 * contact / reach, _STIFFNESS_GAIN * sideways * beyond_noise)


class PlugInsertPolicy(Policy):
    """Servos on the pose estimate, and corrects the estimate's bias by touch."""

    def setup(self) -> None:
        if self.config.control != "tool":
            raise InputError('the scripted policy commands the tool: it needs control="tool"')
        self._correction = self.memory((3,))

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        force, joined = seen["force"], seen["joined"][:, 0] > 0
        self._correction += felt_offset(force, seen["torque"], seen["socket_position"][:, 0], self.dt)
        np.clip(self._correction, -0.05, 0.05, out=self._correction)
        wanted = np.where(joined, 1.5 * self.config.latch.mating_force + _SEARCH_FORCE, _SEARCH_FORCE)
        position = seen["socket_position"] + self._correction
        twist = insertion_twist(position, seen["socket_rotation"], -force[:, 0], wanted, _MOUTH)
        # Once joined, the socket guides the plug: yield to it sideways.
        twist[joined, 1:3] = _STIFFNESS_GAIN * force[joined, 1:]
        twist[joined, 3:] = 0.0
        return limited(twist)
