"""Text, badges, gauges and running plots over a frame."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from fieldgym.sim.arrays import Floats
from fieldgym.viewing.fonts import font_file
from fieldgym.viewing.scene import Pixels

#: Red, green, blue and perhaps opacity, each from 0 to 255.
Color = tuple[int, ...]
#: Left, top, width and height, in the sheet's units.
Box = tuple[float, float, float, float]

WHITE = (240, 244, 248)
GREY = (165, 180, 192)
DARK = (8, 16, 24)
BLUE = (86, 190, 255)
GREEN = (84, 220, 140)
AMBER = (255, 196, 64)
RED = (255, 99, 88)
VIOLET = (190, 150, 255)
#: The colours of a plot's curves, in order.
SERIES = (BLUE, AMBER, GREEN, RED, VIOLET)

#: The size of the sheet, in its own units.
WIDTH = 960
HEIGHT = 540

_SHADE = (*DARK, 175)
_UNLIT = (60, 74, 86, 190)
_LEVEL_LINE = (110, 125, 138)
_SMOOTHING = 2  # Pillow draws lines without antialiasing, so draw large and shrink

# In the sheet's units.
_CORNER_RADIUS = 6
_TITLE_SIZE = 13
_LABEL_SIZE = 12
_TICK_SIZE = 11
_TITLE_DROP = 14  # from the top of a plot's panel to the middle of its title and legend
_LEGEND_GAP = 12


class _Axes(NamedTuple):
    """The part of a plot's panel that holds the curves, and the values at its bottom and top."""

    left: float
    right: float
    top: float
    bottom: float
    limits: tuple[float, float]

    @classmethod
    def within(cls, box: Box, limits: tuple[float, float]) -> "_Axes":
        left, top, width, height = box
        return cls(left + 40, left + width - 10, top + 32, top + height - 12, limits)

    def y(self, values: ArrayLike) -> Floats:
        return np.interp(np.asarray(values), self.limits, (self.bottom, self.top))


@functools.cache
def _font(pixels: int, bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(bold), max(pixels, 1))


class Overlay:
    """A sheet of 960 by 540 units over a frame of any size. Its origin is at the top left.

    Args:
        frame: (height, width, 3), the picture underneath.
    """

    def __init__(self, frame: Pixels) -> None:
        height, width, _ = frame.shape
        self._frame = Image.fromarray(frame).convert("RGBA")
        self._sheet = Image.new("RGBA", (width * _SMOOTHING, height * _SMOOTHING))
        self._draw = ImageDraw.Draw(self._sheet)
        # Pixels of the sheet per unit: for places in x and y, and for sizes that keep their shape.
        self._scale = np.array([self._sheet.width / WIDTH, self._sheet.height / HEIGHT])
        self._unit = float(self._scale.min())

    def finish(self) -> Pixels:
        """The frame with all that has been drawn over it."""
        sheet = self._sheet.reduce(_SMOOTHING)
        return np.array(Image.alpha_composite(self._frame, sheet).convert("RGB"))

    def pixels(self, box: Box) -> tuple[int, int]:
        """The width and height of a box in the frame's pixels."""
        _, _, *size = box
        width, height = np.maximum(self._scale * size / _SMOOTHING, 1)
        return int(width), int(height)

    def panel(self, box: Box, color: Color = _SHADE) -> None:
        """A rounded rectangle, by default a dark one to write on."""
        radius = _CORNER_RADIUS * self._unit
        self._draw.rounded_rectangle(self._corners(box), radius, fill=color)

    def text(
        self,
        at: Sequence[float],
        text: str,
        size: float = 14,
        color: Color = WHITE,
        anchor: str = "lm",
        bold: bool = False,
    ) -> None:
        """Write a line.

        Args:
            at: x and y of the anchor.
            text: what to write.
            size: the height of the font.
            color: of the letters.
            anchor: Pillow's two letters: left, middle or right, then top, middle or bottom.
            bold: whether to use the bold font.
        """
        font = _font(round(size * self._unit), bold)
        self._draw.text(tuple(at * self._scale), text, color, font, anchor)

    def line(self, points: ArrayLike, color: Color = WHITE, width: float = 2) -> None:
        """A line through `points`, (count, 2)."""
        self._draw.line(self._on_sheet(points), color, self._thickness(width), joint="curve")

    def polygon(self, points: ArrayLike, color: Color) -> None:
        """A filled shape whose corners are `points`, (count, 2)."""
        self._draw.polygon(self._on_sheet(points), color)

    def dot(self, at: Sequence[float], radius: float, color: Color) -> None:
        """A filled circle around x and y."""
        self._draw.circle(tuple(at * self._scale), radius * self._unit, color)

    def image(self, box: Box, pixels: Pixels, label: str = "") -> None:
        """A picture, stretched to a box, with a border and a label."""
        left, top, right, bottom = (round(each) for each in self._corners(box))
        size = (max(right - left, 1), max(bottom - top, 1))
        stretched = Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST)
        self._sheet.paste(stretched, (left, top))
        self._draw.rectangle((left, top, right, bottom), outline=GREY, width=self._thickness(1))

        box_left, box_top, _, _ = box
        self.text((box_left + 8, box_top + 12), label, _LABEL_SIZE)

    def badge(self, box: Box, text: str, color: Color, lit: bool = True) -> None:
        """A word on a lamp, which has its `color` while it is `lit`."""
        left, top, width, height = box
        centre = (left + width / 2, top + height / 2)
        self.panel(box, color if lit else _UNLIT)
        self.text(centre, text, _TITLE_SIZE, DARK if lit else GREY, "mm", bold=True)

    def gauge(self, box: Box, fraction: float, color: Color = BLUE) -> None:
        """A bar that is filled from the left, by a `fraction` from 0 to 1."""
        left, top, width, height = box
        self.panel(box, _UNLIT)
        if fraction > 0:
            self.panel((left, top, width * min(fraction, 1.0), height), color)

    def plot(
        self,
        box: Box,
        title: str,
        times: ArrayLike,
        series: Mapping[str, ArrayLike],
        limits: tuple[float, float],
        span: float = 10.0,
        levels: Mapping[str, float] | None = None,
    ) -> None:
        """The recent past of some signals, with a legend.

        Args:
            box: the place of the whole panel.
            title: written at its top left.
            times: (count,), s, rising.
            series: up to five signals by label, each (count,).
            limits: the values at the bottom and the top.
            span: how many seconds the width stands for.
            levels: values at which to draw a labelled horizontal line.
        """
        left, top, _, _ = box
        title_y = top + _TITLE_DROP
        axes = _Axes.within(box, limits)
        self.panel(box)
        self.text((left + 10, title_y), title, _TITLE_SIZE, bold=True)
        self._draw_axes(axes, levels or {})

        seconds = np.asarray(times)
        start = max(seconds[-1] - span, 0.0)
        shown = seconds >= start
        x = np.interp(seconds[shown], (start, start + span), (axes.left, axes.right))

        # Last to first, so that the first curve is on top and the legend grows to the left.
        curves = list(zip(series.items(), SERIES, strict=False))
        legend_x = axes.right
        for (label, values), color in reversed(curves):
            y = axes.y(np.asarray(values)[shown])
            self.line(np.column_stack([x, y]), color)
            self.text((legend_x, title_y), label, _LABEL_SIZE, color, "rm")
            legend_x -= _LEGEND_GAP + _font(_LABEL_SIZE, False).getlength(label)

    def _draw_axes(self, axes: _Axes, levels: Mapping[str, float]) -> None:
        left, right, top, bottom, (lowest, highest) = axes
        self.text((left - 5, bottom), f"{lowest:g}", _TICK_SIZE, GREY, "rm")
        self.text((left - 5, top), f"{highest:g}", _TICK_SIZE, GREY, "rm")
        self.line([(left, top), (left, bottom), (right, bottom)], GREY, 1)
        for label, value in levels.items():
            y = float(axes.y(value))
            self.line([(left, y), (right, y)], _LEVEL_LINE, 1)
            self.text((left + 4, y - 8), label, _TICK_SIZE, GREY)

    def _corners(self, box: Box) -> list[float]:
        """Left, top, right and bottom, in the sheet's pixels."""
        left, top, width, height = box
        return self._on_sheet([(left, top), (left + width, top + height)])

    def _on_sheet(self, points: ArrayLike) -> list[float]:
        return (np.asarray(points) * self._scale).ravel().tolist()

    def _thickness(self, width: float) -> int:
        return max(round(width * self._unit), 1)
