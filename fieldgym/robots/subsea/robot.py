"""A robot's description, with all that follows from it."""

import copy
import dataclasses
import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import nested
from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.text import PathLike
from fieldgym.physics.marine.chain import Chain
from fieldgym.physics.marine.links import LinkHydrodynamics
from fieldgym.physics.marine.water import SEA_WATER
from fieldgym.robots.subsea import files, shapes
from fieldgym.robots.subsea.assembly import ARM_BASE, HULL, TOOL, assemble
from fieldgym.robots.subsea.cameras import add_cameras
from fieldgym.robots.subsea.description import LONGEST, CameraTable
from fieldgym.robots.subsea.gripper import Gripper
from fieldgym.robots.subsea.hull import NOTHING, Hull, Lump, ballasted
from fieldgym.robots.subsea.immersion import immerse_links, with_drag
from fieldgym.robots.subsea.models import blaming_model
from fieldgym.robots.subsea.postures import ALIGNED, Workspace
from fieldgym.robots.subsea.servos import fit_servos
from fieldgym.sensors import optics
from fieldgym.sensors.camera import Camera
from fieldgym.sensors.suite import SensorsConfig
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

_MOST_VOLUME_IN_BOXES = 10  # a hull that displaces more of its own boxes is probably in litres


@dataclasses.dataclass(frozen=True, eq=False)
class ArmModel:
    """The facts of an arm. Arrays have one entry, or one row, for each joint.

    Attributes:
        joints: Their names, from the base outwards.
        range: (joints, 2), rad or m.
        speeds: The most rad/s or m/s.
        efforts: The most N m or N.
        mount: (3,), m: where the body "arm_base", which has the hull's axes, is on the hull.
        wrist_to_grip: m along the tool's axis from the wrist's centre to the centre of a held bar.
        whole_body: Whether the vehicle takes part in moving the tool.
    """

    joints: tuple[str, ...]
    range: Floats
    speeds: Floats
    efforts: Floats
    mount: Floats
    wrist_to_grip: float
    whole_body: bool


class Robot:
    """A vehicle with an arm and a gripper. `load_robot` gives one, which is frozen.

    Poses are in the hull's frame: x forward, y left and z up. The tool frame is at the centre of a
    held bar, with x out between the jaws, which close along z.

    Args:
        name: What messages call it.
        tables: Those of its file, with all that it inherits.

    Attributes:
        name: The shipped name, or the file's.
        description: What its files say, checked.
        arm: The arm's joints, limits and mount.
        gripper: The fingers, pads, opening and force.
        links: The water's effect on each body of the arm and the gripper, by the body's name.
        thrusters: Where they are.
        thrust_curve: It converts between newtons, commands and pulse widths.
        size: (3,), m: the hull's length, width and height.
        bow: m from the hull's origin to its front.
        vehicle_speeds: (4,), at a full command: m/s forward, left and up, and rad/s of turning.
        cameras: Their names. "pilot" and "wrist" are always among them.
        sensors: Its `[sensors]` tables, checked.
        density: kg/m^3 of the water that it is ballasted for.
    """

    _is_made = False

    def __init__(self, name: str, tables: files.Tables) -> None:
        self.name = name
        self._tables = tables
        self.description = description = files.describe(tables)
        self._notes: list[str] = []
        self._postures: dict[float, Floats] = {}
        with blaming_model("its models do not fit together"):
            assembly = assemble(description, self._notes)
            self._spec = assembly.spec
            self.links = immerse_links(assembly, description.arm, self._notes)
            fit_servos(self._spec, assembly.joints, assembly.ratings, description.arm, self._notes)
            add_cameras(self._spec, description.cameras, self._notes)
            self._model = model = self._spec.compile()

        self.chain = Chain(model, assembly.joints, TOOL, HULL)
        self.workspace = Workspace(model, self.chain, model.body(ARM_BASE).pos)
        self.arm = self._read_arm(assembly.joints)
        self.gripper = Gripper(model, description.gripper)
        self.thrusters = description.thrusters.layout()
        self.thrust_curve = description.thrusters.thrust_curve()
        low, high = shapes.hull_box(model, HULL)
        self.size = _frozen(high - low)
        self.bow = float(high[0])
        autopilot = description.autopilot
        self.vehicle_speeds = _frozen([*[autopilot.cruise_speed] * 3, autopilot.turn_speed])
        self.cameras = tuple(model.camera(number).name for number in range(model.ncam))
        self.density = description.hull.ballasted_in or SEA_WATER
        self.sensors = self._read_sensors()
        self._check_hull()
        self._check_postures()
        self._ballasted_hull = ballasted(description.hull)
        self._is_made = True

    def __setattr__(self, name: str, value: object) -> None:
        if self._is_made:
            raise AttributeError("a robot is shared by all who load it: use `changed` for another")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Robot {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Robot, (self.name, self._tables)

    def table(self, name: str) -> dict[str, Any]:
        """A copy of its file's table of this `name`, such as "log", with all that it inherits."""
        return copy.deepcopy(self._tables.get(name, {}))

    def changed(self, changes: Mapping[str, Any]) -> "Robot":
        """The robot of a file with this one as its base, and `changes` as nested or dotted keys."""
        return Robot(self.name, files.laid_over(self._tables, nested(changes), Path()))

    def camera(self, name: str, *, water: optics.Water, surface: float) -> Camera:
        """A new part that draws one of its cameras as its file describes it. Attach and bind it.

        Args:
            name: One of `cameras`.
            water: A Jerlov type such as "II", or whatever else `optics.medium` takes.
            surface: m, the z of the sea's surface in the scene.
        """
        if name not in self.cameras:
            raise unknown("camera", name, self.cameras)
        tables = {table.name: table for table in self.description.cameras}
        return Camera(name, tables.get(name, CameraTable(name=name)), water=water, surface=surface)

    @functools.cached_property
    def reach(self) -> float:
        """The most m from the mount to the tool."""
        return self.workspace.reach()

    @functools.cached_property
    def links_in_waves(self) -> dict[str, LinkHydrodynamics]:
        """`links`, with drag from their shapes for those of which only the buoyancy is known."""
        if not self.description.arm.immersed:
            return self.links
        return {name: with_drag(self._model, name, link) for name, link in self.links.items()}

    @property
    def ready(self) -> Floats:
        """(joints,), the posture in which the tool points straight ahead."""
        return self.posture(0.0)

    def posture(self, pitch: float) -> Floats:
        """(joints,): clear of the hull, with room to work, and the tool `pitch` rad below ahead.

        The tool's y axis points left. It is one of the file's `postures`, or else is searched for.
        """
        if pitch not in self._postures:
            listed = self._listed_posture(pitch)
            if listed is None:
                listed = self.workspace.search(pitch, self.arm.efforts, self.arm.whole_body)
            self._postures[pitch] = _frozen(listed)
        return self._postures[pitch]

    def slides(self, joint: str) -> bool:
        """Whether a `joint` of the arm or gripper is a slide, in m, and not a hinge, in rad."""
        return bool(self._model.joint(joint).type[0] == mujoco.mjtJoint.mjJNT_SLIDE)

    def tool_pose(self, posture: Floats) -> Pose:
        """The tool on the hull, for a `posture` of (joints,) positions, in rad or m."""
        return Pose.from_array(self.chain.tool_pose(np.asarray(posture)[None])[0])

    def wrist_position(self, posture: Floats) -> Floats:
        """(3,), the wrist's centre on the hull, for joint positions (joints,)."""
        return self.tool_pose(posture).apply((-self.arm.wrist_to_grip, 0, 0))

    def hull(self, density: float = SEA_WATER) -> Hull:
        """The floating body with its ballast and trim, in water of this `density` in kg/m^3."""
        return self.immersed(self._trimmed_hull, density)

    def immersed(self, hull: Hull, density: float) -> Hull:
        """A `hull` that is ballasted as this robot's is, in water of this `density` in kg/m^3."""
        table = self.description.hull
        if table.ballasted_in is not None and density != table.ballasted_in:
            return hull.reballasted(density, self._ready_arm_volume)
        return hull.in_water(density)

    def arm_lift(self, posture: Floats, density: float = SEA_WATER) -> Lump:
        """The arm's and the gripper's kg of water displaced, less their kg of mass."""
        mass, volume = self._arm_lumps(posture)
        return volume * density - mass

    def spec(self, density: float = SEA_WATER, arm: bool = True) -> mujoco.MjSpec:
        """A new spec of the robot alone.

        Args:
            density: kg/m^3 of the water.
            arm: Whether it has its arm.
        """
        spec = self._spec.copy()
        hull = self.hull(density)
        shapes.set_inertia(spec.body(HULL), hull.mass, hull.centre, hull.inertia)
        for name, link in self.links.items():
            more_lift = (density - SEA_WATER) * link.volume
            spec.body(name).gravcomp += more_lift / self._model.body(name).mass[0]
        if not arm:
            spec.delete(spec.body(ARM_BASE))
        return spec

    def posed(self, model: mujoco.MjModel, posture: Floats) -> mujoco.MjData:
        """Data for a model of `spec`, at rest in a posture, with its kinematics done."""
        data = mujoco.MjData(model)
        data.qpos[model.jnt_qposadr[self.chain.joints]] = posture
        mujoco.mj_kinematics(model, data)
        return data

    def derived(self) -> list[str]:
        """Sentences on what its files did not say, and how that was filled in."""
        notes = list(self._notes)
        if self._listed_posture(0.0) is None:
            notes.append("The ready posture was searched for. List your own under `postures`.")
        if self.arm.whole_body and self.description.arm.whole_body is None:
            freedoms = self.workspace.freedoms()
            notes.append(f"The arm has {freedoms} freedoms of 6: the vehicle supplies the rest.")
        if self.description.hull.trim:
            before = self._ballasted_hull.displacement
            after = self._trimmed_hull.displacement
            litres = 1000 * (after.amount - before.amount)
            ahead, left, _ = 1000 * (after.centre - before.centre)
            notes.append(
                f"Trimmed to float level: {litres:+.3g} L of foam, and the centre of buoyancy "
                f"{ahead:+.3g} mm ahead and {left:+.3g} mm to the left."
                if litres or ahead or left
                else "Not trimmed: that would take over a tenth of the hull's volume or size."
            )
        return notes

    @functools.cached_property
    def _trimmed_hull(self) -> Hull:
        hull = self._ballasted_hull
        if not self.description.hull.trim:
            return hull
        return hull.trimmed(self.arm_lift(self.ready, self.density), self.size) or hull

    @functools.cached_property
    def _ready_arm_volume(self) -> Lump:
        return self._arm_lumps(self.ready)[1]

    def _arm_lumps(self, posture: Floats) -> tuple[Lump, Lump]:
        """The arm's dry mass, and its volume."""
        data = self.posed(self._model, posture)
        mass = volume = NOTHING
        for name, link in self.links.items():
            body = data.body(name)
            mass += Lump.at(self._model.body(name).mass[0] - link.added_mass, body.xipos)
            volume += Lump.at(link.volume, Pose(body.xipos, body.xquat).apply(link.buoyancy_centre))
        return mass, volume

    def _read_arm(self, joints: tuple[str, ...]) -> ArmModel:
        model = self._model
        servos = [model.actuator(name).id for name in joints]
        whole_body = self.description.arm.whole_body
        return ArmModel(
            joints=joints,
            range=_frozen(self.chain.range),
            speeds=_frozen(model.actuator_ctrlrange[model.actuator_ctrladr[servos], 1]),
            efforts=_frozen(model.actuator_forcerange[servos, 1]),
            mount=_frozen(model.body(ARM_BASE).pos),
            wrist_to_grip=self.workspace.wrist_to_tool(),
            whole_body=self.workspace.freedoms() < 6 if whole_body is None else whole_body,
        )

    def _read_sensors(self) -> SensorsConfig:
        with blaming("in [sensors]"):
            sensors = SensorsConfig.from_dict(self.table("sensors"))
            if sensors.tracker.camera not in self.cameras:
                raise unknown("camera", sensors.tracker.camera, self.cameras)
        return sensors

    def _check_hull(self) -> None:
        if self.size.max() > LONGEST:
            raise InputError(
                f"in [hull]: the model is {self.size.max():.0f} m long. Lengths are in metres, not "
                "millimetres."
            )
        volume = self.description.hull.volume
        box = self.size.prod()
        if volume > _MOST_VOLUME_IN_BOXES * box:
            raise InputError(
                f"in [hull]: volume is {volume:g} m^3, but a box of the hull's size holds "
                f"{box:.3g}. A litre is 0.001 m^3."
            )

    def _check_postures(self) -> None:
        for posture in self.description.arm.postures:
            if len(posture) != len(self.arm.joints):
                names = ", ".join(self.arm.joints)
                raise InputError(f"in [arm]: each posture must have one entry for each of {names}")
            for name, value, (low, high) in zip(
                self.arm.joints, posture, self.arm.range, strict=True
            ):
                if not low - 1e-9 <= value <= high + 1e-9:
                    raise InputError(
                        f"in [arm]: a posture has {name} at {value:g}, outside its range of "
                        f"{low:.4g} to {high:.4g}. Angles are in radians."
                    )

    def _listed_posture(self, pitch: float) -> Floats | None:
        for posture in map(np.array, self.description.arm.postures):
            if self.workspace.misalignment(posture[None], pitch)[0] < ALIGNED:
                return posture
        return None


def load_robot(robot: PathLike) -> Robot:
    """Read a robot. Unchanged files are derived once.

    Args:
        robot: A shipped name, "rexrov" or "bluerov2", or the path of a TOML file.
    """
    tables, sources = files.read_tables(robot)
    with blaming(os.fspath(robot)):
        used = files.robot_files(robot)
        stamps = tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in used)
        return _load(_Source(sources[0].stem, repr(tables), stamps, tables))


@dataclasses.dataclass(frozen=True)
class _Source:
    """All that a robot is made from, as a key for the cache."""

    name: str
    text: str
    stamps: tuple[tuple[Path, int, int], ...]
    tables: files.Tables = dataclasses.field(compare=False)


@functools.lru_cache(maxsize=8)
def _load(source: _Source) -> Robot:
    return Robot(source.name, source.tables)


def _frozen(values: ArrayLike) -> Floats:
    array = np.array(values, float)
    array.flags.writeable = False
    return array
