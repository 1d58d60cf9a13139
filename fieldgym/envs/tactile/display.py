"""Pictures of the hand's skin: lit taxels in the scene, a taxel map and a spike raster."""

import numpy as np

from fieldgym.physics.skin import Skin
from fieldgym.viewing.overlay import AMBER, BLUE, GREY, Box, Overlay
from fieldgym.viewing.render import Scene

_MAP: Box = (700, 12, 248, 290)
_RASTER: Box = (700, 310, 248, 218)
_SPAN = 3.0  # s that the raster shows
_PADS = ("index", "middle", "ring", "little", "thumb", "palm")
_LEVELS = (0.0, 0.05, 0.4, 1.0, 2.0)  # N, at which the colours below are reached
_COLOURS = np.array([(52, 66, 84), (110, 50, 140), (226, 72, 80), (255, 176, 48), (255, 250, 200)])
_HAND = (36, 47, 60)

# The map shows the right hand's palm with the fingers up. Each fingertip is unrolled and enlarged.
_TIP_CENTRES = np.array([(170, 84), (126, 72), (82, 84), (38, 108), (208, 182)])
_FINGER_ROOTS = np.array([(160, 165), (124, 165), (88, 165), (54, 172), (168, 236)])
_PALM_ORIGIN, _PALM_SCALE, _TIP_SCALE = (100, 170), 2200.0, 2300.0  # units, and units per metre
_TIP_RADIUS, _TIP_AXIS_END = 0.0065, 0.018


def colours(force: np.ndarray) -> np.ndarray:
    """RGB, from 0 to 255, for forces in newtons."""
    return np.stack([np.interp(force, _LEVELS, channel) for channel in _COLOURS.T], axis=-1).astype(
        int
    )


def light_taxels(scene: Scene, skin: Skin, world: int) -> None:
    force = skin.force[world]
    for position, colour, lit in zip(
        skin.placed(world).positions, colours(force), force > 0, strict=True
    ):
        rgba = (*colour / 255, 1.0) if lit else (0.35, 0.5, 0.7, 1.0)
        scene.shape("sphere", 0.0018 if lit else 0.0008, position, rgba, emission=float(lit))


def draw_skin(overlay: Overlay, skin: Skin, world: int, now: float) -> None:
    """The map and the raster, down the right-hand side of the frame."""
    _draw_map(overlay, skin, world)
    _draw_raster(overlay, skin, world, now)


def _draw_map(overlay: Overlay, skin: Skin, world: int) -> None:
    left, top = corner = np.array(_MAP[:2])
    overlay.panel(_MAP)
    overlay.text((left + 10, top + 14), "Taxel force", 13, bold=True)
    overlay.panel((left + 36, top + 154, 144, 108), _HAND)
    for root, tip in zip(corner + _FINGER_ROOTS, corner + _TIP_CENTRES, strict=True):
        overlay.line([root, tip], _HAND, 26)
        overlay.dot(tip, 21, _HAND)
    x, y, z = skin.positions.T
    spots = np.column_stack([-y, -x]) * _PALM_SCALE + _PALM_ORIGIN
    unrolled = np.column_stack(
        [np.arctan2(z, np.where(x > 0.024, 1, y)) * _TIP_RADIUS * 0.62, _TIP_AXIS_END - 0.001 - x]
    )
    for where, centre in zip(skin.slices, _TIP_CENTRES, strict=False):
        spots[where] = centre + unrolled[where] * _TIP_SCALE
    for spot, colour in zip(corner + spots, colours(skin.force[world]).tolist(), strict=True):
        overlay.dot(spot, 3.9, tuple(colour))
    for step, colour in enumerate(colours(np.linspace(0, _LEVELS[-1], 40)).tolist()):
        at = left + 60 + 3 * step
        overlay.line([(at, top + 276), (at + 3, top + 276)], tuple(colour), 7)
    overlay.text((left + 54, top + 276), "0", 11, GREY, "rm")
    overlay.text((left + 186, top + 276), f"{_LEVELS[-1]:g} N", 11, GREY)


def _draw_raster(overlay: Overlay, skin: Skin, world: int, now: float) -> None:
    left, top, width, height = _RASTER
    overlay.panel(_RASTER)
    overlay.text((left + 10, top + 14), f"Spikes, last {_SPAN:g} s", 13, bold=True)
    overlay.text((left + width - 36, top + 14), "on", 12, AMBER, "rm")
    overlay.text((left + width - 10, top + 14), "off", 12, BLUE, "rm")
    xs, edges = (
        (left + 54, left + width - 10),
        np.linspace(top + 30, top + height - 10, len(_PADS) + 1),
    )
    for name, upper, lower in zip(_PADS, edges[:-1], edges[1:], strict=True):
        overlay.text((xs[0] - 6, (upper + lower) / 2), name, 11, GREY, "rm")
        overlay.line([(xs[0], lower), (xs[1], lower)], (70, 84, 98), 1)
    start = max(now - _SPAN, 0.0)
    spikes = np.unique(skin.spike_stream(world))
    spikes = spikes[spikes["time"] >= start]
    columns = np.searchsorted(skin.ids, spikes["taxel"])
    ys = np.interp(columns + 0.5, [where.start for where in skin.slices] + [len(skin.ids)], edges)
    for x, y, polarity in zip(
        np.interp(spikes["time"], (start, start + _SPAN), xs), ys, spikes["polarity"], strict=True
    ):
        overlay.line([(x, y - 1.1), (x, y + 1.1)], AMBER if polarity > 0 else BLUE, 1.3)
