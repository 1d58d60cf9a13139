"""What `replay` and `fit` share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from fieldgym.cli._options import assignments

if TYPE_CHECKING:
    from fieldgym.robots import subsea

Robot = Annotated[
    str, typer.Option("--robot", metavar="NAME|FILE", help="rexrov, bluerov2, or a TOML file.")
]
Density = Annotated[
    float | None,
    typer.Option(help="kg/m^3 of the water.  [default: that which the robot is ballasted for]"),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="One key of the robot's [log] table, such as axes=frd or topics.imu=/imu/data.",
    ),
]
Restart = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="Put the model back on the log's state this often, so that errors do not add up.",
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing file.")]


def log_table(settings: list[str] | None, density: float | None) -> dict[str, Any]:
    """The keys of `[log]` that a command line gives."""
    table = assignments(settings)
    if density is not None:
        table["density"] = density
    return table


def load(robot: str, table: dict[str, Any]) -> "subsea.Robot":
    """A robot, with these keys over its `[log]` table."""
    from fieldgym.robots.subsea import load_robot

    loaded = load_robot(robot)
    return loaded.changed({"log": table}) if table else loaded
