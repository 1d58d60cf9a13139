"""The scripted policy of PlugInsert."""

import numpy as np

from fieldgym.agents.subsea import touch
from fieldgym.agents.subsea.base import SubseaPolicy
from fieldgym.agents.subsea.touch import GAIN, LINED_UP, YIELD
from fieldgym.envs.subsea.equipment import TOOL_SPEED
from fieldgym.sim.arrays import Floats

_STANDOFF = 0.04  # m outside the socket, at which the plug lines up
_INSIDE = 0.015  # m past the socket's mouth, from where the plug goes on however it is lined up


class PlugInsertPolicy(SubseaPolicy):
    """Lines the plug up outside the socket, feeds it in, and corrects the estimate by touch."""

    def setup(self) -> None:
        self._entry_depth = touch.entry_depth(self.equipment.connector.male)
        self._search_force = touch.search_force(self.equipment.connector)
        self._mating_force = self.highest.latch.mating_force
        #: (rows, 3), m in the tool frame: what touch has shown the socket's estimate to lack.
        self.correction = self.memory((3,))

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        force = seen["force"]
        position = seen["socket_position"]
        rotation = seen["socket_rotation"]
        joined = seen["joined"][:, 0] > 0

        touch.correct_by_touch(self.correction, force, seen["torque"], position[:, 0], self.dt)
        axis, depth, lateral = touch.along_and_across(position + self.correction, rotation)
        gap = depth - self._entry_depth
        may_enter = (touch.misfit(lateral, rotation) < LINED_UP) | (gap < -_INSIDE)

        feeding = touch.feed_speed(
            gap, -force[:, 0], joined, self._mating_force, self._search_force
        )
        standing_off = np.minimum(GAIN * (gap - _STANDOFF), TOOL_SPEED[0])
        forward = np.where(may_enter, feeding, standing_off)
        velocity = GAIN * lateral + forward[:, None] * axis
        spin = GAIN * rotation

        # Once joined, the socket guides the plug: yield to it sideways.
        velocity[joined, 1:] = YIELD * force[joined, 1:]
        spin[joined] = 0.0

        full_velocity, full_spin = np.split(TOOL_SPEED, 2)
        return np.hstack(
            [
                touch.within_full_action(velocity / full_velocity),
                touch.within_full_action(spin / full_spin),
            ]
        )
