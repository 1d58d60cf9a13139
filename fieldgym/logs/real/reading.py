"""A robot's logs from a file of any kind."""

from pathlib import Path

from fieldgym.io.errors import warn_of
from fieldgym.io.extras import require
from fieldgym.io.text import PathLike
from fieldgym.logs.bags.paths import is_bag
from fieldgym.logs.real.log import Log
from fieldgym.logs.real.table_logs import read_table_log
from fieldgym.robots.subsea import Robot


def read_logs(path: PathLike, robot: Robot) -> list[Log]:
    """The logs in a file: one, but for a bag in which `eval --record` wrote several episodes.

    Args:
        path: A table such as a CSV file; or a ROS 2 bag's folder, `.mcap` or `.db3` file.
        robot: Whose logs they are. Its `[log]` table says what the file does not.
    """
    file = Path(path).expanduser()
    if not is_bag(file):
        return [read_table_log(path, robot)]
    require("bags", f"{path}, a ROS 2 bag,")
    from fieldgym.logs.real.bag_logs import read_bag

    return read_bag(file, robot)


def read_log(path: PathLike, robot: Robot) -> Log:
    """The first of `read_logs` for this `path` and `robot`, with a warning if there are more."""
    first, *others = read_logs(path, robot)
    if others:
        advice = "Choose another with --episode, or in Python with read_logs."
        warn_of(path, f"has {1 + len(others)} episodes, and this is the first. {advice}")
    return first
