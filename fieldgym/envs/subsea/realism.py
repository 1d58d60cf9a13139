"""What a -v1 task meets that a -v0 task does not: waves, faulty senses, and things that break."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.envs.subsea.belief import Belief, Fixes
from fieldgym.envs.subsea.damage import DamageGauge
from fieldgym.envs.subsea.placement import random_misfit
from fieldgym.envs.subsea.realistic_config import RealisticConfig
from fieldgym.envs.subsea.rov import Rov
from fieldgym.sensors import optics
from fieldgym.sensors.tracking import CORNERS
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

REALISTIC_REWARDS = {"strain": "a cost on each load beyond a quarter of its limit"}

_GREEN = 1  # the channel of light that a tracker works by
_HARMLESS = 0.25  # share of a limit, below which a load costs nothing
# The most by which a target is off before its first fix, as it was seen on the way there. Assumed.
_EXPECTATION_ERROR = 0.03  # m
_EXPECTATION_TURN = 0.05  # rad


class Realism:
    """The waves, sensors and damage of a task whose `rov` has sensors. Add `damage` to its parts.

    Args:
        rov: the robot.
        marker_size: m, the side of the site's markers, in place of that in the robot's file.
        gauge: the kind of `damage`.

    Attributes:
        damage: the loads on the gripper and its plug.
        belief: the robot's estimate of each target of its tracker, once bound.
    """

    def __init__(
        self, rov: Rov, marker_size: float, gauge: type[DamageGauge] = DamageGauge
    ) -> None:
        self._marker_size = marker_size
        self._rov = rov
        self._rig = rov.rig
        self.damage = gauge(rov.wrist)

    def bind(self, worlds: Worlds, episode: Any) -> None:
        """`episode` is the task's."""
        self._worlds = worlds
        self._episode = episode
        tracker = self._rig.tracker
        self.belief = Belief(
            worlds.array, len(tracker.targets) if tracker else 0, self._marker_size
        )

    def randomise(self, ids: Ints, config: RealisticConfig) -> None:
        """Draw the waves and set the sensors of some worlds, before their robots are placed."""
        rig = self._rig
        assert rig.waves is not None and rig.wrist is not None
        heading = self._worlds.random.uniform(ids, -np.pi, np.pi)
        rig.waves.configure(config.sea.waves(), ids, heading)
        self._rov.depart_from_file(ids, self._episode.mismatch)

        own = rig.wrist.config
        noise = self._episode.sensing.force_noise[ids]
        rig.wrist.settings["force_noise"][ids] = noise
        if own.force_noise:
            rig.wrist.settings["torque_noise"][ids] = own.torque_noise * noise / own.force_noise
        if rig.tracker is not None:
            rig.tracker.settings["marker_size"][ids] = self._marker_size
            rig.tracker.settings["corners_needed"][ids] = CORNERS  # as a printed marker does
            water = optics.medium(self._episode.sea.turbidity[ids])
            rig.tracker.settings["attenuation"][ids] = np.asarray(water.attenuation)[:, _GREEN]

    def expect(self, ids: Ints, poses: Floats) -> None:
        """Start the belief of some worlds, whose robots are placed, from a rough idea.

        Args:
            ids: the worlds.
            poses: (len(ids), targets, 7), at the site. They get an error of their own.
        """
        random = self._worlds.random
        navigation_from_site = self._rov.sensed_pose[ids] @ self._rov.pose[ids].inverse()
        expected = np.empty_like(poses)
        for target in range(poses.shape[1]):
            misfit = random_misfit(random, ids, _EXPECTATION_ERROR, _EXPECTATION_TURN)
            rough = Pose.from_array(poses[:, target]) @ misfit
            expected[:, target] = (navigation_from_site @ rough).to_array()
        self.belief.start(ids, expected)

    def fixes(self, ids: Ints, now: Floats, in_marker: Pose) -> Fixes:
        """The tracker's latest fixes, in the frame of the navigation.

        Args:
            ids: the worlds.
            now: (len(ids),), s since their episodes began.
            in_marker: (targets,), the frame that is wanted of each target, in its marker's.
        """
        tracker = self._rig.tracker
        assert tracker is not None
        poses = (tracker.in_world[ids] @ in_marker).to_array()
        times = np.where(tracker.valid[ids], now[:, None] - tracker.age[ids], np.nan)
        return Fixes(poses, times, rotations.length(tracker.in_camera.position[ids]))

    def strain(self) -> Floats:
        """(worlds,): 0 while every load is harmless, and 1 for each at its limit."""
        excess = np.maximum(self.damage.shares(self._episode.limits) - _HARMLESS, 0)
        return ((excess / (1 - _HARMLESS)) ** 2).sum(axis=1)

    def metrics(self) -> Mapping[str, np.ndarray]:
        """For `info`."""
        _, bending, twist = self.damage.peak.T
        return {"peak_bending": bending, "peak_twist": twist}
