"""A trained policy's recurrent estimator, as NumPy arrays."""

import dataclasses
from typing import Any

import numpy as np

from fieldgym.sim.arrays import Floats

#: Its layers, in order. "gates" takes the encoding and the last output of the LSTM, side by side.
LAYERS = ("encoder", "gates", "decoder", "output")


@dataclasses.dataclass(frozen=True, eq=False)
class RecurrentNet:
    """From all of an episode's observations so far to an estimate of what they do not show.

    It is a dense layer, an LSTM and two more dense layers, all of one width. Its inputs are
    `arcsinh((values - centre) / scale)`, which resolves a light touch and bears a hard one.

    Attributes:
        columns: the places of its inputs among the newest numbers that the policy is given.
        centre: (inputs,).
        scale: (inputs,).
        weights: (inputs, outputs) of each of `LAYERS`.
        biases: (outputs,) of each. The gates are in the order input, forget, cell and output.
    """

    columns: tuple[int, ...]
    centre: Floats
    scale: Floats
    weights: list[Floats]
    biases: list[Floats]

    @property
    def size(self) -> int:
        """How many numbers it gives."""
        return len(self.biases[-1])

    @property
    def state_shape(self) -> tuple[int, int]:
        """That of one row's state: the LSTM's output and its cell. An episode begins with zeros."""
        return (2, len(self.biases[0]))

    def step(self, numbers: Floats, state: Floats) -> Floats:
        """(rows, size) from the newest numbers (rows, any). It advances `state` in place."""
        inputs = np.arcsinh((numbers[:, self.columns] - self.centre) / self.scale)
        encoding = np.maximum(self._layer(0, inputs), 0)
        gates = self._layer(1, np.hstack([encoding, state[:, 0]]))
        admit, keep, candidate, emit = np.hsplit(gates, 4)
        state[:, 1] = _sigmoid(keep) * state[:, 1] + _sigmoid(admit) * np.tanh(candidate)
        state[:, 0] = _sigmoid(emit) * np.tanh(state[:, 1])
        return self._layer(3, np.maximum(self._layer(2, state[:, 0]), 0))

    def header(self) -> dict[str, Any]:
        """Its entry in a policy file's header."""
        return {"columns": self.columns}

    def arrays(self) -> dict[str, Floats]:
        """Its arrays in a policy file."""
        arrays = {"recurrent_centre": self.centre, "recurrent_scale": self.scale}
        for name, weight, bias in zip(LAYERS, self.weights, self.biases, strict=True):
            arrays[f"recurrent_{name}_weight"] = weight
            arrays[f"recurrent_{name}_bias"] = bias
        return arrays

    @classmethod
    def from_file(cls, header: dict[str, Any], arrays: dict[str, Floats]) -> "RecurrentNet":
        """The reverse of `header` and `arrays`. It raises `ValueError` if they do not fit."""
        net = cls(
            columns=tuple(header["columns"]),
            centre=arrays["recurrent_centre"],
            scale=arrays["recurrent_scale"],
            weights=[arrays[f"recurrent_{name}_weight"] for name in LAYERS],
            biases=[arrays[f"recurrent_{name}_bias"] for name in LAYERS],
        )
        inputs = len(net.columns)
        _, width = net.state_shape
        sides = [(inputs, width), (2 * width, 4 * width), (width, width), (width, net.size)]
        expected = [(inputs,), (inputs,), *sides, *(side[1:] for side in sides)]
        if [each.shape for each in (net.centre, net.scale, *net.weights, *net.biases)] != expected:
            raise ValueError("the arrays of its recurrent estimator do not fit each other")
        if not net.scale.min() > 0:
            raise ValueError("recurrent_scale must be above 0")
        return net

    def _layer(self, number: int, values: Floats) -> Floats:
        # One product for each row: that of whole matrices rounds differently for each batch size.
        product = values.astype(np.float32, order="C")[:, None] @ self.weights[number]
        return product[:, 0] + self.biases[number]


def _sigmoid(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2
