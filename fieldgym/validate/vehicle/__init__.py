"""The full MuJoCo car beside makers' figures, EPA's measurements and point-mass solutions.

`cases` is EPA's UDDS or HWFET schedule, or a folder that holds `udds.csv` and `hwfet.csv`. The schedules are not
shipped, so consumption is checked only when they are given.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fieldgym.envs.vehicle.cycles import Cycle, read_cycle
from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle import SURFACES, CarSpec, drag_as_braking, load_car
from fieldgym.physics.vehicle.spec import MPH
from fieldgym.validate import Check, within
from fieldgym.validate.vehicle import trials

KMH = 1 / 3.6


class Reference(NamedTuple):
    test_mass: float  # kg, EPA's
    sprint: tuple[str, float, float]  # its name, its final speed, and the maker's seconds
    top_speed: float  # km/h, governed
    coast: tuple[
        float, float
    ]  # s and m from 100 to 20 km/h: EPA's road load on 1.03 times the test mass
    stops: tuple[
        float, float
    ]  # m from 100 km/h for a point mass with air drag, at friction 1 and 0.5
    yaw_gains: tuple[float, float, float]  # 1/s at 10, 20 and 30 m/s for the linear bicycle model
    wall: dict[str, float]  # Wh/km, EPA's


REFERENCES = {
    "leaf": Reference(
        1758, ("0-100 km/h", 100 * KMH, 7.9), 144, (149.8, 2136), (38.9, 77.1), (3.426, 5.596, 6.430),
        {"UDDS": 120.4, "HWFET": 148.4},
    ),
    "bolt": Reference(
        1758, ("0-60 mph", 60 * MPH, 6.5), 146, (157.5, 2270), (38.9, 77.0), (3.547, 5.756, 6.569), {}
    ),
    "model3": Reference(
        1928, ("0-60 mph", 60 * MPH, 5.8), 225, (171.4, 2578), (39.1, 77.6), (3.233, 5.335, 6.197),
        {"UDDS": 113.0, "HWFET": 123.1},
    ),
}  # fmt: skip
# Seconds and metres by which a schedule is recognised, its part in calibration, and the tolerance.
_SCHEDULES = {"UDDS": (1369, 11_990, "calibrated", 0.01), "HWFET": (765, 16_507, "held out", 0.07)}


def checks(timestep: float | None = None, cases: Path | None = None) -> Iterator[Check]:
    step, schedules = timestep or 0.01, _schedules(cases)
    for name in REFERENCES:
        yield from car_checks(name, step)
    yield from original_checks(step)
    for schedule, cycle in schedules.items():
        for name in (each for each, reference in REFERENCES.items() if reference.wall):
            yield consumption_check(name, schedule, cycle, step)


def car_checks(name: str, step: float) -> Iterator[Check]:
    car, reference = load_car(name), REFERENCES[name]
    seconds, metres = trials.coast(_at_test_mass(name), step, 100 * KMH, 20 * KMH)
    yield within(f"{name}: coast 100-20 km/h, time", seconds, reference.coast[0], 0.03, "s")
    yield within(f"{name}: coast 100-20 km/h, distance", metres, reference.coast[1], 0.03, "m")
    sprint, speed, seconds = reference.sprint
    yield within(f"{name}: {sprint}", trials.accelerate(car, step, speed), seconds, 0.07, "s")
    top = trials.top_speed(car, step, 0.9 * reference.top_speed * KMH, 15.0) / KMH
    yield within(f"{name}: governed speed", top, reference.top_speed, 0.02, "km/h")
    for grip, metres in zip((1.0, 0.5), reference.stops, strict=True):
        measured = trials.stop(car, step, 100 * KMH, SURFACES["dry"]._replace(grip=grip))
        yield within(f"{name}: stop from 100 km/h, friction {grip:g}", measured, metres, 0.05, "m")
    empty = car.merged({"body": {"payload": 0}})
    for speed, gain in zip((10, 20, 30), reference.yaw_gains, strict=True):
        measured = trials.yaw_rate_gain(empty, step, speed)
        yield within(f"{name}: yaw-rate gain at {speed} m/s", measured, gain, 0.05, "1/s")
    yield Check(
        f"{name}: parked on a 20% grade for 60 s",
        100 * trials.creep(car, step, 0.2, 0.0, 60.0),
        0.0,
        1.0,
        "cm",
    )
    drawn, accounted = trials.energy_balance(car, step)
    yield within(
        f"{name}: energy accounted for, of that drawn", accounted / 3600, drawn / 3600, 0.01, "Wh"
    )


def original_checks(step: float) -> Iterator[Check]:
    """AutoDrive's constants against closed forms, and its brake method against the direct force."""
    car = load_car("autodrive")
    direct = trials.coast(car, step, 8.3, 0.01)
    yield within("autodrive: coast from 8.3 m/s, time", direct[0], 81.2, 0.03, "s")
    yield within("autodrive: coast from 8.3 m/s, distance", direct[1], 330.1, 0.03, "m")
    yield within("autodrive: 0-8.3 m/s", trials.accelerate(car, step, 8.3), 71.7, 0.03, "s")
    for name, start, end in (("autodrive", 8.3, 0.01), ("leaf", 100 * KMH, 60 * KMH)):
        forces, brakes = (
            trials.coast(each, step, start, end) for each in (load_car(name), drag_as_braking(name))
        )
        yield within(
            f"{name}: coast with drag as braking, beside forces", brakes[1], forces[1], 0.01, "m"
        )


def consumption_check(name: str, schedule: str, cycle: Cycle, step: float) -> Check:
    _, _, part, share = _SCHEDULES[schedule]
    measured = trials.cycle_consumption(_at_test_mass(name), step, cycle.times, cycle.speeds)
    return within(
        f"{name}: {schedule} at the wall ({part})",
        measured,
        REFERENCES[name].wall[schedule],
        share,
        "Wh/km",
    )


def _at_test_mass(name: str) -> CarSpec:
    car = load_car(name)
    return car.merged({"body": {"payload": REFERENCES[name].test_mass - car.body.mass}})


def _schedules(cases: Path | None) -> dict[str, Cycle]:
    if cases is None:
        return {}
    found = {}
    for path in (
        [cases / f"{name.lower()}.csv" for name in _SCHEDULES] if cases.is_dir() else [cases]
    ):
        cycle = read_cycle(path)
        for name, (seconds, metres, _, _) in _SCHEDULES.items():
            if abs(cycle.duration - seconds) < 5 and abs(cycle.distance - metres) < 20:
                found[name] = cycle
                break
        else:
            raise InputError(
                f"{path}: {cycle.duration:g} s and {cycle.distance / 1e3:.2f} km is neither UDDS nor HWFET, for which "
                "EPA gives figures. Drive other cycles with `fieldgym eval EVDriveCycle-v0 --set cycle=FILE`."
            )
    return found
