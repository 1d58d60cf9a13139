"""Text, badges, gauges and running plots over a frame."""

import functools
import importlib.util
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

Color = tuple[int, ...]
Box = tuple[float, float, float, float]

WHITE, GREY, DARK = (240, 244, 248), (165, 180, 192), (8, 16, 24)
BLUE, GREEN, AMBER, RED, VIOLET = (
    (86, 190, 255),
    (84, 220, 140),
    (255, 196, 64),
    (255, 99, 88),
    (190, 150, 255),
)
SERIES = (BLUE, AMBER, GREEN, RED, VIOLET)

WIDTH, HEIGHT = 960, 540
_SMOOTHING = 2  # Pillow draws lines without antialiasing, so draw large and shrink


@functools.cache
def _font(pixels: int, bold: bool) -> ImageFont.FreeTypeFont:
    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib is not None and matplotlib.origin is not None
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(
        Path(matplotlib.origin).parent / "mpl-data/fonts/ttf" / name, max(pixels, 1)
    )


class Overlay:
    """A sheet of 960 x 540 units, whatever the frame's size. A box is (left, top, width, height)."""

    def __init__(self, frame: np.ndarray) -> None:
        self._frame = Image.fromarray(frame).convert("RGBA")
        self._sheet = Image.new("RGBA", (frame.shape[1] * _SMOOTHING, frame.shape[0] * _SMOOTHING))
        self._draw = ImageDraw.Draw(self._sheet)
        self._scale = np.array([self._sheet.width / WIDTH, self._sheet.height / HEIGHT])
        self._unit = float(self._scale.min())

    def finish(self) -> np.ndarray:
        return np.array(
            Image.alpha_composite(self._frame, self._sheet.reduce(_SMOOTHING)).convert("RGB")
        )

    def pixels(self, box: Box) -> tuple[int, int]:
        """The size of a box in the frame's pixels."""
        width, height = np.maximum(self._scale * box[2:] / _SMOOTHING, 1).astype(int).tolist()
        return width, height

    def panel(self, box: Box, color: Color = (*DARK, 175)) -> None:
        self._draw.rounded_rectangle(self._corners(box), 6 * self._unit, fill=color)

    def text(
        self,
        at: Sequence[float],
        text: str,
        size: float = 14,
        color: Color = WHITE,
        anchor: str = "lm",
        bold: bool = False,
    ) -> None:
        """`anchor` is Pillow's: left, middle or right, then top, middle or bottom."""
        font = _font(round(size * self._unit), bold)
        self._draw.text(tuple(at * self._scale), text, color, font, anchor)

    def line(self, points: ArrayLike, color: Color = WHITE, width: float = 2) -> None:
        flat = (np.asarray(points) * self._scale).ravel().tolist()
        self._draw.line(flat, color, max(round(width * self._unit), 1), joint="curve")

    def polygon(self, points: ArrayLike, color: Color) -> None:
        self._draw.polygon((np.asarray(points) * self._scale).ravel().tolist(), color)

    def dot(self, at: Sequence[float], radius: float, color: Color) -> None:
        self._draw.circle(tuple(at * self._scale), radius * self._unit, color)

    def image(self, box: Box, pixels: np.ndarray, label: str = "") -> None:
        left, top, right, bottom = (round(each) for each in self._corners(box))
        size = (max(right - left, 1), max(bottom - top, 1))
        self._sheet.paste(
            Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST), (left, top)
        )
        self._draw.rectangle(
            (left, top, right, bottom), outline=GREY, width=max(round(self._unit), 1)
        )
        self.text((box[0] + 8, box[1] + 12), label, 12)

    def badge(self, box: Box, text: str, color: Color, lit: bool = True) -> None:
        self.panel(box, color if lit else (60, 74, 86, 190))
        self.text(
            (box[0] + box[2] / 2, box[1] + box[3] / 2),
            text,
            13,
            DARK if lit else GREY,
            "mm",
            bold=True,
        )

    def gauge(self, box: Box, fraction: float, color: Color = BLUE) -> None:
        self.panel(box, (60, 74, 86, 190))
        if fraction > 0:
            self.panel((box[0], box[1], box[2] * min(fraction, 1.0), box[3]), color)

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
        """The last `span` seconds of some signals, with a legend and labelled horizontal `levels`."""
        self.panel(box)
        self.text((box[0] + 10, box[1] + 14), title, 13, bold=True)
        left, right, top, bottom = (
            box[0] + 40,
            box[0] + box[2] - 10,
            box[1] + 32,
            box[1] + box[3] - 12,
        )
        for value, y in zip(limits, (bottom, top), strict=True):
            self.text((left - 5, y), f"{value:g}", 11, GREY, "rm")
        self.line([(left, top), (left, bottom), (right, bottom)], GREY, 1)
        for label, value in (levels or {}).items():
            y = float(np.interp(value, limits, (bottom, top)))
            self.line([(left, y), (right, y)], (110, 125, 138), 1)
            self.text((left + 4, y - 8), label, 11, GREY)
        seconds = np.asarray(times)
        start = max(seconds[-1] - span, 0.0)
        shown = seconds >= start
        xs = np.interp(seconds[shown], (start, start + span), (left, right))
        legend = right
        for (label, values), color in reversed(list(zip(series.items(), SERIES, strict=False))):
            self.line(
                np.column_stack([xs, np.interp(np.asarray(values)[shown], limits, (bottom, top))]),
                color,
            )
            self.text((legend, box[1] + 14), label, 12, color, "rm")
            legend -= 12 + _font(12, False).getlength(label)

    def _corners(self, box: Box) -> list[float]:
        return (np.array([box[:2], np.add(box[:2], box[2:])]) * self._scale).ravel().tolist()
