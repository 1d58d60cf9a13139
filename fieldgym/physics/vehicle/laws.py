"""What acts on a car at each physics step: steering, anti-roll bars, air, grade and powertrain.

A `car` is a record from `car_constants`, and a `state` a row with the columns of `car_state`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fieldgym.physics.vehicle.car_state import (
    CLIMB,
    DRAG,
    GRADE_X,
    GRADE_Y,
    RACK_ANGLE,
    STEERING,
    WIND,
)
from fieldgym.physics.vehicle.powertrain import draw_power, drive_wheels
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

_LEFTWARD = (1, -1)  # the side of each front wheel
_ACROSS_AXLE = (1, 0, 3, 2)  # the other wheel of each wheel's axle


@k.helper
def _steer(car: np.record, state: Floats, qpos: Floats, qfrc: Floats, dt: float) -> None:
    """Move the rack at its limited rate, and turn the front wheels about one common centre."""
    wanted = k.clip(state[STEERING], -car.steering_lock, car.steering_lock)
    most = car.steering_rate * dt
    state[RACK_ANGLE] += k.clip(wanted - state[RACK_ANGLE], -most, most)
    tangent = math.tan(-state[RACK_ANGLE])
    for n in range(len(_LEFTWARD)):
        target = math.atan2(tangent, 1 - _LEFTWARD[n] * car.ackermann * tangent)
        qfrc[car.pivot_dofs[n]] = car.steering_stiffness * (target - qpos[car.pivot_qpos[n]])


@k.helper
def _twist_bars(car: np.record, qpos: Floats, qfrc: Floats) -> None:
    for n in range(len(_ACROSS_AXLE)):
        twist = qpos[car.slide_qpos[_ACROSS_AXLE[n]]] - qpos[car.slide_qpos[n]]
        qfrc[car.slide_dofs[n]] = car.bar_stiffness[n] * twist


@k.helper
def _air_force(
    car: np.record, state: Floats, attitude: k.Quat, velocity: k.Vec, speed: float
) -> tuple[k.Vec, float]:
    """N in the world frame, and the brake intensity that stands in for resistance, if any."""
    through_air = k.unrotate(attitude, k.sub(velocity, k.vec(state, WIND)))
    ahead, left, _ = through_air
    airspeed = k.norm(through_air)
    drag = car.linear_drag * speed + car.quadratic_drag * airspeed * ahead
    resistance = max(car.rolling_force + drag * math.copysign(1.0, speed), 0.0)
    force_ahead = 0.0 if car.intensity_per_newton > 0 else -drag
    force_left = -car.side_drag * airspeed * left
    force = k.rotate(attitude, (force_ahead, force_left, 0.0))
    return force, car.intensity_per_newton * resistance


@k.helper
def _grade_force(state: Floats, weight: float) -> k.Vec:
    """N in the world frame. A level road with gravity leaning back is the same as a slope."""
    cosine = 1 / math.sqrt(1 + state[GRADE_X] ** 2 + state[GRADE_Y] ** 2)
    return k.scale((-state[GRADE_X] * cosine, -state[GRADE_Y] * cosine, 1 - cosine), weight)


@k.helper
def _weight(car: np.record, body_mass: Floats, gravity: Floats, world: int) -> float:
    """N of the car in one world, with whatever is mounted on it."""
    mass = 0.0
    for body in range(car.body, car.body + car.body_count):
        mass += body_mass[world % len(body_mass), body]
    return mass * -gravity[world % len(gravity), 2]


@k.kernel
def update(
    body_mass: Floats,
    gravity: Floats,
    constants: NDArray[np.void],
    states: Floats,
    wheels: NDArray[np.void],
    tyres: Floats,
    qpos: Floats,
    qvel: Floats,
    qfrc_applied: Floats,
    xfrc_applied: Floats,
    dt: float,
) -> None:
    """Advance `states` (worlds, columns), push the car, and set the torques of its `tyres`.

    `body_mass` and `gravity` are the model's, with one row for all worlds or a row for each.
    """
    car = constants[0]
    for i in range(len(states)):
        state = states[i]
        attitude = k.quat(qpos[i], car.qpos + 3)
        velocity = k.vec(qvel[i], car.dof)
        speed, _, _ = k.unrotate(attitude, velocity)

        _steer(car, state, qpos[i], qfrc_applied[i], dt)
        _twist_bars(car, qpos[i], qfrc_applied[i])

        air, drag_intensity = _air_force(car, state, attitude, velocity, speed)
        grade = _grade_force(state, _weight(car, body_mass, gravity, i))
        k.push(xfrc_applied[i, car.body], k.add(air, grade), (0.0, 0.0, 0.0))
        state[DRAG] -= k.dot(air, velocity) * dt
        state[CLIMB] -= k.dot(grade, velocity) * dt

        torque = drive_wheels(car, state, wheels, tyres[i], qvel[i], speed, drag_intensity)
        draw_power(car, state, torque, dt)
