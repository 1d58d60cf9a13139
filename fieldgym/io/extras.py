"""A quick check that a feature's optional packages are installed."""

import importlib.util

from fieldgym.io.errors import missing_extra

_PACKAGES = {"data": ("minari", "h5py"), "onnx": ("onnx",), "ray": ("ray",), "teleop": ("pygame",)}


def require(extra: str, feature: str) -> None:
    if not all(importlib.util.find_spec(name) for name in _PACKAGES[extra]):
        raise missing_extra(feature, extra)
