"""What a robot's file may say. Axes are x forward, y left and z up, in the hull's frame."""

import dataclasses
import functools
from typing import Literal

import numpy as np

from fieldgym.io import config
from fieldgym.io.config import Config
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.thrust_curve import ThrustCurve
from fieldgym.physics.marine.thrusters import ThrusterLayout
from fieldgym.physics.marine.water import Hydrodynamics, Six
from fieldgym.sensors.camera import CameraConfig, Lamp
from fieldgym.sim.arrays import Floats

Three = tuple[float, float, float]
Pairs = tuple[tuple[float, float], ...]

#: m. A length beyond this is probably in millimetres.
LONGEST = 50.0
_MOST_THRUSTERS = 32

# All of a robot is built into the model, so none of it can differ between worlds.
setting = functools.partial(config.setting, fixed=True)
_place = functools.partial(setting, least=-LONGEST, most=LONGEST)


@dataclasses.dataclass(frozen=True, kw_only=True)
class BallastTable(Config):
    """A weight, a block of foam or an instrument on the hull."""

    name: str = setting()
    position: Three = _place(doc="m")
    lift: float = setting(doc="N upward in water; a weight's is negative")
    mass: float = setting(0.0, "kg; by default only its lift counts", least=0, most=1e6)


@dataclasses.dataclass(frozen=True, kw_only=True)
class HullTable(Config):
    model: str | None = setting(None, "MJCF file with its shapes; by default it is a box")
    body: str = setting("rov", "the hull's body in that file")
    size: Three | None = setting(
        None, "m long, wide and high; by default the model's", above=0, most=LONGEST
    )
    mass: float = setting(doc="kg, without ballast or arm", least=0.1, most=1e6)
    centre_of_mass: Three = _place((0, 0, 0), "m")
    inertia: Three | Six = setting(doc="kg m^2: xx, yy and zz, and perhaps xy, xz and yz")
    volume: float = setting(doc="m^3 displaced, without ballast or arm", above=0, most=1e4)
    buoyancy_centre: Three = _place((0, 0, 0), "m from the centre of mass")
    added_mass: Six | tuple[Six, Six, Six, Six, Six, Six] = setting(
        (0,) * 6, "a 6 x 6 matrix, or its diagonal"
    )
    linear_drag: Six = setting((0,) * 6, "N s/m and N m s/rad", least=0)
    quadratic_drag: Six = setting((0,) * 6, "N s^2/m^2 and N m s^2/rad^2", least=0)
    ballast: tuple[BallastTable, ...] = setting((), "tables `[hull.ballast.NAME]`")
    ballasted_in: float | None = setting(
        None, "kg/m^3 of the water it is ballasted for; it floats alike in any other", least=500
    )
    trim: bool = setting(False, "whether to add or take foam until it floats neutral and level")

    @property
    def inertia_matrix(self) -> Floats:
        xx, yy, zz, xy, xz, yz = (*self.inertia, 0, 0, 0)[:6]
        return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])

    def hydrodynamics(self) -> Hydrodynamics:
        """Those of the bare hull, in sea water."""
        return Hydrodynamics(
            self.volume,
            self.buoyancy_centre,
            self.added_mass,
            self.linear_drag,
            self.quadratic_drag,
        )

    def check(self) -> None:
        self.hydrodynamics()
        least, middle, most = np.linalg.eigvalsh(self.inertia_matrix)
        if least <= 0 or least + middle < most:
            raise InputError(
                "inertia is that of no real body: its principal moments must be positive, and "
                "none may exceed the sum of the other two"
            )
        if self.body == "world":
            raise InputError("body must be a child of the world, and not the world itself")
        if self.model is None and self.size is None:
            raise InputError("give the hull a size or a model")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ThrustersTable(Config):
    positions: tuple[Three, ...] = _place(doc="m, one for each thruster")
    directions: tuple[Three, ...] = setting(doc="in which each pushes under a positive command")
    curve: Pairs | None = setting(None, "pairs of a pulse width in µs, and N")
    max_thrust: float | None = setting(
        None, "N either way, in place of a curve: thrust is then the command's square", above=0
    )
    deadband: tuple[float, float] | None = setting(None, "µs between which there is no thrust")
    pulse_range: tuple[float, float] = setting((1100, 1900), "µs at commands of -1 and 1")
    scale: float = setting(1.0, "a factor on all thrust", above=0, most=1000)
    lag: float = setting(0.05, "s, the time constant of rotor speed", above=0, most=10)

    def thrust_curve(self) -> ThrustCurve:
        neutral = sum(self.pulse_range) / 2
        deadband = self.deadband or (neutral, neutral)
        if self.max_thrust is not None:
            return ThrustCurve.square_law(self.scale * self.max_thrust, deadband, self.pulse_range)
        points = tuple((width, self.scale * thrust) for width, thrust in self.curve or ())
        return ThrustCurve(points, deadband, self.pulse_range)

    def layout(self) -> ThrusterLayout:
        _, most = self.thrust_curve().limits
        return ThrusterLayout(self.positions, self.directions, most, self.lag)

    def check(self) -> None:
        if (self.curve is None) == (self.max_thrust is None):
            raise InputError("give the thrusters either a curve or a max_thrust")
        if len(self.positions) > _MOST_THRUSTERS:
            raise InputError(f"has more than the limit of {_MOST_THRUSTERS} thrusters")
        self.layout()


@dataclasses.dataclass(frozen=True, kw_only=True)
class AutopilotTable(Config):
    bandwidth: float | None = setting(None, "rad/s; by default from thrust, mass and lag", above=0)
    inertia: Six | None = setting(None, "that the gains are for; by default the robot's", above=0)
    leash: float | None = setting(
        None, "m by which a moving station may run ahead; by default from the thrust", above=0
    )
    cruise_speed: float = setting(0.3, "m/s at a full command", above=0, most=10)
    turn_speed: float = setting(0.2, "rad/s at a full command", above=0, most=10)


@dataclasses.dataclass(frozen=True, kw_only=True)
class LinkTable(Config):
    """The water's effect on one body of the arm. What is not given is derived from its shapes."""

    name: str = setting()
    volume: float | None = setting(None, "m^3 displaced", least=0, most=10)
    buoyancy_centre: Three | None = _place(None, "m from its centre of mass, in its own axes")
    added_mass: float | None = setting(None, "kg, the same in every direction", least=0, most=1e4)
    drag: Three | None = setting(None, "N s^2/m^2 along its own axes", least=0)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ArmTable(Config):
    model: str = setting(doc="MJCF or URDF file with a serial chain of 4 to 8 hinges or slides")
    flange: str = setting(doc="the body or site that carries the gripper; its +z points outward")
    mount: Three | None = _place(None, "m, where its base is; by default the middle of the bow")
    mount_rpy: Three | None = setting(
        None, "rad by which its base is turned; by default its +z points ahead", least=-7, most=7
    )
    efforts: tuple[float, ...] = setting(
        (), "N m or N of each joint; by default the model's", above=0, most=1e7
    )
    speeds: tuple[float, ...] = setting(
        (), "rad/s or m/s of each joint; by default the model's", above=0, most=100
    )
    postures: tuple[tuple[float, ...], ...] = setting(
        (), "joint positions to use, in place of a search, where they point the tool as needed"
    )
    whole_body: bool | None = setting(
        None, "whether the vehicle helps to move the tool; by default if the arm lacks a freedom"
    )
    at_limit: Literal["share", "stall"] = setting(
        "share", "whether the other freedoms take over from a joint at its limit"
    )
    immersed: bool = setting(
        False, "whether the model's `gravcomp` is the links' buoyancy, with nothing to derive"
    )
    links: tuple[LinkTable, ...] = setting((), "tables `[arm.links.BODY]`")


@dataclasses.dataclass(frozen=True, kw_only=True)
class GripperTable(Config):
    model: str = setting(doc='MJCF file with a site "tool" and an `intvelocity` actuator "jaws"')
    body: str = setting("palm", "its root in that file, which has the site and whose +x points out")
    pads: tuple[str, str] = setting(("left_pad", "right_pad"), "the box geom of each finger")
    open: float | None = setting(None, "the jaws' position when ready to grasp; by default widest")
    grips: Pairs = setting(
        (), "pairs of a bar's thickness in m and the jaws' position on it, in place of derived ones"
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class CameraTable(CameraConfig):
    """A camera's place and make. Without a position, it is the camera that has this name."""

    name: str = setting()
    on: Literal["hull", "gripper"] = setting("hull", "what carries it")
    position: Three | None = _place(None, "m, in the frame of the hull or of the tool")
    direction: Three = setting((1, 0, 0), "in which it looks")
    fovy: float | None = setting(None, "degrees of vertical field of view", above=0, most=170)
    lamps: tuple[Lamp, ...] = setting((Lamp(),), "by default one, just above the lens")

    def check(self) -> None:
        super().check()
        if not any(self.direction):
            raise InputError("direction must not be zero")
        if self.position is None and (self.on != "hull" or self.direction != (1, 0, 0)):
            raise InputError("`on` and `direction` go with a position: give that too")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Description(Config):
    hull: HullTable = setting()
    thrusters: ThrustersTable = setting()
    autopilot: AutopilotTable = setting(AutopilotTable())
    arm: ArmTable = setting()
    gripper: GripperTable = setting()
    cameras: tuple[CameraTable, ...] = setting((), "tables `[cameras.NAME]`, besides the models'")
