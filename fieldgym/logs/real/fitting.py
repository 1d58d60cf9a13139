"""Fitting a robot's parameters to logs, and finding which of them the logs cannot determine.

`mujoco.sysid` fits what is in an `MjSpec`, and the water is not. So the fit takes Gauss-Newton
steps, each from SciPy's bounded least squares, with the finite differences simulated as one batch.
"""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear

from fieldgym.io.errors import InputError, unknown, warn_of
from fieldgym.logs.real import quantities
from fieldgym.logs.real.log import Log
from fieldgym.logs.real.misfit import Misfit
from fieldgym.logs.real.parameters import THRUST, Parameter, Parameters
from fieldgym.logs.real.settings import water_density
from fieldgym.logs.real.simulation import Variant
from fieldgym.logs.real.stretches import TIMESTEP
from fieldgym.robots.subsea import Robot
from fieldgym.sim.arrays import Floats

EVERYTHING = ("buoyancy", "drag", "added_mass", THRUST)
LONGEST = 1800.0  # s of all the logs of one fit
#: After this many steps a fit gives up, and says so. Most take 5 to 15.
MOST_STEPS = 30

# The optimiser's unit for each parameter is its precision.
_DIFFERENCE = 1e-3
_PRIOR_SPREAD = 30.0  # a pull to the robot's own values, too weak to move one that is determined
_STEP_SHARES = (0.1, 0.4, 1.0)  # of a Gauss-Newton step, of which the best is taken
_SMALL_STEP = 0.05  # it is of no account, however exact the logs are
_SMALL_GAIN = 0.05  # as a share of the sum of squares
_CLEAR_CHANGE = 4.0  # standard errors, at which the robot's own value is plainly wrong
_NO_EFFECT = 100.0  # times its precision
_CONFOUNDING = 0.3  # the least correlation that is worth naming
_MOST_NAMED = 4
_BRISK = 0.1  # m/s and rad/s, which a vehicle must pass for this many s. Both are assumed.
_LEAST_BRISK_TIME = 1.0
_DIGITS = 6


@dataclasses.dataclass(frozen=True)
class Estimate:
    """What the logs say of one parameter.

    Attributes:
        value: The fitted one, or else the robot's own.
        error: Its standard error, were the model right but for the fitted parameters; or `None` if
            the logs cannot determine it.
        reason: Why they cannot, or "".
    """

    parameter: Parameter
    value: float
    error: float | None
    reason: str = ""


@dataclasses.dataclass(frozen=True)
class Fit:
    """The outcome of `fit`.

    Attributes:
        robot: The fitted robot.
        changes: The tables of its file, whose base is the robot that was given.
        estimates: By the names of the chosen parameters.
    """

    robot: Robot
    changes: dict[str, dict[str, Any]]
    estimates: dict[str, Estimate]


def fit(
    logs: Sequence[Log],
    robot: Robot,
    parameters: Iterable[str] = EVERYTHING,
    columns: Iterable[str] | None = None,
    tell: Callable[[int], None] = lambda _: None,
) -> Fit:
    """Fit a robot to logs. A parameter that they cannot determine keeps its value.

    Args:
        logs: From `read_log`, of up to 30 minutes in all.
        robot: Where the fit starts. Its `[log]` table may give the water's density.
        parameters: Names such as "drag", "buoyancy_centre" or "added_mass.heave".
        columns: The quantities or headers to fit to; by default all of the vehicle's motion.
        tell: It is called with the number of steps taken so far.
    """
    density = water_density(robot)
    space = Parameters(robot, density)
    chosen = space.chosen(parameters)
    _check_sizes(logs, chosen)
    misfit = Misfit(logs, robot, density, _compared(logs, columns))

    reasons = {}
    if not any(_has_thrust(log, robot) for log in logs) and space.all[THRUST] in chosen:
        reasons[THRUST] = "the logs have no thruster commands"
    search = _Search(misfit, space, [each for each in chosen if each.name not in reasons])
    for step in range(1, MOST_STEPS + 1):
        is_settled = search.improve()
        tell(step)
        if not is_settled:
            continue
        dropped = search.drop_slow()
        is_more = misfit.take_in_the_rest()
        if not dropped and not is_more:
            dropped = search.drop_undetermined()
            if not dropped:
                break
        reasons |= dropped
    else:
        reasons |= search.drop_slow() | search.drop_undetermined()
        warn_of(
            "fit", f"had not settled after {MOST_STEPS} steps. Try fewer parameters or columns."
        )

    values = {name: float(f"{value:.{_DIGITS}g}") for name, value in search.values().items()}
    errors = search.errors()
    estimates = {
        each.name: Estimate(
            each,
            values.get(each.name, each.value),
            errors.get(each.name),
            reasons.get(each.name, ""),
        )
        for each in chosen
    }
    changes = space.changes(values)
    return Fit(robot.changed(changes), changes, estimates)


class _Search:
    """Least squares over the `free` parameters. A point counts precisions from their values."""

    def __init__(self, misfit: Misfit, space: Parameters, free: list[Parameter]) -> None:
        self._misfit = misfit
        self._space = space
        self._free = free
        self._point = np.zeros(len(free))
        self._information = np.eye(len(free))  # the inverse of the covariance of the point

    def values(self, point: Floats | None = None) -> dict[str, float]:
        steps = self._point if point is None else point
        return {
            each.name: max(each.value + float(step) * each.precision, each.least)
            for each, step in zip(self._free, steps, strict=True)
        }

    def errors(self) -> dict[str, float]:
        spreads = np.sqrt(np.diag(np.linalg.inv(self._information)))
        pairs = zip(self._free, spreads, strict=True)
        return {each.name: float(spread) * each.precision for each, spread in pairs}

    def improve(self) -> bool:
        """Take one step, and say whether another would gain nothing."""
        if not self._free:
            return True
        self._misfit.settle(self._variant(self._point))
        nudged = self._point + _DIFFERENCE * np.eye(len(self._point))
        here, *nearby = self._residuals([self._point, *nudged])
        jacobian = (np.array(nearby) - here).T / _DIFFERENCE
        self._information = jacobian.T @ jacobian

        least, most = self._bounds()
        basis, triangle = np.linalg.qr(jacobian)
        room = (least - self._point, most - self._point)
        step = lsq_linear(triangle, -basis.T @ here, room, method="bvls").x
        tried = [np.clip(self._point + share * step, least, most) for share in _STEP_SHARES]
        squares = np.square(self._residuals(tried)).sum(axis=1)
        best = tried[squares.argmin()] if squares.min() < here @ here else self._point
        is_small = np.abs(best - self._point).max() < _SMALL_STEP
        self._point = best
        # A step of one standard error in each parameter gains their number. But those errors are
        # too large for as long as the weights come from a misfit that is still falling.
        gain = here @ here - squares.min()
        return bool(is_small or gain < min(len(self._free), _SMALL_GAIN * (here @ here)))

    def drop_slow(self) -> dict[str, str]:
        """Put back the parameters of axes along which the robot only drifts, with that reason.

        The Jacobian would call them determined, by whatever current or tether moved it.
        """
        speeds = self._misfit.speeds(self._variant(self._point))
        is_slow = np.count_nonzero(speeds > _BRISK, axis=0) * TIMESTEP < _LEAST_BRISK_TIME
        slow = [each for each in self._free if each.axis is not None and is_slow[each.axis]]
        for parameter in slow:
            self._fix(self._free.index(parameter), np.linalg.inv(self._information))
        reason = f"the robot hardly passes {_BRISK:g} m/s or rad/s in that axis"
        return {parameter.name: reason for parameter in slow}

    def drop_undetermined(self) -> dict[str, str]:
        """Put back the parameters that the logs do not determine, and give the reason for each.

        They go one at a time: the rest of a confounded set may be determined once one is fixed.
        """
        reasons = {}
        while self._free:
            covariance = np.linalg.inv(self._information)
            allowed = self._allowed_errors()
            doubts = np.sqrt(np.diag(covariance)) / allowed
            if doubts.max() <= 1:
                break
            names = [each.name for each in self._free]
            # Thrust goes first: a drag is known only against some thrust, but not the reverse.
            thrust_is_in_doubt = THRUST in names and doubts[names.index(THRUST)] > 1
            worst = names.index(THRUST) if thrust_is_in_doubt else int(doubts.argmax())
            reasons[names[worst]] = self._reason(worst, covariance, allowed[worst])
            self._fix(worst, covariance)
        return reasons

    def _allowed_errors(self) -> Floats:
        values = self.values()
        by_share = [
            each.precision_share * values[each.name] / each.precision for each in self._free
        ]
        return np.maximum(np.maximum(by_share, 1.0), np.abs(self._point) / _CLEAR_CHANGE)

    def _reason(self, number: int, covariance: Floats, allowed: float) -> str:
        own_information = self._information[number, number] - _PRIOR_SPREAD**-2
        if own_information < _NO_EFFECT**-2:
            return "it has no effect on them"
        spreads = np.sqrt(np.diag(covariance))
        correlations = np.abs(covariance[number]) / (spreads * spreads[number])
        correlations[number] = 0
        partners = [i for i in np.argsort(-correlations) if correlations[i] > _CONFOUNDING]
        if own_information < allowed**-2 or not partners:
            return "its effect is too small beside their errors"
        names = ", ".join(self._free[partner].name for partner in partners[:_MOST_NAMED])
        more = f" and {len(partners) - _MOST_NAMED} more" if len(partners) > _MOST_NAMED else ""
        return f"it is confounded with {names}{more}"

    def _fix(self, number: int, covariance: Floats) -> None:
        """Put one parameter back, and move the others to where that leaves their best values."""
        self._point = (
            self._point - covariance[number] / covariance[number, number] * self._point[number]
        )
        kept = np.delete(np.arange(len(self._free)), number)
        self._free = [self._free[each] for each in kept]
        self._point = np.clip(self._point[kept], *self._bounds())
        self._information = self._information[np.ix_(kept, kept)]

    def _bounds(self) -> tuple[Floats, Floats]:
        least = [(each.least - each.value) / each.precision for each in self._free]
        most = [(each.most - each.value) / each.precision for each in self._free]
        return np.array(least), np.array(most)

    def _variant(self, point: Floats) -> Variant:
        return self._space.variant(self.values(point))

    def _residuals(self, points: Sequence[Floats]) -> Floats:
        of_logs = self._misfit.residuals([self._variant(point) for point in points])
        return np.hstack([of_logs, np.array(points) / _PRIOR_SPREAD])


def _check_sizes(logs: Sequence[Log], chosen: Sequence[Parameter]) -> None:
    if not logs or not chosen:
        raise InputError("a fit needs at least one log, and at least one parameter")
    total = sum(log.duration for log in logs)
    if total > LONGEST:
        raise InputError(
            f"the logs last {total:,.0f} s in all, over a fit's limit of {LONGEST:,.0f} s: "
            "choose those in which the robot moves most"
        )


def _compared(logs: Sequence[Log], columns: Iterable[str] | None) -> set[str]:
    known = {name: name for log in logs for name in log.motion}
    if columns is None:
        return set(known)
    known |= {log.signals[name].column: name for log in logs for name in log.motion}
    wanted = list(columns)
    for column in wanted or [""]:
        if column not in known:
            raise unknown("column", column, known)
    return {known[column] for column in wanted}


def _has_thrust(log: Log, robot: Robot) -> bool:
    names = quantities.thruster_names(robot)
    return any(name in log.signals and log.signals[name].values.any() for name in names)
