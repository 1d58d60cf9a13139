"""Pictures of the tunnel search: the map from above, with live links, relays and finds."""

import itertools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fieldgym.comms import Signal, delivery_rate
from fieldgym.envs.tunnel.config import ARTIFACTS
from fieldgym.envs.tunnel.knowledge import is_pending
from fieldgym.envs.tunnel.mission import SHARE
from fieldgym.envs.tunnel.network import BASE_ROW, CENTRES, COLUMNS, open_cells
from fieldgym.envs.tunnel.rovers import COLORS, WALL_HEIGHT
from fieldgym.viewing.overlay import AMBER, GREEN, GREY, RED, WHITE, Color, Overlay
from fieldgym.viewing.render import Orbit, Scene

if TYPE_CHECKING:
    from fieldgym.envs.tunnel.search import TunnelSearch

_Point = tuple[float, ...]

_WEAK_DBM, _FAIR_DBM, _STRONG_DBM = -88.0, -78.0, -62.0
_LINK_HEIGHT = WALL_HEIGHT + 0.4  # m, above the chase camera
_FAINTEST = 0.05  # share of packets under which a link is not drawn
_ROCK, _DARK_FLOOR, _LIT_FLOOR = (0.46, 0.4, 0.35, 1), (0.13, 0.14, 0.16, 1), (0.33, 0.33, 0.33, 1)
_RELAY = (120, 235, 255)
_STATES = (("hidden", (120, 130, 142)), ("found", AMBER), ("scored", GREEN))
_PANEL, _TEXT = 748, 762  # left edges
_PANEL_COLOR = (20, 30, 41, 235)
INSETS = {"robot_0/chase": (_PANEL, 324, 200, 110)}


def view(task: "TunnelSearch", world: int) -> Orbit:
    """From above, with the network in the part of the frame that the panels leave free."""
    centres = CENTRES[task.networks[world] > 0] * task.config.tile
    low, high = centres.min(axis=0), centres.max(axis=0)
    width, depth = high - low + task.config.tile
    height = max(
        width * 540 / 700, depth * 1.06
    )  # m of ground from the bottom of the frame to its top
    x, y = (low + high) / 2
    return Orbit(
        (x + 0.195 * height, y - 0.02 * height, 0), height / 2 / math.tan(math.radians(10)), 90, -78
    )


def decorate(task: "TunnelSearch", world: int, scene: Scene) -> None:
    tile = task.config.tile
    _tunnels(task, world, scene)
    scene.shape(
        "box", (0.2, 0.45, 0.2), (-tile / 4 - 0.2, 0, WALL_HEIGHT + 0.2), _rgba(WHITE), emission=0.3
    )
    scene.shape("cylinder", (0.3, 0.005, 0), (0, 0, 0.02), _rgba(WHITE), emission=0.3)
    for kind, state in enumerate(_states(task, world)):
        x, y = task.artifacts[world, kind] * tile
        color = _rgba(_STATES[state][1])
        scene.shape("box", 0.15, (x, y, 0.2), color, (0.88, 0.28, 0.12, 0.36))
        if state:
            radius = task.episode.tolerance[world] / task.config.shrink
            scene.shape("cylinder", (radius, 0.002, 0), (x, y, 0.018), (*color[:3], 0.25))
    for x, y, live in task.mission.crumbs[world].reshape(-1, 3):
        if live >= 0:
            color = _rgba(_RELAY if live <= task.steps[world] else GREY)
            scene.shape("cylinder", (0.2, 0.03, 0), (x * tile, y * tile, 0.04), color)
    shown = scene.qpos.reshape(task.config.robots, -1)[
        :, :2
    ]  # a video's frames also fall between steps
    for robot, place in enumerate(shown):
        scene.shape("cylinder", (0.48, 0.002, 0), (*place, 0.025), _rgba(COLORS[robot], 0.75))
    for start, end, power in _links(task, world, shown):
        scene.line((*start, _LINK_HEIGHT), (*end, _LINK_HEIGHT), 0.05, _rgba(_signal_color(power)))


def annotate(
    task: "TunnelSearch", world: int, overlay: Overlay, history: Mapping[str, np.ndarray]
) -> None:
    episode, states = task.episode, _states(task, world)
    now, limit = history["time"][-1], episode.time_limit[world]
    overlay.panel((_PANEL, 12, 200, 306), _PANEL_COLOR)
    overlay.text((_TEXT, 34), f"Score {states.count(2)} of {len(states)}", 20, bold=True)
    attempts = f"{task.mission.spent[world]} of {episode.attempts[world]:g} attempts"
    overlay.text((_TEXT, 58), f"{now:.1f} s", 12, GREY)
    overlay.text((934, 58), attempts, 12, GREY, "rm")
    overlay.gauge((_TEXT, 69, 172, 6), now / limit)

    robots = task.config.robots
    pitch = min(23, 196 / (len(states) + robots))
    y, size = 94.0, min(13, 0.85 * pitch)
    for name, state in zip(ARTIFACTS, states, strict=False):
        label, color = _STATES[state]
        overlay.dot((_TEXT + 5, y), 0.38 * size, color)
        overlay.text((_TEXT + 18, y), name, size)
        overlay.text((934, y), label, size - 1, color, "rm")
        y += pitch
    overlay.text((_TEXT, y + 10), "Link to base", size, bold=True)
    signal = _signal(task, world)
    for robot in range(robots):
        row, power = y + 12 + pitch * (robot + 1), signal.mean[robot, -1]
        overlay.dot((_TEXT + 5, row), 0.38 * size, COLORS[robot])
        if _is_live(task, signal, robot, robots):
            overlay.text((_TEXT + 18, row), f"{power:.0f} dBm", size, _signal_color(power))
            note = "relayed" if signal.relayed[robot, -1] else "direct"
        else:
            overlay.text((_TEXT + 18, row), "none", size, RED)
            carrying = sum(is_pending(find) for find in task.known.finds[world, robot])
            note = f"carrying {carrying}" if carrying else ""
        overlay.text((934, row), note, size - 1, GREY, "rm")
    _legend(overlay)


def _legend(overlay: Overlay) -> None:
    overlay.panel((_PANEL, 440, 200, 88), _PANEL_COLOR)
    for row, (label, color) in enumerate((("base station", WHITE), ("breadcrumb relay", _RELAY))):
        overlay.dot((_TEXT + 5, 456 + 19 * row), 5, color)
        overlay.text((_TEXT + 18, 456 + 19 * row), label, 12, GREY)
    for step, power in enumerate(np.linspace(_WEAK_DBM, _STRONG_DBM, 43)):
        overlay.line(
            [(_TEXT + 4 * step, 497), (_TEXT + 4 * step + 4, 497)], _signal_color(power), 6
        )
    overlay.text((_TEXT, 513), f"{_WEAK_DBM:g}", 11, GREY)
    overlay.text((_TEXT + 86, 513), "link, dBm", 11, GREY, "mm")
    overlay.text((934, 513), f"{_STRONG_DBM:g}", 11, GREY, "rm")


def _tunnels(task: "TunnelSearch", world: int, scene: Scene) -> None:
    """The floor, lit where a robot has searched, and the rock's face around it."""
    cells, side = open_cells(task.networks[world]), task.config.tile / 2
    half, thick = side / 2, 0.07 * side
    for i, j in np.argwhere(cells) - 1:
        x, y = i * side, (j - 2 * BASE_ROW) * side
        ends = [j // 2 * COLUMNS + i // 2, (j + 1) // 2 * COLUMNS + (i + 1) // 2]
        floor = _LIT_FLOOR if task.senses.searched[world, ends].all() else _DARK_FLOOR
        scene.shape("box", (half, half, 0.002), (x, y, 0.008), floor)
        for dx, dy in itertools.product((-1, 0, 1), repeat=2):
            sides = cells[i + 1 + dx, j + 1], cells[i + 1, j + 1 + dy]
            if not cells[i + 1 + dx, j + 1 + dy] and not (dx and dy and any(sides)):
                size = (thick if dx else half, thick if dy else half, WALL_HEIGHT / 2)
                scene.shape(
                    "box", size, (x + dx * (half + thick), y + dy * (half + thick), size[2]), _ROCK
                )


def _links(
    task: "TunnelSearch", world: int, shown: np.ndarray
) -> list[tuple[_Point, _Point, float]]:
    """Every leg of every live link, with the power of the strongest link that uses it."""
    maps, signal = task.mission.maps, _signal(task, world)
    places = [*map(tuple, task.motion[world, :, :2] * task.config.tile), (0.0, 0.0)]
    ends, count = [*map(tuple, shown), places[-1]], maps.relay_count[world]
    relays = dict(
        zip(
            maps.relay_tiles[world, :count],
            map(tuple, maps.relay_positions[world, :count, :2]),
            strict=True,
        )
    )
    legs: dict[tuple[_Point, ...], float] = {}
    for a, b in itertools.combinations(range(len(places)), 2):
        if _is_live(task, signal, a, b):
            through = maps.route(world, places[a], places[b]).relays if signal.relayed[a, b] else ()
            for leg in itertools.pairwise([ends[a], *(relays[tile] for tile in through), ends[b]]):
                key = tuple(sorted(leg))
                legs[key] = max(legs.get(key, -math.inf), signal.mean[a, b])
    return [(start, end, power) for (start, end), power in legs.items()]


def _signal(task: "TunnelSearch", world: int) -> Signal:
    return Signal(*(values[world] for values in task.mission.signal(task.motion)))


def _is_live(task: "TunnelSearch", signal: Signal, a: int, b: int) -> bool:
    return (
        delivery_rate(signal.mean[a, b], signal.variance[a, b], SHARE, task.config.radio)
        > _FAINTEST
    )


def _states(task: "TunnelSearch", world: int) -> list[int]:
    """For each artifact, its row of `_STATES`."""
    states = np.where(task.mission.scored[world], 2, task.senses.sighted[world])
    return states[: int(task.episode.artifacts[world])].tolist()


def _signal_color(power: float) -> Color:
    levels = (_WEAK_DBM, _FAIR_DBM, _STRONG_DBM)
    return tuple(
        int(np.interp(power, levels, values)) for values in zip(RED, AMBER, GREEN, strict=True)
    )


def _rgba(color: Color, alpha: float = 1.0) -> tuple[float, ...]:
    return (*(value / 255 for value in color), alpha)
