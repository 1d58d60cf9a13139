"""From the name of a policy to the policy."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from fieldgym.agents.network import FILE_NAME, Network, NetworkPolicy
from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import Entry, resolve
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import PathLike

_WEIGHTS = Path(__file__).parent / "weights"


def load(policy: PathLike, env: Any, seed: int = 0) -> Policy:
    """A policy for an environment of any face, wrapped or not.

    `policy` is "scripted", "pretrained", "random" (which uses `seed`), "idle", a run or checkpoint folder,
    an exported `.npz` file, a mission's `.toml` file, or "module:name". That name is a `Policy` subclass, or a
    function from a (rows, observation size) array to a (rows, action size) array.
    """
    engine, name = _engine_of(env), os.fspath(policy)
    scripted = engine.entry.scripted
    if name == "random":
        return _Random(engine, seed)
    if name == "idle":
        return _Function(engine, lambda rows: np.zeros((len(rows), engine.actions.size)), name)
    if name == "scripted" and scripted is not None:
        return resolve(scripted)(engine)
    if name.lower().endswith(".toml"):
        if not hasattr(resolve(scripted), "from_mission"):
            raise InputError(f"{engine.entry.id} does not run mission files such as {name}")
        return resolve(scripted).from_mission(engine, name)
    if path := network_file(name, engine.entry):
        return NetworkPolicy(engine, Network.load(path), name)
    if re.fullmatch(r"[\w.]+:[\w.]+", name):
        return _imported(name, engine)
    if os.sep in name or "." in name:
        raise InputError(f"policy {name}: no such file or folder")
    error = unknown("policy", name, shipped(engine.entry))
    raise InputError(f"{error} Or give a run folder, a .npz file or module:callable.")


def shipped(entry: Entry) -> list[str]:
    """The names of the policies that come with a task."""
    present = {
        "scripted": entry.scripted is not None,
        "pretrained": network_file("pretrained", entry),
    }
    return [name for name, there in present.items() if there] + ["random", "idle"]


def network_file(policy: str, entry: Entry | None = None) -> Path | None:
    """The file of a trained policy, or `None` if `policy` names another kind."""
    if policy == "pretrained":
        if entry is None or not entry.id.startswith("fieldgym/"):
            return None
        path = _WEIGHTS / f"{entry.name}.npz"
        return path if path.exists() else None
    path = Path(policy).expanduser()
    if (
        policy in ("", "scripted", "random", "idle")
        or path.suffix.lower() == ".toml"
        or not path.exists()
    ):
        return None
    if path.suffix.lower() == ".onnx":
        raise InputError(
            f"{policy}: ONNX is for other runtimes; give the run folder or a .npz file"
        )
    if path.is_dir() and not (path / FILE_NAME).exists():
        raise InputError(
            f"{policy} has no {FILE_NAME}: it is not a run folder, or has no checkpoint yet"
        )
    return path / FILE_NAME if path.is_dir() else path


def _engine_of(env: Any) -> Engine:
    engine = (
        env if isinstance(env, Engine) else getattr(getattr(env, "unwrapped", env), "engine", None)
    )
    if not isinstance(engine, Engine):
        raise InputError(
            f"{type(env).__name__} is not a fieldgym environment: use gym.make, or gym.make_vec in its default mode"
        )
    return engine


def _imported(name: str, engine: Engine) -> Policy:
    try:
        target = resolve(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the policy {name}: {error}") from None
    if isinstance(target, type) and issubclass(target, Policy):
        return target(engine)
    if not callable(target):
        raise InputError(f"the policy {name} is neither a function nor a Policy subclass")
    return _Function(engine, target, name)


class _Random(Policy):
    def __init__(self, engine: Engine, seed: int) -> None:
        super().__init__(engine)
        self._generator = np.random.default_rng(seed)

    def act(self, observation: np.ndarray) -> np.ndarray:
        return self._generator.uniform(-1, 1, (len(observation), self.action_size))


class _Function(Policy):
    def __init__(self, engine: Engine, function: Callable[[np.ndarray], Any], name: str) -> None:
        super().__init__(engine)
        self._function, self._name = function, name

    def act(self, observation: np.ndarray) -> np.ndarray:
        action, shape = (
            np.asarray(self._function(observation)),
            (len(observation), self.action_size),
        )
        if action.shape != shape:
            raise InputError(
                f"{self._name} must return one action for each row, shape {shape}, not {action.shape}"
            )
        return action
