"""Hidden layers in bfloat16, which some processors multiply several times faster."""

import contextlib

import torch


def has_fast_bfloat16() -> bool:
    """Whether this processor multiplies bfloat16 itself. On any other it is the slower choice."""
    is_supported = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return bool(is_supported and is_supported())


def reduced_precision(is_wanted: bool) -> contextlib.AbstractContextManager[object]:
    """A block whose products are in bfloat16, if that is wanted and faster."""
    return torch.autocast("cpu", torch.bfloat16, enabled=is_wanted and has_fast_bfloat16())


class MixedPrecision(torch.nn.Sequential):
    """Layers that compute in reduced precision. Their weights and their result stay single.

    So does a last layer without an activation: bfloat16 has too few digits for an action or a
    value.
    """

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        layers = list(self)
        has_output = bool(layers) and isinstance(layers[-1], torch.nn.Linear)
        output = layers.pop() if has_output else torch.nn.Identity()
        with reduced_precision(True):
            for layer in layers:
                values = layer(values)
        return output(values.float())
