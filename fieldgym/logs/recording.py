"""The episodes in progress in a batch, kept until they end."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldgym.envs.core.engine import Engine, Step
from fieldgym.envs.core.info import outcome_of
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints

#: Arrays of any type, named and nested as Minari stores them, such as "infos/is_success".
Arrays = dict[str, NDArray[Any]]

_FIRST_CAPACITY = 64  # steps
# What a reset does not have. Observations and infos have one entry more than these.
_OF_STEPS_ONLY = ("actions", "rewards", "terminations", "truncations")


@dataclasses.dataclass(frozen=True)
class Trajectory:
    """One episode.

    Attributes:
        seed: the seed that replays it.
        outcome: "success", "timeout", "sim_error", or one of the task's causes of failure.
        arrays: what happened, with time on the first axis.
    """

    seed: int
    outcome: str
    arrays: Arrays

    @property
    def steps(self) -> int:
        return len(self.arrays["actions"])

    @property
    def size(self) -> int:
        """Bytes in memory."""
        return sum(values.nbytes for values in self.arrays.values())


class Recorder:
    """Tell it of every reset and step of an engine, and `take` an episode when it ends.

    Args:
        engine: the batch to record.
        spikes: whether to add its skin's spikes.
        contacts: whether to add its skin's contact lists.
    """

    def __init__(self, engine: Engine, spikes: bool = False, contacts: bool = False) -> None:
        self._engine = engine
        self._columns: Arrays = {}  # each (worlds, capacity, ...), where entry 0 is the reset
        # Pictures are too large for columns, in which every world has room for the longest episode.
        self._pictures: list[list[Arrays]] = [[] for _ in range(engine.count)]
        self._touch = _Touch(engine, spikes, contacts) if spikes or contacts else None

    def start(self, step: Step, worlds: Ints) -> None:
        """Note a reset of the worlds with these indices."""
        no_action = np.zeros((*self._engine.lead, self._engine.actions.size), np.float32)
        for world in worlds.tolist():
            self._pictures[world] = []
        self.add(no_action, step, worlds)

    def add(self, action: Floats, step: Step, worlds: Ints) -> None:
        """Note a step.

        Args:
            action: that of all worlds. It must be `float32`, or the episode would not replay.
            step: what the engine returned for it.
            worlds: the indices of the worlds to record.
        """
        positions = self._engine.steps[worlds]
        length = positions.max(initial=0) + 1
        for name, values in self._entries(action, step).items():
            self._column(name, values, length)[worlds, positions] = values[worlds]
        if step.pictures:
            for world in worlds.tolist():
                own = {name: values[world].copy() for name, values in step.pictures.items()}
                self._pictures[world].append(own)
        if self._touch:
            self._touch.add(worlds)

    def take(self, world: int, last: Step) -> Trajectory:
        """The episode that has just ended in a world, with the step `last`."""
        end = int(self._engine.steps[world]) + 1
        arrays = {}
        for name, column in self._columns.items():
            first = 1 if name in _OF_STEPS_ONLY else 0
            arrays[name] = column[world, first:end].copy()
        for channel in self._engine.image_channels:
            pictures = [each[channel.name] for each in self._pictures[world]]
            arrays[f"observations/{channel.name}"] = np.stack(pictures)
        if self._touch:
            arrays.update(self._touch.take(world))
        seed = int(self._engine.episode_seed[world])
        return Trajectory(seed, outcome_of(last.info, world), arrays)

    def _entries(self, action: Floats, step: Step) -> Arrays:
        entries: Arrays = {
            **self._vectors(step),
            "actions": action,
            "rewards": step.reward.reshape(self._engine.count, -1).mean(axis=1),
            "terminations": step.terminated,
            "truncations": step.truncated,
        }
        # `episode_seed` too, as `minari.combine_datasets` keeps infos but drops episodes' seeds.
        for name, values in step.info.items():
            entries[f"infos/{name}"] = values
        if self._engine.agents:
            entries["infos/agent_rewards"] = step.reward
        return entries

    def _vectors(self, step: Step) -> Arrays:
        """The observation but for its pictures. Minari keeps a dict as a group."""
        parts = self._engine.form.parts
        if not parts:
            return {"observations": step.observation}
        return {f"observations/{key}": step.observation[:, where] for key, where in parts.items()}

    def _column(self, name: str, like: NDArray[Any], length: int) -> NDArray[Any]:
        """The column for one kind of entry, with room for `length` of them in each world."""
        if name not in self._columns:
            shape = (len(like), _FIRST_CAPACITY, *like.shape[1:])
            self._columns[name] = np.zeros(shape, like.dtype)
        column = self._columns[name]
        if column.shape[1] < length:
            self._columns[name] = np.concatenate([column, np.zeros_like(column)], axis=1)
        return self._columns[name]


class _Touch:
    """A skin's spikes and contact lists."""

    def __init__(self, engine: Engine, spikes: bool, contacts: bool) -> None:
        from fieldgym.physics.skin import ContactStream, Skin

        skins = [part for part in engine.task.parts if isinstance(part, Skin)]
        if not skins:
            raise InputError(f"{engine.entry.id} has no skin: leave out --spikes and --contacts")
        self._task = engine.task
        self._skin = skins[0]
        self._wants_spikes = spikes
        self._wants_contacts = contacts
        self._streams = [ContactStream(self._skin, world=world) for world in range(engine.count)]
        self._spikes: list[list[NDArray[np.void]]] = [[] for _ in range(engine.count)]
        self._lines: list[list[str]] = [[] for _ in range(engine.count)]

    def add(self, worlds: Ints) -> None:
        from fieldgym.physics.skin import ContactStream, to_bottle

        for world in worlds.tolist():
            steps = int(self._task.steps[world])
            if steps == 0:
                self._spikes[world] = []
                self._lines[world] = []
                self._streams[world] = ContactStream(self._skin, world=world)
            elif self._wants_spikes:
                step_start = (steps - 1) * self._task.dt  # s
                self._spikes[world].append(self._skin.spike_stream(world, step_start))
            if self._wants_contacts:
                self._lines[world].append(to_bottle(self._streams[world].read()))

    def take(self, world: int) -> Arrays:
        arrays: Arrays = {}
        if self._wants_contacts:
            arrays["infos/skin_contacts"] = np.array(self._lines[world], object)
        if self._wants_spikes:
            stream = np.concatenate(self._spikes[world])
            for name in stream.dtype.names or ():
                arrays[f"infos/spikes/{name}"] = stream[name]
        return arrays
