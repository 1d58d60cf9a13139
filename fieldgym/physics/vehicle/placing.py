"""Setting a car down on a level road."""

import math

from fieldgym.physics.vehicle import tyre_state
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints

#: The columns of a start: m, m, rad and m/s forwards.
X, Y, YAW, SPEED = range(4)
START_SIZE = 4

_ATTITUDE = 3  # where it begins in a free joint's `qpos`


@k.kernel
def set_down(
    ids: Ints,
    starts: Floats,
    height: float,
    wheel_radius: float,
    addresses: tuple[int, int],
    wheel_dofs: Ints,
    qpos: Floats,
    qvel: Floats,
    tyres: Floats,
) -> None:
    """Write the state of a car that rolls straight.

    Args:
        ids: the worlds.
        starts: (ids, 4).
        height: m, of the chassis frame.
        wheel_radius: m.
        addresses: of the chassis' free joint, in `qpos` and in `qvel`.
        wheel_dofs: (wheels,), the addresses of the wheels' hinges in `qvel`.
        qpos, qvel: MuJoCo's fields, over worlds.
        tyres: (worlds, wheels, columns of `tyre_state`).
    """
    qpos_address, dof_address = addresses
    for row, world in enumerate(ids):
        yaw = starts[row, YAW]
        speed = starts[row, SPEED]
        k.put(qpos[world], qpos_address, (starts[row, X], starts[row, Y], height))
        attitude = (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2))
        k.put(qpos[world], qpos_address + _ATTITUDE, attitude)
        velocity = (speed * math.cos(yaw), speed * math.sin(yaw), 0.0, 0.0, 0.0, 0.0)
        k.put(qvel[world], dof_address, velocity)
        for wheel, dof in enumerate(wheel_dofs):
            qvel[world, dof] = speed / wheel_radius
            tyres[world, wheel, tyre_state.SPEED] = speed
