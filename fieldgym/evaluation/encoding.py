"""Frames to an MP4 or a GIF, which is written whole or not at all."""

import contextlib
import errno
import itertools
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

import imageio_ffmpeg

from fieldgym.io.atomic import atomic_path
from fieldgym.io.errors import InputError
from fieldgym.viewing.scene import Pixels

_GIF_PALETTE = (
    "split[a][b];[a]palettegen=stats_mode=diff[p];[b][p]paletteuse=dither=bayer:bayer_scale=5"
)
_OUTPUT_OPTIONS = {
    ".mp4": "-f mp4 -vcodec libx264 -pix_fmt yuv420p -crf 22 -movflags +faststart",
    ".gif": f"-f gif -vcodec gif -pix_fmt pal8 -vf {_GIF_PALETTE}",
}
_STORAGE_ERRORS = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT, errno.EACCES, errno.EROFS)


def check_suffix(path: Path) -> None:
    """Refuse a name that is not a video's."""
    if path.suffix.lower() not in _OUTPUT_OPTIONS:
        raise InputError(f"{path}: a video's name must end in .mp4 or .gif")


def write_video(path: Path, frames: Iterator[Pixels], fps: float) -> None:
    """Encode frames. If that fails, an `OSError` names `path`, and an earlier file is untouched.

    Args:
        path: a .mp4 or .gif file.
        frames: at least one, each (height, width, 3).
        fps: frames per second of video.
    """
    check_suffix(path)
    suffix = path.suffix.lower()
    first = next(frames)
    height, width, _ = first.shape
    if suffix == ".mp4" and (width % 2 or height % 2):
        raise InputError(f"an MP4's width and height must be even, got {width}x{height}")

    with atomic_path(path) as partial:
        arguments = [
            *f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i pipe:".split(),
            *_OUTPUT_OPTIONS[suffix].split(),
            f"file:{partial}",  # or a colon in a name would mark a protocol, and a dash an option
        ]
        _run_ffmpeg(arguments, itertools.chain([first], frames))


def _run_ffmpeg(arguments: list[str], frames: Iterable[Pixels]) -> None:
    """Feed frames to ffmpeg. imageio's own writer would not tell us that it failed."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", "-xerror", *arguments]
    # With Python's signals left ignored, a limit on file size is reported, and kills nothing.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, restore_signals=False
    ) as process:
        assert process.stdin is not None
        try:
            with contextlib.suppress(BrokenPipeError):  # it has given up, and will say why
                for frame in frames:
                    process.stdin.write(frame.tobytes())
        except BaseException:
            process.kill()
            raise
        finally:
            _, complaint = process.communicate()

    # Some versions report a failure to finish the file, and still exit with 0.
    if process.returncode or complaint:
        raise _failure(complaint.decode(errors="replace"), process.returncode)


def _failure(complaint: str, status: int) -> OSError:
    for number in _STORAGE_ERRORS:
        if os.strerror(number) in complaint:
            return OSError(number, os.strerror(number))
    reason = complaint.strip().partition("\n")[0] or f"exit status {status}"
    return OSError(errno.EIO, f"ffmpeg could not write it ({reason})")
