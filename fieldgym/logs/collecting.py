"""Running a policy in a batch until a dataset holds enough episodes."""

import itertools
import threading
import time
from collections.abc import Callable

import numpy as np

from fieldgym.agents import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.seeds import training_seed
from fieldgym.io.interrupts import on_interrupt
from fieldgym.io.text import MEGABYTE
from fieldgym.logs.dataset import DatasetWriter
from fieldgym.logs.recording import Recorder, Trajectory

# Finished episodes wait in memory until one of these is reached.
_COMMIT_SECONDS, _COMMIT_BYTES = 2.0, 4 * MEGABYTE


def collect(
    writer: DatasetWriter,
    engine: Engine,
    policy: Policy,
    recorder: Recorder,
    episodes: int,
    seed: int,
    on_progress: Callable[[int], None],
) -> None:
    """Record those of episodes 0 to `episodes - 1` that the dataset lacks, each to its end.

    Ctrl-C and SIGTERM commit the finished ones, then raise `KeyboardInterrupt`.
    """
    unfinished, started = (
        set(writer.progress.get("unfinished", ())),
        writer.progress.get("started", 0),
    )
    queue = itertools.chain(
        sorted(each for each in unfinished if each < episodes), range(started, episodes)
    )
    first, playing = training_seed(seed, "collect"), np.full(engine.count, -1)
    finished: list[Trajectory] = []
    stop, committed_at, waiting_bytes = threading.Event(), time.monotonic(), 0

    def restart(worlds: np.ndarray) -> np.ndarray:
        """A world for which no episode is left gets the number -1, and only fills the batch."""
        nonlocal started
        playing[worlds] = [next(queue, -1) for _ in worlds]
        unfinished.update(playing[playing >= 0].tolist())
        started = max(started, int(playing.max()) + 1)
        step = engine.reset(worlds, (first + np.maximum(playing, 0)).tolist())
        policy.reset(worlds)
        recorder.start(step, worlds)
        return step.observation[worlds]

    def commit() -> None:
        nonlocal committed_at, waiting_bytes
        writer.progress = {"started": started, "unfinished": sorted(unfinished)}
        writer.commit(finished)
        finished.clear()
        committed_at, waiting_bytes = time.monotonic(), 0

    with on_interrupt(stop.set):
        observation = restart(engine.worlds.all)
        try:
            while playing.max() >= 0 and not stop.is_set():
                action = policy(observation)
                step = engine.step(action)
                recorder.add(action, step, np.flatnonzero(playing >= 0))
                observation, ended = (
                    step.observation,
                    np.flatnonzero(step.terminated | step.truncated),
                )
                for world in ended[playing[ended] >= 0].tolist():
                    finished.append(recorder.take(world, step))
                    unfinished.remove(playing[world])
                    waiting_bytes += sum(values.nbytes for values in finished[-1].arrays.values())
                if len(ended):
                    observation[ended] = restart(ended)
                if (
                    waiting_bytes > _COMMIT_BYTES
                    or time.monotonic() - committed_at > _COMMIT_SECONDS
                ):
                    commit()
                on_progress(writer.episodes + len(finished))
        finally:
            commit()
    if stop.is_set():
        raise KeyboardInterrupt
