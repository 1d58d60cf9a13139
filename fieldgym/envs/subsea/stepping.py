"""The kernels of a subsea task's step: late commands, noisy estimates and the reward."""

import numpy as np

from fieldgym.sensors.sensor import normal_vector
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints

#: The rows that `score` writes.
TERMS = ("success", "failure", "progress", "time", "force", "roughness")
_SUCCESS, _FAILURE, _PROGRESS, _TIME, _FORCE, _ROUGHNESS = range(len(TERMS))


@k.kernel
def send(action: Floats, latency: Floats, dt: float, commands: Floats) -> Floats:
    """Put an action at the head of `commands`, and return the one that arrives now.

    Args:
        action: (worlds, size).
        latency: (worlds,), s. One that lies between two steps blends their actions.
        dt: s per step.
        commands: (worlds, steps, size), the newest first.
    """
    arriving = np.empty(action.shape)
    for world in range(len(action)):
        delay = latency[world] / dt  # steps
        whole_steps = int(delay)
        for entry in range(action.shape[1]):
            for age in range(commands.shape[1] - 1, 0, -1):
                commands[world, age, entry] = commands[world, age - 1, entry]
            commands[world, 0, entry] = action[world, entry]
            newer = commands[world, whole_steps, entry]
            older = commands[world, whole_steps + 1, entry]
            arriving[world, entry] = newer + (older - newer) * (delay - whole_steps)
    return arriving


@k.kernel
def add_errors(
    ids: Ints,
    bias: Floats,
    position_noise: Floats,
    angle_noise: Floats,
    random: Ints,
    poses: Floats,
) -> None:
    """Turn true poses into estimates.

    Args:
        ids: the worlds.
        bias: (len(ids), things, 6), an offset in m and a rotation vector.
        position_noise: (worlds,), m on each axis.
        angle_noise: (worlds,), rad about each axis.
        random: the worlds' streams.
        poses: (len(ids), things, 7).
    """
    for row, world in enumerate(ids):
        for thing in range(poses.shape[1]):
            pose = poses[row, thing]
            jitter = normal_vector(position_noise[world], random, world)
            wobble = normal_vector(angle_noise[world], random, world)
            shift = k.add(k.vec(bias[row, thing], 0), jitter)
            turn = k.from_rotvec(k.add(k.vec(bias[row, thing], 3), wobble))
            k.put(pose, 0, k.add(k.vec(pose, 0), shift))
            k.put(pose, 3, k.multiply(turn, k.quat(pose, 3)))


@k.kernel
def note_gain(ids: Ints, potential: Floats, last: Floats, gain: Floats) -> None:
    """For these worlds, how far the potential has risen since the last. All are (worlds,)."""
    for world in ids:
        gain[world] = potential[world] - last[world]
        last[world] = potential[world]


@k.kernel
def score(
    weights: tuple[Floats, ...],
    is_dense: bool,
    dt: float,
    succeeded: Bools,
    failed: Bools,
    gain: Floats,
    force: Floats,
    force_limit: Floats,
    commands: Floats,
    terms: Floats,
) -> None:
    """Write the reward's `terms`, (len(TERMS), worlds). Other arrays are over worlds.

    Args:
        weights: one array for each of `TERMS`.
        is_dense: whether there is more than the success term.
        dt: s per step.
        succeeded: whether the task is done.
        failed: whether it has failed, which wins a tie.
        gain: the rise in the potential.
        force: N on the panel.
        force_limit: N, above half of which force has a cost.
        commands: (worlds, steps, size), the latest actions, the newest first.
        terms: the result.
    """
    for world in range(len(failed)):
        won = succeeded[world] and not failed[world]
        terms[_SUCCESS, world] = weights[_SUCCESS][world] * won
        if not is_dense:
            continue
        roughness = 0.0
        for entry in range(commands.shape[2]):
            change = commands[world, 0, entry] - commands[world, 1, entry]
            roughness += change * change
        force_margin = force_limit[world] / 2 - force[world]
        terms[_FAILURE, world] = -weights[_FAILURE][world] * failed[world]
        terms[_PROGRESS, world] = weights[_PROGRESS][world] * gain[world]
        terms[_TIME, world] = weights[_TIME][world] * -dt
        terms[_FORCE, world] = weights[_FORCE][world] * min(force_margin, 0.0) * dt
        terms[_ROUGHNESS, world] = weights[_ROUGHNESS][world] * roughness * -dt
