"""A robot's logs from a file of any kind."""

from pathlib import Path

from fieldgym.io.errors import InputError, warn_of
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
    if not is_bag(Path(path)):
        return [read_table_log(path, robot)]
    require("bags", f"{path}, a ROS 2 bag,")
    from fieldgym.logs.real.bag_logs import read_bag

    return read_bag(Path(path), robot)


def read_log(path: PathLike, robot: Robot, episode: int | None = None) -> Log:
    """One of `read_logs`.

    Args:
        path: The file or the folder.
        robot: Whose log it is.
        episode: Its number, from 0. By default the first, with a warning if there are more.
    """
    logs = read_logs(path, robot)
    if episode is None and len(logs) > 1:
        warn_of(path, f"has {len(logs)} episodes, and this is the first. Choose with --episode.")
    if not 0 <= (episode or 0) < len(logs):
        raise InputError(f"{path} has {len(logs)} episode(s), counted from 0, and no {episode}")
    return logs[episode or 0]
