"""The latch's state machine, as a kernel. `columns.py` describes its arrays.

A helper takes the rows of one world, and of one socket or pair, under singular names.
"""

import math

import numpy as np

from fieldgym.physics.mating import columns as c
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints

#: The impedance of a constraint that holds fast.
RIGID = 0.9995
_CAUGHT_GIVE = 0.8  # what a weld's impedance lacks of 1 at capture
_ROUNDING = 1e-9  # s, so that a sum of time steps equals the duration that it should


@k.helper
def _within_tolerances(position: k.Vec, quaternion: k.Quat, limits: Floats) -> bool:
    """Whether a plug is in range, in the approach cone, and within the three angles."""
    if not k.norm(position) < limits[c.RANGE]:
        return False
    off_axis = math.hypot(position[1], position[2])
    if math.atan2(off_axis, position[0]) > limits[c.CONE]:
        return False
    roll, pitch, yaw = k.to_rpy(quaternion)
    return (
        abs(roll) <= limits[c.ROLL_TOLERANCE]
        and abs(pitch) <= limits[c.PITCH_TOLERANCE]
        and abs(yaw) <= limits[c.YAW_TOLERANCE]
    )


@k.helper
def _in_bore(position: k.Vec, quaternion: k.Quat, bore: Floats, margin: float) -> bool:
    """Whether a plug is on its key, and inside the bore or at most `margin` m short of that."""
    if not position[0] <= bore[c.BORE_ENTRY] + margin:
        return False
    if math.hypot(position[1], position[2]) > bore[c.BORE_OFFSET]:
        return False
    w, x, y, z = k.quat(quaternion, 0)
    tilt = 2 * math.atan2(math.hypot(y, z), math.hypot(w, x))
    roll = 2 * math.atan2(x, w)
    period = bore[c.BORE_PERIOD]
    off_key = abs(roll - period * round(roll / period))
    return tilt <= bore[c.BORE_TILT] and off_key <= bore[c.BORE_ROLL]


@k.helper
def _is_taken(plug: int, links: Ints) -> bool:
    """Whether any of a world's sockets holds this plug."""
    holders = 0
    for socket in range(len(links)):
        holders += links[socket, c.HELD_PLUG] == plug
    return holders > 0


@k.helper
def _note_pose(sensors: Floats, address: int, number: Floats) -> None:
    """Remember how far the plug is off the axis, and how it is turned."""
    position = k.vec(sensors, address + c.POSITION)
    k.put(number, c.CAUGHT_OFFSET, (0.0, position[1], position[2]))
    k.put(number, c.CAUGHT_TURN, k.to_rotvec(k.quat(sensors, address + c.QUATERNION)))


@k.helper
def _draw_in(number: Floats, draw_time: float, weld: Floats, impedance: Floats) -> None:
    """Move the weld's target from where the plug was caught to the axis, from rest to rest.

    The weld starts as a soft spring and stiffens on the way: a rigid one would fight the socket's
    wall.
    """
    t = min(number[c.DRAWN] / draw_time, 1.0)
    left = 1 - t * t * t * (10 - 15 * t + 6 * t * t)  # the path of least jerk
    offset = k.scale(k.vec(number, c.CAUGHT_OFFSET), left)
    turn = k.scale(k.vec(number, c.CAUGHT_TURN), left)
    k.put(weld, c.WELD_POSE, offset)
    k.put(weld, c.WELD_POSE + 3, k.from_rotvec(turn))
    give = _CAUGHT_GIVE ** (1 - t) * (1 - RIGID) ** t
    impedance[0] = 1 - give
    impedance[1] = 1 - give


@k.helper
def _bring_carriage(
    sensors: Floats, address: int, dt: float, socket: Ints, qpos: Floats, qvel: Floats
) -> None:
    """Give the carriage the plug's place and speed, so that the weld goes on without a jolt."""
    for axis in range(socket[c.SLIDES]):
        speed = sensors[address + c.VELOCITY + axis]
        qvel[socket[c.SLIDE_DOF] + axis] = speed
        # The sensors are a step old.
        qpos[socket[c.SLIDE_QPOS] + axis] = sensors[address + c.POSITION + axis] + speed * dt


@k.helper
def _applied_force(sensors: Floats, pair: Ints, state: int, grippers: int) -> k.Vec:
    """The force in the plug's frame that can trip the latch: the plate's, or the grippers'."""
    address = pair[c.SENSORS]
    force = k.vec(sensors, address + c.PLATE_FORCE)
    if state == c.FIXED:
        force = (0.0, 0.0, 0.0)
        for gripper in range(grippers):
            force = k.add(force, k.vec(sensors, pair[c.PULLS] + 3 * gripper))
    return k.unrotate(k.quat(sensors, address + c.ATTITUDE), force)


@k.helper
def _average(link: Ints, number: Floats, samples: Floats, window: int) -> None:
    """Put the axial force into the window, and update its mean and peak."""
    samples[link[c.CURSOR]] = number[c.FORCE]
    link[c.CURSOR] = (link[c.CURSOR] + 1) % window
    total = 0.0
    for sample in range(window):
        total += samples[sample]
    number[c.MEAN] = total / window
    number[c.PEAK] = max(number[c.PEAK], number[c.MEAN])


@k.helper
def _enter(state: int, hold_off: float, link: Ints, number: Floats, samples: Floats) -> None:
    """Change to FREE or FIXED, with an empty force window."""
    link[c.STATE] = state
    number[c.WAIT] = hold_off
    number[c.MEAN] = 0.0
    for sample in range(len(samples)):
        samples[sample] = 0.0
    if state == c.FREE:
        link[c.HELD_PAIR] = -1
        link[c.HELD_PLUG] = -1
        k.put(number, c.FORCE, (0.0, 0.0, 0.0))


@k.helper
def _serve_dwell(
    s: int,
    waiting: bool,
    dt: float,
    pairs: Ints,
    has_bore: bool,
    bore: Floats,
    limits: Floats,
    sensors: Floats,
    links: Ints,
    dwelt: Floats,
) -> int:
    """Time the plugs that are aligned with free socket `s`. Returns the pair to capture, or -1."""
    captured = -1
    for pair in range(len(pairs)):
        if pairs[pair, c.SOCKET] != s:
            continue
        position = k.vec(sensors, pairs[pair, c.SENSORS] + c.POSITION)
        quaternion = k.quat(sensors, pairs[pair, c.SENSORS] + c.QUATERNION)
        barred = waiting or captured >= 0 or _is_taken(pairs[pair, c.PLUG], links)
        aligned = not barred and _within_tolerances(position, quaternion, limits)
        if aligned and has_bore:
            aligned = _in_bore(position, quaternion, bore, 0.0)
        dwelt[pair] = dwelt[pair] + dt if aligned else 0.0
        if dwelt[pair] > limits[c.DWELL] + _ROUNDING:
            captured = pair
    return captured


@k.kernel
def advance(
    pairs: Ints,
    sockets: Ints,
    bores: Floats,
    grippers: int,
    dt: float,
    settings: Floats,
    sensors: Floats,
    links: Ints,
    numbers: Floats,
    samples: Floats,
    dwelt: Floats,
    qpos: Floats,
    qvel: Floats,
    active: Bools,
    equalities: Floats,
    impedances: Floats,
) -> None:
    """Take every socket of every world through one physics step."""
    for i in range(len(qpos)):
        for s in range(len(sockets)):
            socket = sockets[s]
            has_bore = socket[c.HAS_BORE] != 0
            link = links[i, s]
            number = numbers[i, s]
            limits = settings[i, s]
            waiting = number[c.WAIT] > _ROUNDING
            number[c.WAIT] = max(number[c.WAIT] - dt, 0.0)

            if link[c.STATE] == c.FREE:
                # An idle carriage would drift on a moving socket.
                for axis in range(socket[c.SLIDES]):
                    qpos[i, socket[c.SLIDE_QPOS] + axis] = 0.0
                    qvel[i, socket[c.SLIDE_DOF] + axis] = 0.0
                captured = _serve_dwell(
                    s,
                    waiting,
                    dt,
                    pairs,
                    has_bore,
                    bores[s],
                    limits,
                    sensors[i],
                    links[i],
                    dwelt[i],
                )
                if captured < 0:
                    continue
                pair = pairs[captured]
                link[c.STATE] = c.JOINED
                link[c.HELD_PAIR] = captured
                link[c.HELD_PLUG] = pair[c.PLUG]
                number[c.DRAWN] = 0.0
                if not has_bore:
                    weld = pair[c.WELD]
                    _note_pose(sensors[i], pair[c.SENSORS], number)
                    _draw_in(number, limits[c.DRAW_TIME], equalities[i, weld], impedances[i, weld])
                    _bring_carriage(sensors[i], pair[c.SENSORS], dt, socket, qpos[i], qvel[i])
                    active[i, weld] = True
                continue

            # A plug is in the socket.
            pair = pairs[link[c.HELD_PAIR]]
            address = pair[c.SENSORS]
            weld = pair[c.WELD]
            lock = socket[c.LOCK]
            if number[c.DRAWN] == 0:
                for other in range(len(pairs)):
                    if pairs[other, c.SOCKET] == s:
                        dwelt[i, other] = 0.0
            if number[c.DRAWN] < limits[c.DRAW_TIME]:
                number[c.DRAWN] += dt
                if not has_bore:
                    _draw_in(number, limits[c.DRAW_TIME], equalities[i, weld], impedances[i, weld])
            k.put(number, c.FORCE, _applied_force(sensors[i], pair, link[c.STATE], grippers))
            _average(link, number, samples[i, s], socket[c.WINDOW])

            if link[c.STATE] == c.FIXED:
                if number[c.MEAN] > limits[c.UNMATING_FORCE] and not waiting:
                    active[i, weld] = False
                    active[i, lock] = False
                    _enter(c.FREE, limits[c.HOLD_OFF], link, number, samples[i, s])
                continue

            # It is JOINED.
            position = k.vec(sensors[i], address + c.POSITION)
            if has_bore:
                _bring_carriage(sensors[i], address, dt, socket, qpos[i], qvel[i])
                quaternion = k.quat(sensors[i], address + c.QUATERNION)
                withdrawn = not _in_bore(position, quaternion, bores[s], limits[c.RELEASE_MARGIN])
            else:
                reach = limits[c.RANGE] + limits[c.RELEASE_MARGIN]
                withdrawn = qpos[i, socket[c.SLIDE_QPOS]] > reach
            depth = qpos[i, socket[c.SLIDE_QPOS]]

            if withdrawn:
                active[i, weld] = False
                _enter(c.FREE, 0.0, link, number, samples[i, s])
            elif number[c.MEAN] > limits[c.MATING_FORCE] and depth <= limits[c.LOCK_DEPTH]:
                # Locked any deeper than the plate's surface, the plug would press on it for ever.
                surface = position[0] - sensors[i, address + c.PLATE_GAP]
                equalities[i, lock, 0] = max(depth, bores[s, c.BORE_HOLD] if has_bore else surface)
                active[i, lock] = True
                active[i, weld] = True
                _enter(c.FIXED, limits[c.LOCK_HOLD_OFF], link, number, samples[i, s])


@k.kernel
def progress(pairs: Ints, settings: Floats, links: Ints, dwelt: Floats) -> Floats:
    """(worlds, sockets): the share of the dwell that a plug has served, and 1 once captured."""
    shares = np.zeros(links.shape[:2])
    for i in range(len(links)):
        for pair in range(len(pairs)):
            s = pairs[pair, c.SOCKET]
            if links[i, s, c.STATE] == c.FREE:
                served = min(dwelt[i, pair] / max(settings[i, s, c.DWELL], _ROUNDING), 1.0)
                shares[i, s] = max(shares[i, s], served)
            else:
                shares[i, s] = 1.0
    return shares
