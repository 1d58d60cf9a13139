"""A policy with all that stands between it and a robot's sensors and actuators."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldgym import agents
from fieldgym.agents.loading import network_file
from fieldgym.agents.network import Network
from fieldgym.agents.trained_settings import with_trained_settings
from fieldgym.control import safety as checks
from fieldgym.control.episode import Episode
from fieldgym.control.lookback import Lookback
from fieldgym.control.messages import (
    CameraFrame,
    Commands,
    JointState,
    MarkerFix,
    Odometry,
    State,
    WristLoad,
)
from fieldgym.control.onboard import SERVED, Onboard, require_served
from fieldgym.control.safety import Fault, Inspector, Safety
from fieldgym.envs.core.registry import Entry, lookup
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea.config import MAX_LATENCY
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

#: A position in m, and a quaternion (w, x, y, z).
PoseLike = tuple[ArrayLike, ArrayLike]


class Controller:
    """Takes one tick of a robot's readings, and returns its joints' and thrusters' commands.

    It holds station from its first tick, and runs the policy once it is started. A fault stops it
    until `reset`. Call it from one thread. It steps no physics and needs no PyTorch.

    Args:
        policy: a run folder, an exported `.npz` file, "pretrained", "scripted", or whatever else
            `agents.load` takes.
        id: the task. By default it is a trained policy's own, or else PlugInsert-v1.
        delay: s for which each action is held back: the `latency` that the policy was trained
            with, less that of your own link.
        seat_in_marker: the tool's pose when the plug is mated, in the frame of your marker. By
            default the marker lies where the task has it.
        safety: the limits beyond which it stops.
        config: the task's settings, as for `gym.make`. A trained policy brings its own robot,
            connector and kind of observation.
        settings: top-level ones, such as `robot="bluerov2"` or `time_limit=60`.

    Attributes:
        robot: the robot's description.
        joints: the names of its arm's joints, in the order of readings and commands.
        config: the task's settings.
        safety: its limits.
        seat_in_marker: the one in use, as a position and a quaternion.
    """

    def __init__(
        self,
        policy: Any = "pretrained",
        id: str | None = None,
        *,
        delay: float = 0.0,
        seat_in_marker: PoseLike | None = None,
        safety: Safety | Mapping[str, float] | None = None,
        config: Any = None,
        **settings: Any,
    ) -> None:
        name = os.fspath(policy) if isinstance(policy, str | os.PathLike) else ""
        entry = lookup(id or _own_task(name))
        require_served(entry)
        if not (isinstance(delay, int | float) and 0 <= delay <= MAX_LATENCY):
            raise InputError(f"delay must be from 0 to {MAX_LATENCY} s, got {delay!r:.80}")
        self.safety = Safety().merged(safety)
        self.config = _task_config(entry, name, config, settings)
        self._onboard = Onboard(entry, self.config, delay)
        self._policy = agents.load(policy, self._onboard.engine)

        task = self._onboard.task
        self.robot = task.robot
        self.joints = task.robot.arm.joints
        own_seat = _given_pose("seat_in_marker", seat_in_marker)
        self._seat_in_marker = own_seat or task.seat_in_marker[0]
        self.seat_in_marker = (self._seat_in_marker.position, self._seat_in_marker.attitude)
        self._inspector = Inspector(self.safety, task.robot)
        self._lookback = Lookback(task.worlds.model, task.rov)
        self._no_thrust = np.zeros(len(task.robot.thrusters.positions))
        self._rehearse()

    @property
    def observation(self) -> Any:
        """What the policy was last given, as a batch of one; `None` before its first step."""
        return self._episode.observation if self._episode else None

    def reset(self, thrust: ArrayLike | None = None) -> None:
        """Clear a stop. The vehicle then holds station, level, where the next tick finds it.

        Args:
            thrust: (thrusters,), the N that keep it there now, so that it takes over without a
                sag. By default it goes on with the steady load that its autopilot has learnt.
        """
        if thrust is not None:
            given = checks.numbers("thrust", thrust, self._no_thrust.shape, np.inf)
            self._handover: Floats | None = np.clip(given, *self.robot.thrust_curve.limits)
        self._state: State = "holding"
        self._reason = ""
        self._episode: Episode | None = None
        self._expected: Pose | None = None
        self._last_tick: float | None = None
        self._lookback.forget()

    def start(self, expected: PoseLike | None = None) -> None:
        """Hand the arm to the policy at the next tick, whose wrist reading is taken as zero.

        Args:
            expected: the marker's rough pose in the odometry's frame. Without it, a policy that
                needs fixes waits for the first, and takes the plug to be roughly lined up.
        """
        if self._state != "holding":
            cause = f" ({self._reason})" if self._reason else ""
            raise InputError(f"the controller is {self._state}{cause}: call reset() first")
        self._expected = _given_pose("expected", expected)
        self._state = "running"

    def stop(self, reason: str = "stop() was called") -> None:
        """Stop the arm, and hold station here. Call it once the plug is mated.

        Args:
            reason: what later commands give as theirs.
        """
        if self._state in ("holding", "running"):
            self._state = "stopped"
            self._reason = reason
            self._onboard.halt()

    def tick(
        self,
        time: float,
        joints: JointState,
        wrist: WristLoad | None,
        odometry: Odometry,
        fix: MarkerFix | None = None,
        frame: CameraFrame | None = None,
    ) -> Commands:
        """The commands for now, from the latest reading of each sensor.

        The autopilot runs at every tick, and the policy every `config.dt` s. A reading that is
        stale, malformed or not finite raises nothing: it gives a safe stop.

        Args:
            time: s, now, on a clock that never goes back.
            joints: the arm's encoders.
            wrist: it may be `None` for a policy that was trained with `sensing.force = false`.
            odometry: the navigation's estimate.
            fix: the tracker's latest, or `None` before its first. Vision policies take none.
            frame: the camera's latest, for a vision policy only.
        """
        if self._state == "off":
            return self._commands(self._no_thrust)
        try:
            interval = self._navigate(time, odometry)
        except Fault as fault:
            self._state = "off"
            self._reason = str(fault)
            return self._commands(self._no_thrust)

        if self._state != "stopped":
            try:
                self._work(interval, joints, wrist, fix, frame)
            except Fault as fault:
                self.stop(str(fault))
        return self._commands(self._onboard.thrust(min(interval, self.safety.reading_age)))

    def _navigate(self, time: float, odometry: Odometry) -> float:
        """Take what the autopilot needs, and return the s since the last tick."""
        now = checks.checked_time("time", time)
        interval = 0.0 if self._last_tick is None else now - self._last_tick
        if interval < 0:
            raise Fault(f"time has gone back by {-interval:.3g} s")
        self._inspector.now = now
        taken_at, pose, twist = self._inspector.odometry(odometry)
        self._onboard.read_hull(pose, twist)
        self._lookback.note_hull(taken_at, pose)
        if self._last_tick is None:
            self._onboard.take_over(self._handover)
            self._handover = None
        self._last_tick = now

        distance = self._onboard.off_station()
        if distance > self.safety.off_station:  # it is swept away, or its navigation has jumped
            self.stop(f"the vehicle is {distance:.3g} m off its station")
            self._onboard.halt()
        return interval

    def _work(
        self,
        interval: float,
        joints: JointState,
        wrist: WristLoad | None,
        fix: MarkerFix | None,
        frame: CameraFrame | None,
    ) -> None:
        """Take the arm's readings, and run the policy if it has been started."""
        inspector = self._inspector
        onboard = self._onboard
        if interval > self.safety.reading_age:
            raise Fault(f"there was no tick for {interval:.3g} s")
        taken_at, position, velocity = inspector.joints(joints)
        onboard.read_joints(position, velocity)
        self._lookback.note_joints(taken_at, position)
        needs_wrist = onboard.task.config.sensing.force
        load = inspector.wrist(wrist) if needs_wrist or wrist is not None else None
        if self._state != "running":
            return

        sighting = inspector.fix(fix) if onboard.tracks and fix is not None else None
        channels = onboard.engine.image_channels
        pictures = inspector.frame(frame, channels) if channels else {}
        now = inspector.now
        episode = self._episode = self._episode or Episode(
            onboard, self._policy, self.safety, self._seat_in_marker, self._expected, now
        )
        if load is not None:
            episode.feel(load, interval)
        if episode.is_due(now, interval):
            if onboard.tracks:
                episode.see(sighting, self._lookback, now)
            episode.step(pictures, now, interval)
        self._reason = "waiting for a first fix" if episode.waits else ""

    def _commands(self, thrust: Floats) -> Commands:
        is_running = self._state == "running"
        velocity = self._onboard.joint_velocity() if is_running else np.zeros(len(self.joints))
        curve = self.robot.thrust_curve
        pulse_width = curve.pulse_width(curve.command(thrust))
        return Commands(velocity, thrust.copy(), pulse_width, self._state, self._reason)

    def _rehearse(self) -> None:
        """Run one tick on made-up readings, so that no real one waits for a kernel to compile."""
        still = np.zeros(3)
        level = (1, 0, 0, 0)
        blank = [np.ones(each.shape, each.dtype) for each in self._onboard.engine.image_channels]
        self.reset(self._no_thrust)
        self.start()
        commands = self.tick(
            0.0,
            JointState(0.0, self.robot.arm.range.mean(axis=1), np.zeros(len(self.joints))),
            WristLoad(0.0, still, still),
            Odometry(0.0, still, level, still, still),
            MarkerFix(0.0, (0, 0, 1), level),
            CameraFrame(0.0, *blank) if blank else None,
        )
        if commands.state != "running":
            raise InputError(commands.reason)
        self.reset(self._no_thrust)


def _own_task(policy: str) -> str:
    path = network_file(policy)
    return Network.load(path).about["task"] if path else SERVED


def _task_config(entry: Entry, policy: str, config: Any, settings: dict[str, Any]) -> TaskConfig:
    """The defaults, under a trained policy's fixed settings, under those that the user gives."""
    plain = entry.make_config()
    wanted = entry.make_config(config=config, **settings)
    given = {name for name, _, _ in wanted.differences(plain.identity())}
    return with_trained_settings(entry, plain, policy, given).merged(config).merged(settings)


def _given_pose(name: str, given: PoseLike | None) -> Pose | None:
    if given is None:
        return None
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise InputError(f"{name} must be a pair of a position and a quaternion")
    return Pose.from_array(checks.pose(name, *given))
