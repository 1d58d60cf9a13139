"""The table of task ids. It imports no task, so that `import fieldgym` stays quick."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from fieldgym.io.errors import InputError, unknown

if TYPE_CHECKING:
    from fieldgym.envs.core.task import Task, TaskConfig

DIFFICULTIES = ("easy", "standard", "hard")


@dataclasses.dataclass(frozen=True)
class Entry:
    """A registered task. Each of its classes may be a "module:name" string that leads to it."""

    id: str
    task: Any
    scripted: Any = None
    team: bool = False
    summary: str = ""
    view: Any = "fieldgym.envs.core.plain_view:PlainView"
    baselines: Mapping[str, Any] = dataclasses.field(default_factory=dict, compare=False)
    #: The ids of other tasks whose trained policies run in this one too.
    kin: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The id without its namespace."""
        return self.id.rpartition("/")[2]

    def task_class(self) -> "type[Task[Any]]":
        return resolve(self.task)

    def make_config(
        self, difficulty: str = "standard", config: Any = None, **settings: Any
    ) -> "TaskConfig":
        """The difficulty's preset, then `config`, then top-level settings given as keywords."""
        if difficulty not in DIFFICULTIES:
            raise unknown("difficulty", difficulty, DIFFICULTIES)
        task = self.task_class()
        return (
            task.config_class().merged(task.presets.get(difficulty)).merged(config).merged(settings)
        )


_entries: dict[str, Entry] = {}


def register(
    id: str, task: Any, *, scripted: Any = None, team: bool = False, summary: str = ""
) -> None:
    """Give a task an id in Gymnasium or PettingZoo, and in the command line.

    Args:
        id: such as "mine/Crane-v0".
        task: a subclass of `Task`, or a "module:name" string that leads to one.
        scripted: likewise, the subclass of `agents.Policy` that "scripted" stands for.
        team: whether it has several agents, and so is a PettingZoo environment.
        summary: its line in `fieldgym list`.
    """
    _entries[id] = Entry(id, task, scripted, team, summary, _inherited_view(task))
    if team:
        import pettingzoo

        pettingzoo.register(
            "parallel", id, "fieldgym.envs.core.team:TeamEnv", kwargs={"task_id": id}
        )
    else:
        gym.register(
            id,
            entry_point="fieldgym.envs.core.single:TaskEnv",
            vector_entry_point="fieldgym.envs.core.vector:TaskVectorEnv",
            kwargs={"task_id": id},
        )


def register_view(id: str, view: Any) -> None:
    """Say how a task is drawn.

    Args:
        id: the id under which the task is registered.
        view: a subclass of `View`, or a "module:name" string that leads to one.
    """
    _entries[id] = dataclasses.replace(_entries[id], view=view)


def register_baselines(id: str, baselines: Mapping[str, Any]) -> None:
    """Give a task further shipped policies.

    Args:
        id: the id under which the task is registered.
        baselines: by name, a subclass of `agents.Policy`, or a "module:name" string for one.
    """
    _entries[id] = dataclasses.replace(_entries[id], baselines=dict(baselines))


def register_kin(ids: Sequence[str]) -> None:
    """Let tasks with the same channels run each other's trained and pretrained policies."""
    for id in ids:
        _entries[id] = dataclasses.replace(_entries[id], kin=tuple(one for one in ids if one != id))


def _inherited_view(task: Any) -> Any:
    """A subclass of a registered task is drawn as that task is."""
    views = {entry.task: entry.view for entry in _entries.values()}
    for base in task.__mro__ if isinstance(task, type) else ():
        for key in (base, f"{base.__module__}:{base.__name__}"):
            if key in views:
                return views[key]
    return Entry.view


def entries() -> list[Entry]:
    """Every registered task, in the order of registration."""
    return list(_entries.values())


def lookup(id: str) -> Entry:
    """The entry for an id, with or without its namespace. "module:id" imports that module."""
    module, _, id = id.rpartition(":")
    if module:
        try:
            importlib.import_module(module)
        except (ModuleNotFoundError, TypeError) as error:
            raise InputError(f"cannot import {module!r} to find {id!r}: {error}") from None
    names = {entry.name: entry for entry in reversed(_entries.values())}
    if id not in _entries and id not in names:
        raise unknown("environment", id, _entries if "/" in id else reversed(names))
    return _entries.get(id) or names[id]


def resolve(target: Any) -> Any:
    """The object that "module:name" leads to. Anything else is returned as it is."""
    return pkgutil.resolve_name(target) if isinstance(target, str) else target
