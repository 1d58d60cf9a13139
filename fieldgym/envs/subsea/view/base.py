"""What every subsea picture shows: drifting particles, the latch's state and the loads."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from fieldgym.envs.core.view import Box, History, View
from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.envs.subsea.view.loads import draw_loads
from fieldgym.physics.mating import State
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, GREY, Overlay
from fieldgym.viewing.scene import Orbit, Scene

TaskT = TypeVar("TaskT", bound=SubseaTask[Any])

INSET_BOX = (704, 380, 240, 144)
_STATUS_BOX = (16, 16, 266, 84)
_PROGRESS_BOX = (68, 62, 204, 9)
_FORCE_BOX = (434, 410, 260, 114)
_FORCE_RANGE = 3  # times the connector's mating force
_LEAST_FORCE_RANGE = 30.0  # N
_LABEL_ROOM = 0.15  # share of that range between two levels, below which their labels overlap
_STATE_COLORS = {State.FREE: BLUE, State.JOINED: AMBER, State.FIXED: GREEN}

# The wide shots are composed for a vehicle and a plug of these lengths, in m.
_WORK_CLASS_LENGTHS = (2.0, 3.2)
_LARGE_PLUG = 0.25
# A close shot takes in the arm, and up to this many m of the hull.
_HULL_IN_PICTURE = 0.7

# Marine snow fills a box of water around the site, and wraps round at its sides.
_SNOW_CORNER = np.array([-1.0, -2.0, 0.3])  # m
_SNOW_EXTENT = np.array([5.5, 6.0, 3.7])  # m
_SPECKS = np.random.default_rng(0).random((260, 3)) * _SNOW_EXTENT
_SINKING = np.array([0, 0, -0.02])  # m/s
_SPECK_SIZE = 0.0022  # m
_SPECK_COLOR = (0.75, 0.88, 0.9, 0.55)


class SubseaView(View[TaskT]):
    """The view of PlugInsert-v0, and the base of the others.

    Attributes:
        loads_box: where a -v1 task's loads are drawn against their limits.
    """

    fog = True
    loads_box: Box = (394, 410, 300, 114)

    def camera(self, world: int, scene: Scene) -> str | Orbit:
        """A wide shot of large equipment, or else the arm and the socket as they near."""
        if self.suits_wide_shot():
            return "wide"
        (socket,) = self.task.socket_poses.position
        front = self.front(scene)
        separation = float(rotations.length(front - socket))
        distance = 0.75 * self.span() + 0.85 * separation
        return Orbit(0.57 * front + 0.43 * socket, distance, azimuth=98, elevation=-12)

    def suits_wide_shot(self) -> bool:
        """Whether the robot and its plug have about the size for which the site was drawn."""
        shortest, longest = _WORK_CLASS_LENGTHS
        length, _, _ = self.task.robot.size
        kind = self.task.equipment.connector.male
        return bool(shortest < length < longest and kind.bar - kind.nose > _LARGE_PLUG)

    def span(self) -> float:
        """m of the robot that a close shot takes in."""
        robot = self.task.robot
        return float(robot.reach + min(robot.size.max(), _HULL_IN_PICTURE))

    def front(self, scene: Scene) -> Floats:
        """(3,), m at the site: the middle of the part of the hull that a close shot takes in."""
        robot = self.task.robot
        mount = robot.arm.mount
        share_in_picture = min(_HULL_IN_PICTURE / robot.size.max(), 1)
        hull = Pose.from_array(scene.qpos[self.task.rov.qpos_slice])
        return hull.apply((1 - share_in_picture**2) * mount)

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
        if self.task.realism:
            draw_loads(self.task, world, overlay, self.loads_box)
        else:
            self._plot_forces(world, socket, overlay, history)

    def _draw_status(self, world: int, socket: int, overlay: Overlay, seconds: float) -> None:
        mating = self.task.mating
        overlay.panel(_STATUS_BOX)
        for state, color in _STATE_COLORS.items():
            box = (26 + 84 * state, 26, 78, 26)
            overlay.badge(box, state.name, color, lit=mating.state[world, socket] == state)
        label, progress = self._progress(world, socket)
        overlay.text((26, 66), label, 12, GREY)
        overlay.gauge(_PROGRESS_BOX, progress, AMBER)

        current = float(rotations.length(self.task.rov.current.velocity[world]))
        sea = f"current {current:.2f} m/s"
        if self.task.realism:
            sea = f"waves {self.task.episode.sea.wave_height[world]:.1f} m, {sea}"
        overlay.text((26, 86), f"{seconds:.1f} s", 13)
        overlay.text((272, 86), sea, 12 if self.task.realism else 13, anchor="rm")

    def _progress(self, world: int, socket: int) -> tuple[str, float]:
        """What the latch waits for, and the share of it that it has: a dwell, or else a push."""
        mating = self.task.mating
        if not self.task.realism or mating.setting("dwell")[world, socket] > 0:
            return "dwell", mating.capture_progress()[world, socket]
        state = mating.state[world, socket]
        if state != State.JOINED:
            return "push", float(state == State.FIXED)
        needed = max(mating.setting("mating_force")[world, socket], 1.0)  # it may be zero
        return "push", mating.mean_force[world, socket] / needed

    def _plot_forces(self, world: int, socket: int, overlay: Overlay, history: History) -> None:
        mating = self.task.mating
        rated = self.task.equipment.connector.latch.mating_force
        top = max(_FORCE_RANGE * rated, _LEAST_FORCE_RANGE)
        levels = {"locks": mating.setting("mating_force")[world, socket]}
        if mating.grippers:
            lets_go = mating.setting("unmating_force")[world, socket]
            if abs(lets_go - levels["locks"]) > _LABEL_ROOM * top:
                levels["lets go"] = lets_go
        series = {"contact": history["contact force, N"], "latch": history["applied force, N"]}
        title = "Force on the plug, N"
        overlay.plot(_FORCE_BOX, title, history["time"], series, (0, top), levels=levels)
