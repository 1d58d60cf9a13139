"""A trained policy's convolutional network, as NumPy arrays."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fieldgym.envs.core.form import Pictures
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats

#: A keypoint is its x and y, each in [-1, 1], and the mean of x² + y², which tells its spread.
KEYPOINT_SIZE = 3


def padding(kernel: int, stride: int) -> int:
    """Pixels of zeros on each side, so that a layer divides a picture's size by its stride."""
    return max(kernel - stride + 1, 0) // 2


def convolved_size(size: int, kernel: int, stride: int) -> int:
    """The height or the width of a layer's result, from that of its input."""
    return (size + 2 * padding(kernel, stride) - kernel) // stride + 1


def cell_places(height: int, width: int) -> Floats:
    """(height * width, KEYPOINT_SIZE): the keypoint that each cell of a map stands for."""
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    return np.stack([x, y, x**2 + y**2], axis=-1).reshape(-1, KEYPOINT_SIZE).astype(np.float32)


@dataclasses.dataclass(frozen=True, eq=False)
class ConvNet:
    """From pictures to a few numbers: convolutions, keypoints, and then any dense layers.

    Each map of the last convolution becomes a keypoint by a spatial softmax (Levine and others,
    2016). A ReLU follows every convolution but the last, and every dense layer but the last.

    Attributes:
        shapes: by name, that of each picture. They are stacked as planes, in this order.
        mean: (planes,), taken from each pixel.
        std: (planes,), by which each pixel is then divided.
        kernels: (size, size, inputs, outputs) of each convolution.
        kernel_biases: (outputs,) of each convolution.
        strides: in pixels, of each convolution.
        weights: (inputs, outputs) of each dense layer.
        biases: (outputs,) of each dense layer.
    """

    shapes: dict[str, tuple[int, ...]]
    mean: Floats
    std: Floats
    kernels: list[Floats]
    kernel_biases: list[Floats]
    strides: list[int]
    weights: list[Floats]
    biases: list[Floats]

    @property
    def size(self) -> int:
        """How many numbers it gives."""
        if self.biases:
            return len(self.biases[-1])
        return KEYPOINT_SIZE * len(self.kernel_biases[-1])

    @property
    def map_shape(self) -> tuple[int, int]:
        """The height and the width of the last convolution's result."""
        height, width = next(iter(self.shapes.values()))[:2]
        for kernel, _, stride in self.convolutions():
            height = convolved_size(height, len(kernel), stride)
            width = convolved_size(width, len(kernel), stride)
        return height, width

    def convolutions(self) -> Iterator[tuple[Floats, Floats, int]]:
        """The kernel, the bias and the stride of each."""
        return zip(self.kernels, self.kernel_biases, self.strides, strict=True)

    def __call__(self, pictures: Pictures) -> Floats:
        """(rows, size) from pictures by name, each (rows, *shape)."""
        values = (self._planes(pictures) - self.mean) / self.std
        for number, (kernel, bias, stride) in enumerate(self.convolutions()):
            values = _convolved(np.maximum(values, 0) if number else values, kernel, stride) + bias

        rows = len(values)
        maps = np.ascontiguousarray(values.reshape(rows, -1, values.shape[-1]).swapaxes(1, 2))
        attention = np.exp(maps - maps.max(axis=2, keepdims=True))
        attention /= attention.sum(axis=2, keepdims=True)
        values = (attention @ cell_places(*self.map_shape)).reshape(rows, 1, -1)
        for number, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (np.maximum(values, 0) if number else values) @ weight + bias
        return values[:, 0]

    def header(self) -> dict[str, Any]:
        """Its entry in a policy file's header."""
        pictures = [[name, list(shape)] for name, shape in self.shapes.items()]
        return {"pictures": pictures, "strides": self.strides, "layers": len(self.weights)}

    def arrays(self) -> dict[str, Floats]:
        """Its arrays in a policy file."""
        arrays = {"cnn_mean": self.mean, "cnn_std": self.std}
        for number, (kernel, bias, _) in enumerate(self.convolutions()):
            arrays[f"cnn_kernel_{number}"] = kernel
            arrays[f"cnn_kernel_bias_{number}"] = bias
        for number, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays[f"cnn_weight_{number}"] = weight
            arrays[f"cnn_bias_{number}"] = bias
        return arrays

    @classmethod
    def from_file(cls, header: dict[str, Any], arrays: dict[str, Floats]) -> "ConvNet":
        """The reverse of `header` and `arrays`. It raises `ValueError` if they do not fit."""

        def numbered(name: str, count: int) -> list[Floats]:
            return [arrays[f"cnn_{name}_{number}"] for number in range(count)]

        strides = list(header["strides"])
        convnet = cls(
            shapes={name: tuple(shape) for name, shape in header["pictures"]},
            mean=arrays["cnn_mean"],
            std=arrays["cnn_std"],
            kernels=numbered("kernel", len(strides)),
            kernel_biases=numbered("kernel_bias", len(strides)),
            strides=strides,
            weights=numbered("weight", header["layers"]),
            biases=numbered("bias", header["layers"]),
        )
        convnet._check_pictures()
        convnet._check_layers()
        return convnet

    def _planes(self, pictures: Pictures) -> Floats:
        """(rows, height, width, planes)."""
        planes = []
        for name, shape in self.shapes.items():
            if name not in pictures or pictures[name].shape[1:] != shape:
                raise InputError(
                    f"this policy needs the whole observation, with {name!r} of shape {shape}"
                )
            planes.append(pictures[name].reshape(len(pictures[name]), *shape[:2], -1))
        return np.concatenate(planes, axis=-1, dtype=np.float32)

    def _check_pictures(self) -> None:
        shapes = self.shapes.values()
        counts = [*self.strides, *itertools.chain(*shapes)]
        if not (self.strides and all(type(each) is int and each >= 1 for each in counts)):
            raise ValueError("its pictures' sizes and its strides must be whole numbers above 0")
        if len({shape[:2] for shape in shapes}) != 1 or {len(shape) for shape in shapes} - {2, 3}:
            raise ValueError("its pictures must have one height and one width")

    def _check_layers(self) -> None:
        planes = sum((*shape, 1)[2] for shape in self.shapes.values())
        depths = [planes, *(len(bias) for bias in self.kernel_biases)]
        widths = [KEYPOINT_SIZE * depths[-1], *(len(bias) for bias in self.biases)]
        kernel_shapes = [
            (len(kernel), len(kernel), *ends)
            for kernel, ends in zip(self.kernels, itertools.pairwise(depths), strict=True)
        ]
        vectors = [self.mean, self.std, *self.kernel_biases, *self.biases]
        vector_shapes = [(size,) for size in (planes, *depths, *widths[1:])]
        shapes = [*vector_shapes, *kernel_shapes, *itertools.pairwise(widths)]
        arrays = [*vectors, *self.kernels, *self.weights]
        is_chain = [each.shape for each in arrays] == shapes and all(each.size for each in arrays)
        if not is_chain or min(self.map_shape) < 1:
            raise ValueError("the arrays of its CNN do not fit each other and its pictures")
        if not self.std.min() > 0:
            raise ValueError("cnn_std must be above 0")


def _convolved(values: Floats, kernel: Floats, stride: int) -> Floats:
    """(rows, height, width, outputs) from (rows, height, width, inputs)."""
    size = len(kernel)
    margin = (padding(size, stride),) * 2
    padded = np.pad(values, ((0, 0), margin, margin, (0, 0)))
    windows = sliding_window_view(padded, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    rows, height, width = windows.shape[:3]
    patches = np.moveaxis(windows, 3, -1).reshape(rows, height * width, -1)
    return (patches @ kernel.reshape(-1, kernel.shape[-1])).reshape(rows, height, width, -1)
