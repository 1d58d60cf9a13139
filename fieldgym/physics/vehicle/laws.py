"""What acts on a car at each physics step: steering, anti-roll bars, air, motor, brakes and battery."""

import math
from typing import Any

import mujoco
import numpy as np

from fieldgym.physics.vehicle import chassis
from fieldgym.physics.vehicle.spec import GRAVITY, MPH, RPM, CarSpec
from fieldgym.physics.vehicle.tyres import BRAKE, FORCE_X, GRIP, LOAD, SPEED, STIFFNESS, TORQUE
from fieldgym.sim import kernels as k
from fieldgym.sim.specs import index

# Columns of a car's state: the command, the surroundings, the readings, and energy so far in joules.
THROTTLE, STEERING, GEAR, PEDAL, WIND, GRADE = 0, 1, 2, 3, 4, 7
ANGLE, CHARGE, MOTOR_SPEED, MOTOR_TORQUE, POWER = range(9, 14)
BATTERY, REGENERATED, AUXILIARIES, BATTERY_LOSS, MOTOR_LOSS, GEAR_LOSS, DRAG, CLIMB, COLUMNS = (
    range(14, 23)
)

# The slip that ABS and traction control hold, times the surface's B. Rear tyres keep more side grip in hand.
_SLIP_TARGETS = (1.5, 1.5, 1.15, 1.15)
_SLIP_RESPONSE = 0.02  # s
_CRAWL = 2.0  # m/s, below which slip is measured against this speed
_GOVERNOR_BAND = 0.02  # of the limit, over which the torque fades
_CHARGE_TAPER = 0.02  # of the capacity, over which regeneration fades as the battery fills


def constants(car: CarSpec, model: mujoco.MjModel, name: str) -> np.ndarray:
    """What `update` needs to know of a car and of its place in a model, as one record."""

    def joints(kind: str, corners: tuple[str, ...]) -> list[int]:
        return [index(model, "joint", f"{name}/{corner}_{kind}") for corner in corners]

    root, slides = index(model, "joint", name), joints("suspension", chassis.CORNERS)
    pivots = joints("steering", chassis.CORNERS[:2])
    motor, drive, brakes, battery, radius = (
        car.motor,
        car.drivetrain,
        car.brakes,
        car.battery,
        car.wheels.radius,
    )
    as_brake = car.resistance.method == "brake"
    values = {
        "body": index(model, "body", name),
        "qpos": model.jnt_qposadr[root],
        "dof": model.jnt_dofadr[root],
        "slide_qpos": model.jnt_qposadr[slides],
        "slide_dofs": model.jnt_dofadr[slides],
        "pivot_qpos": model.jnt_qposadr[pivots],
        "pivot_dofs": model.jnt_dofadr[pivots],
        "bars": model.jnt_stiffness[slides] * car.suspension.anti_roll / 2,
        "servo": chassis.steering_stiffness(car),
        "lock": car.steering.lock,
        "steering_rate": car.steering.rate,
        "ackermann": car.body.track / (2 * car.body.wheelbase),
        "weight": car.mass * GRAVITY,
        "road_load": car.road_load,
        "side_drag": car.resistance.air_density * car.resistance.side_area / 2,
        "pedal_per_newton": 1 / (car.inertial_mass * (car.resistance.full_braking or 1.0))
        if as_brake
        else 0.0,
        "torque": motor.torque,
        "power": motor.power,
        "max_speed": motor.max_rpm * RPM,
        "loads": motor.load,
        "efficiencies": 1 - (1 - np.array(motor.efficiency)) * motor.loss_scale,
        "stall_loss": motor.stall_loss * motor.power,
        "ratio": drive.gear_ratio,
        "gears": drive.efficiency,
        "shares": car.torque_shares,
        "reverse_speed": drive.reverse_speed,
        "traction_control": int(drive.traction_control),
        "anti_lock": int(brakes.anti_lock),
        "brake_torque": car.brake_force * radius,
        "brake_shares": np.repeat([brakes.front_share, 1 - brakes.front_share], 2) / 2,
        "regen_power": brakes.regen_power,
        "regen_torque": brakes.regen_deceleration * car.mass * GRAVITY * radius,
        "capacity": battery.capacity_kwh * 3.6e6,
        "one_way": math.sqrt(battery.efficiency),
        "auxiliaries": battery.auxiliaries,
    }
    # Every car gets one record type, and so one compiled kernel, however long its efficiency curve is.
    grid = np.linspace(0, 1, 101)
    values["efficiencies"] = np.interp(grid, values.pop("loads"), values["efficiencies"])
    arrays = {key: np.asarray(value) for key, value in values.items()}
    kinds = [
        (key, float if each.dtype.kind == "f" else np.int64, each.shape)
        for key, each in arrays.items()
    ]
    return np.array([tuple(arrays.values())], kinds)


@k.helper
def _steer(car: Any, state: Any, qpos: Any, qfrc: Any, dt: float) -> None:
    step = car.steering_rate * dt
    state[ANGLE] += k.clip(k.clip(state[STEERING], -car.lock, car.lock) - state[ANGLE], -step, step)
    leftward = math.tan(-state[ANGLE])
    for side in range(2):
        target = math.atan2(leftward, 1 + (2 * side - 1) * car.ackermann * leftward)
        qfrc[car.pivot_dofs[side]] = car.servo * (target - qpos[car.pivot_qpos[side]])
    for n in range(4):
        qfrc[car.slide_dofs[n]] = car.bars[n] * (
            qpos[car.slide_qpos[n ^ 1]] - qpos[car.slide_qpos[n]]
        )


@k.helper
def _resist(
    car: Any, state: Any, attitude: k.Quat, velocity: k.Vec, wrench: Any, dt: float
) -> float:
    """Push the body with air and grade. Returns the brake intensity that stands in for drag, if any."""
    speed = k.unrotate(attitude, velocity)[0]
    air = k.unrotate(attitude, k.sub(velocity, k.vec(state, WIND)))
    airspeed = k.norm(air)
    drag = car.road_load[1] * speed + car.road_load[2] * airspeed * air[0]
    intensity = car.pedal_per_newton * max(car.road_load[0] + drag * math.copysign(1.0, speed), 0.0)
    side = -car.side_drag * airspeed * air[1]
    force = k.rotate(attitude, (0.0 if car.pedal_per_newton > 0 else -drag, side, 0.0))
    # A level road with gravity leaning back is the same as a slope.
    cosine = 1 / math.sqrt(1 + state[GRADE] ** 2 + state[GRADE + 1] ** 2)
    lean = k.scale((-state[GRADE] * cosine, -state[GRADE + 1] * cosine, 1 - cosine), car.weight)
    k.push(wrench, k.add(force, lean), (0.0, 0.0, 0.0))
    state[DRAG] -= k.dot(force, velocity) * dt
    state[CLIMB] -= k.dot(lean, velocity) * dt
    return intensity


@k.helper
def _grip_limit(wheel: Any, tyre: Any, spin: float, direction: float, target: float) -> float:
    """The most torque in a direction that keeps a wheel at its target slip."""
    allowed = target / tyre[STIFFNESS] * max(abs(tyre[SPEED]), _CRAWL)
    room = allowed - direction * (spin * wheel.radius - tyre[SPEED])
    force = direction * tyre[FORCE_X]
    force += k.clip(room / allowed, 0.0, 1.0) * (tyre[GRIP] * tyre[LOAD] - force)
    return max(force * wheel.radius + wheel.inertia / _SLIP_RESPONSE * room / wheel.radius, 0.0)


@k.helper
def _drive(
    car: Any, state: Any, wheels: Any, tyres: Any, qvel: Any, speed: float, drag_pedal: float
) -> float:
    """Set each wheel's drive and brake torque. Returns the drive torque of all wheels together."""
    spin = 0.0
    for n in range(4):
        spin += car.shares[n] * qvel[wheels[n].dof]
    motor_speed = state[MOTOR_SPEED] = spin * car.ratio
    per_speed, rolling = 1 / max(abs(motor_speed), 1e-9), math.copysign(1.0, spin)
    gear = 0.0 if abs(state[GEAR]) < 0.5 else math.copysign(1.0, state[GEAR])
    accepted = car.regen_power * k.clip((1 - state[CHARGE]) / _CHARGE_TAPER, 0.0, 1.0)

    if gear * spin >= 0:
        most = min(car.torque, car.power * per_speed) * car.gears
        excess = (
            max(abs(motor_speed) / car.max_speed, -speed / car.reverse_speed if gear < 0 else 0.0)
            - 1
        )
        most *= k.clip(0.5 - excess / _GOVERNOR_BAND, 0.0, 1.0)
    else:  # against the motion the motor generates, and what the battery cannot take must go as copper loss
        most = min(car.torque, min(accepted + car.stall_loss, car.power) * per_speed) / car.gears
    drive = k.clip(state[THROTTLE], 0.0, 1.0) * most * car.ratio * abs(gear) * (state[CHARGE] > 0)

    braking = k.clip(state[PEDAL], 0.0, 1.0) * car.brake_torque
    regen = 0.0
    if braking > 0 and gear != 0 and drive == 0:
        # FASTSim's share of braking that is open to regeneration, which fades out at walking pace.
        share = 0.98 / (1 + 500 * math.exp(-0.99 * (abs(speed) / MPH + 1)))
        envelope = min(car.torque, min(accepted, car.power) * per_speed) * car.ratio / car.gears
        regen = min(share * braking, car.regen_torque, envelope) * min(abs(spin), 1.0)

    limits_braking = car.anti_lock and abs(speed) > _CRAWL / 2
    for n in range(4):
        wheel, tyre = wheels[n], tyres[n]
        tyre[BRAKE] = math.inf
        if limits_braking and braking > 0:
            tyre[BRAKE] = _grip_limit(
                wheel, tyre, qvel[wheel.dof], -math.copysign(1.0, speed), _SLIP_TARGETS[n]
            )
        if car.shares[n] > 0:  # open differentials: the wheel with the least grip limits them all
            regen = min(regen, tyre[BRAKE] / car.shares[n])
            if car.traction_control and drive > 0:
                drive = min(
                    drive,
                    _grip_limit(wheel, tyre, qvel[wheel.dof], gear, _SLIP_TARGETS[n])
                    / car.shares[n],
                )

    # Regeneration first replaces the driven axle's friction, so that the balance stays as long as it can.
    wanted = 0.0
    for n in range(4):
        wanted += max(car.brake_shares[n] * braking - car.shares[n] * regen, 0.0)
    for n in range(4):
        taken = car.shares[n] * regen
        friction = (
            max(car.brake_shares[n] * braking - taken, 0.0) * (braking - regen) / max(wanted, 1e-9)
        )
        friction += car.brake_shares[n] * car.brake_torque * drag_pedal
        tyres[n, BRAKE] = min(friction, tyres[n, BRAKE] - taken)
        tyres[n, TORQUE] = car.shares[n] * (gear * drive - rolling * regen)
    return gear * drive - rolling * regen


@k.helper
def _draw(car: Any, state: Any, wheel_torque: float, dt: float) -> None:
    """Follow the power from the wheels back to the battery."""
    at_wheels = wheel_torque * state[MOTOR_SPEED] / car.ratio
    torque = wheel_torque / car.ratio * (1 / car.gears if at_wheels >= 0 else car.gears)
    shaft = torque * state[MOTOR_SPEED]
    place = abs(shaft) / car.power * 100
    place = place if place < 99.999 else 99.999  # also where a world has diverged to NaN
    below = car.efficiencies[int(place)]
    efficiency = below + (car.efficiencies[int(place) + 1] - below) * (place - int(place))
    loss = shaft * (1 / efficiency - 1) if shaft > 0 else -shaft * (1 - efficiency)
    loss = max(loss, car.stall_loss * (torque / car.torque) ** 2)
    auxiliaries = car.auxiliaries * (state[CHARGE] > 0)
    terminals = shaft + loss + auxiliaries
    stored = terminals / car.one_way if terminals > 0 else terminals * car.one_way
    state[MOTOR_TORQUE], state[POWER] = torque, stored
    state[CHARGE] = k.clip(state[CHARGE] - stored * dt / car.capacity, 0.0, 1.0)
    state[BATTERY] += stored * dt
    state[REGENERATED] -= min(stored, 0.0) * dt
    state[AUXILIARIES] += auxiliaries * dt
    state[BATTERY_LOSS] += (stored - terminals) * dt
    state[MOTOR_LOSS] += loss * dt
    state[GEAR_LOSS] += (shaft - at_wheels) * dt


@k.kernel
def update(
    record: Any,
    states: Any,
    wheels: Any,
    tyres: Any,
    qpos: Any,
    qvel: Any,
    qfrc: Any,
    xfrc: Any,
    dt: float,
) -> None:
    car = record[0]
    for i in range(len(states)):
        state = states[i]
        attitude, velocity = k.quat(qpos[i], car.qpos + 3), k.vec(qvel[i], car.dof)
        _steer(car, state, qpos[i], qfrc[i], dt)
        drag_pedal = _resist(car, state, attitude, velocity, xfrc[i, car.body], dt)
        speed = k.unrotate(attitude, velocity)[0]
        _draw(car, state, _drive(car, state, wheels, tyres[i], qvel[i], speed, drag_pedal), dt)


@k.kernel
def planar_motion(qpos: Any, qvel: Any, out: Any) -> None:
    for i in range(len(out)):
        attitude = k.quat(qpos[i], 3)
        yaw = k.to_rpy(attitude)[2]
        cos, sin = math.cos(yaw), math.sin(yaw)
        ahead, left = cos * qvel[i, 0] + sin * qvel[i, 1], cos * qvel[i, 1] - sin * qvel[i, 0]
        k.put(
            out[i],
            0,
            (qpos[i, 0], qpos[i, 1], yaw, ahead, left, k.rotate(attitude, k.vec(qvel[i], 3))[2]),
        )
