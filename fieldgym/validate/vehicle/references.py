"""The figures beside which the shipped cars are checked."""

from typing import NamedTuple

from fieldgym.physics.vehicle.spec import KMH_PER_MPS, MPH
from fieldgym.validate.vehicle.trials import Run

KMH = 1 / KMH_PER_MPS  # m/s


class Sprint(NamedTuple):
    """From rest, as the maker quotes it."""

    name: str
    speed: float  # m/s
    seconds: float


class Reference(NamedTuple):
    """What is known of one car.

    Attributes:
        test_mass: kg, EPA's.
        sprint: the maker's.
        top_speed: km/h, governed.
        coast: from 100 to 20 km/h, by EPA's road load on 1.03 times the test mass.
        stops: m from 100 km/h for a point mass with air drag, by friction coefficient.
        yaw_gains: 1/s for the linear bicycle model, by m/s.
        wall: Wh/km that EPA measured, by schedule.
    """

    test_mass: float
    sprint: Sprint
    top_speed: float
    coast: Run
    stops: dict[float, float]
    yaw_gains: dict[float, float]
    wall: dict[str, float]


class Schedule(NamedTuple):
    """One of EPA's schedules: how it is recognised, its part in calibration, and the tolerance."""

    seconds: float
    metres: float
    role: str
    tolerance: float


REFERENCES = {
    "leaf": Reference(
        test_mass=1758,
        sprint=Sprint("0-100 km/h", 100 * KMH, 7.9),
        top_speed=144,
        coast=Run(149.8, 2136),
        stops={1.0: 38.9, 0.5: 77.1},
        yaw_gains={10: 3.426, 20: 5.596, 30: 6.430},
        wall={"UDDS": 120.4, "HWFET": 148.4},
    ),
    "bolt": Reference(
        test_mass=1758,
        sprint=Sprint("0-60 mph", 60 * MPH, 6.5),
        top_speed=146,
        coast=Run(157.5, 2270),
        stops={1.0: 38.9, 0.5: 77.0},
        yaw_gains={10: 3.547, 20: 5.756, 30: 6.569},
        wall={},
    ),
    "model3": Reference(
        test_mass=1928,
        sprint=Sprint("0-60 mph", 60 * MPH, 5.8),
        top_speed=225,
        coast=Run(171.4, 2578),
        stops={1.0: 39.1, 0.5: 77.6},
        yaw_gains={10: 3.233, 20: 5.335, 30: 6.197},
        wall={"UDDS": 113.0, "HWFET": 123.1},
    ),
}
SCHEDULES = {
    "UDDS": Schedule(seconds=1369, metres=11_990, role="calibrated", tolerance=0.01),
    "HWFET": Schedule(seconds=765, metres=16_507, role="held out", tolerance=0.07),
}
