"""How hard the robot presses on the panel and the shelf, among plugs that rest on them."""

from collections.abc import Sequence

import numpy as np

from fieldgym.physics.mating.gauge import ImpactGauge, smoothing_share
from fieldgym.robots.subsea import Robot
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.specs import sensor_address
from fieldgym.sim.worlds import KernelPart, Worlds

#: The name of the gauge whose sensors `RobotLoad` reads.
GAUGE = "impact"


class RobotLoad(KernelPart):
    """The share of an impact gauge's reading that the robot causes. It updates after the gauge.

    A plug that stands on the shelf or hangs in its socket presses on it with its own weight. So a
    plug's contact counts only while a jaw touches the plug, or while it is harder than any plug's
    weight in air, as when the arm or the hull leans on it.

    Attributes:
        force: (worlds,), N, smoothed.
        peak: (worlds,), its highest value since the reset.
    """

    def __init__(self, gauge: ImpactGauge, robot: Robot, plugs: Sequence[str]) -> None:
        self._gauge = gauge
        self._robot = robot
        self._plugs = plugs

    def bind(self, worlds: Worlds) -> None:
        model = worlds.model
        self._sensors = worlds.field("sensordata")
        self._robot_contact = sensor_address(model, f"{GAUGE}/{HULL}")
        self._plug_contacts = np.array(
            [sensor_address(model, f"{GAUGE}/{plug}") for plug in self._plugs]
        )
        fingers = self._robot.gripper.fingers
        self._jaw_contacts = np.empty((len(self._plugs), len(fingers)), np.int64)
        for row, plug in enumerate(self._plugs):
            names = [f"{plug}/{finger}/pull" for finger in fingers]
            self._jaw_contacts[row] = [sensor_address(model, name) for name in names]

        heaviest = max(model.body(plug).mass[0] for plug in self._plugs)
        self._plug_weight = float(heaviest * np.linalg.norm(model.opt.gravity))
        self._blend = smoothing_share(worlds.timestep)
        self.force = worlds.array("robot_load.force")
        self.peak = worlds.array("robot_load.peak")

    def kernel_calls(self) -> list[Call]:
        return [
            prepare(
                _follow,
                self._sensors,
                self._robot_contact,
                self._plug_contacts,
                self._jaw_contacts,
                self._gauge.force,
                self._plug_weight,
                self._blend,
                self.force,
                self.peak,
            )
        ]


@k.kernel
def _follow(
    sensors: Floats,
    robot_contact: int,
    plug_contacts: Ints,
    jaw_contacts: Ints,
    gauge_force: Floats,
    plug_weight: float,
    blend: float,
    force: Floats,
    peak: Floats,
) -> None:
    for world in range(len(force)):
        readings = sensors[world]
        largest = k.norm(k.vec(readings, robot_contact))
        for plug in range(len(plug_contacts)):
            for jaw in jaw_contacts[plug]:
                if k.norm(k.vec(readings, jaw)) > 0:
                    largest = max(largest, k.norm(k.vec(readings, plug_contacts[plug])))
        force[world] += blend * (largest - force[world])
        if gauge_force[world] > plug_weight:
            force[world] = gauge_force[world]
        peak[world] = max(peak[world], force[world])
