"""A test tank, in which a vehicle is free, is held, or runs on a rail."""

from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.physics import Part, bind
from fieldgym.sim.arrays import Floats

AXES = ("surge", "sway", "heave", "roll", "pitch", "yaw")
FREE, HELD = "free", "held"

_SETTLING_TIME = 1.5  # s for a mount to take up its load
# A weld's `data`: no anchor, the two bodies' frames together, and torque as stiff as force.
_COINCIDENT = (0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1)


class Tank:
    """One vehicle with its parts, on a plain `MjData`.

    Args:
        spec: A model whose first body is the vehicle "rov".
        parts: What acts on it.
        timestep: s.
        mount: `FREE`, `HELD`, or the one of `AXES` that a rail leaves free.
    """

    def __init__(
        self, spec: mujoco.MjSpec, parts: Sequence[Part], timestep: float, mount: str
    ) -> None:
        spec.option.timestep = timestep
        if mount != FREE:
            _weld_to_rail(spec, mount)
        self.model = spec.compile()
        if mount != FREE:
            # A weld gives way as its bodies would alone. Nearly all that the rail carries is the
            # vehicle.
            self.model.body("rail").invweight0 = self.model.body("rov").invweight0
        self.data = mujoco.MjData(self.model)
        self.worlds = bind(self.data, *parts)

    def run(self, seconds: float) -> Floats:
        """The vehicle's six velocities afterwards."""
        self.worlds.step(round(seconds / self.worlds.timestep))
        return self.data.joint("rov").qvel.copy()

    def holding_wrench(self) -> Floats:
        """The steady load, (6,), that a held vehicle puts on its mount."""
        self.run(_SETTLING_TIME)
        return -self.data.joint("rov").qfrc_constraint


def _weld_to_rail(spec: mujoco.MjSpec, mount: str) -> None:
    rail = spec.worldbody.add_body(
        name="rail", mass=1e-3, inertia=(1e-3,) * 3, ipos=(0, 0, 0), gravcomp=1
    )
    if mount != HELD:
        turns, axis = divmod(AXES.index(mount), 3)
        kind = mujoco.mjtJoint.mjJNT_HINGE if turns else mujoco.mjtJoint.mjJNT_SLIDE
        rail.add_joint(type=kind, axis=np.eye(3)[axis], armature=0.1)
    weld = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD, objtype=mujoco.mjtObj.mjOBJ_BODY, name1="rov", name2="rail"
    )
    weld.solimp[:2] = 0.9999
    weld.data[: len(_COINCIDENT)] = _COINCIDENT
