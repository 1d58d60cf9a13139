"""Which paths are bags, and which files a bag has."""

import re
from pathlib import Path

from fieldgym.io.errors import InputError

_STORAGE = re.compile(r".*\.(mcap|db3)(\.zstd)?", re.IGNORECASE)
_DESCRIPTION = "metadata.yaml"
_ROS_1 = ".bag"


def is_bag(path: Path) -> bool:
    """Whether a log is meant as a bag: its folder, one of its files, or a bag of ROS 1."""
    is_named_so = path.name == _DESCRIPTION or path.suffix.lower() == _ROS_1
    return is_named_so or path.is_dir() or bool(_STORAGE.fullmatch(path.name))


def storage_files(path: Path) -> list[Path]:
    """The files that hold a bag's messages, in order.

    A recorder that was killed leaves no `metadata.yaml`, so that file is not read.
    """
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.name == _DESCRIPTION:
        path = path.parent
    if not path.is_dir():
        if path.suffix.lower() == _ROS_1:
            raise InputError(
                f"{path} is a bag of ROS 1. Convert it: rosbags-convert --src FILE --dst FOLDER"
            )
        return [path]

    # macOS leaves hidden files of the same names on foreign disks.
    visible = [each for each in path.iterdir() if not each.name.startswith(".")]
    files = [each for each in visible if _STORAGE.fullmatch(each.name)]
    # A recorder that was killed as it compressed a file leaves both.
    files = [each for each in files if each.with_suffix("") not in files]
    if not files:
        raise InputError(f"{path} is a folder, and has no .mcap or .db3 file of a ROS 2 bag")
    if len({re.sub(r"(_\d+)?\.(mcap|db3).*", "", each.name.lower()) for each in files}) > 1:
        names = ", ".join(sorted(each.name for each in files))
        raise InputError(f"{path} holds several bags ({names:.200}): name the files")
    return sorted(files, key=lambda each: (len(each.name), each.name))
