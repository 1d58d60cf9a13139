"""From a log's matched columns to a `Log`: units, axes, and checks that the numbers can be right.

Nothing here knows the kind of file. A reader finds its columns with `match_columns`, and hands
their readings to `make_log`.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from fieldgym.io.errors import InputError, blaming, warn_of
from fieldgym.logs.real import quantities
from fieldgym.logs.real.log import Log, Signal
from fieldgym.logs.real.matching import Match, squashed
from fieldgym.logs.real.quantities import COMMAND, NEWTON, PULSE
from fieldgym.logs.real.settings import LogTable
from fieldgym.robots.subsea import Robot
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats

LONGEST = 2 * 3600.0  # s

_SHORTEST = 0.1  # s
_LONG_GAP = 1.0  # s, and this many times the usual step:
_LONG_GAP_STEPS = 5
_PULSES = (500.0, 2500.0)  # µs. An output that is switched off is logged as 0.
_MOST_COMMAND = 1.05
_NEAR_RANGE = 0.02  # share of a joint's range by which a reading may pass it without remark
_FAR_OUTSIDE = 1.0  # and by which it cannot be that joint's, in this unit
# Beyond these, in SI units, a column is in some other unit than was thought.
_LARGEST = {
    **dict.fromkeys(("roll", "mocap_roll", "pitch", "mocap_pitch"), 2 * math.pi + 0.01),
    **dict.fromkeys(quantities.SPIN, 35.0),  # the range of a gyroscope
    **dict.fromkeys(quantities.VELOCITY, 20.0),
    **dict.fromkeys(quantities.SPECIFIC_FORCE, 160.0),
    **dict.fromkeys(quantities.PLACES, 1e8),
}
_UPSIDE_DOWN = -5.0  # m/s^2 of specific force along z
_MAVLINK_NAMES = ("rollspeed", "pitchspeed", "yawspeed", "xacc", "xgyro", "gyrx", "servo1raw")


@dataclasses.dataclass(frozen=True)
class Readings:
    """A matched column as the file has it.

    Attributes:
        times: (rows,), s on any clock that the log's columns share. They never fall.
        values: (rows,), with NaN for a gap.
    """

    match: Match
    column: str
    times: Floats
    values: Floats


def make_log(name: str, columns: Sequence[Readings], robot: Robot, settings: LogTable) -> Log:
    """The log of these columns. Errors and warnings begin with `name`."""
    filled = [_without_gaps(each) for each in columns if np.isfinite(each.values).any()]
    if not any(_is_motion(each.match.quantity.name) for each in filled):
        raise InputError(
            f"{name}: has no readings of the vehicle's motion, such as roll, pitch, gyro_x or "
            "depth. Map your own headers under [log.columns] in the robot's file."
        )
    start = min(each.times[0] for each in filled)
    filled = [dataclasses.replace(each, times=each.times - start) for each in filled]
    thruster_names = quantities.thruster_names(robot)
    thrusters = [each for each in filled if each.match.quantity.name in thruster_names]
    with blaming(name):
        signals = {
            each.match.quantity.name: _in_si_units(each, settings)
            for each in filled
            if each.match.quantity.name not in thruster_names
        }
        signals = _with_angles(signals) | _commands(thrusters, robot, settings)
        log = Log(name, signals)
        _check_duration(log)
        _check_arm(log, robot)
    _warn_of_missing_inputs(log, robot)
    if settings.axes is None:
        _warn_of_axes(log)
    return log


def _is_motion(quantity: str) -> bool:
    return quantity in quantities.MOTION or quantity in quantities.QUATERNION


def _without_gaps(readings: Readings) -> Readings:
    """Of readings that share a time, the last is kept."""
    present = np.isfinite(readings.values)
    times = readings.times[present]
    is_last = np.diff(times, append=np.inf) > 0
    values = readings.values[present][is_last]
    return dataclasses.replace(readings, times=times[is_last], values=values)


def _in_si_units(readings: Readings, settings: LogTable) -> Signal:
    match = readings.match
    quantity = match.quantity
    si_unit = quantity.units[0]
    unit = match.unit or si_unit
    if match.unit is None and settings.angles == "deg" and si_unit.name.startswith("rad"):
        unit = quantity.units[1]
    sign = -1 if quantity.flips and settings.axes == "frd" else 1
    values = sign * match.scale * unit.size * readings.values + match.offset

    largest = np.abs(values).argmax()
    if abs(values[largest]) > _LARGEST.get(quantity.name, np.inf):
        other = next(each for each in quantity.units if each is not unit)
        raise InputError(
            f"column {readings.column!r} reaches {readings.values[largest]:.4g}, which cannot be "
            f"{unit.name}. {_unit_advice(quantity.name, other.name)}"
        )
    if quantity.name in quantities.HEADINGS:
        values = np.unwrap(values)
    return Signal(readings.column, si_unit.name, readings.times, values)


def _unit_advice(quantity: str, unit: str) -> str:
    advice = f"Give the unit in its header, as in '{quantity} ({unit})'"
    if unit.startswith("deg"):
        return f'{advice}, or write angles = "deg" under [log] in the robot\'s file.'
    return f"{advice}."


def _with_angles(signals: Mapping[str, Signal]) -> dict[str, Signal]:
    """Roll, pitch and yaw in place of a quaternion. Angles that the log has itself come first."""
    others = {name: each for name, each in signals.items() if name not in quantities.QUATERNION}
    parts = [signals[name] for name in quantities.QUATERNION if name in signals]
    if not parts:
        return others
    if len(parts) < len(quantities.QUATERNION):
        raise InputError(f"has {parts[0].column!r}, but not all four parts of a quaternion")
    times = parts[0].times
    attitudes = np.column_stack([part.held_at(times) for part in parts])
    lengths = rotations.length(attitudes)
    is_sound = np.abs(lengths - 1) < 0.1  # an estimator gives zeros until it has started
    if not is_sound.any():
        raise InputError(f"the quaternion with {parts[0].column!r} does not have a length of 1")
    roll, pitch, yaw = rotations.to_rpy(attitudes[is_sound] / lengths[is_sound, None]).T
    angles = zip(quantities.ATTITUDE, (roll, pitch, np.unwrap(yaw)), strict=True)
    return {name: Signal(name, "rad", times[is_sound], each) for name, each in angles} | others


def _commands(thrusters: Sequence[Readings], robot: Robot, settings: LogTable) -> dict[str, Signal]:
    """Each thruster's commands, from -1 to 1."""
    unstated = [each for each in thrusters if each.match.unit is None]
    usual_unit = settings.thrusters or (_thruster_unit(unstated) if unstated else COMMAND)
    curve = robot.thrust_curve
    signals = {}
    for readings in thrusters:
        match = readings.match
        unit = usual_unit if match.unit is None else match.unit.name
        values = readings.values * (1.0 if match.unit is None else match.unit.size)
        if not _could_be(unit, values):
            raise InputError(
                f"column {readings.column!r} runs from {readings.values.min():g} to "
                f"{readings.values.max():g}, which cannot be in the unit {unit!r}"
            )
        if unit == PULSE:
            values = np.where(values == 0, 0.0, curve.from_pulse_width(values))
        values = match.scale * values + match.offset
        if unit == NEWTON:
            # They are what was asked for, so a thrust `scale` still applies to them.
            values = curve.command(values * robot.description.thrusters.scale)
        commands = np.clip(values, -1, 1)
        signals[match.quantity.name] = Signal(readings.column, COMMAND, readings.times, commands)
    return signals


def _could_be(unit: str, values: Floats) -> bool:
    if unit == PULSE:
        return bool(((values == 0) | ((_PULSES[0] <= values) & (values <= _PULSES[1]))).all())
    return unit == NEWTON or bool(np.abs(values).max() <= _MOST_COMMAND)


def _thruster_unit(thrusters: Sequence[Readings]) -> str:
    values = np.concatenate([each.values for each in thrusters])
    for unit in (COMMAND, PULSE):
        if _could_be(unit, values):
            return unit
    name = squashed(thrusters[0].column).replace("thruster", "")
    if "thrust" in name or "force" in name:
        return NEWTON
    raise InputError(
        f"its thrusters run from {values.min():g} to {values.max():g}, which is neither a command "
        f"from -1 to 1 nor a pulse width. Give the unit in each header, as in "
        f"'{thrusters[0].column} (N)' or (%), or write thrusters = \"N\" under [log]."
    )


def _check_duration(log: Log) -> None:
    if log.duration < _SHORTEST:
        raise InputError(f"lasts {log.duration:g} s, which is too short to replay")
    if log.duration > LONGEST:
        raise InputError(
            f"lasts {log.duration:,.0f} s, over the limit of {LONGEST:,.0f} s. Split it, or if its "
            "times are not seconds, call their column time_ms or time_us."
        )


def _check_arm(log: Log, robot: Robot) -> None:
    names = (*quantities.joint_names(robot), quantities.jaws_name(robot))
    for name, (low, high) in zip(names, (*robot.arm.range, robot.gripper.range), strict=True):
        if name not in log.signals:
            continue
        signal = log.signals[name]
        least, most = signal.values.min(), signal.values.max()
        excess = max(low - least, most - high) / (high - low)
        remark = (
            f"column {signal.column!r} runs from {least:.4g} to {most:.4g} {signal.unit}, but the "
            f"joint from {low:.4g} to {high:.4g}."
        )
        if excess > _FAR_OUTSIDE:
            other_unit = "deg" if signal.unit == "rad" else "mm"
            raise InputError(f"{remark} {_unit_advice(name, other_unit)}")
        if excess > _NEAR_RANGE:
            advice = "The model stops at its limit. Set an offset under [log.columns] if need be."
            warn_of(log.name, f"{remark} {advice}")


def _warn_of_missing_inputs(log: Log, robot: Robot) -> None:
    joints = quantities.joint_names(robot)
    thrusters = quantities.thruster_names(robot)
    inputs = [log.signals[name] for name in (*joints, *thrusters) if name in log.signals]
    if not inputs:
        warn_of(
            log.name,
            f"has neither readings of the arm ({', '.join(joints)}) nor thruster commands "
            "(thruster1, ...), so the model drifts, with its arm in the ready posture.",
        )
    for names, instead in ((joints, "stay as in the ready posture"), (thrusters, "are off")):
        missing = [name for name in names if name not in log.signals]
        if 0 < len(missing) < len(names):
            warn_of(log.name, f"has no readings of {', '.join(missing)}, which {instead}.")

    for signal in inputs:
        steps = np.diff(signal.times, prepend=0.0, append=log.duration)
        if steps.max() > max(_LONG_GAP, _LONG_GAP_STEPS * np.median(steps)):
            warn_of(
                log.name,
                f"column {signal.column!r} has a gap of {steps.max():.3g} s. Over a gap the model "
                "moves a joint steadily, and holds a thruster's command.",
            )
            break


def _warn_of_axes(log: Log) -> None:
    vertical = log.signals.get("acc_z")
    reads_down = vertical is not None and np.median(vertical.values) < _UPSIDE_DOWN
    headers = {squashed(signal.column) for signal in log.signals.values()}
    if reads_down or headers.intersection(_MAVLINK_NAMES):
        warn_of(
            log.name,
            "was read with y to the left and z up, but looks as if its z pointed down. Say which "
            'under [log] in the robot\'s file: axes = "frd" or axes = "flu".',
        )
