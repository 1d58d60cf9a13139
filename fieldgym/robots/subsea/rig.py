"""A robot in a spec, with the parts that make it float, fly and work."""

from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.marine.arm import Arm, Assistance
from fieldgym.physics.marine.autopilot import AssistingAutopilot, Autopilot
from fieldgym.physics.marine.current import Current, Flow
from fieldgym.physics.marine.floating import FloatingBody
from fieldgym.physics.marine.links import LinkWater
from fieldgym.physics.marine.thrusters import CommandedThrusters, CurvedThrusters
from fieldgym.physics.marine.water import SEA_WATER, Water
from fieldgym.physics.marine.waves import WaveConfig, WaveFlow, Waves
from fieldgym.robots.subsea import statics
from fieldgym.robots.subsea.assembly import ARM_BASE, HULL, TOOL
from fieldgym.robots.subsea.gripper import Jaws
from fieldgym.robots.subsea.models import blaming_model, graft
from fieldgym.robots.subsea.robot import Robot
from fieldgym.sensors.navigation import Navigation
from fieldgym.sensors.tracker import PoseTracker
from fieldgym.sensors.wrist import WristForce
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Part, Worlds

_EXPLICIT_INTEGRATORS = (mujoco.mjtIntegrator.mjINT_EULER, mujoco.mjtIntegrator.mjINT_RK4)


class Rig(Part):
    """Adds a robot to a spec, as the body "rov" at the origin. Bind all of its `parts`, in order.

    The servos' damping needs an implicit integrator, so an explicit one is changed to that.

    Args:
        spec: A scene, or an empty spec.
        robot: What to add.
        autopilot: Whether it holds a station. Otherwise write `thrusters.command` yourself.
        density: kg/m^3 of the water.
        shut_on: m. If given, the jaws are fixed shut on a bar of this thickness.
        sensors: Whether it has the navigation and the wrist sensor of its file's `[sensors]`. The
            autopilot then flies on the estimate.
        targets: The names of sites of the scene, which that file's pose tracker is to follow.
        waves: If given, a sea over a seabed at z = 0. `waves.configure` can change it later.

    Attributes:
        parts: In the order in which they update. The rig itself is the last.
        current, autopilot, thrusters, water, arm: Those parts. `autopilot` may be `None`.
        waves, navigation, wrist, tracker: Those parts, or `None` if they were not asked for.
        flow: The water at the hull, with any waves. Give it to a plug's `Water` and its `Lead`.
        links: The water on the arm, or `None` if its model has only buoyancy and no waves.
        jaws: The gripper's drive, or `None` if it is fixed shut.
        pose: (worlds, 7), the hull's position and attitude, once bound.
        twist: (worlds, 6), its velocity in the world's axes, and its spin in its own.
    """

    def __init__(
        self,
        spec: mujoco.MjSpec,
        robot: Robot,
        *,
        autopilot: bool = True,
        density: float = SEA_WATER,
        shut_on: float | None = None,
        sensors: bool = False,
        targets: Sequence[str] = (),
        waves: WaveConfig | None = None,
    ) -> None:
        if not 0 < density < np.inf:
            raise InputError(f"the water's density must be above 0 kg/m^3, got {density!r}")
        self.robot = robot
        own = robot.spec(density)
        if shut_on is not None:
            robot.gripper.fix_shut(own, shut_on)
        if spec.option.integrator in _EXPLICIT_INTEGRATORS:
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        with blaming_model(f"robot {robot.name} does not fit into the scene"):
            graft(spec, spec.worldbody.add_frame(), own, own.body(HULL), "robot")

        self.current = Current()
        self.waves = None if waves is None else Waves(waves)
        self._swell = None if self.waves is None else WaveFlow(self.waves, HULL, self.current)
        self.flow: Flow = self._swell or self.current
        self.navigation = Navigation(HULL, robot.sensors, self._swell) if sensors else None
        self.wrist = WristForce(TOOL, robot.sensors.wrist) if sensors else None
        self.tracker = (
            PoseTracker(targets, robot.sensors.tracker, self.navigation) if targets else None
        )
        senses = (self.navigation, self.wrist, self.tracker)
        for sensor in senses:
            if sensor is not None:
                sensor.attach(spec)

        kind = CurvedThrusters if autopilot else CommandedThrusters
        self.thrusters = kind(HULL, robot.thrusters, robot.thrust_curve)
        self.autopilot = self._make_autopilot() if autopilot else None
        self.links = self._make_links(density)
        self.water = Water(HULL, robot.hull(density).hydrodynamics, self.flow)
        shares = robot.description.arm.at_limit == "share"
        self.arm = Arm(robot.arm.joints, TOOL, ARM_BASE, shares, self._assistance())
        self.jaws = Jaws(robot.gripper) if shut_on is None else None
        sea = (self.current, self.waves, self._swell)
        vehicle = (self.autopilot, self.thrusters, self.water)
        in_order = (*sea, *senses, *vehicle, self.links, self.arm, self.jaws, self)
        self.parts: list[Part] = [part for part in in_order if part is not None]

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self._hull = FloatingBody(worlds, HULL)
        self.pose = self._hull.pose
        self.twist = self._hull.twist
        self._applied = self._hull.applied_wrench()
        self._bias = worlds.field("qfrc_bias")
        self._passive = worlds.field("qfrc_passive")

    def place(self, ids: Ints, pose: Floats, joints: Floats) -> None:
        """Start from rest as after hovering there: servos and thrusters bear the steady loads.

        The sensors switch on, and take a first reading. So set the scene and their settings first.

        Args:
            ids: Worlds that have been reset, and whose current is set.
            pose: (len(ids), 7), the hull's position and attitude. An autopilot holds it level.
            joints: (len(ids), joints), the arm's posture.
        """
        self.pose[ids] = pose
        self.arm.place(ids, joints)
        self._worlds.forward(ids)
        if self._swell is not None:
            self._swell.start(ids)
        if self.navigation is not None:
            self.navigation.start(ids)
        if self.tracker is not None:
            self.tracker.start(ids)
        # What each freedom needs to hold still, against gravity and the water on the links.
        needed = self._bias[ids] - self._passive[ids]
        if self.links is not None:
            needed -= self.links.generalised_loads(ids)
        self.arm.place(ids, joints, needed[:, self.arm.dofs])

        # MuJoCo gives the force in the world's axes, and the torque in the hull's about its origin.
        attitude = Pose.from_array(self.pose[ids]).attitude
        world_force, torque = np.hsplit(needed[:, self._hull.dofs], 2)
        force = rotations.unrotate(attitude, world_force)
        torque = torque - rotations.cross(self._worlds.model.body_ipos[self._hull.id], force)
        # Until the first step, stand in for the water and the thrusters, so that the wrist feels no
        # free fall.
        self._applied[ids] = np.hstack([world_force, rotations.rotate(attitude, torque)])
        wrench = np.hstack([force, torque])
        if self.autopilot is not None:
            self.autopilot.hold(ids, wrench - self.water.resting_wrench(ids))
        self.water.hold_still(ids, wrench)
        if self.wrist is not None:
            self._worlds.forward(ids)
            self.wrist.start(ids)

    def _make_autopilot(self) -> Autopilot:
        gains = statics.autopilot_gains(self.robot)
        kind = AssistingAutopilot if self.robot.arm.whole_body else Autopilot
        autopilot = kind(self.thrusters, gains.inertia, gains.bandwidth)
        autopilot.leash = gains.leash
        autopilot.navigation = self.navigation
        return autopilot

    def _make_links(self, density: float) -> LinkWater | None:
        robot = self.robot
        fingers = robot.gripper.bodies[1:]
        known = robot.links if self.waves is None else robot.links_in_waves
        links = {
            name: link
            for name, link in known.items()
            if name not in fingers and (any(link.drag) or any(link.buoyancy_centre))
        }
        if not links:
            return None
        return LinkWater(HULL, robot.arm.joints, TOOL, links, density, self.flow)

    def _assistance(self) -> Assistance | None:
        if not isinstance(self.autopilot, AssistingAutopilot):
            return None
        cruise, *_, turn = self.robot.vehicle_speeds
        drivable = statics.thrust_limits(self.robot).all(axis=1)
        speeds = np.repeat([cruise, turn], 3) * drivable
        return Assistance(self.autopilot, self.robot.arm.mount.tolist(), speeds.tolist())
