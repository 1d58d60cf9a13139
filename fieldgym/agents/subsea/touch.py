"""How the scripted subsea policies line a plug up, feed it in, and find the opening by touch."""

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import TOOL_SPEED
from fieldgym.robots.connectors import Connector, Kind
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats

GAIN = 2.0  # 1/s, from an error to a speed
TOUCH = 6.0  # N, above the noise and the gripper's own inertia
YIELD = 0.0005  # m/s per N of force error
LINED_UP = 0.03  # m of misfit

_MISFIT_PER_RAD = 0.2  # m
_SEARCH_FORCE = (10.0, 25.0)  # N against the rim while sliding off it, at least and at most
_OVERPUSH = 1.5  # times the mating force, so that a stiffer latch than expected still locks
_CONTACT_SPEED = 0.03  # m/s at which the plug meets the socket
_APPROACH_GAIN = 1.5  # 1/s, from the gap to the speed beyond that
_SLIDE_SPEED = 0.025  # m/s off the rim
_RIM_RADIUS = 0.03  # m; a contact nearer to the axis says less about where the opening is
_BOTTOM = 0.02  # m from the seat, within which a push is on the socket's floor and not its rim
_MOST_CORRECTION = 0.05  # m

# m before the socket's mouth. A sleeve first waits short of its pin, where the cone of capture is
# widest. Only then may the pin guide it.
_ENTRY = 0.01
_SLEEVE_ENTRY = 0.042
_SLEEVE_DWELLS = (0.02, -0.013)
_PAST_SEAT = -0.01  # m


def search_force(connector: Connector) -> float:
    """N with which to feel for the opening: half of what the connector is made to mate with."""
    return float(np.clip(connector.latch.mating_force / 2, *_SEARCH_FORCE))


def entry_depth(kind: Kind) -> float:
    """m from the seat, from which a plug may meet its socket."""
    return round(kind.travel + (_SLEEVE_ENTRY if kind.sleeve else _ENTRY), 6)


def dwell_depths(kind: Kind) -> list[float]:
    """m from the seat at which to wait for capture, at first and once it is overdue."""
    if kind.sleeve:
        return [round(kind.travel + gap, 6) for gap in _SLEEVE_DWELLS]
    return [_PAST_SEAT, _PAST_SEAT]


def along_and_across(position: Floats, rotation: Floats) -> tuple[Floats, Floats, Floats]:
    """Split the way to a target into its parts along and across the target's x axis.

    Args:
        position: (rows, 3), m, the target's in the tool frame.
        rotation: (rows, 3), rad, its rotation vector.

    Returns:
        That axis (rows, 3), the distance along it (rows,), and the offset across it (rows, 3).
    """
    axis = rotations.rotate(rotations.from_rotvec(rotation), site.X_AXIS)
    depth = (position * axis).sum(axis=1)
    return axis, depth, position - depth[:, None] * axis


def misfit(lateral: Floats, rotation: Floats) -> Floats:
    """(rows,): how badly the tool is lined up, in m, from its offset and its rotation vector."""
    return rotations.length(lateral) + _MISFIT_PER_RAD * rotations.length(rotation)


def feed_speed(
    gap: Floats, push: Floats, joined: Bools, mating_force: Floats | float, search: float
) -> Floats:
    """How fast to move in: slowly near the socket, lightly on the rim, and firmly once joined.

    Args:
        gap: (rows,), m until the plug meets the socket.
        push: (rows,), N with which it presses now.
        joined: (rows,), whether the socket has captured it.
        mating_force: N that lock it.
        search: N, from `search_force`.
    """
    wanted_push = search + _OVERPUSH * mating_force * joined
    in_contact = YIELD * (wanted_push - push)
    in_open_water = np.minimum(_CONTACT_SPEED + _APPROACH_GAIN * np.maximum(gap, 0), TOOL_SPEED[0])
    return np.where(push > TOUCH, in_contact, in_open_water)


def correct_by_touch(
    correction: Floats, force: Floats, torque: Floats, depth: Floats, dt: float
) -> None:
    """Update the believed error of the socket's estimate. Vectors are in the tool frame.

    A nose that presses on the rim is pressed on the side away from the opening, which the torque
    shows. Inside, the wall pushes it towards the axis.

    Args:
        correction: (rows, 3), m, changed in place.
        force: (rows, 3), N on the plug.
        torque: (rows, 3), N m about its nose.
        depth: (rows,), m from the seat.
        dt: s since the last update.
    """
    push = -force[:, 0]
    _, pitching, yawing = torque.T
    moment = np.column_stack([np.zeros(len(push)), yawing, -pitching])
    contact_point = moment / np.maximum(push, TOUCH)[:, None]
    radius = np.maximum(rotations.length(contact_point), _RIM_RADIUS)
    off_rim = -_SLIDE_SPEED * contact_point / radius[:, None]

    sideways = force * (0, 1, 1)
    share_above_noise = np.maximum(1 - TOUCH / np.maximum(rotations.length(sideways), 1e-9), 0)
    off_wall = YIELD * sideways * share_above_noise[:, None]

    on_rim = (push > TOUCH) & (depth > _BOTTOM)
    correction += dt * np.where(on_rim[:, None], off_rim, off_wall)
    np.clip(correction, -_MOST_CORRECTION, _MOST_CORRECTION, out=correction)


def within_full_action(shares: Floats) -> Floats:
    """Rows scaled down until no entry is beyond 1. Unlike clipping, that keeps their direction."""
    return shares / np.maximum(np.abs(shares).max(axis=1, keepdims=True), 1)
