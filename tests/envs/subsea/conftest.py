import numpy as np
import pytest


def _fitted_miss(inputs, offsets, scale=0.05):
    """m, the RMS distance on the quarter of the samples that it is not fitted to."""
    import torch

    torch.manual_seed(0)
    x = torch.tensor((inputs - inputs.mean(0)) / (inputs.std(0) + 1e-6), dtype=torch.float32)
    y = torch.tensor(offsets - offsets.mean(0), dtype=torch.float32) / scale
    held_out = len(x) // 4
    network = torch.nn.Sequential(
        torch.nn.Linear(x.shape[1], 32), torch.nn.Tanh(), torch.nn.Linear(32, y.shape[1])
    )
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    best = np.inf
    for _ in range(400):
        squares = (network(x) - y).square().sum(dim=1)
        best = min(best, squares[:held_out].mean().item())  # stopping early favours the leak
        optimiser.zero_grad()
        squares[held_out:].mean().backward()
        optimiser.step()
    return scale * np.sqrt(best)


@pytest.fixture
def fitted_miss():
    """From some channels and an offset of about `scale` m, by how much a small network misses."""
    return _fitted_miss
