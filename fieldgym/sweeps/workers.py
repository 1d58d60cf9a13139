"""Running jobs on this machine's cores. The job of a worker that dies runs again."""

import collections
import contextlib
import multiprocessing
import multiprocessing.connection
import os
import shutil
import signal
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, cast

from fieldgym.io.errors import InputError, MissingDependencyError, print_warnings_plainly
from fieldgym.sweeps.jobs import Files, Job, run_job

#: Each job with its files, in the order in which they finish.
Finished = Generator[tuple[Job, Files], None, None]

RETRIES = 3


def run_here(jobs: Sequence[Job], workers: int) -> Finished:
    """Run jobs in up to `workers` processes, each of which uses one thread."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    waiting = collections.deque(jobs)
    deaths: collections.Counter[str] = collections.Counter()
    with contextlib.closing(_Pool()) as pool:
        while waiting or pool.busy:
            while waiting and pool.busy < workers:
                pool.submit(waiting.popleft())
            job, outcome = pool.next_outcome()
            if outcome is None:
                deaths[job.name] += 1
                if deaths[job.name] > RETRIES:
                    raise keeps_dying(job)
                waiting.appendleft(job)
            elif isinstance(outcome, Exception):
                raise outcome
            else:
                yield job, outcome


def answer(job: Job) -> Files | Exception:
    """What a worker sends back: a job's files, or the error for the sweep to raise."""
    try:
        return run_job(job)
    except (InputError, MissingDependencyError) as error:
        return error
    except OSError as error:  # such as a full disk
        return InputError(f"job {job.name} failed in its worker: {error}")
    except Exception:
        return RuntimeError(f"job {job.name} failed in its worker:\n{traceback.format_exc()}")


@contextlib.contextmanager
def warnings_sent(send: Callable[[str], None]) -> Iterator[None]:
    """Pass each `UserWarning`'s text to `send`, so that the sweep's own process can give it."""
    show = warnings.showwarning

    def send_or_show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if issubclass(category, UserWarning):
            send(str(message))
        else:
            show(message, category, *place)

    with warnings.catch_warnings():
        warnings.showwarning = cast(Any, send_or_show)
        yield


def keeps_dying(job: Job) -> InputError:
    """The error for a job that has used up its retries."""
    return InputError(
        f"the worker of job {job.name} died {RETRIES + 1} times, perhaps for want of memory. "
        "Finished jobs are kept: run the same command to go on."
    )


class _Pool:
    """Workers, each behind a pipe. A `ProcessPoolExecutor` would lose every job with one worker."""

    def __init__(self) -> None:
        self._context = multiprocessing.get_context("spawn")
        self._processes: dict[Connection, BaseProcess] = {}
        self._jobs: dict[Connection, Job] = {}
        # The workers' temporary files go here, since a killed one cannot clear up after itself.
        self._scratch = tempfile.mkdtemp(prefix="fieldgym-")

    @property
    def busy(self) -> int:
        return len(self._jobs)

    def submit(self, job: Job) -> None:
        idle = [pipe for pipe in self._processes if pipe not in self._jobs]
        pipe = idle[0] if idle else self._start_worker()
        self._jobs[pipe] = job
        with contextlib.suppress(OSError):  # `next_outcome` notices a dead worker
            pipe.send(job)

    def next_outcome(self) -> tuple[Job, Files | Exception | None]:
        """Wait for a job to end. Its outcome is `None` if its worker died."""
        while True:
            pipe = cast(Connection, multiprocessing.connection.wait(list(self._jobs))[0])
            try:
                received = pipe.recv()
            except (EOFError, OSError):
                self._processes.pop(pipe).join()
                return self._jobs.pop(pipe), None
            if not isinstance(received, str):
                return self._jobs.pop(pipe), received
            warnings.warn(received, stacklevel=1)  # a job that is still running has warned

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
            process.join()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _start_worker(self) -> Connection:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(target=_serve, args=(theirs, self._scratch), daemon=True)
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours


def _serve(pipe: Connection, scratch: str) -> None:
    """A worker's life: answer jobs until the sweep ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    print_warnings_plainly()
    tempfile.tempdir = scratch
    threading.Thread(target=_die_with_parent, args=(scratch,), daemon=True).start()
    with contextlib.suppress(EOFError, OSError), warnings_sent(pipe.send):
        while True:
            pipe.send(answer(pipe.recv()))
    shutil.rmtree(scratch, ignore_errors=True)


def _die_with_parent(scratch: str) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
