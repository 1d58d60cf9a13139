"""From the name of a policy to the policy."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.agents.network import FILE_NAME, Network, NetworkPolicy
from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import Entry, resolve
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats

_WEIGHTS = Path(__file__).parent / "weights"
_IMPORT_PATH = re.compile(r"[\w.]+:[\w.]+")


@runtime_checkable
class Wrapper(Protocol):
    """What an environment of Gymnasium, PettingZoo or Stable-Baselines3 offers, wrapped or not."""

    @property
    def unwrapped(self) -> object: ...


@runtime_checkable
class HasEngine(Protocol):
    """What the innermost environment must offer, for a policy to be loaded for it."""

    engine: Engine


def load(policy: PathLike, env: Any, seed: int = 0) -> Policy:
    """A policy for an environment.

    Args:
        policy: "scripted", "pretrained", "random", "idle", a run or checkpoint folder, an exported
            `.npz` file, a mission's `.toml` file, or "module:name". That name is a `Policy`
            subclass, or a function from (rows, observation size) to (rows, action size).
        env: a fieldgym environment of any interface, wrapped or not.
        seed: that of the "random" policy.
    """
    engine = _engine_of(env)
    name = os.fspath(policy)
    if name == "random":
        return _Random(engine, seed)
    if name == "idle":
        return _Idle(engine)
    if name == "scripted" and engine.entry.scripted is not None:
        return resolve(engine.entry.scripted)(engine)
    if is_mission(name):
        return _scripted_class(engine.entry).from_mission(engine, name)
    path = network_file(name, engine.entry)
    if path:
        return NetworkPolicy(engine, Network.load(path), name)
    if _IMPORT_PATH.fullmatch(name):
        return _imported(name, engine)
    if os.sep in name or "." in name:
        raise InputError(f"policy {name}: no such file or folder")
    error = unknown("policy", name, shipped(engine.entry))
    raise InputError(f"{error} Or give a run folder, a .npz file or module:callable.")


def shipped(entry: Entry) -> list[str]:
    """The names of the policies that come with a task."""
    names = []
    if entry.scripted is not None:
        names.append("scripted")
    if _pretrained_file(entry):
        names.append("pretrained")
    return [*names, "random", "idle"]


def is_mission(policy: str) -> bool:
    """Whether a policy's name is that of a mission file."""
    return policy.lower().endswith(".toml")


def network_file(policy: str, entry: Entry | None = None) -> Path | None:
    """The file of a trained policy, or `None` for another kind.

    Args:
        policy: a name that `load` takes.
        entry: the task whose "pretrained" policy is meant.
    """
    if policy == "pretrained":
        return _pretrained_file(entry) if entry else None
    path = Path(policy).expanduser()
    if policy in ("", "scripted", "random", "idle") or is_mission(policy) or not path.exists():
        return None
    if path.suffix.lower() == ".onnx":
        raise InputError(
            f"{policy}: ONNX is for other runtimes; give the run folder or a .npz file"
        )
    if not path.is_dir():
        return path
    if not (path / FILE_NAME).exists():
        raise InputError(
            f"{policy} has no {FILE_NAME}: it is not a run folder, or has no checkpoint yet"
        )
    return path / FILE_NAME


def policy_file(policy: str) -> Path | None:
    """The user's file that a policy is read from, be it a network or a mission."""
    return Path(policy).expanduser() if is_mission(policy) else network_file(policy)


def _pretrained_file(entry: Entry) -> Path | None:
    path = _WEIGHTS / f"{entry.name}.npz"
    return path if entry.id.startswith("fieldgym/") and path.exists() else None


def _engine_of(env: object) -> Engine:
    if isinstance(env, Engine):
        return env
    innermost = env.unwrapped if isinstance(env, Wrapper) else env
    if isinstance(innermost, HasEngine) and isinstance(innermost.engine, Engine):
        return innermost.engine
    raise InputError(
        f"{type(env).__name__} is not a fieldgym environment: "
        "use gym.make, or gym.make_vec in its default mode"
    )


def _is_policy_class(target: object) -> bool:
    return isinstance(target, type) and issubclass(target, Policy)


def _scripted_class(entry: Entry) -> type[Policy]:
    scripted = resolve(entry.scripted)
    return scripted if _is_policy_class(scripted) else Policy


def _imported(name: str, engine: Engine) -> Policy:
    try:
        target = resolve(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the policy {name}: {error}") from None
    if _is_policy_class(target):
        return target(engine)
    if not callable(target):
        raise InputError(f"the policy {name} is neither a function nor a Policy subclass")
    return _Function(engine, target, name)


class _Idle(Policy):
    def act(self, observation: Floats) -> Floats:
        return np.zeros((len(observation), self.action_size))


class _Random(Policy):
    def __init__(self, engine: Engine, seed: int) -> None:
        super().__init__(engine)
        self._generator = np.random.default_rng(seed)

    def act(self, observation: Floats) -> Floats:
        return self._generator.uniform(-1, 1, (len(observation), self.action_size))


class _Function(Policy):
    def __init__(self, engine: Engine, function: Callable[[Floats], ArrayLike], name: str) -> None:
        super().__init__(engine)
        self._function = function
        self._name = name

    def act(self, observation: Floats) -> Floats:
        action = np.asarray(self._function(observation))
        shape = (len(observation), self.action_size)
        if action.shape != shape:
            raise InputError(
                f"{self._name} must return one action for each row, shape {shape}, "
                f"not {action.shape}"
            )
        return action
