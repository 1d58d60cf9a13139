"""What a convoy looks like: the road, packets in flight, and plots of speed and gap error."""

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fieldgym.envs.vehicle import scenery
from fieldgym.physics.vehicle import SURFACES
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, GREY, RED, VIOLET, WHITE, Color, Overlay
from fieldgym.viewing.render import Orbit, Scene

if TYPE_CHECKING:
    from fieldgym.envs.vehicle.convoy import Convoy

_COLORS: tuple[Color, ...] = (
    WHITE,
    BLUE,
    AMBER,
    VIOLET,
    (70, 215, 205),
    (255, 140, 190),
    (190, 220, 90),
    (255, 150, 80),
)
_ARRIVED, _LOST = (0.45, 1.0, 0.65, 1.0), (1.0, 0.15, 0.1, 1.0)
_SPAN = 20.0  # s in a plot
_PACKETS = 40  # in a strip
_LOST_AT = 0.55  # of the way, where a lost packet is drawn to end


def paint(number: int) -> tuple[float, ...]:
    """A car's colour, which its lines in the plots share."""
    return tuple(0.9 * (value / 255) ** 2 for value in _COLORS[number])


def view(task: "Convoy", scene: Scene) -> Orbit:
    x = _positions(task, scene)[:, 0]
    length = x[0] - x[-1] + task.car.body.length
    return Orbit((x[0] - 0.27 * length, 0.0, 0.8), 5.0 + 0.47 * length, 136.0, -9.0)


def decorate(task: "Convoy", world: int, scene: Scene) -> None:
    """Each follower's latest packet from the car ahead is an arc: whole and green, or broken off and red."""
    positions, body = _positions(task, scene), task.car.body
    scenery.highway(scene, positions[0, 0], list(SURFACES)[task.surface[world]])
    # The trees on the right of the road would stand between the camera and the cars.
    scene.shapes = [shape for shape in scene.shapes if shape[0] == "box" or shape[2][1] > 0]
    scene.model_fields["light_pos"] = (
        scene.model_fields["light_pos"] + (positions[-1] - positions[0]) / 2
    )
    roofs = np.add(positions, (0.0, 0.0, body.height - body.cg_height + 0.1))
    phase = np.clip(1 + scene.time_offset / task.dt, 0.0, 1.0)
    for n in range(1, len(roofs)):
        arrived = task.mail.age[world, n, n - 1] < task.dt / 2
        along = np.linspace(0, 1 if arrived else _LOST_AT, 15)[:, None]
        arc = roofs[n - 1] + along * (roofs[n] - roofs[n - 1]) + along * (1 - along) * (0, 0, 8.0)
        color = _ARRIVED if arrived else _LOST
        for start, end in itertools.pairwise(arc):
            scene.line(start, end, 0.07, color)
        scene.shape(
            "sphere",
            0.26 if arrived else 0.38,
            arc[round(phase * 11) if arrived else -1],
            color,
            emission=0.6,
        )
    for n, position in enumerate(positions):
        if task.pedal[world, n] < -0.05:
            lamp = np.add(position, (-0.4 * body.length, 0.0, 0.95 * body.height - body.cg_height))
            scene.shape("box", (0.06, 0.25 * body.width, 0.04), lamp, _LOST, emission=1.0)


def annotate(
    task: "Convoy", world: int, overlay: Overlay, history: Mapping[str, np.ndarray]
) -> None:
    times, followers = history["time"], range(1, len(task.cars))
    speeds = {_COLORS[n]: history[f"speed_{n}_km/h"] for n in (*followers, 0)}
    errors = {_COLORS[n]: history[f"gap_error_{n}_m"] for n in followers}
    top = 40 * (max(each.max() for each in speeds.values()) // 40 + 1)
    widest = max(
        np.ceil(np.abs(np.array(list(errors.values()))[:, times >= times[-1] - _SPAN]).max()), 1.0
    )
    _plot(overlay, 12, "Speed, km/h", times, speeds, (0, top))
    _plot(overlay, 312, "Gap error, m", times, errors, (-widest, widest))
    overlay.text(
        (290, 422), f"{times[-1]:.0f} of {task.episode.duration[world]:.0f} s", 12, GREY, "rm"
    )

    overlay.panel((612, 408, 336, 120))
    overlay.text((622, 422), "Packets from the car ahead", 13, bold=True)
    overlay.text((938, 422), "gap", 12, GREY, "rm")
    pitch = 88 / len(followers)
    for n in followers:
        y = 434 + pitch * (n - 0.5)
        overlay.dot((628, y), 5, _COLORS[n])
        for slot, age in enumerate(history[f"packet_age_{n}_s"][: -_PACKETS - 1 : -1]):
            x = 880 - 6 * slot
            overlay.line(
                [(x, y - 0.3 * pitch), (x, y + 0.3 * pitch)], GREEN if age < task.dt / 2 else RED, 4
            )
        overlay.text((938, y), f"{task.gap[world, n - 1]:.1f} m", 12, WHITE, "rm")
    overlay.badge((12, 12, 190, 28), "LEADER BRAKES HARD", RED, task.leader.braking[world] > 0)


def _positions(task: "Convoy", scene: Scene) -> np.ndarray:
    return scene.qpos.reshape(len(task.cars), -1)[:, :3]


def _plot(
    overlay: Overlay,
    left: float,
    title: str,
    times: np.ndarray,
    series: Mapping[Color, np.ndarray],
    limits: tuple[float, float],
) -> None:
    """The overlay's own axes, with a line in each car's colour."""
    overlay.plot((left, 408, 288, 120), title, times, {}, limits, levels={"": 0.0})
    start = max(times[-1] - _SPAN, 0.0)
    shown = times >= start
    xs = np.interp(times[shown], (start, start + _SPAN), (left + 40, left + 278))
    for color, values in series.items():
        overlay.line(
            np.column_stack([xs, np.interp(values[shown], limits, (516, 440))]), color, 1.5
        )
