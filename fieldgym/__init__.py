"""MuJoCo reinforcement-learning environments for field robotics. The import registers their ids."""

import importlib
from typing import TYPE_CHECKING, Any

from fieldgym import _moved
from fieldgym.envs.core.registry import lookup as _lookup
from fieldgym.envs.core.registry import register, register_view
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.envs.core.layout import Channel, ImageChannel
    from fieldgym.envs.core.task import Outcome, Task, TaskConfig
    from fieldgym.envs.core.vector import TaskVectorEnv
    from fieldgym.envs.core.view import View
    from fieldgym.envs.wrappers.comms_limited import CommsLimited
    from fieldgym.envs.wrappers.vector_comms_limited import VectorCommsLimited
    from fieldgym.io.config import Config, setting
    from fieldgym.sim.snapshot import Snapshot

_moved.install()

__version__ = "0.2.0"
__all__ = [
    "Channel",
    "CommsLimited",
    "Config",
    "ImageChannel",
    "InputError",
    "Outcome",
    "Snapshot",
    "Task",
    "TaskConfig",
    "VectorCommsLimited",
    "View",
    "make_team_vec",
    "register",
    "register_view",
    "setting",
]

# Imported on first use: MuJoCo and Numba take a second to load.
_LAZY = {
    "Channel": "envs.core.layout",
    "CommsLimited": "envs.wrappers.comms_limited",
    "Config": "io.config",
    "ImageChannel": "envs.core.layout",
    "Outcome": "envs.core.task",
    "Snapshot": "sim.snapshot",
    "Task": "envs.core.task",
    "TaskConfig": "envs.core.task",
    "VectorCommsLimited": "envs.wrappers.vector_comms_limited",
    "View": "envs.core.view",
    "setting": "io.config",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'fieldgym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fieldgym.{_LAZY[name]}"), name)


def make_team_vec(id: str, num_envs: int = 1, **keywords: Any) -> "TaskVectorEnv":
    """A vector environment of a team task, with arrays of shape (worlds, agents, ...).

    Args:
        id: the registered id.
        num_envs: the number of worlds.
        keywords: those of `gym.make_vec`; `max_cycles`, as in PettingZoo; and `shared_reward=True`,
            for one reward per world, the mean over its agents.
    """
    from fieldgym.envs.core.vector import SharedRewardVectorEnv, TaskVectorEnv

    if not _lookup(id).team:
        raise InputError(f"{id} has one agent: use gymnasium.make_vec")
    kind = SharedRewardVectorEnv if keywords.pop("shared_reward", False) else TaskVectorEnv
    steps = keywords.pop("max_cycles", keywords.pop("max_episode_steps", None))
    return kind(id, num_envs, max_episode_steps=steps, **keywords)
