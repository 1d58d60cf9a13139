"""Choosing an OpenGL backend. `python -m fieldgym.viewing.gl` checks that one works."""

import contextlib
import ctypes.util
import importlib
import os
import sys
from typing import Any

from fieldgym.io.errors import MissingDependencyError

_ADVICE = "On Debian or Ubuntu, run: sudo apt install libegl1 libgl1 libgl1-mesa-dri"
_owner_pid: int | None = None


def has_display() -> bool:
    return sys.platform != "linux" or bool(
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )


def inherited() -> bool:
    """Whether this process was forked from one with a context, whose driver threads it then lacks."""
    return _owner_pid not in (None, os.getpid())


def load_triton_first() -> None:
    """PyTorch's CUDA build imports Triton for its first optimiser, which crashes if Mesa has loaded its own LLVM."""
    with contextlib.suppress(Exception):  # an absent or broken Triton must not stop the drawing
        importlib.import_module("triton")


def make_context(width: int, height: int) -> Any:
    """A current offscreen context: of the backend that `MUJOCO_GL` names, or else the first that works."""
    global _owner_pid
    load_triton_first()
    reasons = []
    for backend in _backends():
        try:
            context = importlib.import_module(f"mujoco.{backend}").GLContext(width, height)
            context.make_current()
        except Exception as error:  # each backend fails in ways of its own
            reasons.append(
                f"{backend}: {str(error).splitlines()[0] if str(error) else type(error).__name__}"
            )
        else:
            _owner_pid = os.getpid()
            return context
    detail = "; ".join(reasons) or "no EGL or OSMesa library, and no display"
    raise MissingDependencyError(f"rendering needs OpenGL ({detail}).\n{_ADVICE}")


def _backends() -> list[str]:
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    if chosen in ("egl", "osmesa", "glfw", "cgl"):
        return [chosen]
    if sys.platform != "linux":
        return ["cgl", "glfw"] if sys.platform == "darwin" else ["glfw"]
    # PyOpenGL commits to one platform for the life of the process, so only one of these two can be tried.
    headless = [name.lower() for name in ("EGL", "OSMesa") if ctypes.util.find_library(name)][:1]
    return headless + (["glfw"] if has_display() else [])


if __name__ == "__main__":
    try:
        make_context(16, 16).free()
    except MissingDependencyError as missing:
        sys.exit(str(missing))
