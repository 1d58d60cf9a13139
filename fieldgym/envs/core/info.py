"""Reading the `info` of a batch, whose values are arrays over worlds."""

from typing import Any

import numpy as np


def outcome_of(info: dict[str, np.ndarray], world: int) -> str:
    """Why a world's episode ended."""
    flags = {"sim_error": info["sim_error"], "success": info["is_success"]}
    flags |= {
        name.removeprefix("failure_"): info[name] for name in info if name.startswith("failure_")
    }
    return next((name for name, values in flags.items() if values[world]), "timeout")


def world_info(info: dict[str, np.ndarray], world: int) -> dict[str, Any]:
    """One world's part of it, with Python scalars."""
    return {
        name: values.item(world) if values.ndim == 1 else values[world].copy()
        for name, values in info.items()
    }
