"""The scripted policy of the subsea missions. It works towards the observed goal, or through a mission's steps.

Every skill acts on what it sees now, so it also mends what went wrong: a step that finds its plug not held goes
back to grasping it. Only the retries and the correction by touch have memory.
"""

import numpy as np

from fieldgym import rotations
from fieldgym.agents import plug_servo
from fieldgym.agents.mission import Mission, read_mission
from fieldgym.agents.plug_insert import (
    GAIN,
    TOUCH,
    YIELD,
    along_and_across,
    correct_by_touch,
    feed_speed,
    require_tool_control,
)
from fieldgym.agents.policy import Policy
from fieldgym.envs.engine import Engine
from fieldgym.envs.subsea import site
from fieldgym.files import PathLike

_VERBS = ("goto", "grasp", "mate", "release", "unmate", "stow", "hover", "rest")
_GOTO, _GRASP, _MATE, _RELEASE, _UNMATE, _STOW, _HOVER, _REST = range(len(_VERBS))

_OPEN, _CLOSING, _EMPTY = 0.45, 0.4, 0.07  # rad of the jaws: wide enough, committed to a grasp, and shut on nothing
_DEEP_GRIP = 0.015  # m past the tool point, so that a bar seen too near still lies between the pads
_STANDOFF = 0.3  # m, at which the tool lines up
_MOUTH = {"male": 0.075, "female": 0.095}  # m from the seat at which each plug meets its socket
_DWELL_DEPTH = {"male": 0.0, "female": 0.08}  # m from the seat to wait at; deeper, the cone is too narrow
_PATIENCE = 6.0  # s beyond the dwell, after which a capture counts as refused
_BACK_OFF = 3.5  # s before the next try


class PlugJobPolicy(Policy):
    _mission: Mission | None = None

    @classmethod
    def from_mission(cls, engine: Engine, path: PathLike) -> "PlugJobPolicy":
        """A policy for a mission file. The environment takes the mission's goals and time limit at its next reset."""
        policy = cls(engine)
        mission = policy._mission = read_mission(path, engine.task.config)
        engine.configure({"goals": mission.goals, "time_limit": mission.time_limit})
        plugs, sockets, rows = policy.config.plugs, list(policy.config.sockets), []
        for step in mission.steps:
            plug, socket = step.plug or step.near, step.socket or step.near
            named = (plugs.index(plug) if plug in plugs else -1, sockets.index(socket) if socket in sockets else -1)
            rows.append(
                (_HOVER if step.near else _VERBS.index(step.do), *named, *(step.position or (0, 0, 0)), step.heading)
            )
        policy._steps = np.array([*rows, (_REST, -1, -1, 0, 0, 0, 0)], float)
        return policy

    def setup(self) -> None:
        require_tool_control(self.config)
        self._nose, self._bar, self._seat = site.shapes(self.config.plugs)
        self._homes = site.home_poses(self.config.plugs)
        self._mouth, self._dwell_depth = (
            np.array([table[name] for name in self.config.plugs]) for table in (_MOUTH, _DWELL_DEPTH)
        )
        latches = [self.config.latch_of(name) for name in self.config.sockets]
        self._latches = np.array([(each.mating_force, each.unmating_force, each.dwell) for each in latches])
        self._steps = np.empty((0, 7))
        self._step = self.memory(dtype=int)
        self._correction, self._waited, self._backing, self._deeper = (
            self.memory((3,)),
            self.memory(),
            self.memory(),
            self.memory(),
        )

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen, rows = self.named(observation), np.arange(len(observation))
        plugs, sockets = (seen[name].reshape(len(rows), -1, 7) for name in ("plug_poses", "socket_poses"))
        step = self._goal_step(seen) if self._mission is None else self._steps[self._step]
        verb, plug, socket = step[:, :3].T.astype(int)
        tool, pose, force, jaws = seen["tool_pose"], plugs[rows, plug], seen["force"], seen["jaws"][:, 0]

        from_seats = rotations.length(pose[:, None, :3] - sockets[..., :3]) - self._seat[plug, None]
        nearest = from_seats.argmin(axis=1)
        state = np.where(from_seats[rows, nearest] < 0.2, seen["latches"][rows, nearest], 0)
        held, latched = seen["held"][rows, plug] > 0, state > 0
        standing = ~held & site.on_shelf(pose, self._nose[plug], 0.05)
        mated = (state == 2) & (nearest == socket)
        bar = site.tool_frame(pose, self._bar[plug])
        away = rotations.length(tool[:, :3] - bar[:, :3]) > self.config.clearance + 0.05

        skill = np.select(
            [(verb == _MATE) & mated, (verb == _STOW) & standing, np.isin(verb, (_MATE, _UNMATE, _STOW)) & ~held,
             (verb == _MATE) & latched & (nearest != socket), (verb == _STOW) & latched],
            [_RELEASE, _RELEASE, _GRASP, _UNMATE, _UNMATE],
            verb,
        )  # fmt: skip
        socket = np.where((skill == _UNMATE) | ((socket < 0) & (skill != _HOVER)), nearest, socket)
        seat = site.shifted(sockets[rows, socket], self._seat[plug])
        carried = site.carrying(tool, pose, np.where((skill == _STOW)[:, None], self._homes[plug], seat))
        target = np.where(np.isin(skill, (_MATE, _UNMATE, _STOW))[:, None], carried, bar)
        hovering = (skill == _HOVER) & (socket >= 0)
        target[hovering] = site.tool_frame(sockets[rows, socket], 0.45)[hovering]

        target[:, :3] += rotations.rotate(
            tool[:, 3:], self._correction + np.outer((_DEEP_GRIP + self._deeper) * (skill == _GRASP), (1, 0, 0))
        )
        position = rotations.unrotate(tool[:, 3:], target[:, :3] - tool[:, :3])
        rotation = rotations.to_rotvec(rotations.multiply(rotations.conjugate(tool[:, 3:]), target[:, 3:]))
        _, depth, lateral = along_and_across(position, rotation)
        misfit = rotations.length(lateral) + 0.2 * rotations.length(rotation)
        inside = (skill == _MATE) & (depth < self._mouth[plug]) & (misfit < 0.08)
        self._remember(seen, skill, plug, socket, inside & ~latched, depth)

        retrying = self._backing > 0
        closing = (
            (skill == _GRASP)
            & ~retrying
            & np.where(jaws < _CLOSING, (depth < 0.05) & (misfit < 0.08), (depth < 0.012) & (misfit < 0.03))
        )
        set_down = (
            (skill == _STOW) & (depth < 0.04) & (misfit < 0.08) & ((force[:, 0] < -TOUCH) | (seen["jaws"][:, 1] < 50))
        )
        letting_go = ((skill == _RELEASE) & (jaws < _CLOSING - 0.05)) | set_down
        blocked = retrying | ((skill == _GRASP) & (jaws < _CLOSING) & ~closing)
        standoff = np.select(
            [
                latched & held | closing | letting_go,
                np.isin(skill, (_RELEASE, _UNMATE)),
                blocked | (skill == _HOVER),
                inside,
            ],
            [depth, self.config.clearance + 0.15, _STANDOFF, 0.0],
            np.clip(8 * (misfit - 0.03), 0, _STANDOFF),
        )
        waypoint = site.shifted(target, -standoff)
        routed = ~np.isin(skill, (_RELEASE, _UNMATE))
        twist, flight = plug_servo.servo(
            seen, np.where(routed[:, None], plug_servo.by_safe_route(tool, waypoint), waypoint)
        )

        # Near contact, force and not position limits the speed along the tool.
        mating_force, unmating_force, _ = self._latches[socket].T
        feed = feed_speed(
            depth - np.where(skill == _MATE, self._mouth[plug], 0.03), -force[:, 0], latched, mating_force
        )
        feed = np.where(
            (skill == _MATE) & ~latched, np.minimum(feed, GAIN * (depth - self._dwell_depth[plug] + 0.01)), feed
        )
        drift = plug_servo.drift(seen)
        feeding = np.isin(skill, (_MATE, _STOW)) & (misfit < 0.08) & ~retrying
        pressing = feeding & (inside | (depth < 0.03))
        twist[:, 0] = np.select(
            [pressing, feeding], [feed - drift[:, 0], np.minimum(twist[:, 0], feed - drift[:, 0])], twist[:, 0]
        )

        # Where something else decides where the plug is, yield to it.
        guided = (held & latched) | (closing & (jaws < _CLOSING)) | letting_go
        pull = -np.clip(2 * YIELD * (1.3 * unmating_force - force[:, 0]), -0.05, 0.05)
        axial = np.select([letting_go | (skill == _GRASP), skill == _UNMATE], [YIELD * force[:, 0], pull], feed)
        twist[guided, :3] = (np.column_stack([axial, YIELD * force[:, 1:]]) - drift)[guided]
        twist[guided, 3:] = 0.0

        travelling = skill == _GOTO
        twist[travelling | (skill == _REST)] = flight[skill == _REST] = 0.0
        flight[travelling] = plug_servo.fly(seen["vehicle_pose"], step[:, 3:6], step[:, 6])[travelling]
        gripping = (closing | seen["held"].any(axis=1)) & (skill != _RELEASE) & ~set_down
        jaw_speed = np.where(gripping, -1.0, np.clip(30 * (_OPEN - jaws), -1, 1))

        if self._mission is not None:
            there = rotations.length(flight) < 0.08
            out = held & ~latched & (from_seats.min(axis=1) > self.config.clearance + 0.05)
            self._step += np.choose(
                verb, [there, held, mated, ~held & away, out, standing & away, there, np.zeros_like(held)]
            )
        arm = twist / site.TOOL_SPEED
        arm /= np.maximum(np.abs(arm).max(axis=1, keepdims=True), 1)
        return np.column_stack([arm, flight / site.VEHICLE_SPEED, jaw_speed])

    def _goal_step(self, seen: dict[str, np.ndarray]) -> np.ndarray:
        """The observed goal as a step. A plug left in the gripper by the goal before is let go or stowed first."""
        plug, place, sockets = seen["goal_plug"].argmax(axis=1), seen["goal_place"].argmax(axis=1), len(self._latches)
        step = np.zeros((len(plug), 7))
        step[:, 0] = np.select([place < sockets, place == sockets], [_MATE, _UNMATE], _STOW)
        step[:, 1], step[:, 2] = plug, np.where(place < sockets, place, -1)
        poses = seen["plug_poses"].reshape(len(plug), -1, 7)
        reach = rotations.length(site.shifted(poses, self._bar)[..., :3] - seen["tool_pose"][:, None, :3])
        other = reach.argmin(axis=1)
        busy = (other != plug) & (reach.min(axis=1) < 0.2)
        from_sockets = (
            poses[np.arange(len(plug)), other, None, :3] - seen["socket_poses"].reshape(len(plug), -1, 7)[..., :3]
        )
        step[busy, 0] = np.where(rotations.length(from_sockets).min(axis=1) < 0.15, _RELEASE, _STOW)[busy]
        step[busy, 1], step[busy, 2] = other[busy], -1
        return step

    def _remember(
        self,
        seen: dict[str, np.ndarray],
        skill: np.ndarray,
        plug: np.ndarray,
        socket: np.ndarray,
        waiting: np.ndarray,
        depth: np.ndarray,
    ) -> None:
        """Correct the socket's estimate by touch, and start a retry after a missed grasp or a refused capture."""
        force = seen["force"] * ((skill == _MATE) & (depth < 0.15))[:, None]
        lever = np.outer(self._bar[plug] - self._nose[plug], (1, 0, 0))
        # A sleeve is touched on the side towards the pin, where a nose is touched on the side away from the opening.
        side = np.where(np.array(self.config.plugs)[plug] == "female", -1.0, 1.0)[:, None]
        correct_by_touch(
            self._correction, force, side * (seen["torque"] - rotations.cross(lever, force)), depth, self.dt
        )
        self._waited[:] = (self._waited + self.dt) * waiting
        refused = self._waited > self._latches[socket, 2] + _PATIENCE
        missed = (skill == _GRASP) & (seen["jaws"][:, 0] < _EMPTY) & (self._backing <= 0)
        self._deeper[missed] = np.minimum(self._deeper[missed] + 0.015, 0.045)
        self._correction[refused | (skill != _MATE)] = self._waited[refused] = 0.0
        self._backing[:] = np.where(refused | missed, _BACK_OFF, self._backing - self.dt)
