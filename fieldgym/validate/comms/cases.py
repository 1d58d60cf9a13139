"""Link budgets from a user's table."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path

from fieldgym.comms import (
    LogNormal,
    PathLoss,
    Radio,
    RangeOnly,
    TileGraph,
    Visibility,
    delivery_rate,
)
from fieldgym.comms.channel import bit_error_rate
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.tables import Table, read_table, words
from fieldgym.validate import Check, holds

_MOST_ROWS = 100_000
_PATH_LOSS = [field.name for field in dataclasses.fields(PathLoss)]
_ROUTE = ["range_m", "visibility_cost", "relays", "bytes"]
_RESULTS = ["rx_mean_dbm", "ber_at_mean", "p_deliver_at_mean", "p_deliver_faded"]
_NUMBERS = ["tx_power_dbm", "noise_floor_dbm", *_PATH_LOSS, *_ROUTE, *_RESULTS]
_COUNTS = ("relays", "bytes")
_LARGEST_COUNT = 1e9
_TOLERANCE = 1e-6
_MAY_BE_INFINITE = ("rx_mean_dbm", "visibility_cost")


def from_file(path: Path) -> list[Check]:
    """Four checks for each row. A row that cannot be computed is an error before any is shown."""
    table = read_table(path)
    if len(table) > _MOST_ROWS:
        raise table.error(f"has more than the limit of {_MOST_ROWS:,} rows")
    models = ["_".join(words(cell)) for cell in table.texts("model")]
    modulations = _modulations(table)
    columns = {
        name: table.numbers(name, infinite=name in _MAY_BE_INFINITE).tolist() for name in _NUMBERS
    }
    checks = []
    for row, line in enumerate(table.lines):
        case = {name: column[row] for name, column in columns.items()}
        try:
            checks += _checks(f"line {line}", models[row], modulations[row], case)
        except InputError as error:
            raise table.error(str(error), row) from None
    table.warn_of_unused("They were not checked.", expected="case|source")
    return checks


def _modulations(table: Table) -> list[str]:
    column = table.find("modulation")
    cells = [""] * len(table) if column is None else table.texts(column)
    return [cell.upper() or "QPSK" for cell in cells]


def _checks(where: str, model: str, modulation: str, case: Mapping[str, float]) -> list[Check]:
    _check_route(case)
    radio = Radio.from_dict({"noise_floor_dbm": case["noise_floor_dbm"], "modulation": modulation})
    path_loss = PathLoss(**{name: case[name] for name in _PATH_LOSS})
    power, variance, _ = _model(model, path_loss).budget(
        case["tx_power_dbm"], case["range_m"], case["visibility_cost"], int(case["relays"])
    )
    size = int(case["bytes"])
    error_rate = bit_error_rate(power - radio.noise_floor_dbm)
    steady = delivery_rate(power, 0.0, size, radio)
    faded = delivery_rate(power, variance, size, radio)

    name = f"{where}: {model} at {case['range_m']:g} m"
    if case["rx_mean_dbm"] == -math.inf:
        power_check = holds(f"{name}, no link", power == -math.inf)
    else:
        power_check = Check(f"{name}, mean power", power, case["rx_mean_dbm"], _TOLERANCE, "dBm")
    error_tolerance = max(_TOLERANCE * case["ber_at_mean"], 1e-15)
    return [
        power_check,
        Check(f"{name}, bit errors", error_rate, case["ber_at_mean"], error_tolerance),
        Check(f"{name}, delivery at the mean", steady, case["p_deliver_at_mean"], _TOLERANCE),
        Check(f"{name}, delivery with fading", faded, case["p_deliver_faded"], _TOLERANCE),
    ]


def _check_route(case: Mapping[str, float]) -> None:
    for name in _ROUTE:
        value = case[name]
        is_bad_count = name in _COUNTS and (value % 1 or value > _LARGEST_COUNT)
        if value < 0 or is_bad_count:
            raise InputError(f"{name} cannot be {value:g}")


def _model(name: str, path_loss: PathLoss) -> RangeOnly | LogNormal | Visibility:
    if name == "range":
        return RangeOnly(path_loss.max_range_m)
    if name in ("log_normal", "lognormal"):
        return LogNormal(path_loss)
    if name == "visibility":
        return Visibility(TileGraph({0: ""}, {}, {0: (0, 0)}), path_loss)
    raise unknown("model", name, ("range", "log_normal", "visibility"))
