"""What every subsea picture shows: drifting particles, the latch's state and its force."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from fieldgym.envs.core.view import Box, History, View
from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.physics.mating import State
from fieldgym.sim import rotations
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, GREY, Overlay
from fieldgym.viewing.scene import Scene

TaskT = TypeVar("TaskT", bound=SubseaTask[Any])

INSET_BOX = (704, 380, 240, 144)
_STATUS_BOX = (16, 16, 266, 84)
_DWELL_BOX = (68, 62, 204, 9)
_FORCE_BOX = (434, 410, 260, 114)
_FORCE_RANGE = (0, 150)  # N
_STATE_COLORS = {State.FREE: BLUE, State.JOINED: AMBER, State.FIXED: GREEN}

# Marine snow fills a box of water around the site, and wraps round at its sides.
_SNOW_CORNER = np.array([-1.0, -2.0, 0.3])  # m
_SNOW_EXTENT = np.array([5.5, 6.0, 3.7])  # m
_SPECKS = np.random.default_rng(0).random((260, 3)) * _SNOW_EXTENT
_SINKING = np.array([0, 0, -0.02])  # m/s
_SPECK_SIZE = 0.0022  # m
_SPECK_COLOR = (0.75, 0.88, 0.9, 0.55)


class SubseaView(View[TaskT]):
    """The view of PlugInsert, and the base of the others."""

    fog = True

    def decorate(self, world: int, scene: Scene) -> None:
        """Add specks that drift with the current, and so show it."""
        task = self.task
        seconds = task.steps[world] * task.dt + scene.time_offset
        drift = (task.rov.current.velocity[world] + _SINKING) * seconds
        for position in _SNOW_CORNER + (_SPECKS + drift) % _SNOW_EXTENT:
            scene.shape("box", _SPECK_SIZE, position, _SPECK_COLOR, emission=0.7)

    def insets(self) -> Mapping[str, Box]:
        return {"wrist": INSET_BOX}

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        socket = int(self.task.socket_in_play()[world])
        self._draw_status(world, socket, overlay, history["time"][-1])
        self._plot_forces(world, socket, overlay, history)

    def _draw_status(self, world: int, socket: int, overlay: Overlay, seconds: float) -> None:
        mating = self.task.mating
        overlay.panel(_STATUS_BOX)
        for state, color in _STATE_COLORS.items():
            box = (26 + 84 * state, 26, 78, 26)
            overlay.badge(box, state.name, color, lit=mating.state[world, socket] == state)
        overlay.text((26, 66), "dwell", 12, GREY)
        overlay.gauge(_DWELL_BOX, mating.capture_progress()[world, socket], AMBER)

        current = float(rotations.length(self.task.rov.current.velocity[world]))
        overlay.text((26, 86), f"{seconds:.1f} s", 13)
        overlay.text((272, 86), f"current {current:.2f} m/s", 13, anchor="rm")

    def _plot_forces(self, world: int, socket: int, overlay: Overlay, history: History) -> None:
        mating = self.task.mating
        levels = {"locks": mating.setting("mating_force")[world, socket]}
        if mating.grippers:
            levels["lets go"] = mating.setting("unmating_force")[world, socket]
        series = {"contact": history["contact force, N"], "latch": history["applied force, N"]}
        title = "Force on the plug, N"
        overlay.plot(_FORCE_BOX, title, history["time"], series, _FORCE_RANGE, levels=levels)
