"""A CNN that learns to read a part of the true state from pictures."""

from collections.abc import Iterable

import numpy as np
import torch

from fieldgym.sim.arrays import Floats
from fieldgym.train.cnn import Cnn
from fieldgym.train.recipe import CnnRecipe
from fieldgym.train.supervised import CONSTANT, Supervised

# In standard deviations. Beyond it errors count linearly, so that pictures in which the thing is
# hidden do not blur what is learnt from the others.
_HUBER_WIDTH = 0.02
_LEAST_BATCHES = 8  # of kept pictures before it learns: it would learn fewer by heart


class Estimator(Supervised):
    """Trains beside a policy, which is given its predictions as part of the observation.

    No gradient of the policy passes through it. A picture is therefore looked at once, however
    many epochs the policy learns for, and a history holds predictions in place of pictures.

    Args:
        cnn: with an output for each predicted column.
        recipe: the columns, and how to learn them.
    """

    def __init__(self, cnn: Cnn, recipe: CnnRecipe) -> None:
        super().__init__(recipe.columns, _HUBER_WIDTH)
        self.cnn = cnn
        self._recipe = recipe
        self._make_optimiser()
        self._pictures = np.empty((recipe.kept, *cnn.input_shape), np.float16)
        self._targets = np.empty((recipe.kept, cnn.size), np.float32)
        self._count = 0
        self._unlearnt = 0.0  # pictures that `keep_up` has yet to make up for

    def look(self, stacked: np.ndarray, true_state: Floats) -> Floats:
        """Predict from pictures, and keep them to learn from.

        Args:
            stacked: (rows, height, width, planes).
            true_state: (rows, size). It has no part in this prediction.

        Returns:
            (rows, columns), in standard deviations from each column's mean.
        """
        with torch.no_grad():
            prediction = self.cnn(torch.from_numpy(stacked))
        targets = true_state[:, self._predicted]
        self.judge(prediction, targets)
        self._keep(stacked, targets)
        return prediction.numpy()

    def keep_up(self, rate: float) -> None:
        """Take the gradient steps that the recipe's `passes` over the new pictures come to."""
        batch_size = self._recipe.batch_size
        updates = int(self._unlearnt * self._recipe.passes / batch_size)
        if updates and self._count >= min(_LEAST_BATCHES * batch_size, self._recipe.kept):
            self.fit([rate] * updates)

    def fit(self, rates: Iterable[float]) -> None:
        """Take a gradient step on the kept pictures at each of these learning rates."""
        if not self.target_std.any():
            seen = torch.from_numpy(self._targets[: self._count])
            std = seen.std(dim=0, correction=0)
            self.target_mean[:] = seen.mean(dim=0)
            self.target_std[:] = torch.where(std > CONSTANT, std, 1.0)
        for rate in rates:
            picked = torch.randint(self._count, (self._recipe.batch_size,)).numpy()
            guess = self.cnn(torch.from_numpy(self._pictures[picked]))
            self._descend(guess, torch.from_numpy(self._targets[picked]), rate)
        self._unlearnt = 0

    def _keep(self, stacked: np.ndarray, targets: Floats) -> None:
        """Once there is no more room, a picture takes the place of a random one."""
        room = len(self._pictures)
        places = self._count + np.arange(len(stacked))
        places = np.where(places < room, places, torch.randint(room, places.shape).numpy())
        self._pictures[places] = stacked
        self._targets[places] = targets
        self._count = min(self._count + len(stacked), room)
        self._unlearnt += len(stacked)
