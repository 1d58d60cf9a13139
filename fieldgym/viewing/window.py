"""The teleoperation window: a picture, a panel of controls, the keyboard and a gamepad."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import resources
from typing import Any

import numpy as np

from fieldgym.viewing.inputs import Control, Hint, no_display
from fieldgym.viewing.overlay import AMBER, BLUE, DARK, GREY, HEIGHT, WHITE, WIDTH, Color

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame
from pygame._sdl2 import controller

_PANEL_WIDTH, _TOP, _BOTTOM, _ROW = 340, 40, 50, 36  # pixels
_CAP = (44, 58, 70)
_KEY_NAMES = {"left shift": "shift", "right shift": "shift", "enter": "return"}
_CAPS = {"up": "↑", "down": "↓", "left": "←", "right": "→", "page up": "Pg↑", "page down": "Pg↓"}
_HELP = ("Enter new episode    P pause    . one step", "Tab camera    Esc quit")

# SDL's numbers, which are alike for every make of gamepad. Its sticks are positive to the right and down.
_AXES = {
    "left_x": (0, -1),
    "left_y": (1, -1),
    "right_x": (2, -1),
    "right_y": (3, -1),
    "lt": (4, 1),
    "rt": (5, 1),
}
_BUTTONS = {"a": 0, "b": 1, "x": 2, "y": 3, "back": 4, "start": 6, "lb": 9, "rb": 10}
_DPAD = {"dpad_y": (11, 12), "dpad_x": (13, 14)}


class Gamepad:
    """The first gamepad that SDL knows. It may be plugged in or pulled out at any time."""

    def __init__(self) -> None:
        controller.init()
        self._device: Any = None

    @property
    def connected(self) -> bool:
        return self._device is not None

    def read(self) -> dict[str, float]:
        """The state as of the last poll of the window's events, named as in `Inputs`."""
        if self._device is None or not self._device.attached():
            known = [
                number
                for number in range(controller.get_count())
                if controller.is_controller(number)
            ]
            self._device = controller.Controller(known[0]) if known else None
        if (device := self._device) is None:
            return {}
        state = {
            name: max(min(sign * device.get_axis(n) / 32767, 1.0), -1.0)
            for name, (n, sign) in _AXES.items()
        }
        state |= {name: float(device.get_button(number)) for name, number in _BUTTONS.items()}
        return state | {
            name: float(device.get_button(a) - device.get_button(b))
            for name, (a, b) in _DPAD.items()
        }


class Window:
    def __init__(self, picture: tuple[int, int], controls: Sequence[Control]) -> None:
        if os.environ.get(
            "DISPLAY"
        ):  # the pictures come from a GL context of their own, and SDL needs none
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        size = max(picture[0], WIDTH) + _PANEL_WIDTH, max(picture[1], HEIGHT)
        try:
            pygame.display.init()
            if pygame.display.get_driver() in ("offscreen", "dummy"):
                raise pygame.error("no display answers")
            pygame.display.set_mode(size, pygame.RESIZABLE)
        except pygame.error as error:
            raise no_display(str(error)) from None
        pygame.font.init()
        pygame.key.stop_text_input()
        fonts = resources.files("matplotlib") / "mpl-data/fonts/ttf"
        self._small, self._plain = (
            pygame.font.Font(str(fonts / "DejaVuSans.ttf"), points) for points in (10, 13)
        )
        self._bold = pygame.font.Font(str(fonts / "DejaVuSans-Bold.ttf"), 12)
        self._controls, self.gamepad = controls, Gamepad()
        self._shown: tuple[Any, ...] = ()
        self._frame: np.ndarray | None = None

    def events(self) -> Iterator[tuple[str, bool]]:
        """Keys that went down or up since the last call, in order. Closing the window counts as Escape."""
        for event in pygame.event.get():
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                name = pygame.key.name(event.key)
                yield _KEY_NAMES.get(name, name), event.type == pygame.KEYDOWN
            elif event.type == pygame.CONTROLLERBUTTONDOWN and event.button == _BUTTONS["back"]:
                yield from (("return", True), ("return", False))
            elif event.type == pygame.QUIT:
                yield "escape", True
            elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
                self._shown, self._frame = (), None

    def draw(
        self,
        frame: np.ndarray | None,
        title: str,
        status: tuple[str, Color],
        held: Collection[str],
        hints: Mapping[str, Hint],
    ) -> None:
        """Show whatever has changed. `hints` are by the label of their control."""
        state = (title, status, set(held), dict(hints), self.gamepad.connected)
        if frame is self._frame and state == self._shown:
            return
        surface: Any = pygame.display.get_surface()
        left, height = max(surface.get_width() - _PANEL_WIDTH, 0), surface.get_height()
        if frame is not None and frame is not self._frame:
            picture = pygame.image.frombuffer(frame.tobytes(), frame.shape[1::-1], "RGB")
            place = picture.get_rect().fit((0, 0, left, height))
            surface.fill(DARK)
            surface.blit(pygame.transform.smoothscale(picture, place.size), place)
        self._panel(
            surface.subsurface((left, 0, surface.get_width() - left, height)), status, held, hints
        )
        pygame.display.flip()
        if self._shown[:1] != state[:1]:
            pygame.display.set_caption(title)
        self._frame, self._shown = frame, state

    def close(self) -> None:
        controller.quit()
        pygame.quit()

    def _panel(
        self,
        panel: Any,
        status: tuple[str, Color],
        held: Collection[str],
        hints: Mapping[str, Hint],
    ) -> None:
        def write(font: Any, text: str, color: Color, **where: Any) -> None:
            image = font.render(text, True, color)
            panel.blit(image, image.get_rect(**where))

        panel.fill(DARK)
        pygame.draw.rect(panel, status[1], (10, 8, _PANEL_WIDTH - 20, 26), border_radius=6)
        write(self._bold, status[0], DARK, center=(_PANEL_WIDTH // 2, 21))
        step = min(_ROW, (panel.get_height() - _TOP - _BOTTOM) / len(self._controls))
        for number, control in enumerate(self._controls):
            y, hint = _TOP + step * (number + 0.5), hints.get(control.label, Hint(""))
            width = 88 // len(control.keys) - 4
            for column, key in enumerate(control.keys):
                cap = pygame.Rect(10 + 44 * column, y - 10, width, 20)
                pygame.draw.rect(panel, BLUE if key in held else _CAP, cap, border_radius=4)
                if key == hint.key:
                    pygame.draw.rect(panel, AMBER, cap, 2, border_radius=4)
                write(
                    self._bold,
                    _CAPS.get(key, key.title()),
                    DARK if key in held else WHITE,
                    center=cap.center,
                )
            second_line = control.gamepad if self.gamepad.connected else ""
            write(self._plain, control.label, WHITE, midleft=(104, y - 6 * bool(second_line)))
            write(self._small, second_line, GREY, midleft=(104, y + 7))
            write(
                self._plain, hint.text, AMBER if hint.key else GREY, midright=(_PANEL_WIDTH - 12, y)
            )
        for number, line in enumerate(_HELP):
            write(
                self._plain,
                line,
                GREY,
                center=(_PANEL_WIDTH // 2, panel.get_height() - 34 + 19 * number),
            )
