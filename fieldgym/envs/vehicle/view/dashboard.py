"""The overlay of a car: speed, power, charge, and where the motor works within its envelope."""

import numpy as np

from fieldgym.envs.core.view import History
from fieldgym.envs.vehicle.view.axes import Axes
from fieldgym.physics.vehicle import Car, CarSpec
from fieldgym.physics.vehicle.car_state import BRAKE
from fieldgym.physics.vehicle.spec import RPM
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, GREY, RED, WHITE, Color, Overlay

_LONGEST_NAME = 32  # characters
_TRAIL = 3.0  # s of past operating points
_MOST_REGEN = 0.65  # of the peak torque, on the motor's map
_DRIVING = (128, 104, 48, 210)
_REGENERATING = (44, 112, 80, 210)


def draw(overlay: Overlay, car: Car, world: int, history: History) -> None:
    """Draw the instruments at the bottom left, and the motor's map at the bottom right."""
    _instruments(overlay, car, world, history)
    _motor_map(overlay, car.spec, history)


def _instruments(overlay: Overlay, car: Car, world: int, history: History) -> None:
    speed = abs(history["speed_km/h"][-1])
    overlay.panel((12, 408, 290, 120))
    overlay.text((22, 422), car.spec.name[:_LONGEST_NAME], 13, bold=True)
    overlay.text((70, 468), f"{speed:.0f}", 44, WHITE, "mm", bold=True)
    overlay.text((70, 504), "km/h", 13, GREY, "mm")

    kilowatts = history["power_kW"][-1]
    of_peak = 1e3 * abs(kilowatts) / car.spec.motor.power
    if kilowatts >= 0:
        _gauge(overlay, 444, "power", f"{kilowatts:.0f} kW", of_peak, AMBER)
    else:
        _gauge(overlay, 444, "regeneration", f"{kilowatts:.0f} kW", of_peak, GREEN)
    brake = car.command[world, BRAKE]
    _gauge(overlay, 472, "brake", f"{brake:.0%}", brake, RED)
    charge = car.charge[world]
    _gauge(overlay, 500, "charge", f"{charge:.1%}", charge, BLUE)


def _gauge(
    overlay: Overlay, y: float, label: str, reading: str, fraction: float, color: Color
) -> None:
    overlay.text((134, y), label, 12, GREY)
    overlay.text((292, y), reading, 12, WHITE, "rm")
    overlay.gauge((134, y + 9, 158, 6), fraction, color)


def _motor_map(overlay: Overlay, spec: CarSpec, history: History) -> None:
    motor = spec.motor
    fastest = motor.max_rpm * RPM
    torque_limits = (-_MOST_REGEN * motor.torque, motor.torque)
    axes = Axes((0, fastest), torque_limits, left=754, right=938, bottom=518, top=438)
    past_speeds = np.abs(history["motor_speed_rad/s"])
    past_torques = history["motor_torque_Nm"]

    reading = f"{past_torques[-1]:.0f} at {past_speeds[-1] / RPM:.0f} rpm"
    overlay.panel((712, 408, 236, 120))
    overlay.text((722, 422), "Motor, N m", 13, bold=True)
    overlay.text((axes.right, 422), reading, 12, GREY, "rm")

    speeds = np.linspace(1e-6, fastest, 60)
    driving = np.minimum(motor.torque, motor.power / speeds)
    regen_torque = min(spec.regen_torque / spec.drivetrain.gear_ratio, motor.torque)
    regenerating = -np.minimum(regen_torque, spec.brakes.regen_power / speeds)
    zero_line = axes.place(speeds[[-1, 0]], np.zeros(2))
    overlay.polygon(np.concatenate([axes.place(speeds, driving), zero_line]), _DRIVING)
    overlay.polygon(np.concatenate([axes.place(speeds, regenerating), zero_line]), _REGENERATING)
    overlay.line(zero_line, GREY, 1)
    overlay.text((749, 441), f"{motor.torque:.0f}", 11, GREY, "rm")
    overlay.text((749, zero_line[0, 1]), "0", 11, GREY, "rm")

    recent = history["time"] >= history["time"][-1] - _TRAIL
    trail = axes.place(past_speeds[recent], past_torques[recent])
    for point in trail:
        overlay.dot(point, 1.3, WHITE)
    overlay.dot(trail[-1], 4.5, BLUE)
