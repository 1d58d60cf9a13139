"""What PlugTeam's pictures add: the spotter's lines of sight, and each packet with its fate."""

from collections.abc import Mapping

import numpy as np

from fieldgym.envs.core.view import Box, History
from fieldgym.envs.subsea import spotter
from fieldgym.envs.subsea.team import PlugTeam
from fieldgym.envs.subsea.team_link import ROLES
from fieldgym.envs.subsea.view.base import INSET_BOX, SubseaView
from fieldgym.envs.subsea.view.insert import InsertView
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose
from fieldgym.viewing.overlay import AMBER, GREEN, GREY, RED, Overlay
from fieldgym.viewing.scene import Orbit, Scene

_SIGHT_RADIUS = 0.002  # m
_SIGHT_COLOR = (0.45, 1.0, 0.65, 0.6)
_MODEM_HEIGHT = 7 / 16  # share of the hull's height, from its centre to the worker's modem
_BEADS = 14  # of a whole packet
_BEAD_RADIUS = 0.016  # m
_BEAD_COLOR = (1.0, 0.77, 0.25, 0.9)

_ERROR_RANGE = (0, 25)  # cm
_PACKETS_BOX = (604, 16, 340, 84)
_LEGEND = ((822, "on the air", AMBER), (890, "received", GREEN), (934, "lost", RED))
_TIMELINE = (668, 884)  # its left and right ends
_TIMELINE_COLOR = (110, 125, 138)
_TIMELINE_SPAN = 10.0  # s

_CLOSE_UP = "close-up"
_CLOSE_UP_BOX = (704, 196, 240, 144)
_SONAR = "from the spotter"


class TeamView(SubseaView[PlugTeam]):
    """The view of PlugTeam-v0."""

    error_box: Box = (16, 410, 408, 114)

    def camera(self, world: int, scene: Scene) -> Orbit:
        """From the side away from the spotter, and so that it is in the picture as it comes."""
        socket_y = self.task.mouth[1]
        aside = self._spotter_pose(scene).position[1] - socket_y
        if not self.suits_wide_shot():
            middle = (self.front(scene) + self.task.mouth) / 2 + (0, 0.2 * aside, 0)
            distance = self.span() + 0.45 + 0.15 * abs(aside)
            return Orbit(middle, distance, azimuth=np.sign(aside) * 80, elevation=-15)
        centre = (1.0, socket_y + 0.25 * aside, 1.55)
        return Orbit(centre, 2.7 + 0.1 * abs(aside), azimuth=np.sign(aside) * 75, elevation=-19)

    def decorate(self, world: int, scene: Scene) -> None:
        super().decorate(world, scene)
        task = self.task
        lens = task.spotter.lens(self._spotter_pose(scene))
        points = task.watched_points(np.array([world]))[0]
        for point in points[task.in_view[world]]:
            scene.line(lens, point, _SIGHT_RADIUS, _SIGHT_COLOR)
        self._add_packets_on_the_air(world, scene)

    def _add_packets_on_the_air(self, world: int, scene: Scene) -> None:
        """Sound crosses in about a millisecond, so the beads show the share of a packet sent."""
        task = self.task
        worker_pose = Pose.from_array(scene.qpos[task.rov.qpos_slice])
        at_worker = worker_pose.apply(self._worker_modem())
        radius = _BEAD_RADIUS if self.suits_wide_shot() else _BEAD_RADIUS / 2
        at_spotter = self._spotter_pose(scene).apply(spotter.TRANSDUCER)
        elapsed = task.link.since_sent[world] + task.dt + scene.time_offset
        shares_sent = elapsed / (task.link.airtime + task.dt)
        paths = ((at_worker, at_spotter), (at_spotter, at_worker))
        for share, (source, destination) in zip(shares_sent, paths, strict=True):
            if not 0 < share <= 1:
                continue
            beads = int(np.ceil(share * _BEADS))
            for along in np.linspace(0, 1, _BEADS)[:beads]:
                place = source + along * (destination - source)
                scene.shape("sphere", radius, place, _BEAD_COLOR, emission=1.0)

    def _worker_modem(self) -> tuple[float, float, float]:
        """m on the hull: low on the bow, or in a close shot on top, where it hides nothing."""
        ahead, aside, _ = self.task.robot.arm.mount
        _, _, height = self.task.robot.size
        if self.suits_wide_shot():
            return ahead, aside / 2, -_MODEM_HEIGHT * height
        return 0.0, 0.0, _MODEM_HEIGHT * height

    def insets(self) -> Mapping[str, Box]:
        return {spotter.CAMERA: INSET_BOX}

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        super().annotate(world, overlay, history)
        curves = {"own": "own error, cm", "with fixes": "corrected error, cm"}
        errors = {label: history[name] for label, name in curves.items() if name in history}
        title = "Error of the worker's estimate, cm"
        overlay.plot(self.error_box, title, history["time"], errors, _ERROR_RANGE)
        for number, name in enumerate(("plug", "socket")):
            box = (704 + 122 * number, 350, 118, 24)
            overlay.badge(box, f"sees {name}", GREEN, lit=self.task.in_view[world, number])

        overlay.panel(_PACKETS_BOX)
        overlay.text((614, 30), "Packets", 13, bold=True)
        for x, label, color in _LEGEND:
            overlay.text((x, 30), label, 12, color, "rm")
        for role in range(len(ROLES)):
            self._draw_timeline(world, role, overlay, history)

    def _draw_timeline(self, world: int, role: int, overlay: Overlay, history: History) -> None:
        """The packets that one vehicle has lately sent, coloured by their fate."""
        task = self.task
        sender = ROLES[role]
        receiver = ROLES[1 - role]
        y = 80 - 26 * role
        packets_left = task.episode.link.packets[world] - task.link.sent[world, role]
        overlay.text((614, y), sender, 12, GREY)
        overlay.text((934, y), f"{packets_left:.0f} left", 12, anchor="rm")
        overlay.line([(x, y) for x in _TIMELINE], _TIMELINE_COLOR, 1)

        now = history["time"][-1]
        start = max(now - _TIMELINE_SPAN, 0.0)
        airtime = task.link.airtime
        delivery_time = airtime + task.dt
        departures = _times_of_increase(history, f"{sender} sent, packets")
        arrivals = _times_of_increase(history, f"{receiver} received, packets")
        for sent in departures[departures >= start]:
            due = sent + delivery_time
            if ((arrivals > sent + airtime) & (arrivals <= due + task.dt)).any():
                color = GREEN
            else:
                color = RED if now > due else AMBER
            shown = (start, start + _TIMELINE_SPAN)
            left, right = np.interp((sent, sent + airtime), shown, _TIMELINE)
            overlay.polygon([(left, y - 8), (right, y - 8), (right, y + 8), (left, y + 8)], color)

    def _spotter_pose(self, scene: Scene) -> Pose:
        return Pose.from_array(scene.qpos[self.task.spotter.qpos_slice])


class TeamViewV1(TeamView, InsertView[PlugTeam]):
    """The view of PlugTeam-v1: both vehicles as they near the socket, and a close-up of it."""

    error_box = (16, 410, 368, 114)
    loads_box = SubseaView.loads_box

    def camera(self, world: int, scene: Scene) -> Orbit:
        socket = self.socket(world).position
        front = self.front(scene)
        separation = float(rotations.length(front - socket))
        towards_spotter = -self.open_side(world, scene)
        distance = 0.5 * self.span() + 1.1 * separation + 0.4
        clear_of_overlay = 0.08 * distance * np.array([towards_spotter, 0, -1])
        centre = 0.45 * front + 0.55 * socket + clear_of_overlay
        return Orbit(centre, distance, azimuth=towards_spotter * 82, elevation=-17)

    def open_side(self, world: int, scene: Scene) -> float:
        """The side away from the spotter."""
        aside = self._spotter_pose(scene).position - self.tool(world, scene).position
        return -1.0 if aside[1] > 0 else 1.0

    def insets(self) -> Mapping[str, Box]:
        return {_CLOSE_UP: _CLOSE_UP_BOX, _SONAR: INSET_BOX}

    def inset_source(self, label: str, world: int, scene: Scene) -> str | Orbit:
        return spotter.CAMERA if label == _SONAR else InsertView.camera(self, world, scene)


def _times_of_increase(history: History, counter: str) -> Floats:
    return history["time"][1:][np.diff(history[counter]) > 0]
