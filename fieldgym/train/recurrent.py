"""An LSTM that learns to infer a part of the true state from an episode's observations."""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from fieldgym.agents.recurrent import RecurrentNet
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.train.recipe import RecurrentRecipe
from fieldgym.train.supervised import CONSTANT, Supervised

_HUBER_WIDTH = 0.2  # standard deviations
_LEAST_SCALE = 0.1  # standard deviations, for an input that nearly always has one value
_LEAST_EPISODES = 32  # before it learns


class _Episode(NamedTuple):
    inputs: Floats  # (steps, inputs)
    targets: Floats  # (steps, outputs)


class RecurrentEstimator(Supervised):
    """Trains beside a policy, which is given its estimates as part of the observation.

    This is the concurrent training of Ji and others (2022). The true state tells it at every step
    what a contact meant, which a reward does far more slowly. No gradient of the policy passes
    through it.

    Args:
        columns: the places of its inputs among the newest numbers.
        recipe: what to estimate, and how to learn it.
    """

    centre: torch.Tensor
    scale: torch.Tensor

    def __init__(self, columns: Sequence[int], recipe: RecurrentRecipe) -> None:
        super().__init__(recipe.columns, _HUBER_WIDTH)
        self.columns = list(columns)
        self.recipe = recipe
        self.size = len(recipe.columns)
        width = recipe.width
        self.encoder = torch.nn.Linear(len(columns), width)
        self.lstm = torch.nn.LSTM(width, width)
        self.decoder = torch.nn.Linear(width, width)
        self.output = torch.nn.Linear(width, self.size)
        with torch.no_grad():
            self.lstm.bias_ih_l0[width : 2 * width] += 2  # it begins by forgetting little
            self.output.weight.zero_()
            self.output.bias.zero_()
        self.register_buffer("centre", torch.zeros(len(columns)))
        self.register_buffer("scale", torch.ones(len(columns)))

        self._make_optimiser()
        self._episodes: collections.deque[_Episode] = collections.deque(maxlen=recipe.kept)
        self._unlearnt = 0  # steps that `keep_up` has yet to make up for

    def forward(
        self, inputs: torch.Tensor, state: tuple[torch.Tensor, ...] | None = None
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """Estimates (steps, rows, size) from inputs (steps, rows, inputs), and the LSTM's state."""
        encoding = self.encoder(torch.asinh((inputs - self.centre) / self.scale)).relu()
        outputs, last_state = self.lstm(encoding, state)
        return self.output(self.decoder(outputs).relu()), last_state

    def keep(self, inputs: Floats, targets: Floats) -> None:
        """Add a whole episode to those that it learns from."""
        self._episodes.append(_Episode(inputs, targets))
        self._unlearnt += len(inputs)

    def keep_up(self, rate: float) -> None:
        """Take the gradient steps that the recipe's `passes` over the new episodes come to."""
        updates = int(self._unlearnt * self.recipe.passes / self.recipe.batch_steps)
        if updates and len(self._episodes) >= min(_LEAST_EPISODES, self.recipe.kept):
            self.fit([rate] * updates)

    def fit(self, rates: Iterable[float]) -> None:
        """Take a gradient step on the kept episodes at each of these learning rates."""
        if not self._episodes:
            return
        if not self.target_std.any():
            self._set_scales()
        by_length = sorted(self._episodes, key=lambda episode: len(episode.inputs))
        for rate in rates:
            inputs, targets, is_real = self._batch(by_length)
            estimates, _ = self(inputs)
            self._descend(estimates[is_real], targets[is_real], rate)
        self._unlearnt = 0

    def recurrent_net(self) -> RecurrentNet:
        """A copy that needs no PyTorch."""
        lstm = dict(self.lstm.named_parameters())
        gates = torch.cat([lstm["weight_ih_l0"], lstm["weight_hh_l0"]], dim=1)
        gate_bias = lstm["bias_ih_l0"] + lstm["bias_hh_l0"]
        weights = [self.encoder.weight, gates, self.decoder.weight, self.output.weight]
        biases = [self.encoder.bias, gate_bias, self.decoder.bias, self.output.bias]
        return RecurrentNet(
            columns=tuple(self.columns),
            centre=self.centre.numpy().copy(),
            scale=self.scale.numpy().copy(),
            weights=[each.detach().numpy().T.copy() for each in weights],
            biases=[each.detach().numpy().copy() for each in biases],
        )

    def _set_scales(self) -> None:
        inputs = np.concatenate([episode.inputs for episode in self._episodes])
        targets = np.concatenate([episode.targets for episode in self._episodes])
        low, middle, high = np.percentile(inputs, (25, 50, 75), axis=0)
        scale = np.maximum(high - low, _LEAST_SCALE * inputs.std(axis=0))
        std = targets.std(axis=0)
        self.centre[:] = torch.from_numpy(middle)
        self.scale[:] = torch.from_numpy(np.where(scale > CONSTANT, scale, 1.0))
        self.target_mean[:] = torch.from_numpy(targets.mean(axis=0))
        self.target_std[:] = torch.from_numpy(np.where(std > CONSTANT, std, 1.0))

    def _batch(self, by_length: list[_Episode]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Episodes of nearly one length, so that little is padding, and where they have steps."""
        middle = int(torch.randint(len(by_length), ()))
        count = max(self.recipe.batch_steps // len(by_length[middle].inputs), 1)
        reach = max(len(by_length) // 20, count)
        places = middle + torch.randint(-reach, reach + 1, (count,))
        chosen = [by_length[place] for place in places.clamp(0, len(by_length) - 1).tolist()]
        pad = torch.nn.utils.rnn.pad_sequence
        return (
            pad([torch.from_numpy(episode.inputs) for episode in chosen]),
            pad([torch.from_numpy(episode.targets) for episode in chosen]),
            pad([torch.ones(len(episode.inputs), dtype=torch.bool) for episode in chosen]),
        )


class Follower:
    """Runs an estimator along the episodes of some rows, and hands it those that end.

    Args:
        estimator: which.
        rows: how many episodes run side by side.
        longest: the most steps of an episode that are kept.
    """

    def __init__(self, estimator: RecurrentEstimator, rows: int, longest: int) -> None:
        self._estimator = estimator
        self._predicted = estimator.recipe.columns
        self._state = torch.zeros(2, 1, rows, estimator.recipe.width)
        self._inputs = np.zeros((rows, longest + 1, len(estimator.columns)), np.float32)
        self._targets = np.zeros((rows, longest + 1, estimator.size), np.float32)
        self._steps = np.zeros(rows, int)

    def step(self, numbers: Floats, true_state: Floats, rows: Ints | None = None) -> Floats:
        """Estimate from one step's numbers, and keep them to learn from.

        Args:
            numbers: (rows, size).
            true_state: (rows, size). It has no part in this estimate.
            rows: those that these are of; by default all.

        Returns:
            (rows, columns), in standard deviations from each column's mean.
        """
        if rows is None:
            rows = np.arange(len(self._steps))
        inputs = numbers[:, self._estimator.columns].astype(np.float32)
        targets = true_state[:, self._predicted]
        fits = self._steps[rows] < self._inputs.shape[1]
        slots = (rows[fits], self._steps[rows[fits]])
        self._inputs[slots] = inputs[fits]
        self._targets[slots] = targets[fits]
        self._steps[rows[fits]] += 1

        with torch.no_grad():
            before = tuple(self._state[:, :, rows])
            (estimates,), after = self._estimator(torch.from_numpy(inputs)[None], before)
            self._state[:, :, rows] = torch.stack(after)
        self._estimator.judge(estimates, targets)
        return estimates.numpy()

    def reset(self, rows: ArrayLike | None = None) -> None:
        """End the episodes of some rows, as booleans or indices, or by default of all."""
        ended = np.arange(len(self._steps))[slice(None) if rows is None else np.asarray(rows)]
        for row in ended[self._steps[ended] > 0]:
            steps = slice(self._steps[row])
            self._estimator.keep(self._inputs[row, steps].copy(), self._targets[row, steps].copy())
        self._steps[ended] = 0
        self._state[:, :, ended] = 0
