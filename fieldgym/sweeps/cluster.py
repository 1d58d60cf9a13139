"""Running jobs on a Ray cluster. The job of a worker that dies runs again."""

import contextlib
import logging
import os
import socket
import urllib.parse
import warnings
from collections.abc import Sequence

from fieldgym.io.errors import InputError
from fieldgym.sweeps.jobs import Files, Job
from fieldgym.sweeps.workers import RETRIES, Finished, answer, keeps_dying, warnings_sent

_CONNECT_SECONDS = 5.0
# Ray's servers speak gRPC, and so answer this with a frame whose fourth byte is its type.
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_HTTP2_SETTINGS_TYPE = b"\4"


def run_on_ray(jobs: Sequence[Job], address: str) -> Finished:
    """Each job with its files, as it finishes on one CPU of the running cluster at `address`."""
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"cannot join the Ray cluster at {address}: {cause}") from None
    try:
        remote_answer = ray.remote(num_cpus=1, max_retries=RETRIES)(_answer_and_warnings)
        running = {remote_answer.remote(job): job for job in jobs}
        while running:
            (done,), _ = ray.wait(list(running))
            job = running.pop(done)
            try:
                outcome, remarks = ray.get(done)
            except ray.exceptions.RayTaskError as error:
                raise InputError(
                    f"a Ray worker cannot run fieldgym ({error.cause}): install it on every node"
                ) from None
            except ray.exceptions.RayError:
                raise keeps_dying(job) from None
            for remark in remarks:
                warnings.warn(remark, stacklevel=1)
            if isinstance(outcome, Exception):
                raise outcome
            yield job, outcome
    finally:
        ray.shutdown()


def require_reachable(address: str) -> None:
    """Refuse an address at which no cluster answers. Ray itself would retry for minutes."""
    if address == "auto":
        return
    host_and_port = _host_and_port(address)
    uses_tls = os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true")
    try:
        with socket.create_connection(host_and_port, _CONNECT_SECONDS) as connection:
            if not uses_tls:
                connection.sendall(_HTTP2_GREETING)
                if connection.recv(4, socket.MSG_WAITALL)[3:] != _HTTP2_SETTINGS_TYPE:
                    raise OSError("something else listens there")
    except OSError as error:
        raise InputError(
            f"no Ray cluster answers at {address} ({error.strerror or error}). "
            "Give the address that `ray start --head` printed."
        ) from None


def _answer_and_warnings(job: Job) -> tuple[Files | Exception, list[str]]:
    """What a Ray worker prints is not shown, so its warnings come back with its answer."""
    remarks: list[str] = []
    with warnings_sent(remarks.append):
        return answer(job), remarks


def _host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise InputError(f"--ray takes HOST:PORT, ray://HOST:PORT or auto, got {address!r}")
