"""Reading the pickles of Stable-Baselines3 as data, without running code that they hold or name."""

import importlib
import io
import pickle
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize

_LIBRARIES = (
    "gymnasium.spaces.",
    "sb3_contrib.",
    "stable_baselines3.",
    "torch.nn.modules.",
    "torch.optim.",
)
# Of those libraries, only classes of these kinds.
_KINDS = (gym.Space, RunningMeanStd, VecNormalize, torch.nn.Module, torch.optim.Optimizer)
_PLAIN = {
    ("collections", "OrderedDict"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
    # A space's random generator.
    ("numpy.random._pcg64", "PCG64"),
    ("numpy.random._pickle", "__bit_generator_ctor"),
    ("numpy.random._pickle", "__generator_ctor"),
    ("numpy.random.bit_generator", "SeedSequence"),
    ("numpy.random.bit_generator", "__pyx_unpickle_SeedSequence"),
}


class OwnCodeError(Exception):
    """A pickle holds or names code that is not among the libraries' networks and spaces."""


def unpickle(content: bytes) -> Any:
    """Plain values, arrays, spaces, statistics, and the classes of networks and optimisers."""
    return _Unpickler(io.BytesIO(content)).load()


def _empty_array(*arguments: object) -> np.ndarray:
    """What NumPy's `_reconstruct` gives, for the pickle to fill."""
    return np.empty(0)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")  # as NumPy 1 called it
        if (module, name) in _PLAIN:
            return super().find_class(module, name)
        if (module, name) == ("numpy._core.multiarray", "_reconstruct"):
            return _empty_array
        if (module, name) == ("numpy", "ndarray"):
            return None  # only `_reconstruct` is given it
        if module.startswith(_LIBRARIES):
            found = getattr(importlib.import_module(module), name, None)
            if isinstance(found, type) and issubclass(found, _KINDS):
                return found
        is_inline = module.startswith("cloudpickle")
        raise OwnCodeError("a class or function" if is_inline else f"{module}.{name}")
