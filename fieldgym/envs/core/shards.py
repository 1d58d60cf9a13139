"""A batch cut into shards, each a `Runner` in a process of its own.

MuJoCo's own threads share out only the physics. Here a core also runs the parts, the task and the
resets of its worlds. No world depends on another, so the results are those of a single runner.
"""

import contextlib
import itertools
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldgym.envs.core.runner import Runner, Setup, Step
from fieldgym.envs.core.task import Task, TaskConfig
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.workers import CAN_FORK, Worker, shared_array

# With fewer worlds for each core, a task's fixed cost per step outweighs the gain.
_FEWEST_WORLDS = 8
# On two cores, MuJoCo's threads do as well or better: they balance the load, which shards do not.
_FEWEST_SHARDS = 3

#: A shard's `info`. `None` stands for values that it has written to the shared arrays.
_Info = dict[str, np.ndarray | None]


def worth_sharding(setup: Setup, count: int, threads: int) -> bool:
    """Whether `count` worlds run faster as `threads` shards than on MuJoCo's threads."""
    is_allowed = CAN_FORK and setup.entry.task_class().runs_in_workers
    return is_allowed and threads >= _FEWEST_SHARDS and count >= _FEWEST_WORLDS * threads


class _Board:
    """The arrays over all worlds through which actions go out and results come back."""

    def __init__(self, count: int, example: Step, action: Floats) -> None:
        def like(values: np.ndarray) -> np.ndarray:
            return shared_array((count, *values.shape[1:]), values.dtype)

        self.action = like(action)
        self.results = [like(values) for values in example[:4]]
        self.info = {name: like(values) for name, values in example.info.items()}


class _Shard:
    """A runner and its rows of the shared arrays. Its methods take its own worlds' indices."""

    def __init__(self, runner: Runner, rows: slice, whole: "Shards") -> None:
        self._runner = runner
        self._rows = rows
        self._board = whole.board
        self._clocks = (whole.episode_seed, whole.ended, whole.steps, whole.observation)
        self._pictures = whole.pictures

    def reset(self, ids: Ints, seeds: Ints) -> _Info:
        return self._post(self._runner.reset(ids, seeds))

    def step(self, max_steps: int | None) -> _Info:
        self._runner.setup.max_steps = max_steps
        return self._post(self._runner.step(self._board.action[self._rows].copy()))

    def load(self, arrays: Mapping[str, np.ndarray], ids: Ints, seeds: Ints | None) -> None:
        self._runner.load(arrays, ids, seeds)
        self._post_clocks()

    def save(self, ids: Ints, names: Sequence[str]) -> dict[str, np.ndarray]:
        self._runner.worlds.hold_model_fields(names)
        return self._runner.save(ids)

    def configure(self, config: TaskConfig) -> None:
        self._runner.configure(config)

    def drawn(self) -> dict[str, Floats]:
        return self._runner.drawn()

    def true_state(self) -> Floats:
        return self._runner.true_state()

    def engine_seconds(self) -> float:
        return self._runner.engine_seconds()

    def _post(self, step: Step) -> _Info:
        self._post_clocks()
        for shared, values in zip(self._board.results, step[:4], strict=True):
            shared[self._rows] = values
        info: _Info = {}
        for name, values in step.info.items():
            slot = self._board.info.get(name)
            if slot is None or slot.dtype != values.dtype:
                info[name] = values
            else:
                slot[self._rows] = values
                info[name] = None
        return info

    def _post_clocks(self) -> None:
        runner = self._runner
        own = (runner.episode_seed, runner.ended, runner.steps, runner.observation)
        for shared, values in zip(self._clocks, own, strict=True):
            shared[self._rows] = values
        for name, shared in self._pictures.items():
            shared[self._rows] = runner.pictures[name]


class Shards:
    """Offers what a `Runner` offers the engine. The first shard runs in this process.

    The other processes start at the first call that needs them.

    Args:
        setup: the task and its settings.
        count: N, the number of worlds in all.
        shards: the number of processes, this one included.
    """

    def __init__(self, setup: Setup, count: int, shards: int) -> None:
        self.setup = setup
        edges = [count * number // shards for number in range(shards + 1)]
        self._rows = [slice(start, stop) for start, stop in itertools.pairwise(edges)]
        self._first = Runner(setup, edges[1], 1)
        self.blueprint: Task[Any] = self._first.task
        self.observations = self._first.observations
        self.actions = self._first.actions
        self.form = self._first.form

        self.episode_seed = shared_array((count,), np.int64)
        self.episode_seed[:] = -1
        self.ended = shared_array((count,), bool)
        self.steps = shared_array((count,), np.int64)
        self.observation = shared_array((count, *self._first.observation.shape[1:]), np.float32)
        self.pictures = {
            name: shared_array((count, *values.shape[1:]), values.dtype)
            for name, values in self._first.pictures.items()
        }

        self.is_forked_copy = False
        self._at_fork: dict[str, np.ndarray] | None = None
        self._workers: list[Worker] = []
        self._lock = threading.RLock()

    @property
    def has_started(self) -> bool:
        return bool(self._workers)

    def reset(self, ids: Ints, seeds: Ints) -> Step:
        arguments = [(own, seeds[chosen]) for own, chosen in self._split(ids)]
        return self._gather(self._call_each("reset", arguments))

    def step(self, action: Floats) -> Step:
        self.board.action[...] = action
        return self._gather(self._call_all("step", self.setup.max_steps))

    def save(self, ids: Ints) -> dict[str, np.ndarray]:
        if self._at_fork is not None:
            return {name: values[ids] for name, values in self._at_fork.items()}
        split = self._split(ids)
        pieces = self._call_each("save", [(own, ()) for own, _ in split])
        names = sorted({name for piece in pieces for name in piece})
        if any(len(piece) < len(names) for piece in pieces):  # only some have varied a field yet
            pieces = self._call_each("save", [(own, names) for own, _ in split])
        order = np.argsort(np.concatenate([chosen for _, chosen in split]))
        return {name: np.concatenate([piece[name] for piece in pieces])[order] for name in names}

    def load(self, arrays: Mapping[str, np.ndarray], ids: Ints, seeds: Ints | None = None) -> None:
        is_one_world = len(arrays["state"]) == 1
        arguments = []
        for own, chosen in self._split(ids):
            rows = slice(None) if is_one_world else chosen
            piece = {name: values[rows] for name, values in arrays.items()}
            arguments.append((piece, own, None if seeds is None else seeds[chosen]))
        self._call_each("load", arguments)

    def configure(self, config: TaskConfig) -> None:
        self._first.configure(config)  # which refuses it, if any would
        if self.has_started:
            self._call_all("configure", config)

    def obstacles(self) -> list[str]:
        return self._first.obstacles()

    def drawn(self) -> dict[str, Floats]:
        if not self.setup.config.ranges():
            return {}
        pieces = self._call_all("drawn")
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

    def true_state(self) -> Floats:
        return np.concatenate(self._call_all("true_state"))

    def engine_seconds(self) -> float:
        return float(np.mean(self._call_all("engine_seconds")))

    def close(self) -> None:
        """End the other processes."""
        _running.discard(self)
        for worker in self._workers:
            worker.close()

    def prepare_for_fork(self) -> None:
        """Fetch every world, since a forked copy of this process cannot reach the workers."""
        self._lock.acquire()
        with contextlib.suppress(ChildProcessError):  # its next call says that a worker has died
            self._at_fork = self.save(np.arange(len(self.ended)))

    def finish_fork(self, in_child: bool) -> None:
        self._lock.release()
        if in_child:
            self.is_forked_copy = True
            self.close()
        else:
            self._at_fork = None

    def _start(self) -> None:
        first = self._first
        # One reset and step here compile the kernels once for all, and show what a step returns.
        everyone = first.worlds.all
        untouched = first.save(everyone)
        example = first.reset(everyone, everyone)
        action = np.zeros((*example.reward.shape, self.actions.size))
        self.board = _Board(len(self.ended), first.step(action), action)
        first.load(untouched, everyone)
        self._local = _Shard(first, self._rows[0], self)
        _forking.on_purpose = True
        try:
            self._workers = [self._fork(rows) for rows in self._rows[1:]]
        finally:
            _forking.on_purpose = False
        _running.add(self)

    def _fork(self, rows: slice) -> Worker:
        def make() -> _Shard:
            count = rows.stop - rows.start
            inherited = self._first
            runner = inherited if count == inherited.worlds.count else Runner(self.setup, count, 1)
            return _Shard(runner, rows, self)

        return Worker(make)

    def _split(self, ids: Ints) -> list[tuple[Ints, Ints]]:
        """For each shard: its own indices of its worlds among `ids`, and their places in `ids`."""
        split: list[tuple[Ints, Ints]] = []
        for rows in self._rows:
            chosen = np.flatnonzero((ids >= rows.start) & (ids < rows.stop))
            split.append((ids[chosen] - rows.start, chosen))
        return split

    def _call_all(self, method: str, *arguments: Any) -> list[Any]:
        return self._call_each(method, [arguments] * len(self._rows))

    def _call_each(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        with self._lock:
            if not self.has_started:
                self._start()
            for worker, own in zip(self._workers, arguments[1:], strict=True):
                worker.ask(method, *own)
            local = getattr(self._local, method)(*arguments[0])
            return [local, *(worker.answer() for worker in self._workers)]

    def _gather(self, infos: list[_Info]) -> Step:
        info = {}
        for name in infos[0]:
            pieces = [each[name] for each in infos]
            if all(piece is None for piece in pieces):
                info[name] = self.board.info[name].copy()
            else:
                info[name] = np.concatenate(
                    [
                        self.board.info[name][rows] if piece is None else piece
                        for piece, rows in zip(pieces, self._rows, strict=True)
                    ]
                )
        observation, reward, terminated, truncated = (each.copy() for each in self.board.results)
        pictures = {name: values.copy() for name, values in self.pictures.items()}
        return Step(observation, reward, terminated, truncated, info, pictures)


class _Forking(threading.local):
    """What this thread's fork is about."""

    on_purpose = False  # it starts a worker, which never touches another batch
    prepared: Sequence[Shards] = ()


_forking = _Forking()
_running: weakref.WeakSet[Shards] = weakref.WeakSet()


def _before_fork() -> None:
    _forking.prepared = []
    for shards in () if _forking.on_purpose else list(_running):
        _forking.prepared.append(shards)
        shards.prepare_for_fork()


def _after_fork(in_child: bool) -> None:
    for shards in _forking.prepared:
        shards.finish_fork(in_child)
    _forking.prepared = ()


if CAN_FORK:
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
