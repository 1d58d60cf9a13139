"""RexROV's coefficients, from UUV Simulator, in axes x forward, y left and z up."""

import math

import mujoco

from fieldgym.physics.marine.thrusters import ThrusterLayout
from fieldgym.physics.marine.water import Hydrodynamics
from fieldgym.sim.specs import load_mjcf

__all__ = ["HYDRODYNAMICS", "INERTIA", "THRUSTERS", "load"]

HYDRODYNAMICS = Hydrodynamics(
    volume=1.83826,
    buoyancy_centre=(0, 0, 0.3),
    added_mass=(
        (779.79, 6.8773, 103.32, 8.5426, 165.54, 7.8033),
        (6.8773, 1222, 51.29, -409.44, -5.8488, 62.726),
        (103.32, 51.29, 3659.9, -6.1112, -386.42, 10.7745),
        (8.5426, -409.44, -6.1112, 534.9, 10.027, -21.019),
        (165.54, -5.8488, -386.42, 10.027, 842.69, -1.1162),
        (7.8033, 62.726, 10.7745, -21.019, -1.1162, 224.32),
    ),
    linear_drag=(74.82, 69.48, 728.4, 268.8, 309.77, 105),
    quadratic_drag=(748.22, 992.53, 1821.01, 672, 774.44, 523.27),
)

#: The diagonal of the rigid and the added inertia together, for an autopilot's gains.
INERTIA = (2643.0, 3085.0, 5523.0, 1060.0, 1637.0, 916.0)


def _direction(pitch_degrees: float, yaw_degrees: float) -> tuple[float, float, float]:
    pitch, yaw = math.radians(pitch_degrees), math.radians(yaw_degrees)
    return math.cos(pitch) * math.cos(yaw), math.cos(pitch) * math.sin(yaw), -math.sin(pitch)


THRUSTERS = ThrusterLayout(
    positions=tuple(
        (along * x, side * y, z)
        for x, y, z in ((0.890895, 0.334385, 0.528822), (0.412125, 0.505415, 0.129))
        for along in (-1, 1)
        for side in (1, -1)
    ),
    directions=tuple(
        _direction(pitch, side * yaw)
        for pitch, yaw in ((-74.53, -53.21), (-105.47, 53.21), (0, 45), (0, 135))
        for side in (1, -1)
    ),
)


def load(arm: bool = True) -> mujoco.MjSpec:
    """The vehicle, whose floating body is "rov", with or without the Oberon7 arm."""
    spec = load_mjcf("subsea/rexrov.xml")
    if not arm:
        spec.delete(spec.body("arm_base"))
    return spec
