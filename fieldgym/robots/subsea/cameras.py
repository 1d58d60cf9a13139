"""A robot's cameras: those of its file, and a "pilot" and a "wrist" camera if it has none."""

import mujoco
import numpy as np

from fieldgym.io.errors import InputError, unknown
from fieldgym.robots.subsea import shapes
from fieldgym.robots.subsea.assembly import HULL, PALM, TOOL
from fieldgym.robots.subsea.description import CameraTable
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose

_FOVY = 60.0  # degrees, of a new camera whose table gives none
# A wrist camera's place in the tool frame, in units of the way from the palm to the tool.
_WRIST_PLACE = (-1.0, 0.0, 1.15)
_WRIST_DIRECTION = (0.94, 0.0, -0.33)
_WRIST_FOVY = 48.0  # degrees
_PILOT_DIRECTION = (0.8, 0.0, -0.6)
_PILOT_FOVY = 70.0  # degrees
# From a frame that has x ahead and z up to MuJoCo's camera frame, which looks along -z with y up.
_LENS = (0.5, 0.5, -0.5, -0.5)


def add_cameras(spec: mujoco.MjSpec, tables: tuple[CameraTable, ...], notes: list[str]) -> None:
    """A table that has a position replaces a model's camera of the same name."""
    model = spec.compile()
    site = model.site(TOOL)
    tool = Pose(site.pos, site.quat)
    for table in tables:
        if table.position is not None:
            _add(spec, table, tool)

    if spec.camera("pilot") is None:
        _, (bow, _, _) = shapes.hull_box(model, HULL)
        pilot = CameraTable(
            name="pilot", position=(1.02 * bow, 0, 0), direction=_PILOT_DIRECTION, fovy=_PILOT_FOVY
        )
        _add(spec, pilot, tool)
        notes.append('Camera "pilot" is on the bow. Place it under [cameras.pilot].')
    if spec.camera("wrist") is None:
        wrist = CameraTable(
            name="wrist",
            on="gripper",
            position=tuple(np.linalg.norm(tool.position) * np.array(_WRIST_PLACE)),
            direction=_WRIST_DIRECTION,
            fovy=_WRIST_FOVY,
        )
        _add(spec, wrist, tool)
        notes.append('Camera "wrist" is above the gripper. Place it under [cameras.wrist].')
    for table in tables:
        _adjust(spec, table)


def _adjust(spec: mujoco.MjSpec, table: CameraTable) -> None:
    """Set a camera's field of view, and check the names that its table gives."""
    where = f"in [cameras.{table.name}]"
    camera = spec.camera(table.name)
    if camera is None:
        error = unknown("camera", table.name, (each.name for each in spec.cameras))
        raise InputError(f"{where}: {error} A new one needs a position.")
    if table.fovy is not None:
        camera.fovy = table.fovy
        for calibration in (camera.sensor_size, camera.focal_length, camera.focal_pixel):
            calibration[:] = 0  # it would take the place of fovy
        camera.principal_length[:] = camera.principal_pixel[:] = 0
    for lamp in table.lamps:
        if lamp.light and spec.light(lamp.light) is None:
            error = unknown("light", lamp.light, (each.name for each in spec.lights))
            raise InputError(f"{where}: {error}")


def _add(spec: mujoco.MjSpec, table: CameraTable, tool: Pose) -> None:
    assert table.position is not None
    old = spec.camera(table.name)
    if old is not None:
        spec.delete(old)
    x, y, z = table.direction
    aim = rotations.from_rpy((0, np.arctan2(-z, np.hypot(x, y)), np.arctan2(y, x)))
    pose = Pose(table.position, rotations.multiply(aim, _LENS))
    carrier = spec.body(HULL)
    if table.on == "gripper":
        carrier = spec.body(PALM)
        pose = tool @ pose
    fovy = table.fovy or _FOVY
    carrier.add_camera(name=table.name, pos=pose.position, quat=pose.attitude, fovy=fovy)
