"""What PlugTeam's pictures add: the spotter's lines of sight, and each packet with its fate."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fieldgym.envs.subsea.display import WRIST_BOX
from fieldgym.sim import rotations
from fieldgym.viewing.overlay import AMBER, GREEN, GREY, RED, Overlay
from fieldgym.viewing.render import Orbit, Scene

if TYPE_CHECKING:
    from fieldgym.envs.subsea.team import PlugTeam

CAMERA_BOX = WRIST_BOX
ROLES = ("worker", "spotter")

_SPAN = 10.0  # s of packets shown
_TRANSDUCERS = np.array(
    [(1.3, -0.25, -0.7), (-0.12, 0.0, 0.18)]
)  # on the worker and on the spotter
_BEADS = 14


def view(task: "PlugTeam", scene: Scene) -> Orbit:
    """From the side away from the spotter, and so that it is in the picture as it comes."""
    aside = scene.qpos[task.spotter.address + 1] - task.mouth[1]
    side = np.sign(aside)
    return Orbit((1.0, task.mouth[1] + 0.25 * aside, 1.55), 2.7 + 0.1 * abs(aside), side * 75, -19)


def decorate(task: "PlugTeam", world: int, scene: Scene) -> None:
    addresses = (task.worlds.model.joint("rov").qposadr[0], task.spotter.address)
    poses = np.array([scene.qpos[address:][:7] for address in addresses])
    for point in task.watched_points(np.array([world]))[0, task.in_view[world]]:
        scene.line(task.spotter.lens(poses[1]), point, 0.002, (0.45, 1.0, 0.65, 0.6))

    # Sound crosses in about a millisecond, so what is drawn is the airtime: a bead for each part of the packet sent.
    ends = poses[:, :3] + rotations.rotate(poses[:, 3:], _TRANSDUCERS)
    airtime = task.mailbox.modem.airtime(task.mailbox.size)
    for sender, share in enumerate(
        (task.since_sent[world] + task.dt + scene.time_offset) / (airtime + task.dt)
    ):
        if 0 < share <= 1:
            for along in np.linspace(0, 1, _BEADS)[: int(np.ceil(share * _BEADS))]:
                place = ends[sender] + along * (ends[1 - sender] - ends[sender])
                scene.shape("sphere", 0.016, place, (1.0, 0.77, 0.25, 0.9), emission=1.0)


def annotate(
    task: "PlugTeam", world: int, overlay: Overlay, history: Mapping[str, np.ndarray]
) -> None:
    errors = {"own": history["own error, cm"], "with fixes": history["corrected error, cm"]}
    overlay.plot(
        (16, 410, 408, 114), "Error of the worker's estimate, cm", history["time"], errors, (0, 25)
    )
    for number, name in enumerate(("plug", "socket")):
        overlay.badge(
            (704 + 122 * number, 350, 118, 24),
            f"sees {name}",
            GREEN,
            lit=task.in_view[world, number],
        )
    _draw_packets(task, world, overlay, history)


def _draw_packets(
    task: "PlugTeam", world: int, overlay: Overlay, history: Mapping[str, np.ndarray]
) -> None:
    overlay.panel((604, 16, 340, 84))
    overlay.text((614, 30), "Packets", 13, bold=True)
    for x, label, color in (
        (822, "on the air", AMBER),
        (890, "received", GREEN),
        (934, "lost", RED),
    ):
        overlay.text((x, 30), label, 12, color, "rm")
    times, airtime = history["time"], task.mailbox.modem.airtime(task.mailbox.size)
    start, due = max(times[-1] - _SPAN, 0.0), airtime + task.dt
    for agent, (sender, receiver) in enumerate((ROLES, ROLES[::-1])):
        y, left = 80 - 26 * agent, task.episode.link.packets[world] - task.sent[world, agent]
        overlay.text((614, y), sender, 12, GREY)
        overlay.text((934, y), f"{left:.0f} left", 12, anchor="rm")
        overlay.line([(668, y), (884, y)], (110, 125, 138), 1)
        arrivals = times[1:][np.diff(history[f"{receiver} received, packets"]) > 0]
        for sent in times[1:][
            (np.diff(history[f"{sender} sent, packets"]) > 0) & (times[1:] >= start)
        ]:
            arrived = ((arrivals > sent + airtime) & (arrivals <= sent + due + task.dt)).any()
            color = GREEN if arrived else RED if times[-1] > sent + due else AMBER
            first, last = np.interp((sent, sent + airtime), (start, start + _SPAN), (668, 884))
            overlay.polygon([(first, y - 8), (last, y - 8), (last, y + 8), (first, y + 8)], color)
