"""What the networks share that learn a part of the true state beside a policy."""

import collections

import numpy as np
import torch

from fieldgym.sim.arrays import Floats

#: A spread below it is taken for none.
CONSTANT = 1e-6

_JUDGED_STEPS = 1000  # the latest steps of the batch, over which `errors` is taken
_LARGEST_GRADIENT = 1.0


class Supervised(torch.nn.Module):
    """Estimates columns of the true state, in standard deviations from each one's mean.

    A subclass makes its layers, and then calls `_make_optimiser`.

    Args:
        predicted: those columns.
        huber_width: standard deviations, beyond which an error counts linearly.
    """

    target_mean: torch.Tensor
    target_std: torch.Tensor

    def __init__(self, predicted: list[int], huber_width: float) -> None:
        super().__init__()
        self._predicted = predicted
        self._huber_width = huber_width
        self.register_buffer("target_mean", torch.zeros(len(predicted)))
        self.register_buffer("target_std", torch.zeros(len(predicted)))  # until it first learns
        self._errors: collections.deque[Floats] = collections.deque(maxlen=_JUDGED_STEPS)

    def judge(self, estimates: torch.Tensor, targets: Floats) -> None:
        """Take note of the errors of one step, for `errors`."""
        if self.target_std.any():
            in_units = self.target_mean + self.target_std * estimates
            self._errors.append(np.abs(in_units.numpy() - targets))

    def errors(self) -> dict[int, float]:
        """By column, the median error on new steps since the last call, in the column's unit."""
        if not self._errors:
            return {}
        medians = np.median(np.concatenate(self._errors), axis=0)
        self._errors.clear()
        return dict(zip(self._predicted, medians.tolist(), strict=True))

    def _make_optimiser(self) -> None:
        self._optimiser = torch.optim.Adam(self.parameters(), betas=(0.9, 0.99), fused=True)

    def _descend(self, estimates: torch.Tensor, targets: torch.Tensor, rate: float) -> None:
        """Take one gradient step at this learning rate. `targets` are in the columns' units."""
        scaled = (targets - self.target_mean) / self.target_std
        loss = torch.nn.functional.smooth_l1_loss(estimates, scaled, beta=self._huber_width)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.parameters(), _LARGEST_GRADIENT)
        self._optimiser.step()
