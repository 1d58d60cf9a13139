"""The overlay of a car: speed, power, charge, and where the motor works within its envelope."""

from collections.abc import Mapping

import numpy as np

from fieldgym.physics.vehicle import Car
from fieldgym.physics.vehicle.spec import GRAVITY, RPM
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, GREY, RED, WHITE, Overlay

_TRAIL = 3.0  # s of past operating points


def draw(overlay: Overlay, car: Car, world: int, history: Mapping[str, np.ndarray]) -> None:
    power, charge = history["power_kW"][-1], car.charge[world]
    overlay.panel((12, 408, 290, 120))
    overlay.text((22, 422), car.spec.name[:32], 13, bold=True)
    overlay.text((70, 468), f"{abs(history['speed_km/h'][-1]):.0f}", 44, WHITE, "mm", bold=True)
    overlay.text((70, 504), "km/h", 13, GREY, "mm")
    rows = (
        (
            "power" if power >= 0 else "regeneration",
            f"{power:.0f} kW",
            1e3 * abs(power) / car.spec.motor.power,
            AMBER if power >= 0 else GREEN,
        ),
        ("brake", f"{car.command[world, 3]:.0%}", car.command[world, 3], RED),
        ("charge", f"{charge:.1%}", charge, BLUE),
    )
    for row, (label, reading, fraction, color) in enumerate(rows):
        y = 444 + 28 * row
        overlay.text((134, y), label, 12, GREY)
        overlay.text((292, y), reading, 12, WHITE, "rm")
        overlay.gauge((134, y + 9, 158, 6), fraction, color)
    _motor_map(overlay, car, history)


def circuit_map(overlay: Overlay, line: np.ndarray, position: np.ndarray, title: str) -> None:
    overlay.panel((12, 12, 210, 170))
    overlay.text((22, 26), title, 13, bold=True)
    middle, extent = (line.max(axis=0) + line.min(axis=0)) / 2, np.ptp(line, axis=0)
    zoom = np.array([1, -1]) / (extent / (184, 124)).max()
    drawn = (117, 108) + zoom * (line[:: len(line) // 300 + 1] - middle)
    overlay.line(np.concatenate([drawn, drawn[:1]]), GREY, 2.5)
    overlay.dot(drawn[0], 3, WHITE)
    overlay.dot((117, 108) + zoom * (position - middle), 5, BLUE)


def _motor_map(overlay: Overlay, car: Car, history: Mapping[str, np.ndarray]) -> None:
    spec, motor = car.spec, car.spec.motor
    fastest = motor.max_rpm * RPM

    def placed(speeds: np.ndarray, torques: np.ndarray) -> np.ndarray:
        x = np.interp(np.abs(speeds), (0, fastest), (754, 938))
        return np.column_stack([x, np.interp(torques / motor.torque, (-0.65, 1), (518, 438))])

    overlay.panel((712, 408, 236, 120))
    overlay.text((722, 422), "Motor, N m", 13, bold=True)
    now = f"{history['motor_torque_Nm'][-1]:.0f} at {abs(history['motor_speed_rad/s'][-1]) / RPM:.0f} rpm"
    overlay.text((938, 422), now, 12, GREY, "rm")
    speeds = np.linspace(1e-6, fastest, 60)
    regen = (
        spec.brakes.regen_deceleration
        * spec.mass
        * GRAVITY
        * spec.wheels.radius
        / spec.drivetrain.gear_ratio
    )
    axis = placed(speeds[[-1, 0]], np.zeros(2))
    for envelope, color in (
        (np.minimum(motor.torque, motor.power / speeds), (128, 104, 48, 210)),
        (
            -np.minimum(min(regen, motor.torque), spec.brakes.regen_power / speeds),
            (44, 112, 80, 210),
        ),
    ):
        overlay.polygon(np.concatenate([placed(speeds, envelope), axis]), color)
    overlay.line(axis, GREY, 1)
    overlay.text((749, 441), f"{motor.torque:.0f}", 11, GREY, "rm")
    overlay.text((749, axis[0, 1]), "0", 11, GREY, "rm")
    recent = history["time"] >= history["time"][-1] - _TRAIL
    trail = placed(history["motor_speed_rad/s"][recent], history["motor_torque_Nm"][recent])
    for point in trail:
        overlay.dot(point, 1.3, WHITE)
    overlay.dot(trail[-1], 4.5, BLUE)
