"""The teleoperation window: a picture, a panel of controls, the keyboard and a gamepad."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence

from fieldgym.viewing.gamepad import BUTTONS, Gamepad
from fieldgym.viewing.inputs import Control, Hint, no_display
from fieldgym.viewing.overlay import DARK, HEIGHT, WIDTH, Color
from fieldgym.viewing.panel import PANEL_WIDTH, Panel, PanelState
from fieldgym.viewing.scene import Pixels
from fieldgym.viewing.sdl import pygame

_KEY_NAMES = {"left shift": "shift", "right shift": "shift", "enter": "return"}


class Window:
    """Opens at once.

    Args:
        picture: the width and height of the frames, in pixels. Small ones are shown enlarged.
        controls: the rows of the panel.
    """

    def __init__(self, picture: tuple[int, int], controls: Sequence[Control]) -> None:
        width, height = picture
        _open_display(max(width, WIDTH) + PANEL_WIDTH, max(height, HEIGHT))
        pygame.key.stop_text_input()
        self.gamepad = Gamepad()
        self._panel = Panel(controls)
        self._shown_title = ""
        self._shown_frame: Pixels | None = None
        self._shown_state: PanelState | None = None

    def events(self) -> Iterator[tuple[str, bool]]:
        """Each key that moved since the last call, in order, and whether it went down.

        Closing the window counts as Escape, and the gamepad's Back as Enter.
        """
        for event in pygame.event.get():
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                name = pygame.key.name(event.key)
                yield _KEY_NAMES.get(name, name), event.type == pygame.KEYDOWN
            elif event.type == pygame.CONTROLLERBUTTONDOWN and event.button == BUTTONS["back"]:
                yield "return", True
                yield "return", False
            elif event.type == pygame.QUIT:
                yield "escape", True
            elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
                self._shown_frame = None
                self._shown_state = None

    def draw(
        self,
        frame: Pixels | None,
        title: str,
        status: tuple[str, Color],
        held: Collection[str],
        hints: Mapping[str, Hint],
    ) -> None:
        """Show whatever has changed.

        Args:
            frame: the picture, if there is one yet.
            title: of the window.
            status: the words at the top of the panel, and the colour behind them.
            held: the keys that are down.
            hints: by the label of their control.
        """
        state = PanelState(*status, frozenset(held), dict(hints), self.gamepad.connected)
        if frame is not self._shown_frame or state != self._shown_state:
            self._paint(frame, state)
        if title != self._shown_title:
            pygame.display.set_caption(title)
            self._shown_title = title

    def close(self) -> None:
        self.gamepad.close()
        pygame.quit()

    def _paint(self, frame: Pixels | None, state: PanelState) -> None:
        surface = pygame.display.get_surface()
        width, height = surface.get_size()
        panel_left = max(width - PANEL_WIDTH, 0)
        if frame is not None and frame is not self._shown_frame:
            rows, columns, _ = frame.shape
            picture = pygame.image.frombuffer(frame.tobytes(), (columns, rows), "RGB")
            place = picture.get_rect().fit((0, 0, panel_left, height))
            surface.fill(DARK)
            surface.blit(pygame.transform.smoothscale(picture, place.size), place)
        self._panel.draw(surface.subsurface((panel_left, 0, width - panel_left, height)), state)
        pygame.display.flip()
        self._shown_frame = frame
        self._shown_state = state


def _open_display(width: int, height: int) -> None:
    if os.environ.get("DISPLAY"):
        # The pictures come from a GL context of their own, and SDL needs none.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    try:
        pygame.display.init()
        if pygame.display.get_driver() in ("offscreen", "dummy"):
            raise no_display("no display answers")
        pygame.display.set_mode((width, height), pygame.RESIZABLE)
    except pygame.error as error:
        raise no_display(str(error)) from None
