"""The kernel of `Water`: Fossen's equations for a rigid body in a fluid.

With v the body's velocity relative to the water, in its own axes at its centre of mass, the water
exerts

    -M_A dv/dt - C_A(v) v - (d_l + d_q |v|) v,   and rho V g upward at the centre of buoyancy.

MuJoCo cannot hold a full M_A, and feeding the last acceleration back as a force diverges once M_A
outweighs the body. So the kernel solves (M + M_A) a = f for the coming step and applies -M_A a. The
forces that it cannot know in advance, from contacts and attached links, are recovered from how the
last step went. That is exact for a lone body, and otherwise acts as a slight damper: it is stable
for any M_A and adds no energy.
"""

from fieldgym.physics.marine.floating import ANGULAR, ATTITUDE, ZERO, gravity_in
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints

#: A world's two 6 x 6 `matrices`: M, and the inverse of M + M_A.
RIGID, INVERSE = range(2)

#: The rows of `coefficients` that follow the six of M_A. The last holds the centre of buoyancy and
#: then the water's density.
LINEAR_DRAG, QUADRATIC_DRAG, BUOYANCY = 6, 7, 8
DENSITY = 3

# The record of the last step: the pose, then the twist, then the known wrench in the body's axes.
_LAST_VELOCITY, _LAST_SPIN, _LAST_FORCE, _LAST_TORQUE = 7, 10, 13, 16
RECORD_SIZE = 19

# An Euler step moves the pose by the new velocity, and a Runge-Kutta step misses that by half of
# the velocity's change. A state that was written since misses it by all of the change, or more.
_MOST_MISFIT = 0.75
_ROUNDING = 1e-6  # m/s and rad/s


@k.helper
def _row_times(row: Floats, linear: k.Vec, angular: k.Vec) -> float:
    return k.dot(row, linear) + row[3] * angular[0] + row[4] * angular[1] + row[5] * angular[2]


@k.helper
def _rows_times(matrix: Floats, first: int, linear: k.Vec, angular: k.Vec) -> k.Vec:
    return (
        _row_times(matrix[first], linear, angular),
        _row_times(matrix[first + 1], linear, angular),
        _row_times(matrix[first + 2], linear, angular),
    )


@k.helper
def _times(matrix: Floats, linear: k.Vec, angular: k.Vec) -> tuple[k.Vec, k.Vec]:
    """A 6 x 6 matrix times a vector that is given, and returned, as its two halves."""
    return _rows_times(matrix, 0, linear, angular), _rows_times(matrix, ANGULAR, linear, angular)


@k.helper
def _axis_drag(coefficients: Floats, rigid: Floats, axis: int, speed: float, dt: float) -> float:
    """It never does more than stop the body within a step, however small and fast that is."""
    slope = coefficients[LINEAR_DRAG, axis] + coefficients[QUADRATIC_DRAG, axis] * abs(speed)
    stopping = (rigid[axis, axis] + coefficients[axis, axis]) / dt
    return min(slope, stopping) * speed


@k.helper
def _drag(coefficients: Floats, rigid: Floats, first: int, speeds: k.Vec, dt: float) -> k.Vec:
    return (
        _axis_drag(coefficients, rigid, first, speeds[0], dt),
        _axis_drag(coefficients, rigid, first + 1, speeds[1], dt),
        _axis_drag(coefficients, rigid, first + 2, speeds[2], dt),
    )


@k.helper
def _wrench_at_no_acceleration(
    coefficients: Floats, rigid: Floats, lift: k.Vec, velocity: k.Vec, spin: k.Vec, dt: float
) -> tuple[k.Vec, k.Vec]:
    """All that the water exerts, but for -M_A a."""
    momentum, angular_momentum = _times(coefficients, velocity, spin)
    # In turning axes, dv/dt is the acceleration less w x v. That of the water itself is left to
    # `push_with_flow`.
    turn_force, turn_torque = _times(coefficients, k.cross(spin, velocity), ZERO)

    drag = _drag(coefficients, rigid, 0, velocity, dt)
    coriolis_force = k.cross(spin, momentum)
    force = k.sub(k.add(lift, turn_force), k.add(drag, coriolis_force))

    righting = k.cross(coefficients[BUOYANCY], lift)
    drag_torque = _drag(coefficients, rigid, ANGULAR, spin, dt)
    coriolis_torque = k.add(k.cross(velocity, momentum), k.cross(spin, angular_momentum))
    torque = k.sub(k.add(righting, turn_torque), k.add(drag_torque, coriolis_torque))
    return force, torque


@k.helper
def _unforeseen_wrench(
    pose: Floats, twist: Floats, last: Floats, rigid: Floats, centre: k.Vec, dt: float
) -> tuple[k.Vec, k.Vec]:
    """What contacts and links added in the last step. It is zero if the state was written since."""
    spin = k.vec(twist, ANGULAR)
    last_attitude = k.quat(last, ATTITUDE)
    last_spin = k.vec(last, _LAST_SPIN)
    velocity_change = k.sub(twist, k.vec(last, _LAST_VELOCITY))
    spin_change = k.sub(spin, last_spin)

    turn = k.multiply(k.conjugate(last_attitude), k.quat(pose, ATTITUDE))
    moved = k.scale(k.sub(pose, last), 1 / dt)
    turned = k.scale(k.vec(turn, 1), 2 / dt)
    misfit = k.norm(k.sub(moved, twist)) + k.norm(k.sub(turned, spin))
    change = k.norm(velocity_change) + k.norm(spin_change)
    # Written so that a record of NaN, as at the first step, fails too.
    if not misfit <= _MOST_MISFIT * change + _ROUNDING + k.dot(spin, spin) * dt:
        return ZERO, ZERO

    angular = k.scale(spin_change, 1 / dt)
    of_origin = k.unrotate(last_attitude, k.scale(velocity_change, 1 / dt))
    about_origin = k.add(k.cross(angular, centre), k.cross(last_spin, k.cross(last_spin, centre)))
    force, torque = _times(rigid, k.add(of_origin, about_origin), angular)
    return k.sub(force, k.vec(last, _LAST_FORCE)), k.sub(torque, k.vec(last, _LAST_TORQUE))


@k.kernel
def push(
    pose: Floats,
    twist: Floats,
    centres: Floats,
    gravcomp: Floats,
    flow: Floats,
    volume: Floats,
    matrices: Floats,
    each_coefficients: Floats,
    gravity: Floats,
    flags: Ints,
    dt: float,
    last: Floats,
    applied: Floats,
) -> None:
    """Add the water's wrench to `applied`, and record this step in `last`."""
    for world in range(len(pose)):
        coefficients = each_coefficients[world]
        density = coefficients[BUOYANCY, DENSITY]
        rigid = matrices[world, RIGID]
        centre = k.vec(centres[world], 0)
        attitude = k.quat(pose[world], ATTITUDE)
        spin = k.vec(twist[world], ANGULAR)
        through_water = k.unrotate(attitude, k.sub(twist[world], flow[world]))
        velocity = k.add(through_water, k.cross(spin, centre))
        down = k.unrotate(attitude, gravity_in(world, gravity, flags))
        lift = k.scale(down, -density * volume[world])
        force, torque = _wrench_at_no_acceleration(coefficients, rigid, lift, velocity, spin, dt)

        # What else is known to act: other parts, the body's weight, and its gyroscopic torque.
        weight = k.scale(down, rigid[0, 0] * (1 - gravcomp[world]))
        gyroscopic = k.cross(spin, _rows_times(rigid, ANGULAR, ZERO, spin))
        other_force = k.add(k.unrotate(attitude, applied[world]), weight)
        other_torque = k.sub(k.unrotate(attitude, k.vec(applied[world], ANGULAR)), gyroscopic)
        late_force, late_torque = _unforeseen_wrench(
            pose[world], twist[world], last[world], rigid, centre, dt
        )

        total_force = k.add(k.add(force, other_force), late_force)
        total_torque = k.add(k.add(torque, other_torque), late_torque)
        linear, angular = _times(matrices[world, INVERSE], total_force, total_torque)
        inertial_force, inertial_torque = _times(coefficients, linear, angular)
        force = k.sub(force, inertial_force)
        torque = k.sub(torque, inertial_torque)
        k.push(applied[world], k.rotate(attitude, force), k.rotate(attitude, torque))

        record = last[world]
        k.put(record, 0, k.vec(pose[world], 0))
        k.put(record, ATTITUDE, attitude)
        k.put(record, _LAST_VELOCITY, k.vec(twist[world], 0))
        k.put(record, _LAST_SPIN, spin)
        k.put(record, _LAST_FORCE, k.add(force, other_force))
        k.put(record, _LAST_TORQUE, k.add(torque, other_torque))


@k.kernel
def push_with_flow(
    pose: Floats, acceleration: Floats, volume: Floats, each_coefficients: Floats, applied: Floats
) -> None:
    """Add the inertia force of water that accelerates, (rho V + M_A) a, to `applied`.

    The first term is the pressure that accelerates the water, and acts where buoyancy does.
    """
    for world in range(len(pose)):
        coefficients = each_coefficients[world]
        density = coefficients[BUOYANCY, DENSITY]
        attitude = k.quat(pose[world], ATTITUDE)
        of_water = k.unrotate(attitude, acceleration[world])
        pressure = k.scale(of_water, density * volume[world])
        added_force, added_torque = _times(coefficients, of_water, ZERO)
        force = k.add(pressure, added_force)
        torque = k.add(k.cross(coefficients[BUOYANCY], pressure), added_torque)
        k.push(applied[world], k.rotate(attitude, force), k.rotate(attitude, torque))


@k.kernel
def compare_inertia(
    mass: Floats, moments: Floats, axes: Floats, before: Floats, changed: Bools
) -> None:
    """Set `changed[0]`: whether any world's mass, moments (3) or axes (4) differ from `before`."""
    changed[0] = False
    for world in range(len(mass)):
        row = before[world]
        if mass[world] != row[0] or k.vec(moments[world], 0) != k.vec(row, 1):
            changed[0] = True
        if k.quat(axes[world], 0) != k.quat(row, 4):
            changed[0] = True
