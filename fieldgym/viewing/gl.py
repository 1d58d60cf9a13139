"""Choosing an OpenGL backend. `python -m fieldgym.viewing.gl` checks that one works."""

import contextlib
import ctypes.util
import importlib
import os
import sys
from typing import Protocol

from fieldgym.io.errors import MissingDependencyError

_BACKENDS = ("egl", "osmesa", "glfw", "cgl")
_ADVICE = "On Debian or Ubuntu, run: sudo apt install libegl1 libgl1 libgl1-mesa-dri"
_TRIAL_SIZE = (16, 16)  # pixels

_owner_pid: int | None = None  # of the process that last made a context


class Context(Protocol):
    """What the `GLContext` of each of MuJoCo's backends offers."""

    def as_current(self) -> contextlib.AbstractContextManager[None]:
        """Hold the context in this thread, and afterwards the one that it held before."""

    def free(self) -> None: ...


def has_display() -> bool:
    """Whether there is a desktop to open a window on."""
    if sys.platform != "linux":
        return True
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def inherited() -> bool:
    """Whether this process was forked from one with a context, whose driver then hangs."""
    return _owner_pid not in (None, os.getpid())


def load_triton_first() -> None:
    """Import Triton, if it is there, before the graphics driver.

    PyTorch's CUDA build imports it for its first optimiser, and that crashes if Mesa has loaded
    its own LLVM.
    """
    with contextlib.suppress(Exception):  # an absent or broken Triton must not stop the drawing
        importlib.import_module("triton")


def make_context(width: int, height: int) -> Context:
    """An offscreen context, of the backend that `MUJOCO_GL` names or else the first that works.

    Args:
        width: in pixels, of the largest picture.
        height: likewise.
    """
    global _owner_pid
    load_triton_first()
    reasons = []
    for backend in _backends_to_try():
        try:
            context = importlib.import_module(f"mujoco.{backend}").GLContext(width, height)
            _prove(context)
        except Exception as error:  # each backend fails in ways of its own
            first_line = str(error).partition("\n")[0]
            reasons.append(f"{backend}: {first_line or type(error).__name__}")
        else:
            _owner_pid = os.getpid()
            return context
    detail = "; ".join(reasons) or "no EGL or OSMesa library, and no display"
    raise MissingDependencyError(f"rendering needs OpenGL ({detail}).\n{_ADVICE}")


def require_backend() -> None:
    """Raise now the error that the first picture would, if no backend works."""
    make_context(*_TRIAL_SIZE).free()


def _prove(context: Context) -> None:
    """Some contexts can be made, and fail only when they become current."""
    with context.as_current():
        pass


def _backends_to_try() -> list[str]:
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    if chosen in _BACKENDS:
        return [chosen]
    if sys.platform == "darwin":
        return ["cgl", "glfw"]
    if sys.platform != "linux":
        return ["glfw"]

    backends = []
    # PyOpenGL commits to one platform for the life of the process, so only one can be tried.
    if ctypes.util.find_library("EGL"):
        backends.append("egl")
    elif ctypes.util.find_library("OSMesa"):
        backends.append("osmesa")
    if has_display():
        backends.append("glfw")
    return backends


if __name__ == "__main__":
    try:
        require_backend()
    except MissingDependencyError as missing:
        sys.exit(str(missing))
