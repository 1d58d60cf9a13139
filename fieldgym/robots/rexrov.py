"""RexROV's coefficients and model, as its robot file has them."""

import mujoco

from fieldgym.robots.subsea import files, load_robot

__all__ = ["HYDRODYNAMICS", "INERTIA", "THRUSTERS", "load"]

_DESCRIPTION = files.describe(files.read_tables("rexrov")[0])

#: The hull's `Hydrodynamics`, for `Water`.
HYDRODYNAMICS = _DESCRIPTION.hull.hydrodynamics()
#: Its `ThrusterLayout`, for `Thrusters`.
THRUSTERS = _DESCRIPTION.thrusters.layout()
assert _DESCRIPTION.autopilot.inertia is not None
#: The diagonal of the rigid and the added inertia together, for an autopilot's gains.
INERTIA = _DESCRIPTION.autopilot.inertia


def load(arm: bool = True) -> mujoco.MjSpec:
    """The vehicle, whose floating body is "rov", with or without the Oberon7 `arm`."""
    return load_robot("rexrov").spec(arm=arm)
