"""The episodes in progress in a batch, kept until they end."""

import dataclasses
from typing import Any

import numpy as np

from fieldgym.envs.core.engine import Engine, Step
from fieldgym.envs.core.info import outcome_of
from fieldgym.io.errors import InputError

_FIRST_CAPACITY = 64  # steps


@dataclasses.dataclass(frozen=True)
class Trajectory:
    """One episode, with `arrays` named and nested as Minari stores them."""

    seed: int
    outcome: str
    arrays: dict[str, Any]

    @property
    def steps(self) -> int:
        return len(self.arrays["actions"])


class Recorder:
    """Tell it of every reset and step of an engine, and `take` an episode when it ends."""

    def __init__(self, engine: Engine, spikes: bool = False, contacts: bool = False) -> None:
        self._engine = engine
        self._columns: dict[
            str, np.ndarray
        ] = {}  # each (worlds, capacity, ...); row 0 is the reset
        self._touch = _Touch(engine, spikes, contacts) if spikes or contacts else None

    def start(self, step: Step, worlds: np.ndarray) -> None:
        self.add(
            np.zeros((*self._engine.lead, self._engine.actions.size), np.float32), step, worlds
        )

    def add(self, action: np.ndarray, step: Step, worlds: np.ndarray) -> None:
        """Note a step of the worlds with these indices. `action` must be `float32`, or it would not replay."""
        row = {
            "observations": step.observation,
            "actions": action,
            "rewards": step.reward.reshape(self._engine.count, -1).mean(axis=1),
            "terminations": step.terminated,
            "truncations": step.truncated,
        }
        row |= {
            f"infos/{name}": values for name, values in step.info.items() if name != "episode_seed"
        }
        if self._engine.task.agents:
            row["infos/agent_rewards"] = step.reward
        at = self._engine.task.steps[worlds]
        needed = at.max(initial=0) + 1
        for name, values in row.items():
            if name not in self._columns:
                self._columns[name] = np.zeros(
                    (len(values), _FIRST_CAPACITY, *values.shape[1:]), values.dtype
                )
            column = self._columns[name]
            if column.shape[1] < needed:
                column = self._columns[name] = np.concatenate(
                    [column, np.zeros_like(column)], axis=1
                )
            column[worlds, at] = values[worlds]
        if self._touch:
            self._touch.add(worlds)

    def take(self, world: int, last: Step) -> Trajectory:
        end = int(self._engine.task.steps[world]) + 1
        arrays = {
            name: column[
                world, (name != "observations" and not name.startswith("infos/")) : end
            ].copy()
            for name, column in self._columns.items()
        }
        if self._touch:
            arrays |= self._touch.take(world)
        return Trajectory(
            int(self._engine.episode_seed[world]), outcome_of(last.info, world), arrays
        )


class _Touch:
    """A skin's spikes and contact lists."""

    def __init__(self, engine: Engine, spikes: bool, contacts: bool) -> None:
        from fieldgym.physics.skin import ContactStream, Skin

        skins = [part for part in engine.task.parts if isinstance(part, Skin)]
        if not skins:
            raise InputError(f"{engine.entry.id} has no skin: leave out --spikes and --contacts")
        self._task, self._skin, self._wanted = engine.task, skins[0], (spikes, contacts)
        self._streams = [ContactStream(self._skin, world=world) for world in range(engine.count)]
        self._spikes: list[list[np.ndarray]] = [[] for _ in self._streams]
        self._lines: list[list[str]] = [[] for _ in self._streams]

    def add(self, worlds: np.ndarray) -> None:
        from fieldgym.physics.skin import ContactStream, to_bottle

        spikes, contacts = self._wanted
        for world in worlds.tolist():
            steps = int(self._task.steps[world])
            if not steps:
                self._spikes[world], self._lines[world] = [], []
                self._streams[world] = ContactStream(self._skin, world=world)
            elif spikes:
                self._spikes[world].append(
                    self._skin.spike_stream(world, (steps - 1) * self._task.dt)
                )
            if contacts:
                self._lines[world].append(to_bottle(self._streams[world].read()))

    def take(self, world: int) -> dict[str, np.ndarray]:
        spikes, contacts = self._wanted
        arrays = {"infos/skin_contacts": np.array(self._lines[world], object)} if contacts else {}
        if spikes:
            stream = np.concatenate(self._spikes[world])
            arrays |= {f"infos/spikes/{name}": stream[name] for name in stream.dtype.names or ()}
        return arrays
