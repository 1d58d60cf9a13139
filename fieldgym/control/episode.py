"""One run of a policy on a robot, from its start to a stop."""

import math
from typing import Any

import numpy as np

from fieldgym.agents import Policy
from fieldgym.control.lookback import MEMORY, Lookback
from fieldgym.control.onboard import Onboard
from fieldgym.control.safety import Fault, Safety
from fieldgym.envs.core.actions import clipped_action
from fieldgym.envs.core.form import Pictures
from fieldgym.physics.mating.gauge import smoothing_share
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

_CLOCK_ROUNDING = 1e-4  # steps


class Episode:
    """Runs the policy at its own rate, however often it is ticked. Any method may raise `Fault`.

    Args:
        onboard: the robot, with this tick's readings.
        policy: what to run.
        safety: the limits.
        seat_in_marker: the tool's pose when the plug is mated, in the marker's frame.
        expected: the marker's rough pose in the navigation's frame, if it is known.
        now: s, the time of the start.

    Attributes:
        observation: the last that the policy was given, or `None`.
        waits: whether it has yet to learn where the socket is.
    """

    def __init__(
        self,
        onboard: Onboard,
        policy: Policy,
        safety: Safety,
        seat_in_marker: Pose,
        expected: Pose | None,
        now: float,
    ) -> None:
        self._onboard = onboard
        self._policy = policy
        self._safety = safety
        self._seat_in_marker = seat_in_marker
        self._config: Any = onboard.task.config
        self._started = now
        self._last_step = -1
        self._last_fix = -math.inf  # s
        self._tare: Floats | None = None
        self._mean_load = np.zeros(6)
        self.observation: Any = None
        self.waits = onboard.tracks and expected is None
        if onboard.tracks and expected is not None:
            onboard.expect(expected @ seat_in_marker)
        onboard.begin()
        policy.reset()

    def feel(self, load: Floats, interval: float) -> None:
        """Take the wrist's load, (6,), `interval` s after the last. The first counts as zero."""
        if self._tare is None:
            self._tare = load
        self._onboard.read_wrist(load - self._tare)
        self._mean_load += smoothing_share(interval) * (load - self._tare - self._mean_load)
        pull, left, up, roll, pitch, yaw = self._mean_load.tolist()
        limits = self._config.limits
        for name, value, limit, unit in (
            ("side force", math.hypot(left, up), limits.side_force, "N"),
            ("bending", math.hypot(pitch, yaw), limits.bending, "N m"),
            ("twist", abs(roll), limits.twist, "N m"),
            ("pull", pull, self._config.latch.unmating_force, "N"),
            ("force", math.hypot(pull, left, up), self._config.force_limit, "N"),
        ):
            most = self._safety.load * limit
            if value > most:
                raise Fault(f"the {name} on the plug is {value:.3g} {unit}, above {most:.3g}")

    def is_due(self, now: float, interval: float) -> bool:
        """Whether this is the tick nearest to the policy's next step, if ticks go on as they do."""
        if now - self._started > self._config.time_limit:
            raise Fault(f"the task's time_limit of {self._config.time_limit:g} s has passed")
        return self._step_at(now + interval / 2) > self._last_step

    def see(self, fix: tuple[float, Floats] | None, lookback: Lookback, now: float) -> None:
        """Take the latest fix, if there has been one: its time, and the marker in the camera."""
        if fix is not None and fix[0] > max(self._last_fix, now - MEMORY):
            self._last_fix, marker = fix
            seat = lookback.camera_at(self._last_fix) @ Pose.from_array(marker)
            seat = seat @ self._seat_in_marker
            if self.waits:
                # From afar, one fix's attitude is worse than that of a plug lined up by eye.
                self._onboard.expect(Pose(seat.position, self._onboard.tool().attitude))
                self.waits = False
            seen_at = self._last_fix - self._started
            self._onboard.read_fix(seat, seen_at, math.hypot(*marker[:3]))
        age = now - max(self._last_fix, self._started)
        if age <= self._safety.fix_age:
            return
        if self.waits or self._onboard.distance_to_seat() >= self._safety.blind_reach:
            raise Fault(f"fix is stale: there has been none for {age:.3g} s")

    def step(self, pictures: Pictures, now: float, interval: float) -> None:
        """Observe and act, unless it `waits`."""
        self._last_step = self._step_at(now + interval / 2)
        if self.waits:
            return
        self.observation = self._onboard.observe(self._last_step, pictures)
        try:
            action = clipped_action(self._policy(self.observation), (1, self._policy.action_size))
        except Exception as error:  # whatever a user's policy does, the robot needs its commands
            raise Fault(f"the policy failed: {error}") from error
        self._onboard.act(action)

    def _step_at(self, time: float) -> int:
        return math.floor((time - self._started) / self._config.dt + _CLOCK_ROUNDING)
