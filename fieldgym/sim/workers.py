"""Forked processes that each call the methods of one object, and arrays that all of them share.

A fork costs milliseconds and shares its parent's compiled kernels and libraries, where a fresh
interpreter would take seconds and 200 MB.
"""

import contextlib
import gc
import math
import mmap
import os
import signal
import sys
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from fieldgym.io.interrupts import signals_held

#: Elsewhere there is no fork, or the system's own libraries do not survive one.
CAN_FORK = sys.platform == "linux"


def shared_array(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that this process and the workers that it starts later all read and write."""
    count = math.prod(shape)
    memory = mmap.mmap(-1, max(count * np.dtype(dtype).itemsize, 1))
    return np.frombuffer(memory, dtype, count).reshape(shape)


class Worker:
    """A child process. It ends when this object is closed or dropped, or when its parent dies.

    Args:
        make: called in the child, to give the object that it serves.
    """

    def __init__(self, make: Callable[[], object]) -> None:
        self._connection, childs_end = Pipe()
        self._owed = 0
        with warnings.catch_warnings():
            # Python warns of forks beside threads, whose locks may be held. The child takes none.
            warnings.simplefilter("ignore", DeprecationWarning)
            self.pid = os.fork()
        if self.pid == 0:
            _serve(make, childs_end)
        childs_end.close()
        self.close = weakref.finalize(self, _stop, self.pid, os.getpid(), self._connection)

    def ask(self, method: str, *arguments: Any) -> None:
        """Start a call, and do not wait for it."""
        with self._reporting_death():
            while self._owed:  # the answer to a call that Ctrl-C cut short
                self._receive()
            with _uninterrupted():
                self._connection.send((method, arguments))
                self._owed += 1

    def answer(self) -> Any:
        """Wait for that call's result, or raise its exception."""
        with self._reporting_death():
            result = self._receive()
        if isinstance(result, Exception):
            raise result
        return result

    def _receive(self) -> Any:
        self._connection.poll(None)  # the long wait, which Ctrl-C may cut short
        with _uninterrupted():
            result = self._connection.recv()
            self._owed -= 1
        return result

    @contextlib.contextmanager
    def _reporting_death(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError):
            raise ChildProcessError(
                f"process {self.pid}, which steps some of the worlds, has died. It may have run "
                "out of memory: make a new environment, with fewer worlds or num_threads=1"
            ) from None


def _uninterrupted() -> contextlib.AbstractContextManager[None]:
    """For a message and its count. Cut apart, later calls would hang or get an earlier answer."""
    return signals_held(signal.SIGINT, signal.SIGTERM, signal.SIGALRM)


def _serve(make: Callable[[], object], connection: Connection) -> NoReturn:
    try:
        _detach(keep=connection.fileno())
        served = None
        while True:
            method, arguments = connection.recv()
            try:
                if served is None:
                    served = make()
                result = getattr(served, method)(*arguments)
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                result = error
            connection.send(result)
    finally:
        os._exit(0)  # without the parent's exit handlers


def _detach(keep: int) -> None:
    """Let go of all that is the parent's business: its signals, its garbage and its open files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the parent may want its worlds to save them
    gc.freeze()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor not in (keep, 1, 2):
            os.dup2(nowhere, descriptor)  # an inherited file would keep its lock


def _stop(pid: int, parent: int, connection: Connection) -> None:
    connection.close()
    if os.getpid() == parent:
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
