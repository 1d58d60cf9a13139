"""The forces of Magic Formula tyres at each physics step.

A `wheel` is a record of `wheels.WHEEL`, and a `tyre` is a row with the columns of `tyre_state`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fieldgym.physics.vehicle.linkage import follow
from fieldgym.physics.vehicle.tyre_state import (
    BRAKE,
    BRAKE_WORK,
    CURVATURE,
    EXPECTED_SPIN,
    FORCE_X,
    FORCE_Y,
    GRIP,
    HAS_EXPECTATION,
    LOAD,
    ROLLING_WORK,
    SHAPE,
    SLIP,
    SLIP_ANGLE,
    SLIP_WORK,
    SPEED,
    STIFFNESS,
    STRETCH_X,
    STRETCH_Y,
    TORQUE,
)
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

LONGEST_STEP = 0.01  # s

# The lateral shape and the combined-slip weights of CommonRoad's tyre (BSD licence), without
# camber and offsets. A weight has B, the fall of B with the tyre's own slip, C and E.
_LATERAL_SHAPE = 1.3507
_LATERAL_CURVATURE = -0.00747
_WEIGHT_X = (13.276, 13.778, 1.2568, 0.65225)
_WEIGHT_Y = (7.1433, 9.1916, 1.0719, -0.27572)

_CREEP = 1.0  # m/s, below which a sliding tyre's stretch falls back to what a parked one can hold
# A body rocks on its parked tyres at about sqrt(_ROCKING / relaxation length) rad/s. The tread
# damps that until rolling does, and the length has a floor so that a step resolves it.
_ROCKING = 187.5  # m/s2
_DAMPING_SPEED = 3.0  # m/s
_STEPS_PER_RADIAN = 3.0
_SPIN_ITERATIONS = 2


def shortest_relaxation(timestep: float) -> float:
    """m, the least relaxation length that is stable at a timestep in s."""
    return _ROCKING * (_STEPS_PER_RADIAN * timestep) ** 2


@k.helper
def _magic_angle(scaled_slip: float, shape: float, curvature: float) -> float:
    """The angle whose sine is the Magic Formula, at B times the slip."""
    return shape * math.atan(scaled_slip - curvature * (scaled_slip - math.atan(scaled_slip)))


@k.helper
def _combined_weight(other_slip: float, own_slip: float, coefficients: k.Vec) -> float:
    """The share of its force that a tyre keeps when it also slips in the other direction."""
    stiffness, softening, shape, curvature = coefficients
    scaled_slip = other_slip * stiffness / math.sqrt(1 + (softening * own_slip) ** 2)
    angle = _magic_angle(scaled_slip, shape, curvature)
    return math.cos(min(abs(angle), math.pi / 2))


@k.helper
def _roll(
    wheel: np.record,
    tyre: Floats,
    load: float,
    vx: float,
    vy: float,
    spin: float,
    carrier_spin: float,
    dt: float,
) -> float:
    """Advance one tyre, and return the torque on its hinge in N m.

    Args:
        wheel: its constants.
        tyre: its state, which is updated.
        load: N on the road.
        vx: m/s of the hub, the way that the wheel rolls.
        vy: m/s of the contact patch to the left.
        spin: rad/s of the hinge.
        carrier_spin: rad/s about the axle of what holds the hinge.
        dt: s.
    """
    radius = wheel.radius
    relaxation = wheel.relaxation
    peak = tyre[GRIP] * load
    torque_per_spin = wheel.inertia / dt
    # Torques that are not ours, such as a user's actuator, show as the gap to the expected spin.
    foreign_torque = torque_per_spin * (spin - tyre[EXPECTED_SPIN]) * tyre[HAS_EXPECTATION]
    stopping_torque = torque_per_spin * spin + tyre[TORQUE] + foreign_torque
    rolling = wheel.rolling * load * radius
    friction = max(tyre[BRAKE], 0.0) + rolling

    # The tread's stretch s obeys relaxation ds/dt + |vx| s = slip velocity, stepped by backward
    # Euler. Its damping makes the slip lead the stretch by some steps.
    lag = 1 / (relaxation + dt * abs(vx))
    lead = math.sqrt(relaxation / _ROCKING) / dt / (1 + (vx / _DAMPING_SPEED) ** 2)
    slip_per_speed = 1 / max(abs(vx), _CREEP)

    stiffness_y = wheel.cornering / (_LATERAL_SHAPE * math.sqrt(tyre[GRIP]))
    stretch_y = (relaxation * tyre[STRETCH_Y] - dt * vy) * lag
    slip_angle = math.atan(stretch_y + lead * (stretch_y - tyre[STRETCH_Y]))
    most_y = max(2 / stiffness_y, abs(vy) * slip_per_speed)
    tyre[STRETCH_Y] = k.clip(stretch_y, -most_y, most_y)

    # Spin is far too stiff for an explicit step, so solve it with the force, from
    # slip = offset + gain x radius x spin and force = secant x slip.
    gain = (1 + lead) * dt * lag
    remembered = ((1 + lead) * relaxation * lag - lead) * tyre[STRETCH_X]
    offset = remembered + gain * (carrier_spin * radius - vx)
    slip = tyre[SLIP]
    peak_x = peak * _combined_weight(slip_angle, slip, _WEIGHT_X)
    secant = 0.0
    next_spin = spin
    for _ in range(_SPIN_ITERATIONS):
        slip_size = max(abs(slip), 1e-9)
        angle = _magic_angle(tyre[STIFFNESS] * slip_size, tyre[SHAPE], tyre[CURVATURE])
        secant = peak_x * max(math.sin(angle), 0.0) / slip_size
        unbraked = stopping_torque - radius * secant * offset
        braked = unbraked - k.clip(unbraked, -friction, friction)
        next_spin = braked / (torque_per_spin + secant * gain * radius**2)
        slip = offset + gain * radius * next_spin
    sliding = (next_spin + carrier_spin) * radius - vx
    stretch_x = (relaxation * tyre[STRETCH_X] + dt * sliding) * lag
    most_x = max(1 / tyre[STIFFNESS], abs(sliding) * slip_per_speed)
    tyre[STRETCH_X] = k.clip(stretch_x, -most_x, most_x)

    # Both forces, kept within the friction circle.
    fx = k.clip(secant * slip, -peak_x, peak_x)
    fy = peak * math.sin(_magic_angle(stiffness_y * slip_angle, _LATERAL_SHAPE, _LATERAL_CURVATURE))
    fy *= _combined_weight(slip, slip_angle, _WEIGHT_Y)
    shrink = min(peak / max(math.sqrt(fx * fx + fy * fy), 1e-12), 1.0)
    fx *= shrink
    fy *= shrink
    holding_torque = k.clip(stopping_torque - fx * radius, -friction, friction)
    hinge_torque = tyre[TORQUE] - holding_torque

    tyre[LOAD] = load
    tyre[FORCE_X] = fx
    tyre[FORCE_Y] = fy
    tyre[SLIP] = slip
    tyre[SLIP_ANGLE] = slip_angle
    tyre[SPEED] = vx
    tyre[EXPECTED_SPIN] = spin + (hinge_torque - fx * radius) / torque_per_spin
    tyre[HAS_EXPECTATION] = 1.0

    work_per_friction = holding_torque * spin * dt / max(friction, 1e-12)
    tyre[ROLLING_WORK] += work_per_friction * rolling
    tyre[BRAKE_WORK] += work_per_friction * (friction - rolling)
    tyre[SLIP_WORK] += (fx * ((spin + carrier_spin) * radius - vx) - fy * vy) * dt
    return hinge_torque


@k.kernel
def update(
    wheels: NDArray[np.void],
    links: Floats,
    tyres: Floats,
    qpos: Floats,
    qvel: Floats,
    sensordata: Floats,
    qfrc_applied: Floats,
    xfrc_applied: Floats,
    dt: float,
) -> None:
    """Advance `tyres` (worlds, wheels, columns), and apply their forces and torques.

    `links` is from `linkage.chains`. The other arrays are MuJoCo's fields, over worlds.
    """
    for i in range(len(tyres)):
        for n in range(len(wheels)):
            wheel = wheels[n]
            tyre = tyres[i, n]
            attitude, velocity, turning = follow(links[n], qpos[i], qvel[i])

            # The frame of the contact. Without friction, its force is along the road's normal.
            pressing = k.vec(sensordata[i], wheel.sensor)
            load = k.norm(pressing)
            up = k.scale(pressing, -1 / load) if load > 0 else (0.0, 0.0, 1.0)
            axle = k.rotate(attitude, k.vec(wheel.axis, 0))
            ahead = k.cross(axle, up)
            ahead = k.scale(ahead, 1 / max(k.norm(ahead), 1e-9))
            left = k.cross(up, ahead)

            origin_to_hub = k.rotate(attitude, k.vec(wheel.centre, 0))
            hub_to_patch = k.scale(up, -wheel.radius)
            hub_velocity = k.add(velocity, k.cross(turning, origin_to_hub))
            patch_velocity = k.add(hub_velocity, k.cross(turning, hub_to_patch))
            vx = k.dot(hub_velocity, ahead)
            vy = k.dot(patch_velocity, left)
            spin = qvel[i, wheel.dof]
            carrier_spin = k.dot(turning, axle) - spin
            qfrc_applied[i, wheel.dof] = _roll(wheel, tyre, load, vx, vy, spin, carrier_spin, dt)

            force = k.add(k.scale(ahead, tyre[FORCE_X]), k.scale(left, tyre[FORCE_Y]))
            mass_centre = k.rotate(attitude, k.vec(wheel.mass_centre, 0))
            lever = k.sub(k.add(origin_to_hub, hub_to_patch), mass_centre)
            k.push(xfrc_applied[i, wheel.body], force, k.cross(lever, force))
