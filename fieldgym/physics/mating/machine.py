"""The latch's state machine, as a kernel. `latch.py` lays out its arrays."""

import math
from typing import Any

import numpy as np

from fieldgym.sim import kernels as k

FREE, JOINED, FIXED = range(3)

# A socket's settings
SETTINGS = (
    "roll_tolerance", "pitch_tolerance", "yaw_tolerance", "cone", "range", "dwell", "mating_force", "unmating_force",
    "hold_off", "lock_hold_off", "start_hold_off", "draw_time", "release_margin", "lock_depth",
)  # fmt: skip
(
    _ROLL, _PITCH, _YAW, _CONE, _RANGE, _DWELL, _MATING_FORCE, _UNMATING_FORCE,
    _HOLD_OFF, _LOCK_HOLD_OFF, _, _DRAW_TIME, _RELEASE_MARGIN, _LOCK_DEPTH,
) = range(len(SETTINGS))  # fmt: skip

# A socket's whole numbers: its state, the pair and the plug that it holds, and its place in the force window
STATE, _PAIR, PLUG, _CURSOR, LINK_SIZE = range(5)
NO_LINK = (FREE, -1, -1, 0)

# A socket's real numbers: hold-off left, time since capture, mean force, its peak, force, and offset and turn
WAIT, _DRAWN, MEAN, PEAK, FORCE, _OFFSET, _TURN, NUMBER_SIZE = 0, 1, 2, 3, 4, 7, 10, 13

# A pair's sensors: the plug's position, quaternion and velocity in the socket, its world attitude, and the plate's
# force and gap
_POSITION, _QUATERNION, _VELOCITY, _ATTITUDE, _PLATE, _GAP = 0, 3, 7, 10, 14, 17

RIGID, _CAUGHT_GIVE = (
    0.9995,
    0.8,
)  # a constraint's impedance, and what a weld's lacks of 1 at capture
_ROUNDING = 1e-9  # s, so that a sum of time steps equals the duration that it should


@k.helper
def _aligned(sensors: Any, at: int, settings: Any) -> bool:
    p = k.vec(sensors, at + _POSITION)
    if (
        not k.norm(p) < settings[_RANGE]
        or math.atan2(math.hypot(p[1], p[2]), p[0]) > settings[_CONE]
    ):
        return False
    roll, pitch, yaw = k.to_rpy(k.quat(sensors, at + _QUATERNION))
    return (
        abs(roll) <= settings[_ROLL]
        and abs(pitch) <= settings[_PITCH]
        and abs(yaw) <= settings[_YAW]
    )


@k.helper
def _draw_in(number: Any, draw_time: float, weld: Any, impedance: Any) -> None:
    """Move the weld's target from where the plug was caught to the axis, starting and ending at rest.

    The weld starts as a soft spring and stiffens on the way: a rigid one would fight the socket's wall.
    """
    t = min(number[_DRAWN] / draw_time, 1.0)
    left = 1 - t * t * t * (10 - 15 * t + 6 * t * t)
    k.put(
        weld,
        3,
        k.scale(k.vec(number, _OFFSET), left) + k.from_rotvec(k.scale(k.vec(number, _TURN), left)),
    )
    impedance[0] = impedance[1] = 1 - _CAUGHT_GIVE ** (1 - t) * (1 - RIGID) ** t


@k.helper
def _average(link: Any, number: Any, samples: Any, window: int) -> None:
    samples[link[_CURSOR]] = number[FORCE]
    link[_CURSOR] = (link[_CURSOR] + 1) % window
    total = 0.0
    for n in range(window):
        total += samples[n]
    number[MEAN] = total / window
    number[PEAK] = max(number[PEAK], number[MEAN])


@k.helper
def _enter(state: int, wait: float, link: Any, number: Any, samples: Any) -> None:
    link[STATE], number[WAIT], number[MEAN] = state, wait, 0.0
    for n in range(len(samples)):
        samples[n] = 0.0
    if state == FREE:
        link[_PAIR] = link[PLUG] = -1
        k.put(number, FORCE, (0.0, 0.0, 0.0))


@k.kernel
def advance(
    pairs: Any, sockets: Any, grippers: int, dt: float, settings: Any, sensors: Any,
    links: Any, numbers: Any, samples: Any, dwelt: Any, qpos: Any, qvel: Any, active: Any, equalities: Any,
    impedances: Any,
) -> None:  # fmt: skip
    for i in range(len(qpos)):
        for s in range(len(sockets)):
            slide, dof, lock, window = sockets[s, 0], sockets[s, 1], sockets[s, 2], sockets[s, 3]
            link, number, limits = links[i, s], numbers[i, s], settings[i, s]
            waiting = number[WAIT] > _ROUNDING
            number[WAIT] = max(number[WAIT] - dt, 0.0)

            if link[STATE] == FREE:
                qpos[i, slide] = qvel[i, dof] = (
                    0.0  # an idle carriage would drift on a moving socket
                )
                for pair in range(len(pairs)):
                    if pairs[pair, 0] != s:
                        continue
                    plug, weld, at = pairs[pair, 1], pairs[pair, 2], pairs[pair, 3]
                    barred = waiting or link[STATE] != FREE
                    for other in range(len(sockets)):
                        barred = barred or links[i, other, PLUG] == plug
                    aligned = not barred and _aligned(sensors[i], at, limits)
                    dwelt[i, pair] = dwelt[i, pair] + dt if aligned else 0.0
                    if dwelt[i, pair] > limits[_DWELL] + _ROUNDING:
                        link[STATE], link[_PAIR], link[PLUG], number[_DRAWN] = (
                            JOINED,
                            pair,
                            plug,
                            0.0,
                        )
                        k.put(number, _OFFSET, (0.0, sensors[i, at + 1], sensors[i, at + 2]))
                        k.put(number, _TURN, k.to_rotvec(k.quat(sensors[i], at + _QUATERNION)))
                        _draw_in(
                            number, limits[_DRAW_TIME], equalities[i, weld], impedances[i, weld]
                        )
                        qvel[i, dof] = sensors[i, at + _VELOCITY]
                        qpos[i, slide] = (
                            sensors[i, at] + qvel[i, dof] * dt
                        )  # sensors are a step old
                        active[i, weld] = 1
                continue

            weld, at, pulls = pairs[link[_PAIR], 2], pairs[link[_PAIR], 3], pairs[link[_PAIR], 4]
            if number[_DRAWN] < limits[_DRAW_TIME]:
                if number[_DRAWN] == 0:
                    for pair in range(len(pairs)):
                        if pairs[pair, 0] == s:
                            dwelt[i, pair] = 0.0
                number[_DRAWN] += dt
                _draw_in(number, limits[_DRAW_TIME], equalities[i, weld], impedances[i, weld])
            force = k.vec(sensors[i], at + _PLATE)
            if link[STATE] == FIXED:
                force = (0.0, 0.0, 0.0)
                for gripper in range(grippers):
                    force = k.add(force, k.vec(sensors[i], pulls + 3 * gripper))
            k.put(number, FORCE, k.unrotate(k.quat(sensors[i], at + _ATTITUDE), force))
            _average(link, number, samples[i, s], window)

            if link[STATE] == FIXED:
                if number[MEAN] > limits[_UNMATING_FORCE] and not waiting:
                    active[i, weld] = active[i, lock] = 0
                    _enter(FREE, limits[_HOLD_OFF], link, number, samples[i, s])
            elif qpos[i, slide] > limits[_RANGE] + limits[_RELEASE_MARGIN]:
                active[i, weld] = 0
                _enter(FREE, 0.0, link, number, samples[i, s])
            elif number[MEAN] > limits[_MATING_FORCE] and qpos[i, slide] <= limits[_LOCK_DEPTH]:
                # Lock at the plate's surface: locked any deeper, the plug would press on the plate for ever.
                equalities[i, lock, 0] = max(qpos[i, slide], sensors[i, at] - sensors[i, at + _GAP])
                active[i, lock] = 1
                _enter(FIXED, limits[_LOCK_HOLD_OFF], link, number, samples[i, s])


@k.kernel
def progress(pairs: Any, settings: Any, links: Any, dwelt: Any) -> Any:
    shares = np.zeros(links.shape[:2])
    for i in range(len(links)):
        for pair in range(len(pairs)):
            s = pairs[pair, 0]
            served = min(dwelt[i, pair] / max(settings[i, s, _DWELL], _ROUNDING), 1.0)
            shares[i, s] = max(shares[i, s], served if links[i, s, STATE] == FREE else 1.0)
    return shares
