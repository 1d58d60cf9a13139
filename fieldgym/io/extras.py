"""A quick check that a feature's optional packages are installed."""

import importlib.util

from fieldgym.io.errors import missing_extra

_PACKAGES = {
    "bags": ("rosbags",),
    "data": ("minari", "h5py"),
    "onnx": ("onnx",),
    "ray": ("ray",),
    "teleop": ("pygame",),
    "train": ("torch", "stable_baselines3", "tensorboard"),
}


def require(extra: str, feature: str) -> None:
    """Raise `MissingDependencyError` unless an extra is installed. Nothing is imported.

    Args:
        extra: its name in `pyproject.toml`.
        feature: what needs it, for the message.
    """
    if not all(importlib.util.find_spec(name) for name in _PACKAGES[extra]):
        raise missing_extra(feature, extra)
