"""MuJoCo reinforcement-learning environments for field robotics. Importing this registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from fieldgym.envs.registry import lookup as _lookup
from fieldgym.envs.registry import register
from fieldgym.errors import InputError

if TYPE_CHECKING:
    from fieldgym.config import Config, setting
    from fieldgym.envs.comms_limited import CommsLimited
    from fieldgym.envs.layout import Channel
    from fieldgym.envs.task import Outcome, Task, TaskConfig
    from fieldgym.envs.vector import TaskVectorEnv
    from fieldgym.sim.snapshot import Snapshot

__version__ = "0.1.0"
__all__ = [
    "Channel",
    "CommsLimited",
    "Config",
    "InputError",
    "Outcome",
    "Snapshot",
    "Task",
    "TaskConfig",
    "make_team_vec",
    "register",
    "setting",
]

# Imported on first use: MuJoCo and Numba take a second to load.
_LAZY = {
    "Channel": "envs.layout",
    "CommsLimited": "envs.comms_limited",
    "Config": "config",
    "Outcome": "envs.task",
    "Snapshot": "sim.snapshot",
    "Task": "envs.task",
    "TaskConfig": "envs.task",
    "setting": "config",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'fieldgym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fieldgym.{_LAZY[name]}"), name)


def make_team_vec(id: str, num_envs: int = 1, **keywords: Any) -> "TaskVectorEnv":
    """A batch of a team task, with arrays of shape (worlds, agents, ...)."""
    from fieldgym.envs.vector import TaskVectorEnv

    if not _lookup(id).team:
        raise InputError(f"{id} has one agent: use gymnasium.make_vec")
    steps = keywords.pop("max_cycles", keywords.pop("max_episode_steps", None))
    return TaskVectorEnv(id, num_envs, max_episode_steps=steps, **keywords)
