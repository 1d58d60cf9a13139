"""Taxels on the gripper's two pads: their layout and observation. Their numbers are assumed."""

from typing import Literal

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.subsea.equipment import Gripper
from fieldgym.physics.skin import Events, Patch, Skin, Spread, box_grid
from fieldgym.sim import rotations
from fieldgym.sim.worlds import Worlds

_PITCH = 0.014  # m between taxels
_SPREAD = Spread(max_force=100.0, max_spread=0.006)
_EVENTS = Events(gain=0.5, max_spikes=20, buffer=256)
_MOST_FORCE = 1000.0  # N
_MOST_SPIKES = 1000.0
_ON, _OFF = range(2)


class Pads:
    """A skin on both jaws. Its `skin` is a part for the task, and `bind` follows that part's.

    Args:
        spec: the model.
        gripper: names the pads and their bodies.
        kind: whether taxels report their force, or spikes as it changes.
    """

    def __init__(
        self, spec: mujoco.MjSpec, gripper: Gripper, kind: Literal["force", "events"]
    ) -> None:
        patches = []
        for finger, name in zip(gripper.fingers, gripper.pads, strict=True):
            pad = spec.geom(name)
            attitude = rotations.from_rpy(np.radians(pad.alt.euler))
            taxels = box_grid(pad.size, _PITCH, "-y").moved(pad.pos, attitude)
            patches.append(Patch(finger, taxels, _SPREAD))
        self.skin = Skin(patches, events=_EVENTS if kind == "events" else None)

    def channels(self) -> tuple[Channel, ...]:
        """What the taxels add to the observation."""
        count = len(self.skin.ids)
        if self.skin.events is None:
            meaning = "N on each taxel: the left pad, then the right"
            return (Channel("taxels", count, meaning, _MOST_FORCE),)
        meaning = "each taxel's spikes of rising force in this step"
        return (
            Channel("spikes_on", count, meaning, _MOST_SPIKES),
            Channel("spikes_off", count, "likewise, of falling force", _MOST_SPIKES),
        )

    def bind(self, worlds: Worlds) -> None:
        """Take the memory of the spike counts."""
        self._spikes_before = worlds.array("spikes_before", (2, len(self.skin.ids)), np.int64)

    def begin_step(self) -> None:
        """Count spikes from now on."""
        self._spikes_before[:, _ON] = self.skin.on
        self._spikes_before[:, _OFF] = self.skin.off

    def observe(self) -> dict[str, np.ndarray]:
        """The values of `channels`, each (worlds, taxels)."""
        if self.skin.events is None:
            return {"taxels": self.skin.force}
        return {
            "spikes_on": self.skin.on - self._spikes_before[:, _ON],
            "spikes_off": self.skin.off - self._spikes_before[:, _OFF],
        }
