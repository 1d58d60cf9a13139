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
from fieldgym.io.tables import read_table, words
from fieldgym.validate import Check, holds

_MOST_ROWS = 100_000
_PATH_LOSS = [field.name for field in dataclasses.fields(PathLoss)]
_ROUTE = ["range_m", "visibility_cost", "relays", "bytes"]
_RESULTS = ["rx_mean_dbm", "ber_at_mean", "p_deliver_at_mean", "p_deliver_faded"]
_MAY_BE_INFINITE = ("rx_mean_dbm", "visibility_cost")


def from_file(path: Path) -> list[Check]:
    """Four checks for each row. A row that cannot be computed is an error before any check is shown."""
    table = read_table(path)
    if len(table) > _MOST_ROWS:
        raise table.error(f"has more than the limit of {_MOST_ROWS:,} rows")
    models = table.texts("model")
    modulations = (
        ["QPSK"] * len(table) if table.find("modulation") is None else table.texts("modulation")
    )
    columns = {
        name: table.numbers(name, infinite=name in _MAY_BE_INFINITE).tolist()
        for name in ("tx_power_dbm", "noise_floor_dbm", *_PATH_LOSS, *_ROUTE, *_RESULTS)
    }
    checks = []
    for row, line in enumerate(table.lines):
        values = {name: column[row] for name, column in columns.items()}
        try:
            checks += _row(
                f"line {line}", "_".join(words(models[row])), modulations[row].upper(), values
            )
        except InputError as error:
            raise table.error(str(error), row) from None
    return checks


def _row(where: str, model: str, modulation: str, row: Mapping[str, float]) -> list[Check]:
    for name in _ROUTE:
        if row[name] < 0 or (name in ("relays", "bytes") and (row[name] % 1 or row[name] > 1e9)):
            raise InputError(f"{name} cannot be {row[name]:g}")
    radio = Radio.from_dict({"noise_floor_dbm": row["noise_floor_dbm"], "modulation": modulation})
    path_loss, size = PathLoss(**{name: row[name] for name in _PATH_LOSS}), int(row["bytes"])
    rf = _model(model, path_loss)
    mean, variance, _ = rf.budget(
        row["tx_power_dbm"], row["range_m"], row["visibility_cost"], int(row["relays"])
    )
    power, error_rate, at_mean, faded = (row[name] for name in _RESULTS)
    name = f"{where}: {model} at {row['range_m']:g} m"
    return [
        holds(f"{name}, no link", mean == power)
        if power == -math.inf
        else Check(f"{name}, mean power", mean, power, 1e-6, "dBm"),
        Check(
            f"{name}, bit errors",
            bit_error_rate(mean - radio.noise_floor_dbm),
            error_rate,
            max(1e-6 * error_rate, 1e-15),
        ),
        Check(
            f"{name}, delivery at the mean", delivery_rate(mean, 0.0, size, radio), at_mean, 1e-6
        ),
        Check(
            f"{name}, delivery with fading", delivery_rate(mean, variance, size, radio), faded, 1e-6
        ),
    ]


def _model(name: str, path_loss: PathLoss) -> RangeOnly | LogNormal | Visibility:
    if name == "range":
        return RangeOnly(path_loss.max_range_m)
    if name in ("log_normal", "lognormal"):
        return LogNormal(path_loss)
    if name == "visibility":
        return Visibility(TileGraph({0: ""}, {}, {0: (0, 0)}), path_loss)
    raise unknown("model", name, ("range", "log_normal", "visibility"))
