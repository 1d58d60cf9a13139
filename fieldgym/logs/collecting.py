"""Running a policy in a batch until a dataset holds enough episodes."""

import itertools
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from fieldgym.agents import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.seeds import training_seed
from fieldgym.io.interrupts import on_interrupt
from fieldgym.io.text import MEGABYTE
from fieldgym.logs.dataset import DatasetWriter
from fieldgym.logs.recording import Recorder, Trajectory
from fieldgym.sim.arrays import Ints

# Finished episodes wait in memory until one of these is reached.
_COMMIT_SECONDS = 2.0
_COMMIT_BYTES = 4 * MEGABYTE

_NO_EPISODE = -1  # the number of a world for which none is left, and which only fills the batch


def collect(
    writer: DatasetWriter,
    engine: Engine,
    policy: Policy,
    recorder: Recorder,
    episodes: int,
    seed: int,
    on_progress: Callable[[int], None],
) -> None:
    """Record those of episodes 0 to `episodes - 1` that a dataset lacks, each to its end.

    Ctrl-C and SIGTERM commit the finished ones, then raise `KeyboardInterrupt`.

    Args:
        writer: the dataset, `opened`.
        engine: the batch to play in.
        policy: one that was loaded for that batch.
        recorder: one that was made for that batch.
        episodes: how many the dataset is to hold.
        seed: chooses the episodes.
        on_progress: is told the number of finished episodes after each step.
    """
    stop = threading.Event()
    with on_interrupt(stop.set):
        collection = _Collection(writer, engine, policy, recorder, episodes, seed)
        try:
            while collection.is_playing and not stop.is_set():
                collection.step()
                if collection.commit_is_due:
                    collection.commit()
                on_progress(collection.episodes)
        finally:
            collection.commit()
    if stop.is_set():
        raise KeyboardInterrupt


class _Collection:
    """Hands numbered episodes to the worlds, and keeps the finished ones until a commit."""

    def __init__(
        self,
        writer: DatasetWriter,
        engine: Engine,
        policy: Policy,
        recorder: Recorder,
        episodes: int,
        seed: int,
    ) -> None:
        self._writer = writer
        self._engine = engine
        self._policy = policy
        self._recorder = recorder
        self._first_seed = training_seed(seed, "collect")

        # Every number below `_started` is either recorded or among the unfinished.
        self._started: int = writer.progress.get("started", 0)
        self._unfinished: set[int] = set(writer.progress.get("unfinished", ()))
        again = sorted(number for number in self._unfinished if number < episodes)
        self._queue = itertools.chain(again, range(self._started, episodes))
        self._playing = np.full(engine.count, _NO_EPISODE)

        self._finished: list[Trajectory] = []
        self._finished_bytes = 0
        self._committed_at = time.monotonic()
        self._observation = self._restart(np.arange(engine.count))

    @property
    def episodes(self) -> int:
        return self._writer.episodes + len(self._finished)

    @property
    def is_playing(self) -> bool:
        return bool((self._playing != _NO_EPISODE).any())

    @property
    def commit_is_due(self) -> bool:
        waited = time.monotonic() - self._committed_at
        return self._finished_bytes > _COMMIT_BYTES or waited > _COMMIT_SECONDS

    def step(self) -> None:
        action = self._policy(self._observation)
        step = self._engine.step(action)
        is_recorded = self._playing != _NO_EPISODE
        self._recorder.add(action, step, np.flatnonzero(is_recorded))
        self._observation = self._engine.present(step)

        ended = step.terminated | step.truncated
        for world in np.flatnonzero(ended & is_recorded).tolist():
            trajectory = self._recorder.take(world, step)
            self._finished.append(trajectory)
            self._finished_bytes += trajectory.size
            self._unfinished.remove(self._playing[world])
        if ended.any():
            self._observation = self._restart(np.flatnonzero(ended))

    def commit(self) -> None:
        self._writer.progress = {"started": self._started, "unfinished": sorted(self._unfinished)}
        self._writer.commit(self._finished)
        self._finished.clear()
        self._finished_bytes = 0
        self._committed_at = time.monotonic()

    def _restart(self, worlds: Ints) -> Any:
        """Start the next episodes in some worlds, and return the observation of all."""
        for world in worlds:
            number = next(self._queue, _NO_EPISODE)
            self._playing[world] = number
            if number != _NO_EPISODE:
                self._unfinished.add(number)
                self._started = max(self._started, number + 1)
        seeds = self._first_seed + np.maximum(self._playing, 0)
        start = self._engine.reset(worlds, seeds.tolist())
        self._policy.reset(worlds)
        self._recorder.start(start, worlds)
        return self._engine.present(start)
