"""Speed schedules: read from tables and GPX recordings, or generated."""

from fieldgym.envs.vehicle.cycles.generator import generate as generate
from fieldgym.envs.vehicle.cycles.recording import cycle_from_gpx
from fieldgym.envs.vehicle.cycles.schedule import FASTEST as FASTEST
from fieldgym.envs.vehicle.cycles.schedule import LONGEST as LONGEST
from fieldgym.envs.vehicle.cycles.schedule import STEEPEST as STEEPEST
from fieldgym.envs.vehicle.cycles.schedule import Cycle as Cycle
from fieldgym.envs.vehicle.cycles.table import cycle_from_table
from fieldgym.envs.vehicle.cycles.units import SpeedUnit as SpeedUnit
from fieldgym.envs.vehicle.cycles.units import check_speed_unit
from fieldgym.io.errors import InputError
from fieldgym.io.gpx import is_gpx
from fieldgym.io.text import PathLike

__all__ = ["read_cycle"]


def read_cycle(path: PathLike, speed_unit: SpeedUnit | None = None) -> Cycle:
    """The schedule in a file. Each gap between the trips of a log becomes a short stop.

    Args:
        path: a table of time, speed and perhaps grade, or a `.gpx` recording, of up to 32 MB.
        speed_unit: "m/s", "km/h" or "mph", for a table whose header names none.
    """
    check_speed_unit(speed_unit)
    cycle = cycle_from_gpx(path) if is_gpx(path) else cycle_from_table(path, speed_unit)
    if not cycle.speeds.any():
        raise InputError(f"{path}: the speed is 0 throughout")
    if cycle.duration > LONGEST:
        raise InputError(
            f"{path}: lasts {cycle.duration:g} s, over the limit of {LONGEST:g}: "
            "check the unit of time"
        )
    return cycle
