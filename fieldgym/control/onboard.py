"""The half of a task that runs on the robot: observing, tool control, autopilot and allocation.

None of it is written again here. Readings go into the arrays that a task's simulated sensors would
fill, and the task's own methods then run on them. Its physics is never stepped.
"""

import math
from typing import Any, cast

import numpy as np

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.form import Pictures
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea.belief import Fixes
from fieldgym.envs.subsea.insert import PlugInsertV1
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

SERVED = "PlugInsert-v1"

_BRAKING_TIME = 0.1  # s. No joint is sent faster than would take it to its limit in this time.


class _Unsimulated(Engine):
    """What a policy is loaded for."""

    def true_state(self) -> Floats:
        raise InputError("this policy reads the simulation's true state, which a robot lacks")


def require_served(entry: Entry) -> None:
    """Refuse a task that observes anything but a robot's own sensors."""
    if entry.task_class() is not PlugInsertV1:
        raise InputError(
            f"a Controller cannot run {entry.name}. It runs policies of {SERVED}, whose "
            "observations all follow from the readings that it takes"
        )


class Onboard:
    """One robot's state as its readings give it, and the commands that follow.

    Args:
        entry: the task, which `require_served` accepts.
        config: its settings.
        delay: s for which each action is held back.

    Attributes:
        engine: that of the task, for loading a policy.
        task: the task, for its constants.
        tracks: whether its observation needs fixes.
    """

    def __init__(self, entry: Entry, config: TaskConfig, delay: float) -> None:
        self.engine = _Unsimulated(entry, config, threads=1)
        self.task = cast(PlugInsertV1, self.engine.task)
        self.task.episode.latency[:] = delay
        rov = self.task.rov
        assert self.task.realism and rov.rig.navigation and rov.rig.wrist
        self.tracks = rov.rig.tracker is not None
        self._belief = self.task.realism.belief
        self._navigation = rov.rig.navigation
        self._wrist = rov.rig.wrist
        self._arm = rov.arm
        self._autopilot = rov.autopilot
        self._thrusters = rov.thrusters
        self._row = self.task.worlds.all

    # Readings

    def read_hull(self, pose: Floats, twist: Floats) -> None:
        """(7,) and (6,), laid out as a free joint's."""
        self._navigation.pose[0] = pose
        self._navigation.twist[0] = twist

    def read_joints(self, position: Floats, velocity: Floats) -> None:
        """Each is (joints,)."""
        self._arm.position[0] = position
        self._arm.velocity[0] = velocity

    def read_wrist(self, load: Floats) -> None:
        """(6,), force and torque."""
        self._wrist.force[0] = load[:3]
        self._wrist.torque[0] = load[3:]

    def expect(self, seat: Pose) -> None:
        """Forget all fixes, and take the seat to be here in the navigation's frame."""
        self._belief.start(self._row, seat.to_array())

    def read_fix(self, seat: Pose, time: float, distance: float) -> None:
        """The seat as it was seen `time` s into the episode, from `distance` m."""
        fixes = Fixes(seat.to_array()[None, None], np.array([[time]]), np.array([[distance]]))
        self._belief.update(self._row, fixes)

    def tool(self) -> Pose:
        """The tool's pose in the navigation's frame."""
        return self.task.rov.sensed_tool()[0]

    def distance_to_seat(self) -> float:
        """m from the plug's nose to where the seat is believed to be."""
        return math.dist(self.tool().position, self._belief.poses.position[0, 0])

    # The policy

    def begin(self) -> None:
        """Start an episode in the present posture."""
        self.task.commands[...] = 0.0
        self._arm.reset(self._row)

    def observe(self, step: int, pictures: Pictures) -> Any:
        """The observation of this step of the episode, as a batch of one gives it."""
        self.task.steps[0] = step
        if self.tracks:
            self.task.seat_estimate.position[0] = self._belief.poses.position[0, 0]
            self.task.seat_estimate.attitude[0] = self._belief.poses.attitude[0, 0]
        layout = self.engine.observations
        vector = np.empty((1, layout.size), np.float32)
        layout.pack(self.task.observe(), vector)
        return self.engine.form.join(np.clip(vector, layout.low, layout.high), pictures)

    def act(self, action: Floats) -> None:
        """Share an action, (1, size) within [-1, 1], out between the arm and the vehicle."""
        self.task.act(action)

    def halt(self) -> None:
        """Stop the arm, and make the vehicle's present place its station."""
        self._arm.speed[...] = 0.0
        self._autopilot.assistance[...] = 0.0
        self._autopilot.reset(self._row)

    # Commands

    def take_over(self, thrust: Floats | None) -> None:
        """Hold level here. If given, (thrusters,) N are those that bear the steady loads."""
        self.halt()
        self._autopilot.tilt[...] = 0.0
        if thrust is not None:
            self._autopilot.hold(self._row, self._thrusters.wrench_of(thrust))

    def off_station(self) -> float:
        """m between the vehicle and its station."""
        return math.dist(self._autopilot.station[0, :3], self._navigation.pose[0, :3])

    def thrust(self, interval: float) -> Floats:
        """(thrusters,), N from the autopilot, `interval` s after it last ran."""
        self._autopilot.steer(interval)
        return self._thrusters.asked()[0]

    def joint_velocity(self) -> Floats:
        """(joints,), within the top speeds. A simulated servo stops at its limit by itself."""
        arm = self.task.robot.arm
        low, high = (arm.range.T - self._arm.position[0]) / _BRAKING_TIME
        slowest = np.clip(low, -arm.speeds, 0)
        fastest = np.clip(high, 0, arm.speeds)
        return np.clip(self._arm.speed[0], slowest, fastest)
