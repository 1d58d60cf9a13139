"""The convolutional network that a learner trains. `agents/convnet.py` runs it without PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from stable_baselines3.common.torch_layers import create_mlp

from fieldgym.agents.convnet import KEYPOINT_SIZE, ConvNet, cell_places, convolved_size, padding
from fieldgym.envs.core.form import Pictures
from fieldgym.envs.core.layout import ImageChannel
from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Floats
from fieldgym.train.precision import reduced_precision
from fieldgym.train.recipe import CnnRecipe, Recipe

_LEAST_STD = 0.01  # share of a picture's highest value


def chosen_pictures(offered: Sequence[ImageChannel], recipe: CnnRecipe) -> list[ImageChannel]:
    """Those of a task's pictures that the recipe looks at."""
    names = [each.name for each in offered]
    if not offered and (recipe.pictures or recipe.predicts):
        raise InputError(
            "cnn.pictures and cnn.predicts need an observation with pictures, and this has none"
        )
    for name in recipe.pictures or ():
        if name not in names:
            raise unknown("picture", name, names)
    chosen = [each for each in offered if recipe.pictures is None or each.name in recipe.pictures]
    shapes = {each.name: each.shape for each in chosen}
    sizes = {shape[:2] for shape in shapes.values()}
    if len(sizes) > 1 or any(len(shape) not in (2, 3) for shape in shapes.values()):
        raise InputError(
            f"the CNN takes pictures of one height and one width, not {shapes}: "
            "choose some with cnn.pictures"
        )
    return chosen


class Cnn(torch.nn.Module):
    """Convolutions and their keypoints. Dense layers follow if it is to predict something.

    Args:
        pictures: those that it looks at.
        recipe: the learner's.
        predictions: how many numbers it predicts. With none, it gives its keypoints.

    Attributes:
        input_shape: (height, width, planes), of the stacked pictures.
        size: how many numbers it gives.
    """

    mean: torch.Tensor
    std: torch.Tensor
    places: torch.Tensor

    def __init__(self, pictures: Sequence[ImageChannel], recipe: Recipe, predictions: int) -> None:
        super().__init__()
        self._shapes = {each.name: tuple(each.shape) for each in pictures}
        self._is_mixed = recipe.mixed_precision
        self._strides = list(recipe.cnn.strides)
        self._highs = [each.high for each in pictures for _ in range((*each.shape, 1)[2])]
        height, width = pictures[0].shape[:2]
        planes = len(self._highs)
        self.input_shape = (height, width, planes)
        self.register_buffer("mean", torch.zeros(planes))
        self.register_buffer("std", torch.zeros(planes))  # until it has seen its first pictures

        layers: list[torch.nn.Module] = []
        cnn = recipe.cnn
        for maps, kernel, stride in zip(cnn.maps, cnn.kernels, cnn.strides, strict=True):
            convolution = torch.nn.Conv2d(planes, maps, kernel, stride, padding(kernel, stride))
            torch.nn.init.kaiming_normal_(convolution.weight)
            layers += [convolution, torch.nn.ReLU(inplace=True)]
            planes = maps
            height = convolved_size(height, kernel, stride)
            width = convolved_size(width, kernel, stride)
        if min(height, width) < 2:
            raise InputError(
                f"cnn.strides {self._strides} leave too little of pictures of "
                f"{self.input_shape[0]} by {self.input_shape[1]} pixels to find keypoints in"
            )
        self.convolutions = torch.nn.Sequential(*layers[:-1])
        places = torch.from_numpy(cell_places(height, width))
        self.register_buffer("places", places, persistent=False)

        keypoints = KEYPOINT_SIZE * planes
        dense = create_mlp(keypoints, predictions, list(cnn.layers)) if predictions else []
        self.dense = torch.nn.Sequential(*dense)
        self.size = predictions or keypoints

    def stacked(self, pictures: Pictures) -> np.ndarray:
        """(rows, *input_shape) in half precision. The first call sets each plane's scale."""
        rows = len(pictures[next(iter(self._shapes))])
        lead = (rows, *self.input_shape[:2])
        planes = [torch.from_numpy(pictures[name]).reshape(*lead, -1) for name in self._shapes]
        stacked = torch.cat([each.half() for each in planes], dim=3)
        if not self.std.any():
            pixels = stacked.flatten(end_dim=2).float()
            self.mean[:] = pixels.mean(dim=0)
            self.std[:] = pixels.std(dim=0).maximum(_LEAST_STD * torch.tensor(self._highs))
        return stacked.numpy()

    def forward(self, stacked: torch.Tensor) -> torch.Tensor:
        """(rows, size) from (rows, *input_shape)."""
        # Whole lines at once: broadcasting along an axis as short as the planes' is slow.
        width = self.input_shape[1]
        lines = stacked.flatten(2).to(torch.float32, copy=True)
        lines.sub_(self.mean.repeat(width)).div_(self.std.repeat(width))
        with reduced_precision(self._is_mixed):
            maps = self.convolutions(lines.view(stacked.shape).permute(0, 3, 1, 2))
        attention = maps.flatten(2).contiguous().float().softmax(dim=2)
        return self.dense((attention @ self.places).flatten(1))

    def convnet(self) -> ConvNet:
        """A copy that needs no PyTorch."""
        convolutions = [each for each in self.convolutions if isinstance(each, torch.nn.Conv2d)]
        dense = [each for each in self.dense if isinstance(each, torch.nn.Linear)]
        return ConvNet(
            shapes=self._shapes,
            mean=_copied(self.mean),
            std=_copied(torch.where(self.std > 0, self.std, 1.0)),
            kernels=[_copied(each.weight.permute(2, 3, 1, 0)) for each in convolutions],
            kernel_biases=[_copied(each.get_parameter("bias")) for each in convolutions],
            strides=self._strides,
            weights=[_copied(each.weight.T) for each in dense],
            biases=[_copied(each.bias) for each in dense],
        )


def _copied(values: torch.Tensor) -> Floats:
    return values.detach().numpy().copy()
