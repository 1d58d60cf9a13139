"""From the name of a policy to the policy."""

import inspect
import os
import re
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np

from fieldgym.agents import pretrained
from fieldgym.agents.function import FunctionPolicy
from fieldgym.agents.network import FILE_NAME, Network, NetworkPolicy
from fieldgym.agents.policy import Policy
from fieldgym.agents.sb3 import Model, ModelPolicy, as_model, normaliser_of
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.registry import Entry, resolve
from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Floats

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


@runtime_checkable
class HasEnvironment(Protocol):
    """The Stable-Baselines3 interface, which holds an `Environment` where the others are one."""

    environment: Environment


def load(policy: Any, env: Any, seed: int = 0) -> Policy:
    """A policy for an environment. It takes that environment's own, unnormalised observations.

    Args:
        policy: one of these.
            A name: "scripted", "pretrained", "random", "idle", or one of the task's baselines.
            A path: a run or checkpoint folder, an exported `.npz` file, or a mission's `.toml`.
            A `Policy` subclass, or any callable from one observation to one action or from a batch
            to a batch; or "module:name", which leads to either.
            A model of Stable-Baselines3 or sb3-contrib, alone or as (model, its `VecNormalize`).
        env: a fieldgym environment of any interface, wrapped or not.
        seed: that of the "random" policy.
    """
    engine = _engine_of(env)
    return _scripted_class(engine.entry).completed(load_alone(policy, env, seed), engine)


def load_alone(policy: Any, env: Any, seed: int = 0) -> Policy:
    """As `load`, but without the policies that a mission names for its steps."""
    engine = _engine_of(env)
    if not isinstance(policy, str | os.PathLike):
        return _from_object(policy, name_of(policy), env)
    name = os.fspath(policy)
    if name == "random":
        return _Random(engine, seed)
    if name == "idle":
        return _Idle(engine)
    if name == "scripted" and engine.entry.scripted is not None:
        return resolve(engine.entry.scripted)(engine)
    if name in engine.entry.baselines:
        return resolve(engine.entry.baselines[name])(engine)
    if name == "pretrained" and pretrained.files(engine.entry):
        return pretrained.best_policy(engine)
    if is_mission(name):
        return _scripted_class(engine.entry).from_mission(engine, name)
    path = network_file(name, engine.entry)
    if path:
        return NetworkPolicy(engine, Network.load(path), name)
    if _IMPORT_PATH.fullmatch(name):
        return _from_object(_imported(name), name, env)
    if os.sep in name or "." in name:
        raise InputError(f"policy {name}: no such file or folder")
    error = unknown("policy", name, shipped(engine.entry))
    raise InputError(f"{error} Or give a run folder, a .npz file or module:callable.")


def name_of(policy: Any) -> str:
    """What results and messages call anything that `load` takes."""
    if isinstance(policy, str | os.PathLike):
        return os.fspath(policy)
    if isinstance(policy, Model):
        return policy.name
    if isinstance(policy, tuple) and policy:
        return name_of(policy[0])
    if isinstance(policy, type) or inspect.isroutine(policy):
        return policy.__name__
    return type(policy).__name__


def shipped(entry: Entry) -> list[str]:
    """The names of the policies that come with a task."""
    names = []
    if entry.scripted is not None:
        names.append("scripted")
    if pretrained.files(entry):
        names.append("pretrained")
    return [*names, *entry.baselines, "random", "idle"]


def is_saved_model(policy: str, entry: Entry | None = None) -> bool:
    """Whether a policy's name is a `.zip` file of Stable-Baselines3, or a folder with one."""
    if _is_reserved(policy, entry):
        return False
    path = Path(policy).expanduser()
    if path.is_dir():
        return not (path / FILE_NAME).exists() and any(path.glob("*.zip"))
    # Its `save` adds the suffix, and its `load` takes the name without.
    return path.suffix.lower() == ".zip" or (not path.exists() and Path(f"{path}.zip").is_file())


def is_mission(policy: str) -> bool:
    """Whether a policy's name is that of a mission file."""
    return policy.lower().endswith(".toml")


def network_file(policy: str, entry: Entry | None = None) -> Path | None:
    """The file of a trained policy, or `None` for another kind.

    Args:
        policy: a name that `load` takes.
        entry: the task whose "pretrained" policy, that for the default settings, is meant.
    """
    if policy == "pretrained":
        files = pretrained.files(entry) if entry else []
        return files[0] if files else None
    path = Path(policy).expanduser()
    if _is_reserved(policy, entry) or is_mission(policy) or not path.exists():
        return None
    if is_saved_model(policy):
        raise InputError(
            f"{policy} is a model of Stable-Baselines3. Only `eval`, `video` and fieldgym.train's "
            "evaluate and load_model read those."
        )
    if path.suffix.lower() == ".onnx":
        raise InputError(
            f"{policy}: ONNX is for other runtimes; give the run folder or a .npz file"
        )
    if not path.is_dir():
        return path
    if (path / "policy.pth").exists():
        raise InputError(f"{policy} is an unpacked model of Stable-Baselines3: give its .zip file")
    if not (path / FILE_NAME).exists():
        raise InputError(
            f"{policy} has no {FILE_NAME}: it is not a run folder, or has no checkpoint yet"
        )
    return path / FILE_NAME


def policy_file(policy: str) -> Path | None:
    """The user's file that a policy is read from, be it a network or a mission."""
    return Path(policy).expanduser() if is_mission(policy) else network_file(policy)


def _is_reserved(policy: str, entry: Entry | None) -> bool:
    """Whether a name means a shipped policy, even beside a folder of that name."""
    baselines = entry.baselines if entry else ()
    return policy in ("", "scripted", "pretrained", "random", "idle", *baselines)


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


def _imported(name: str) -> object:
    try:
        return resolve(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the policy {name}: {error}") from None


def _from_object(policy: Any, name: str, env: object) -> Policy:
    engine = _engine_of(env)
    if _is_policy_class(policy):
        return policy(engine)
    is_predict = inspect.ismethod(policy) and policy.__name__ == "predict"
    model = as_model(policy.__self__ if is_predict else policy)
    if model is not None:
        if model.normaliser is not None and normaliser_of(env) is not None:
            raise InputError(
                f"the policy for {name} normalises its observations itself: load it for the "
                "environment inside the VecNormalize, and give it that one's observations"
            )
        return ModelPolicy(engine, _observation_space(env), model)
    if not callable(policy):
        raise InputError(
            f"the policy {name} is neither a function nor a Policy subclass, nor a trained model"
        )
    return FunctionPolicy(engine, _observation_space(env), policy, name)


def _observation_space(env: object) -> gym.Space[Any]:
    """What one agent observes. Only an interface knows of the image that `pixels` adds."""
    innermost = env.unwrapped if isinstance(env, Wrapper) else env
    if isinstance(innermost, HasEnvironment):
        innermost = innermost.environment
    if isinstance(innermost, Environment):
        return innermost.agent_observation_space()
    return _engine_of(env).form.space()


class _Idle(Policy):
    def act(self, observation: Floats) -> Floats:
        return np.zeros((len(observation), self.action_size))


class _Random(Policy):
    def __init__(self, engine: Engine, seed: int) -> None:
        super().__init__(engine)
        self._generator = np.random.default_rng(seed)

    def act(self, observation: Floats) -> Floats:
        return self._generator.uniform(-1, 1, (len(observation), self.action_size))
