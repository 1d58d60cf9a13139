"""Taxels on the gripper's two pads: their layout and observation. Their numbers are assumed."""

from typing import Literal

import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.physics.skin import Events, Patch, Skin, Spread, box_grid
from fieldgym.robots.subsea import Robot
from fieldgym.sim.worlds import Worlds

#: Taxels in each row of a pad. The rows run from the palm to the tip.
TAXELS_ACROSS = 4

_FULL_SCALE = 100.0  # N of a taxel
_SPREAD = 3 / 7  # of the pitch between taxels
_EVENTS = Events(gain=0.5, max_spikes=20, buffer=256)
_MOST_FORCE = 1000.0  # N
_MOST_SPIKES = 1000.0
_ON, _OFF = range(2)


class Pads:
    """A skin on both jaws. Its `skin` is a part for the task, and `bind` follows that part's.

    Args:
        robot: whose gripper has the pads.
        kind: whether taxels report their force, or spikes as it changes.
    """

    def __init__(self, robot: Robot, kind: Literal["force", "events"]) -> None:
        model = robot.spec().compile()
        patches = []
        for finger, name in zip(robot.gripper.fingers, robot.gripper.pads, strict=True):
            pad = model.geom(name)
            _, _, half_width = pad.size
            pitch = 2 * half_width / TAXELS_ACROSS
            taxels = box_grid(pad.size, pitch, "-y").moved(pad.pos, pad.quat)
            spread = Spread(max_force=_FULL_SCALE, max_spread=round(_SPREAD * pitch, 6))
            patches.append(Patch(finger, taxels, spread))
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
