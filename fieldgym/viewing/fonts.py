"""The typeface of overlays and windows: DejaVu Sans, which Matplotlib ships."""

import importlib.util
from pathlib import Path


def font_file(bold: bool = False) -> Path:
    """Its path, found without the slow import of Matplotlib."""
    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib is not None and matplotlib.origin is not None
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(matplotlib.origin).parent / "mpl-data/fonts/ttf" / name
