"""The scripted policy of PlugInsert, and the rules of touch that the missions share."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.config import SubseaConfig
from fieldgym.io.errors import InputError
from fieldgym.sim import rotations

GAIN = 2.0  # 1/s, from an error to a speed
TOUCH = 6.0  # N, above the noise and the gripper's own inertia
YIELD = 0.0005  # m/s per N of force error
_MOUTH = 0.075  # m from the seat at which the nose meets the socket
_SEARCH_FORCE = 25.0  # N against the rim while sliding off it
_MOST_CORRECTION = 0.05  # m


def along_and_across(
    position: np.ndarray, rotation: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A target's x axis, and the way to it along and across that axis, from its pose in the tool frame."""
    axis = rotations.rotate(rotations.from_rotvec(rotation), (1.0, 0.0, 0.0))
    depth = (position * axis).sum(axis=1)
    return axis, depth, position - depth[:, None] * axis


def feed_speed(
    gap: np.ndarray, push: np.ndarray, joined: np.ndarray, mating_force: np.ndarray | float
) -> np.ndarray:
    """How fast to move in: slowly near the socket, lightly against the rim, and firmly once joined."""
    wanted = _SEARCH_FORCE + 1.5 * mating_force * joined
    return np.where(
        push > TOUCH, YIELD * (wanted - push), np.minimum(0.03 + 1.5 * np.maximum(gap, 0), 0.1)
    )


def correct_by_touch(
    correction: np.ndarray, force: np.ndarray, torque: np.ndarray, depth: np.ndarray, dt: float
) -> None:
    """Update the believed error, in the tool frame, of the socket's estimate. `torque` is about the plug's nose.

    A nose that presses on the rim is pressed on the side away from the opening, which the torque shows.
    Inside, the wall pushes it towards the axis.
    """
    push, sideways = -force[:, 0], force * (0, 1, 1)
    contact = (
        np.column_stack([np.zeros(len(push)), torque[:, 2], -torque[:, 1]])
        / np.maximum(push, TOUCH)[:, None]
    )
    off_rim = -0.025 * contact / np.maximum(rotations.length(contact), 0.03)[:, None]
    off_wall = (
        YIELD
        * sideways
        * np.maximum(1 - TOUCH / np.maximum(rotations.length(sideways), 1e-9), 0)[:, None]
    )
    correction += dt * np.where(((push > TOUCH) & (depth > 0.02))[:, None], off_rim, off_wall)
    np.clip(correction, -_MOST_CORRECTION, _MOST_CORRECTION, out=correction)


def require_tool_control(config: SubseaConfig) -> None:
    if config.control != "tool":
        raise InputError('the scripted policy commands the tool: it needs control="tool"')


class PlugInsertPolicy(Policy):
    """Lines the plug up outside the socket, feeds it in, and corrects the estimate's bias by touch."""

    def setup(self) -> None:
        require_tool_control(self.config)
        self._correction = self.memory((3,))

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        force, rotation, joined = seen["force"], seen["socket_rotation"], seen["joined"][:, 0] > 0
        correct_by_touch(
            self._correction, force, seen["torque"], seen["socket_position"][:, 0], self.dt
        )
        axis, depth, lateral = along_and_across(
            seen["socket_position"] + self._correction, rotation
        )
        lined_up = (rotations.length(lateral) + 0.2 * rotations.length(rotation) < 0.03) | (
            depth < _MOUTH - 0.015
        )
        feed = feed_speed(depth - _MOUTH, -force[:, 0], joined, self.config.latch.mating_force)
        forward = np.where(lined_up, feed, np.minimum(GAIN * (depth - _MOUTH - 0.04), 0.1))
        twist = np.hstack([GAIN * lateral + forward[:, None] * axis, GAIN * rotation])
        # Once joined, the socket guides the plug: yield to it sideways.
        twist[joined, 1:3], twist[joined, 3:] = YIELD * force[joined, 1:], 0.0
        halves = (twist / site.TOOL_SPEED).reshape(-1, 2, 3)
        return (halves / np.maximum(np.abs(halves).max(axis=2, keepdims=True), 1)).reshape(-1, 6)
