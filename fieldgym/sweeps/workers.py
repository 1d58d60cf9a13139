"""Running jobs on this machine's cores or on a Ray cluster. Either way, the job of a worker that dies runs again."""

import collections
import contextlib
import logging
import multiprocessing
import multiprocessing.connection
import os
import shutil
import signal
import socket
import tempfile
import threading
import traceback
import urllib.parse
from collections.abc import Generator, Sequence
from typing import Any

from fieldgym.io.errors import InputError, MissingDependencyError
from fieldgym.sweeps.jobs import Job, run_job

Finished = Generator[tuple[Job, dict[str, bytes]], None, None]

_RETRIES = 3
_CONNECT_SECONDS = 5.0
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_HTTP2_SETTINGS = b"\4"


def run_here(jobs: Sequence[Job], workers: int) -> Finished:
    """Each job with its files, as it finishes. A `ProcessPoolExecutor` would lose every job with one worker."""
    context, waiting = multiprocessing.get_context("spawn"), collections.deque(jobs)
    processes: dict[Any, Any] = {}
    busy: dict[Any, Job] = {}
    deaths: collections.Counter[str] = collections.Counter()
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    scratch = tempfile.mkdtemp(prefix="fieldgym-")  # a killed worker cannot clear up after itself
    try:
        while waiting or busy:
            while len(processes) < min(workers, len(waiting) + len(busy)):
                ours, theirs = context.Pipe()
                processes[ours] = context.Process(
                    target=_serve, args=(theirs, scratch), daemon=True
                )
                processes[ours].start()
                theirs.close()
            for pipe in [each for each in processes if each not in busy][: len(waiting)]:
                busy[pipe] = waiting.popleft()
                with contextlib.suppress(OSError):  # a dead worker is noticed below
                    pipe.send(busy[pipe])
            ready: list[Any] = multiprocessing.connection.wait(list(busy))
            for pipe in ready:
                job = busy.pop(pipe)
                try:
                    answer = pipe.recv()
                except (EOFError, OSError):
                    processes.pop(pipe).join()
                    deaths[job.name] += 1
                    if deaths[job.name] > _RETRIES:
                        raise _keeps_dying(job) from None
                    waiting.appendleft(job)
                    continue
                if isinstance(answer, Exception):
                    raise answer
                yield job, answer
    finally:
        for process in processes.values():
            process.kill()
            process.join()
        shutil.rmtree(scratch, ignore_errors=True)


def run_on_ray(jobs: Sequence[Job], address: str) -> Finished:
    """The same on a running cluster, at one CPU for each job. Results come back through Ray's object store."""
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ImportError) as error:
        raise InputError(
            f"cannot join the Ray cluster at {address}: {str(error).strip().splitlines()[0]}"
        ) from None
    try:
        remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_answer)
        running = {remote.remote(job): job for job in jobs}
        while running:
            (done,), _ = ray.wait(list(running))
            job = running.pop(done)
            try:
                answer = ray.get(done)
            except ray.exceptions.RayTaskError as error:
                raise InputError(
                    f"a Ray worker cannot run fieldgym ({error.cause}): install it on every node"
                ) from None
            except ray.exceptions.RayError:
                raise _keeps_dying(job) from None
            if isinstance(answer, Exception):
                raise answer
            yield job, answer
    finally:
        ray.shutdown()


def require_reachable(address: str) -> None:
    """Ray itself would retry for minutes."""
    if address == "auto":
        return
    try:
        parts = urllib.parse.urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"--ray takes HOST:PORT, ray://HOST:PORT or auto, got {address!r}")
    try:
        with socket.create_connection((host, port), _CONNECT_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() not in ("1", "true"):
                connection.sendall(_HTTP2_GREETING)
                if connection.recv(4, socket.MSG_WAITALL)[3:] != _HTTP2_SETTINGS:
                    raise OSError("something else listens there")
    except OSError as error:
        raise InputError(
            f"no Ray cluster answers at {address} ({error.strerror or error}). "
            "Give the address that `ray start --head` printed."
        ) from None


def _answer(job: Job) -> dict[str, bytes] | Exception:
    try:
        return run_job(job)
    except (InputError, MissingDependencyError) as error:
        return error
    except OSError as error:  # such as a full disk
        return InputError(f"job {job.name} failed in its worker: {error}")
    except Exception:
        return RuntimeError(f"job {job.name} failed in its worker:\n{traceback.format_exc()}")


def _serve(pipe: Any, scratch: str) -> None:
    def die_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    tempfile.tempdir = scratch
    threading.Thread(target=die_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            pipe.send(_answer(pipe.recv()))
    shutil.rmtree(scratch, ignore_errors=True)


def _keeps_dying(job: Job) -> InputError:
    return InputError(
        f"the worker of job {job.name} died {_RETRIES + 1} times, perhaps for want of memory. "
        "Finished jobs are kept: run the same command to go on."
    )
