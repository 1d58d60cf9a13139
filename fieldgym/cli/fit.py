"""`fieldgym fit`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _real_logs as real_logs
from fieldgym.cli._output import say
from fieldgym.cli._progress import progress
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.logs.real.fitting import Estimate
    from fieldgym.logs.real.log import Log
    from fieldgym.robots.subsea import Robot

_HELD_OUT_EVERY = 4
_WORSE = 1.1  # times the error before, which is worth a remark


def command(
    logs: Annotated[list[Path], typer.Argument(help="Tables or ROS 2 bags, as for `replay`.")],
    robot: real_logs.Robot,
    out: Annotated[Path, typer.Option(help="The robot's .toml file to write.")],
    parameters: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="What to fit: these groups; volume, buoyancy_centre, linear_drag or "
            "quadratic_drag; or one entry, such as added_mass.heave.",
        ),
    ] = "buoyancy,drag,added_mass,thrust",
    columns: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="What to fit to.  [default: all of the vehicle's motion]"),
    ] = None,
    hold_out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="LOG",
            help="Leave this log out of the fit, and test on it; may be repeated.  "
            "[default: the last log, and every fourth before it]",
        ),
    ] = None,
    fit_all: Annotated[bool, typer.Option("--fit-all", help="Leave no log out.")] = False,
    density: real_logs.Density = None,
    settings: real_logs.Settings = None,
    restart: real_logs.Restart = None,
    as_json: options.Json = False,
    overwrite: real_logs.Overwrite = False,
) -> None:
    """Fit a subsea robot's buoyancy, drag, added mass and thrust to real logs."""
    from fieldgym.logs.real import fitting, read_logs
    from fieldgym.logs.real.fitted_file import write_robot
    from fieldgym.logs.real.replaying import check_restart

    check_restart(restart)
    fitted_paths, held_out_paths = _divided(logs, hold_out or [], fit_all)
    log_table = real_logs.log_table(settings, density)
    model = real_logs.load(robot, log_table)
    _check_out(out, robot, [*fitted_paths, *held_out_paths])
    options.require_new_file(out, overwrite)
    fitted = [log for path in fitted_paths for log in read_logs(path, model)]
    held_out = [log for path in held_out_paths for log in read_logs(path, model)]

    with progress() as tell:
        result = fitting.fit(
            fitted,
            model,
            _names(parameters),
            None if columns is None else _names(columns),
            lambda done: tell("fitting", done, fitting.MOST_STEPS, "steps at most"),
        )
    write_robot(out, robot, result, fitted_paths, log_table)

    figures = {
        "out": str(out),
        "parameters": {name: _figures(each) for name, each in result.estimates.items()},
        "fitted": _errors(fitted, model, result.robot, restart),
        "held_out": _errors(held_out, model, result.robot, restart) if held_out else None,
    }
    say(json.dumps(figures, indent=2) if as_json else "\n".join(_lines(figures)))


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _divided(
    logs: list[Path], hold_out: list[Path], fit_all: bool
) -> tuple[list[Path], list[Path]]:
    """The logs to fit to, and those to test on. One that is named twice counts once."""
    given = {path.resolve(): path for path in logs}
    held_out = {path.resolve(): path for path in hold_out}
    if fit_all and held_out:
        raise InputError("give --hold-out or --fit-all, not both")
    if not fit_all and not held_out:
        from_the_last = list(given)[:0:-_HELD_OUT_EVERY]  # never the first
        held_out = {key: given[key] for key in reversed(from_the_last)}
    fitted = [path for key, path in given.items() if key not in held_out]
    if not fitted:
        raise InputError("every log is held out, which leaves none to fit to")
    return fitted, list(held_out.values())


def _check_out(out: Path, robot: str, logs: list[Path]) -> None:
    from fieldgym.robots.subsea.files import read_tables

    if out.suffix.lower() != ".toml":
        raise InputError(f"--out is a robot's file, and must end in .toml, got {out}")
    _, bases = read_tables(robot)
    if out.resolve() in {path.resolve() for path in (*bases, *logs)}:
        raise InputError(
            f"the fitted robot is built on {out}, so it cannot replace it: rename --out"
        )


def _figures(estimate: "Estimate") -> dict[str, Any]:
    return {
        "before": estimate.parameter.value,
        "after": estimate.value,
        "unit": estimate.parameter.unit,
        "determined": estimate.error is not None,
        "standard_error": estimate.error,
        "reason": estimate.reason or None,
    }


def _errors(
    logs: Sequence["Log"], before: "Robot", after: "Robot", restart: float | None
) -> dict[str, Any]:
    """The RMS errors of replaying these logs, by column."""
    from fieldgym.logs.real.replaying import pooled_rms, replay_all

    signals = {name: log.signals[name] for log in logs for name in log.motion}
    errors: dict[str, Any] = {"logs": [log.name for log in logs]}
    for key, robot in (("before", before), ("after", after)):
        rms = pooled_rms(replay_all(logs, robot, restart))
        errors[key] = {signals[name].column: value for name, value in rms.items()}
    errors["units"] = {signal.column: signal.unit for signal in signals.values()}
    return errors


def _lines(figures: dict[str, Any]) -> list[str]:
    lines = _parameter_lines(figures["parameters"])
    lines += _error_lines("that were fitted", figures["fitted"])
    if figures["held_out"] is not None:
        lines += _error_lines("left out of the fit", figures["held_out"])
    else:
        is_alone = len(figures["fitted"]["logs"]) == 1
        cause = "There is only one log" if is_alone else "No log was left out"
        lines += [f"{cause}, so nothing tests the fit on other runs.", ""]
    return [*lines, f"Wrote {figures['out']}"]


def _parameter_lines(parameters: dict[str, dict[str, Any]]) -> list[str]:
    width = max(len(name) for name in parameters)
    fitted = []
    left: dict[str, list[str]] = {}
    for name, each in parameters.items():
        if each["determined"]:
            numbers = f"{each['before']:11.5g}{each['after']:12.5g}{each['standard_error']:12.2g}"
            fitted.append(f"  {name:{width}}{numbers}  {each['unit']}".rstrip())
        else:
            left.setdefault(each["reason"], []).append(name)

    lines = ["The logs determine none of the chosen parameters.", ""]
    if fitted:
        lines = [f"{'Fitted':{width + 2}}{'before':>11}{'after':>12}{'std error':>12}", *fitted, ""]
    if left:
        lines.append("Not determined by the logs, and left as they were; the rest assume them:")
        lines += [f"  {', '.join(names)}: {reason}" for reason, names in left.items()]
        lines.append("")
    return lines


def _error_lines(which: str, errors: dict[str, Any]) -> list[str]:
    from fieldgym.logs.real.plots import for_people

    width = max(len(column) for column in errors["units"])
    lines = [
        f"RMS error on the log(s) {which}: {', '.join(Path(log).name for log in errors['logs'])}",
        f"  {'':{width}}{'before':>10}{'after':>10}",
    ]
    for column, si_unit in errors["units"].items():
        unit, factor = for_people(si_unit)
        before = factor * errors["before"][column]
        after = factor * errors["after"][column]
        remark = "  (worse)" if after > _WORSE * before else ""
        lines.append(f"  {column:{width}}{before:10.3g}{after:10.3g}  {unit}{remark}")
    return [*lines, ""]
