"""The teleoperation window's panel: a status, and each control with its keys and its reading."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fieldgym.viewing.fonts import font_file
from fieldgym.viewing.inputs import Control, Hint
from fieldgym.viewing.overlay import AMBER, BLUE, DARK, GREY, WHITE, Color
from fieldgym.viewing.sdl import pygame

# In pixels.
PANEL_WIDTH = 340
_STATUS_BOX = (10, 8, PANEL_WIDTH - 20, 26)
_ABOVE_ROWS = 40
_BELOW_ROWS = 50
_ROW_HEIGHT = 36
_KEYS_LEFT = 10
_KEYS_WIDTH = 88  # shared among a control's keys
_KEY_GAP = 4
_KEY_HEIGHT = 20
_LABEL_LEFT = 104
_HINT_RIGHT = PANEL_WIDTH - 12
_HELP_RISE = 34  # from the bottom to the first line of help
_HELP_SPACING = 19

_KEY_COLOR = (44, 58, 70)
_KEY_LABELS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "page up": "Pg↑",
    "page down": "Pg↓",
}
_HELP = ("Enter new episode    P pause    . one step", "Tab camera    Esc quit")


class PanelState(NamedTuple):
    """All that can change on the panel.

    Attributes:
        status: the words at the top.
        status_color: the colour behind them.
        held: the keys that are down.
        hints: by the label of their control.
        has_gamepad: whether to name the gamepad's controls too.
    """

    status: str
    status_color: Color
    held: frozenset[str]
    hints: Mapping[str, Hint]
    has_gamepad: bool


class Panel:
    """Draws a row for each of `controls`."""

    def __init__(self, controls: Sequence[Control]) -> None:
        pygame.font.init()
        self._controls = controls
        self._small = pygame.font.Font(font_file(), 10)
        self._plain = pygame.font.Font(font_file(), 13)
        self._bold = pygame.font.Font(font_file(bold=True), 12)

    def draw(self, surface: pygame.Surface, state: PanelState) -> None:
        """Fill a surface that is `PANEL_WIDTH` wide."""
        height = surface.get_height()
        surface.fill(DARK)
        status_box = pygame.Rect(_STATUS_BOX)
        pygame.draw.rect(surface, state.status_color, status_box, border_radius=6)
        _write(surface, self._bold, state.status, DARK, center=status_box.center)

        room = height - _ABOVE_ROWS - _BELOW_ROWS
        row_height = min(_ROW_HEIGHT, room / len(self._controls))
        for number, control in enumerate(self._controls):
            self._draw_row(surface, state, control, _ABOVE_ROWS + row_height * (number + 0.5))

        for number, line in enumerate(_HELP):
            y = height - _HELP_RISE + _HELP_SPACING * number
            _write(surface, self._plain, line, GREY, center=(PANEL_WIDTH // 2, y))

    def _draw_row(
        self, surface: pygame.Surface, state: PanelState, control: Control, y: float
    ) -> None:
        hint = state.hints.get(control.label, Hint(""))
        pitch = _KEYS_WIDTH // len(control.keys)
        for column, key in enumerate(control.keys):
            left = _KEYS_LEFT + pitch * column
            cap = pygame.Rect(left, y - _KEY_HEIGHT / 2, pitch - _KEY_GAP, _KEY_HEIGHT)
            self._draw_key(surface, cap, key, is_held=key in state.held, is_hinted=key == hint.key)

        if state.has_gamepad and control.gamepad:
            _write(surface, self._plain, control.label, WHITE, midleft=(_LABEL_LEFT, y - 6))
            _write(surface, self._small, control.gamepad, GREY, midleft=(_LABEL_LEFT, y + 7))
        else:
            _write(surface, self._plain, control.label, WHITE, midleft=(_LABEL_LEFT, y))
        hint_color = AMBER if hint.key else GREY
        _write(surface, self._plain, hint.text, hint_color, midright=(_HINT_RIGHT, y))

    def _draw_key(
        self, surface: pygame.Surface, cap: pygame.Rect, key: str, is_held: bool, is_hinted: bool
    ) -> None:
        pygame.draw.rect(surface, BLUE if is_held else _KEY_COLOR, cap, border_radius=4)
        if is_hinted:
            pygame.draw.rect(surface, AMBER, cap, width=2, border_radius=4)
        label = _KEY_LABELS.get(key, key.title())
        _write(surface, self._bold, label, DARK if is_held else WHITE, center=cap.center)


def _write(
    surface: pygame.Surface,
    font: pygame.font.Font,
    text: str,
    color: Color,
    **anchor: tuple[float, float],
) -> None:
    """`anchor` places one point of the text's rectangle, such as `center=(x, y)`."""
    image = font.render(text, True, color)
    surface.blit(image, image.get_rect(**anchor))
