"""Tracks from tables: TUM's racetrack database, F1TENTH's maps, race lines and a user's own."""

import numpy as np

from fieldgym.envs.vehicle.tracks.circuit import Track, track_through, with_heights
from fieldgym.io.tables import Table, read_table, words
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats

# The further columns of a race line, which follow from its points or belong to another car.
_EXPECTED = r"(s|psi|kappa|vx|ax|heading|curvature|distance)( .*)?"
_HEIGHT_NAMES = ("z", "elevation", "elev", "ele", "altitude", "alt", "height", "z_ref")
_SMOOTHING = 4.0  # m, so that the rounding of heights makes no bumps


def track_from_table(path: PathLike, width: float, scale: float, elevation: bool) -> Track:
    """The track in a table. The arguments are those of `read_track`."""
    table = read_table(path)
    if table.names:
        centres = np.column_stack([_coordinates(table, "x"), _coordinates(table, "y")])
        widths = _named_widths(table)
    else:
        centres, widths = _unnamed_columns(table)
    if widths is None:
        widths = np.full((len(table), 2), width / scale / 2)
    too_narrow = (widths <= 0).any(axis=1)
    if too_narrow.any():
        raise table.error("each width must be above 0", int(too_narrow.argmax()))
    track = track_through(path, centres * scale, widths * scale, scale)
    if elevation:
        track = with_heights(path, track, centres * scale, _heights(table) * scale, _SMOOTHING)
    advice = "A track takes x, y and its widths, and with elevation = true its z."
    table.warn_of_unused(advice, _EXPECTED)
    return track


def _unnamed_columns(table: Table) -> tuple[Floats, Floats | None]:
    """(rows, 2) centres, and (rows, 2) right and left widths if there are any."""
    if table.width not in (2, 4):
        raise table.error(
            f"has {table.width} unnamed columns: add the header x_m,y_m,w_tr_right_m,w_tr_left_m"
        )
    centres = np.column_stack([table.numbers(0), table.numbers(1)])
    if table.width == 2:
        return centres, None
    return centres, np.column_stack([_widths(table, 2), _widths(table, 3)])


def _coordinates(table: Table, axis: str) -> Floats:
    return table.numbers(table.column(f"{axis}_m", axis, f"{axis}_m_m", f"{axis}_ref_m"))


def _heights(table: Table) -> Floats:
    """(rows,) m, with NaN in the gaps."""
    names = [stem + unit for stem in _HEIGHT_NAMES for unit in ("_m", "", "_m_m")]
    heights = table.numbers(table.column(*names), blank=np.nan)
    gaps = np.isnan(heights)
    if gaps.any() and not gaps.all():
        table.warn(
            f"{gaps.sum()} row(s) have no height. It is taken from the others.", int(gaps.argmax())
        )
    return heights


def _names_of_width(side: str) -> list[str]:
    """What a side's width may be called. "_m_m" is a name in metres above a row of units."""
    stems = (f"w_tr_{side}", f"w_{side}", f"width_{side}", f"{side}_width", side)
    return [stem + unit for stem in stems for unit in ("_m", "", "_m_m")]


def _named_widths(table: Table) -> Floats | None:
    """(rows, 2) right and left widths, or `None` if the table gives none."""
    sides = [_names_of_width("right"), _names_of_width("left")]
    if any(table.find(*names) is not None for names in sides):
        return np.column_stack([_widths(table, table.column(*names)) for names in sides])
    whole = table.find("width_m", "width", "track_width_m", "track_width")
    if whole is not None:
        half = _widths(table, whole) / 2
        return np.column_stack([half, half])
    for name in table.names:
        if {"w", "width"} & set(words(name)):
            raise table.error(
                f"cannot tell which width {name!r} is: use w_tr_right_m and w_tr_left_m, or width_m"
            )
    return None


def _widths(table: Table, column: int) -> Floats:
    """(rows,) a column of widths, which is linear from row to row across its gaps."""
    widths = table.numbers(column, blank=np.nan)
    gaps = np.isnan(widths)
    if gaps.all():
        raise table.error(f"column {column + 1} gives no width: fill it in, or remove it")
    if gaps.any():
        table.warn(
            f"{gaps.sum()} row(s) have no width. It is taken as linear between the others.",
            int(gaps.argmax()),
        )
        rows = np.arange(len(table))
        widths[gaps] = np.interp(rows[gaps], rows[~gaps], widths[~gaps], period=len(table))
    return widths
