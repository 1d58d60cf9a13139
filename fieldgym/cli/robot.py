"""`fieldgym robot`"""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from fieldgym.io.errors import InputError

_PICTURE_FORMATS = (".png", ".jpg", ".jpeg")


def command(
    robot: Annotated[str, typer.Argument(help="rexrov, bluerov2, or a robot's TOML file.")],
    connector: Annotated[
        str | None, typer.Option(help="Also check that it can grip and mate this connector.")
    ] = None,
    picture: Annotated[Path | None, typer.Option(help="Save a PNG or JPEG of it here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, in SI units.")] = False,
) -> None:
    """Check a subsea robot, and print how it floats, what it can do, and what was derived."""
    from fieldgym.robots.connectors import load_connector
    from fieldgym.robots.subsea import concerns, load_robot
    from fieldgym.robots.subsea.report import summary

    if picture is not None and picture.suffix.lower() not in _PICTURE_FORMATS:
        raise InputError(f"--picture must end in {', '.join(_PICTURE_FORMATS)}, got {picture}")
    loaded = load_robot(robot)
    figures = summary(loaded)
    if connector is None:
        figures["concerns"] = concerns(loaded)
    else:
        plug = load_connector(connector)
        figures["concerns"] = concerns(loaded, plug.latch.mating_force, plug.male.bar_thickness)

    if picture is not None:
        from PIL import Image

        from fieldgym.io.atomic import atomic_path
        from fieldgym.robots.subsea.picture import picture as draw

        with atomic_path(picture) as partial:
            Image.fromarray(draw(loaded)).save(partial)
    print(json.dumps(figures, indent=2) if as_json else "\n".join(_lines(figures)))


def _lines(figures: dict[str, Any]) -> list[str]:
    length, width, height = figures["size"]
    roll, pitch = (math.degrees(angle) for angle in figures["resting_trim"].values())
    ahead, at_panel = figures["push"], figures["push_at_panel"]
    gripper = figures["gripper"]
    mover = "the arm and the vehicle" if figures["whole_body"] else "the arm alone"
    rows = {
        "mass": f"{figures['mass']:.4g} kg, with {figures['arm_mass']:.4g} kg of arm and gripper",
        "hull": f"{length:.3g} x {width:.3g} x {height:.3g} m",
        "net buoyancy": f"{figures['net_buoyancy']:+z.2f} N",
        "resting trim": f"roll {roll:z.1f} deg, pitch {pitch:z.1f} deg (positive is nose down)",
        "righting": f"{figures['righting_stiffness']:.4g} N m/rad",
    }
    for axis, (backward, forward) in figures["thrust"].items():
        unit = "N" if axis in ("surge", "sway", "heave") else "N m"
        rows[f"thrust, {axis}"] = f"{backward:.4g} to {forward:.4g} {unit}"
    rows["autopilot"] = f"{figures['autopilot_bandwidth']:.2g} rad/s"
    rows["reach"] = f"{figures['reach']:.3g} m from the mount; the tool is moved by {mover}"
    rows["push, ahead"] = f"{ahead['force']:.0f} N, limited by {ahead['limit']}"
    rows["push, 45 deg down"] = f"{at_panel['force']:.0f} N, limited by {at_panel['limit']}"
    rows["gripper"] = (
        f"opens {1000 * gripper['opening']:.0f} mm, grips with {gripper['force']:.0f} N"
    )
    rows["cameras"] = ", ".join(figures["cameras"])

    lines = [f"{figures['name']}, in sea water with its tool pointing ahead"]
    lines += [f"  {label:19}{text}" for label, text in rows.items()]
    lines += ["", *_joint_table(figures["joints"])]
    if figures["derived"]:
        lines += ["", "Derived:", *(f"  {note}" for note in figures["derived"])]
    return [*lines, "", *(figures["concerns"] or ["Nothing is wrong with it."])]


def _joint_table(joints: dict[str, dict[str, Any]]) -> list[str]:
    width = max(len(name) for name in ("joint", *joints))
    headings = "".join(f"{heading:>9}" for heading in ("from", "to", "ready", "speed", "effort"))
    lines = [f"  {'joint':{width}}{headings}"]
    for name, joint in joints.items():
        numbers = (*joint["range"], joint["ready"], joint["speed"], joint["effort"])
        lines.append(f"  {name:{width}}" + "".join(f"{round(x, 3):z9.4g}" for x in numbers))
    return lines
