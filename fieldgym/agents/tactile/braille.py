"""BrailleRead's scripted reader, and its oracle."""

import numpy as np
from scipy import ndimage

from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.tactile.braille.alphabet import (
    CELL_SPACING,
    DOT_SPACING,
    PATTERNS,
    dot_places,
)
from fieldgym.envs.tactile.braille.config import COLUMNS, LEAD_IN, PITCH, ROWS, SPRING, TOP_SPEEDS
from fieldgym.envs.tactile.braille.task import TRUTH
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Bools, Floats

_PRESS = 0.8  # N
_PRESS_GAIN = 0.5  # share of the force's error that one step takes out
_TOUCHING = 0.3  # N, from which the fingertip slides
_CRUISE = 0.022  # m/s, unless the time limit asks for more
_SETTLING = 0.45  # s that are allowed for coming down, and in reserve

# The scripted reader's map of the label, in the stage's frame.
MAP_CELL = 0.0005  # m
_MAP_HALF_WIDTH = 0.003  # m, beyond what the skew and the array need
_LABEL_MARGIN = 1.25  # for the scatter of the taxels' gains
_BLUR = 0.0004  # m
_MAPPED = slice(2, COLUMNS - 2)  # the columns that are pressed firmly
_ALONG = PITCH * (np.arange(COLUMNS) - (COLUMNS - 1) / 2)[_MAPPED]
_ACROSS = PITCH * ((ROWS - 1) / 2 - np.arange(ROWS))
_STEERING = 0.15  # m across for each m along and mm that the dots lie off the middle
_DOTS_ABOVE_CENTRE = 0.2 * DOT_SPACING  # m, the mean over the alphabet
_DOT_SHARE = 0.3  # of a typical dot's relief, above which a place counts as raised
_SEARCH_STEP = 0.0004  # m

# The oracle holds the key down while the next cell's centre is within this many cells.
_KEY_WINDOW = 0.2
_ORACLE_STEERING = 0.3  # share of the error across that one step takes out


def _cruising_speed(policy: Policy, distance: float, steps_after: int) -> float:
    """m/s at which a distance (m) is covered in time, with some steps to spare."""
    seconds = policy.config.time_limit - _SETTLING - steps_after * policy.dt
    return float(np.clip(distance / max(seconds, policy.dt), _CRUISE, TOP_SPEEDS[0]))


def _press_speed(force: Floats, dt: float) -> Floats:
    """m/s upwards that bring a force (N) towards `_PRESS`. Out of touch, that is the most."""
    return np.where(force < 0.1, -TOP_SPEEDS[2], _PRESS_GAIN * (force - _PRESS) / SPRING / dt)


def _relief(pressures: Floats) -> Floats:
    """Pressures (rows, ROWS, COLUMNS) above the label's own, which slopes from edge to edge."""
    # A median over three columns passes over a dead taxel.
    outer = ndimage.median_filter(pressures[:, [0, -1]], size=(1, 1, 3))
    shares = np.linspace(0, 1, ROWS)[:, None]
    label = (1 - shares) * outer[:, :1] + shares * outer[:, 1:]
    return np.maximum(pressures - _LABEL_MARGIN * label, 0)


class BraillePolicy(Policy):
    """Maps the label's relief while it follows the dots, fits a line of letters, and types it."""

    def setup(self) -> None:
        config = self.config
        if config.tactile == "none":
            raise InputError('the scripted reader needs the skin, and tactile is "none"')
        self._places = dot_places(config.cells)
        self._end = LEAD_IN + config.offset + CELL_SPACING * (config.cells - 1)
        self._speed = _cruising_speed(self, self._end, 2 * config.cells)
        half_width = config.offset + config.skew * self._end + _ACROSS[0] + _MAP_HALF_WIDTH
        self._corner = np.array([2 * _ALONG[0], -half_width])
        far_corner = np.array([self._end + 3 * _ALONG[-1], half_width])
        shape = tuple(np.ceil((far_corner - self._corner) / MAP_CELL).astype(int))
        self._relief = self.memory(shape)
        self._visits = self.memory(shape)
        self._has_touched = self.memory(dtype=bool)
        self._has_read = self.memory(dtype=bool)
        self._letters = self.memory((config.cells, 6), bool)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        position = seen["position"]
        force = seen["force"][:, 0]
        taxels = self.pictures["skin"] if self.pictures else seen["taxels"]
        relief = _relief(taxels.reshape(-1, ROWS, COLUMNS))[:, :, _MAPPED]
        self._has_touched |= force > _TOUCHING
        self._add_to_map(position, relief)
        for row in np.flatnonzero((position[:, 0] >= self._end) & ~self._has_read).tolist():
            self._letters[row] = self._fit_line(row)
            self._has_read[row] = True

        by_row = (relief**2).sum(axis=2)
        off_middle = (by_row * (_ACROSS - _DOTS_ABOVE_CENTRE)).sum(axis=1)
        off_middle /= by_row.sum(axis=1) + 1e-4
        along = self._speed * (self._has_touched & ~self._has_read)
        across = along * _STEERING * off_middle / 0.001
        speeds = np.column_stack([along, across, _press_speed(force, self.dt)])

        cells = self.config.cells
        cell = np.minimum(np.rint(seen["typed"][:, 0] * cells).astype(int), cells - 1)
        key = np.where(self._has_read & (seen["key"][:, 0] == 0), 1.0, -1.0)
        dots = 2.0 * self._letters[np.arange(self.rows), cell] - 1
        return np.column_stack([speeds / TOP_SPEEDS, key, dots])

    def _add_to_map(self, position: Floats, relief: Floats) -> None:
        x = (position[:, 0, None, None] + _ALONG - self._corner[0]) / MAP_CELL
        y = (position[:, 1, None, None] + _ACROSS[:, None] - self._corner[1]) / MAP_CELL
        _, length, width = self._relief.shape
        where = (
            np.arange(self.rows)[:, None, None],
            np.clip(np.rint(x).astype(int), 0, length - 1),
            np.clip(np.rint(y).astype(int), 0, width - 1),
        )
        is_reading = (self._has_touched & ~self._has_read)[:, None, None]
        # The root evens out dots that bear the whole load, and dots that share it.
        self._relief[where] += np.sqrt(relief) * is_reading
        self._visits[where] += is_reading

    def _heights(self, row: int) -> Floats:
        """(along, across) the mean relief at each place of a map, a little blurred."""
        blur = _BLUR / MAP_CELL
        visits = ndimage.gaussian_filter(self._visits[row], blur)
        return ndimage.gaussian_filter(self._relief[row], blur) / (visits + 0.01)

    def _fit_line(self, row: int) -> Bools:
        """(cells, 6) the letters that fit a map best, over every offset and skew."""
        config = self.config
        heights = self._heights(row)

        offsets = np.arange(
            -config.offset - _SEARCH_STEP, config.offset + 2 * _SEARCH_STEP, _SEARCH_STEP
        )
        skew_steps = int(config.skew * self._end / _SEARCH_STEP) + 1
        turns = np.exp(1j * np.linspace(-config.skew, config.skew, 2 * skew_steps + 1))
        origins = (LEAD_IN + offsets[:, None] + 1j * offsets).ravel() - complex(*self._corner)
        lattice = self._places[..., 0] + 1j * self._places[..., 1]
        places = (origins[:, None, None, None] + turns[:, None, None] * lattice) / MAP_CELL
        felt = ndimage.map_coordinates(heights, [places.real, places.imag], order=1)
        felt = felt.reshape(-1, *lattice.shape)

        typical = np.median(felt[felt.sum(axis=(1, 2)).argmax()].max(axis=1))
        scores = (felt - _DOT_SHARE * typical) @ PATTERNS.T
        best = scores.max(axis=2).sum(axis=1).argmax()
        return PATTERNS[scores[best].argmax(axis=1)]


class Oracle(Policy):
    """Knows the line, and types each letter as it passes over it. It is the learners' teacher."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        super().__init__(engine)

    def act(self, observation: Floats) -> Floats:
        config = self.config
        state = self._engine.true_state()
        true = {name: state[:, where] for name, where in TRUTH.slices.items()}
        ahead, aside = true["to_cell"].T
        force = self.named(observation)["force"][:, 0]

        distance = LEAD_IN + config.offset + CELL_SPACING * config.cells
        along = _cruising_speed(self, distance, 0) * np.clip(force / _TOUCHING, 0, 1)
        line_beside = CELL_SPACING * (aside - ahead * true["slope"][:, 0])
        across = _ORACLE_STEERING * line_beside / self.dt * (force > _TOUCHING)
        speeds = np.column_stack([along, across, _press_speed(force, self.dt)])

        # A missed letter is typed at once, which only a student's steps can make necessary.
        is_over = np.where(true["key"][:, 0], np.abs(ahead) < _KEY_WINDOW, ahead < _KEY_WINDOW)
        is_near = np.abs(ahead) < 2 * _KEY_WINDOW
        dots = true["dots"] * (is_near | is_over)[:, None]
        return np.column_stack([speeds / TOP_SPEEDS, 2.0 * is_over - 1, dots])
