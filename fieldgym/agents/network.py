"""A trained policy as NumPy arrays, with its normalisation, and the file that holds it."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import PathLike

FORMAT = 1
FILE_NAME = "policy.npz"  # in a run folder and in each of its checkpoints

_ACTIVATIONS: dict[str, Any] = {
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "linear": lambda x: x,
}


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron on `clip((observation - mean) / std, -clip, clip)`.

    `about` holds the task's id, its channels and fixed settings, and the command that trained the network.
    """

    mean: np.ndarray
    std: np.ndarray
    clip: float
    weights: list[np.ndarray]  # each (inputs, outputs)
    biases: list[np.ndarray]
    activations: list[str]
    about: dict[str, Any]

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        # One product for each row: a product of whole matrices would round differently for each batch size.
        x = np.clip((observation - self.mean) / self.std, -self.clip, self.clip).astype(np.float32)[
            :, None
        ]
        for weight, bias, activation in zip(
            self.weights, self.biases, self.activations, strict=True
        ):
            x = _ACTIVATIONS[activation](x @ weight + bias)
        return x[:, 0]

    def save(self, path: PathLike) -> None:
        header = {
            "format": FORMAT,
            "clip": self.clip,
            "activations": self.activations,
            "about": self.about,
        }
        arrays = {"mean": self.mean, "std": self.std}
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weight_{layer}": weight, f"bias_{layer}": bias}
        write_arrays(path, "policy", header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Network":
        header, arrays = read_arrays(path, "policy", FORMAT)
        try:
            layers = range(len(header["activations"]))
            weights, biases = (
                [arrays[f"{kind}_{layer}"] for layer in layers] for kind in ("weight", "bias")
            )
            network = cls(
                arrays["mean"],
                arrays["std"],
                header["clip"],
                weights,
                biases,
                header["activations"],
                header["about"],
            )
            network._check()
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(
                f"{path}: the policy is incomplete or damaged ({cause:.200})"
            ) from None
        return network

    def _check(self) -> None:
        about = self.about
        if not (isinstance(about["task"], str) and isinstance(about["settings"], dict)):
            raise ValueError("its task must be text, and its settings a table")
        for activation in self.activations:
            if activation not in _ACTIVATIONS:
                raise unknown("activation", activation, _ACTIVATIONS)
        inputs, outputs = (
            sum(size for _, size in about[key]) for key in ("observations", "actions")
        )
        widths = [
            inputs,
            *map(len, self.biases[:-1]),
            outputs or len(about["objects"]),
        ]  # a classifier has no actions
        arrays = [self.mean, self.std, *self.biases, *self.weights]
        shapes = [(width,) for width in (inputs, *widths)] + list(itertools.pairwise(widths))
        if [each.shape for each in arrays] != shapes:
            raise ValueError(f"its arrays do not lead from {inputs} inputs to {widths[-1]} outputs")
        if not all(
            (np.abs(each) <= np.finfo(np.float32).max).all()
            for each in (*arrays, np.array(self.clip))
        ):
            raise ValueError("its numbers are not all finite")
        if not (self.std.min() > 0 and self.clip > 0):
            raise ValueError("std and clip must be above 0")


def interface(engine: Engine) -> dict[str, Any]:
    """What an environment must share with the one that a network was trained in."""
    layouts = {"observations": engine.observations, "actions": engine.actions}
    channels = {
        key: [[each.name, each.size] for each in layout.channels] for key, layout in layouts.items()
    }
    return {"task": engine.entry.id, **channels}


class NetworkPolicy(Policy):
    def __init__(self, engine: Engine, network: Network, source: PathLike) -> None:
        super().__init__(engine)
        if network.about["task"] != engine.entry.id:
            raise InputError(
                f"{source} is a policy for {network.about['task']}, not for {engine.entry.id}"
            )
        for key, expected in interface(engine).items():
            # Options that add sensors put their channels last, and a network that never had them ignores them.
            if network.about[key] != (
                expected[: len(network.about[key])] if key == "observations" else expected
            ):
                trained_with = network.about["settings"] or "the default settings"
                raise InputError(
                    f"{source} was trained with other {key} than this environment has: make it with {trained_with}"
                )
        self.network = network

    def act(self, observation: np.ndarray) -> np.ndarray:
        return self.network(observation[:, : len(self.network.mean)])
