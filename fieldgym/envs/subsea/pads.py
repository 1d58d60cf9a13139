"""Taxels on the gripper's two pads: their layout, observation and picture. Their numbers are assumed."""

from typing import Literal

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.subsea.rov import FINGERS
from fieldgym.physics.skin import Events, Patch, Skin, Spread, box_grid
from fieldgym.sim import rotations
from fieldgym.sim.worlds import Worlds
from fieldgym.viewing.overlay import AMBER, BLUE, GREY, Overlay

_PITCH = 0.014  # m, which gives 6 rows from the palm to the tip, of 4 taxels each
_ROWS, _COLUMNS = 6, 4
_SPREAD = Spread(max_force=100.0, max_spread=0.006)
_EVENTS = Events(gain=0.5, max_spikes=20, buffer=256)
_MOST_FORCE, _MOST_SPIKES = 1000.0, 1000.0

_BRIGHT_FORCE, _BRIGHT_SPIKES = 60.0, 4.0  # at which a taxel is drawn brightest
_UNLIT = np.array([44, 58, 70])


class Pads:
    """A skin on both jaws. Its `skin` is a part for the task; `bind` follows once that is bound."""

    def __init__(self, spec: mujoco.MjSpec, kind: Literal["force", "events"]) -> None:
        patches = []
        for finger, side in zip(FINGERS, ("left", "right"), strict=True):
            pad = spec.geom(f"{side}_pad")
            taxels = box_grid(pad.size, _PITCH, "-y").moved(
                pad.pos, rotations.from_rpy(np.radians(pad.alt.euler))
            )
            patches.append(Patch(finger, taxels, _SPREAD))
        self.skin = Skin(patches, events=_EVENTS if kind == "events" else None)

    def channels(self) -> tuple[Channel, ...]:
        count = len(self.skin.ids)
        if self.skin.events is None:
            return (
                Channel(
                    "taxels", count, "N on each taxel: the left pad, then the right", _MOST_FORCE
                ),
            )
        return (
            Channel(
                "spikes_on", count, "each taxel's spikes of rising force in this step", _MOST_SPIKES
            ),
            Channel("spikes_off", count, "likewise, of falling force", _MOST_SPIKES),
        )

    def bind(self, worlds: Worlds) -> None:
        self._before = worlds.array("spikes_before", (2, len(self.skin.ids)), np.int64)

    def begin_step(self) -> None:
        self._before[:, 0], self._before[:, 1] = self.skin.on, self.skin.off

    def observe(self) -> dict[str, np.ndarray]:
        if self.skin.events is None:
            return {"taxels": self.skin.force}
        return {
            "spikes_on": self.skin.on - self._before[:, 0],
            "spikes_off": self.skin.off - self._before[:, 1],
        }

    def draw(self, world: int, overlay: Overlay) -> None:
        """Both pads as the agent observes them, with their tips at the bottom."""
        seen = [values[world] for values in self.observe().values()]
        overlay.panel((794, 190, 150, 180))
        if self.skin.events is None:
            overlay.text((804, 204), "Taxel force", 13, bold=True)
            amount, colors = seen[0] / _BRIGHT_FORCE, np.array(AMBER)
            totals = [f"{seen[0][where].sum():.0f} N" for where in self.skin.slices]
        else:
            overlay.text((804, 204), "Spikes", 13, bold=True)
            overlay.text((910, 204), "on", 12, AMBER, "rm")
            overlay.text((934, 204), "off", 12, BLUE, "rm")
            on, off = seen
            amount, colors = (
                (on + off) / _BRIGHT_SPIKES,
                np.where((on >= off)[:, None], AMBER, BLUE),
            )
            totals = [f"{(on + off)[where].sum()}" for where in self.skin.slices]
        shades = (_UNLIT + (colors - _UNLIT) * np.sqrt(np.minimum(amount, 1))[:, None]).astype(int)
        for pad, (side, total) in enumerate(zip(("left", "right"), totals, strict=True)):
            left = 804 + 70 * pad
            overlay.text((left + 30, 228), side, 12, GREY, "mm")
            overlay.text((left + 30, 354), total, 12, anchor="mm")
            for (row, column), shade in zip(
                np.ndindex(_ROWS, _COLUMNS), shades[self.skin.slices[pad]], strict=True
            ):
                overlay.dot((left + 7.5 + 15 * column, 250 + 16 * row), 6.5, tuple(shade.tolist()))
