"""A trained policy as NumPy arrays, with its normalisation, and the file that holds it."""

import dataclasses
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from fieldgym.agents.convnet import ConvNet
from fieldgym.agents.embodiment import embodiment_differences, training_command
from fieldgym.agents.history import OLDEST_AGE, History, Recall
from fieldgym.agents.policy import Policy
from fieldgym.agents.recurrent import RecurrentNet
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.layout import Layout
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.stored_settings import as_words, read_stored_files
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats

FORMAT = 2
FILE_NAME = "policy.npz"  # in a run folder and in each of its checkpoints

_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
    "linear": lambda values: values,
}


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron on `clip((inputs - mean) / std, -clip, clip)`.

    Its inputs are an observation's vector, then what its `convnet` makes of the pictures, then
    what a `History` with its `recall` keeps of those two, and what `recurrent` infers from them.

    Attributes:
        mean: (inputs,).
        std: (inputs,).
        clip: the bound on a normalised input.
        weights: (inputs, outputs) of each layer.
        biases: (outputs,) of each layer.
        activations: "tanh", "relu" or "linear" for each layer.
        about: the task's id, its channels, the settings that the network was trained with, and
            the command that trained it. docs/formats.md lists the keys.
        recall: the earlier observations that it is given beside the newest.
        convnet: its convolutional network, if it looks at pictures.
        recurrent: its estimator of the hidden state, if it has one.
    """

    mean: Floats
    std: Floats
    clip: float
    weights: list[Floats]
    biases: list[Floats]
    activations: list[str]
    about: dict[str, Any]
    recall: Recall = Recall()
    convnet: ConvNet | None = None
    recurrent: RecurrentNet | None = None

    @property
    def observation_size(self) -> int:
        """How many of its inputs are the newest observation."""
        return len(self.mean) - self._added_size

    @property
    def _added_size(self) -> int:
        return self._seen_size + self.recall.size + (self.recurrent.size if self.recurrent else 0)

    @property
    def _seen_size(self) -> int:
        return self.convnet.size if self.convnet else 0

    def __call__(self, inputs: Floats) -> Floats:
        """(rows, outputs) from (rows, inputs)."""
        normalised = np.clip((inputs - self.mean) / self.std, -self.clip, self.clip)
        # One product for each row: that of whole matrices rounds differently for each batch size.
        values: Floats = normalised.astype(np.float32)[:, None]
        layers = zip(self.weights, self.biases, self.activations, strict=True)
        for weight, bias, activation in layers:
            values = _ACTIVATIONS[activation](values @ weight + bias)
        return values[:, 0]

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file atomically."""
        header = {
            "format": FORMAT,
            "clip": self.clip,
            "activations": self.activations,
            "about": self.about,
        }
        if self.recall.ages:
            header["history"] = self.recall._asdict()
        arrays = {"mean": self.mean, "std": self.std}
        if self.convnet:
            header["cnn"] = self.convnet.header()
            arrays.update(self.convnet.arrays())
        if self.recurrent:
            header["recurrent"] = self.recurrent.header()
            arrays.update(self.recurrent.arrays())
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays[f"weight_{layer}"] = weight
            arrays[f"bias_{layer}"] = bias
        write_arrays(path, "policy", header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Network":
        """Read and check a file of any format. Nothing is unpickled."""
        header, arrays = read_arrays(path, "policy", FORMAT)
        try:
            layers = range(len(header["activations"]))
            history = header.get("history", Recall()._asdict())
            recurrent = header.get("recurrent")
            network = cls(
                mean=arrays["mean"],
                std=arrays["std"],
                clip=header["clip"],
                weights=[arrays[f"weight_{layer}"] for layer in layers],
                biases=[arrays[f"bias_{layer}"] for layer in layers],
                activations=header["activations"],
                about={"files": {}, "embodiment": {}, **header["about"]},  # format 1 has neither
                recall=Recall(tuple(history["ages"]), tuple(history["columns"])),
                convnet=ConvNet.from_file(header["cnn"], arrays) if "cnn" in header else None,
                recurrent=RecurrentNet.from_file(recurrent, arrays) if recurrent else None,
            )
            network._check_about()
            network._check_recall()
            network._check_arrays()
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(
                f"{path}: the policy is incomplete or damaged ({cause:.200})"
            ) from None
        read_stored_files(Path(path), network.about["files"])
        return network

    def _check_about(self) -> None:
        if not isinstance(self.about["task"], str):
            raise ValueError("its task must be text")
        for key in ("settings", "embodiment"):
            if not isinstance(self.about[key], dict):
                raise ValueError(f"its {key} must be a table")
        for activation in self.activations:
            if activation not in _ACTIVATIONS:
                raise unknown("activation", activation, _ACTIVATIONS)

    def _check_recall(self) -> None:
        observed = sum(size for _, size in self.about["observations"]) + self._seen_size
        ages, columns = self.recall
        if not all(type(age) is int and 1 <= age <= OLDEST_AGE for age in ages):
            raise ValueError(f"the ages of its history must be 1 to {OLDEST_AGE} steps")
        columns += self.recurrent.columns if self.recurrent else ()
        if not all(type(column) is int and 0 <= column < observed for column in columns):
            raise ValueError("the columns of its history must lie in an observation")

    def _check_arrays(self) -> None:
        observed = sum(size for _, size in self.about["observations"])
        inputs = observed + self._added_size
        actions = sum(size for _, size in self.about["actions"])
        outputs = actions or len(self.about["objects"])  # a classifier has no actions
        widths = [inputs, *(len(bias) for bias in self.biases[:-1]), outputs]

        arrays = [self.mean, self.std, *self.biases, *self.weights]
        bias_shapes = [(width,) for width in widths[1:]]
        shapes = [(inputs,), (inputs,), *bias_shapes, *itertools.pairwise(widths)]
        if [each.shape for each in arrays] != shapes:
            raise ValueError(f"its arrays do not lead from {inputs} inputs to {outputs} outputs")

        arrays += self.convnet.arrays().values() if self.convnet else ()
        arrays += self.recurrent.arrays().values() if self.recurrent else ()
        largest = np.finfo(np.float32).max
        if not all((np.abs(each) <= largest).all() for each in (*arrays, np.array(self.clip))):
            raise ValueError("its numbers are not all finite")
        if not (self.std.min() > 0 and self.clip > 0):
            raise ValueError("std and clip must be above 0")


def interface(engine: Engine) -> dict[str, Any]:
    """The task and the channels, which an environment must share with a network's own."""
    return {
        "task": engine.entry.id,
        "observations": _channels(engine.observations),
        "actions": _channels(engine.actions),
    }


def _channels(layout: Layout) -> list[list[Any]]:
    return [[channel.name, channel.size] for channel in layout.channels]


class NetworkPolicy(Policy):
    """A network, once it is known to be for this environment's task, robot and channels.

    Args:
        engine: that of the environment in which it will act.
        network: the trained network.
        source: where it came from, for messages.
    """

    def __init__(self, engine: Engine, network: Network, source: PathLike) -> None:
        super().__init__(engine)
        task = network.about["task"]
        if task not in (engine.entry.id, *engine.entry.kin):
            raise InputError(f"{source} is a policy for {task}, not for {engine.entry.id}")
        _check_embodiment(engine, network.about, source)
        _check_channels(engine, network, source)
        self.network = network
        # A policy without memory takes any number of rows.
        self._history = None
        if network.recall.ages:
            self._history = History(network.recall, self.rows, self.memory)
        if network.recurrent:
            self._state = self.memory(network.recurrent.state_shape, np.float32)

    def act(self, observation: Floats) -> Floats:
        newest = observation[:, : self.network.observation_size]
        if self.network.convnet:
            newest = np.hstack([newest, self.network.convnet(self.pictures)])
        inputs = self._history.extend(newest) if self._history else newest
        if self.network.recurrent:
            inputs = np.hstack([inputs, self.network.recurrent.step(newest, self._state)])
        return self.network(inputs)


def _check_embodiment(engine: Engine, about: dict[str, Any], source: PathLike) -> None:
    # A file from before a setting became part of the embodiment has it among its settings.
    trained_with = {**about["settings"], **about.get("embodiment", {})}
    differences = embodiment_differences(engine, trained_with)
    if differences:
        raise InputError(
            f"the policy {source} was trained with {as_words(differences[0])}.\n"
            f"Train a new one: {training_command(engine)}"
        )


def _check_channels(engine: Engine, network: Network, source: PathLike) -> None:
    about = network.about
    offered = interface(engine)
    # Options that add sensors put their channels last, and a network ignores those it never had.
    offered["observations"] = offered["observations"][: len(about["observations"])]
    differing = [key for key in ("observations", "actions") if about[key] != offered[key]]
    pictures = {each.name: tuple(each.shape) for each in engine.image_channels}
    if network.convnet and not network.convnet.shapes.items() <= pictures.items():
        differing.append("pictures")
    if differing:
        settings = about["settings"] or "the default settings"
        raise InputError(
            f"{source} was trained with other {differing[0]} than this environment has: "
            f"make it with {settings}"
        )
