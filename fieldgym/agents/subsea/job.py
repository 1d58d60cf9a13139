"""The scripted policy of the subsea missions. It works towards the observed goal, or through a mission's steps.

Every skill acts on what it sees now, so it also mends what went wrong: a step that finds its plug not held goes
back to grasping it. Only the retries and the correction by touch have memory.
"""

from typing import NamedTuple

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.agents.subsea import servo as plug_servo
from fieldgym.agents.subsea.insert import (
    GAIN,
    TOUCH,
    YIELD,
    along_and_across,
    correct_by_touch,
    feed_speed,
    require_tool_control,
)
from fieldgym.agents.subsea.mission import read_mission
from fieldgym.agents.subsea.situation import (
    GOTO,
    GRASP,
    HOVER,
    MATE,
    RELEASE,
    REST,
    STOW,
    UNMATE,
    VERBS,
    Situation,
    goal_step,
)
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea import site
from fieldgym.io.text import PathLike
from fieldgym.sim import rotations

_OPEN, _CLOSING, _EMPTY = (
    0.45,
    0.4,
    0.07,
)  # rad of the jaws: wide enough, committed to a grasp, and shut on nothing
_DEEP_GRIP = 0.015  # m past the tool point, so that a bar seen too near still lies between the pads
_STANDOFF = 0.3  # m, at which the tool lines up
_LINED_UP, _ROUGHLY = 0.03, 0.08  # m of misfit
# m from the seat: where each plug slows down, and where it waits for capture at first and later. The female one waits
# short of the pin, where the cone is widest, and only then lets the pin guide it.
_DEPTHS = {"male": (0.075, -0.01, -0.01), "female": (0.125, 0.103, 0.07)}
_PATIENCE = 8.0  # s beyond the dwell, after which a capture counts as refused
_BACK_OFF = 3.5  # s before the next try


class _Aim(NamedTuple):
    """The tool's target at the site, how far it is along its own axis, and how badly the tool is lined up."""

    target: np.ndarray
    depth: np.ndarray
    misfit: np.ndarray
    inside: np.ndarray  # whether the plug has entered its socket


class PlugJobPolicy(Policy):
    @classmethod
    def from_mission(cls, engine: Engine, path: PathLike) -> "PlugJobPolicy":
        """A policy for a mission file. The environment takes the mission's goals and time limit at its next reset."""
        policy, mission = cls(engine), read_mission(path, engine.task.config)
        engine.configure({"goals": mission.goals, "time_limit": mission.time_limit})
        plugs, sockets, rows = policy.config.plugs, list(policy.config.sockets), []
        for step in mission.steps:
            plug, socket = step.plug or step.near, step.socket or step.near
            named = (
                plugs.index(plug) if plug in plugs else -1,
                sockets.index(socket) if socket in sockets else -1,
            )
            verb = HOVER if step.near else VERBS.index(step.do)
            rows.append((verb, *named, *(step.position or (0, 0, 0)), step.heading))
        policy._steps = np.array([*rows, (REST, -1, -1, 0, 0, 0, 0)], float)
        return policy

    def setup(self) -> None:
        require_tool_control(self.config)
        plugs, latches = (
            self.config.plugs,
            [self.config.latch_of(name) for name in self.config.sockets],
        )
        self._mouth, self._first_depth, self._later_depth = np.array(
            [_DEPTHS[name] for name in plugs]
        ).T
        self._mating, self._unmating, self._dwell = np.array(
            [(x.mating_force, x.unmating_force, x.dwell) for x in latches]
        ).T
        self._steps: np.ndarray | None = None
        self._step, self._correction = self.memory(dtype=int), self.memory((3,))
        self._waited, self._backing, self._deeper = self.memory(), self.memory(), self.memory()

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        step = goal_step(seen, self.config) if self._steps is None else self._steps[self._step]
        now = Situation(seen, step, self.config)
        aim = self._aim(now)
        self._remember(now, aim)

        skill, (jaws, effort) = now.skill, seen["jaws"].T
        committed = (aim.depth < 0.05) & (aim.misfit < _ROUGHLY)
        ready = np.where(jaws < _CLOSING, committed, (aim.depth < 0.012) & (aim.misfit < _LINED_UP))
        closing = (skill == GRASP) & ready & (self._backing <= 0)
        landed = (seen["force"][:, 0] < -TOUCH) | (
            effort < 50
        )  # or the jaws have already begun to open
        set_down = (skill == STOW) & (aim.depth < 0.04) & (aim.misfit < _ROUGHLY) & landed
        letting_go = ((skill == RELEASE) & (jaws < _CLOSING - 0.05)) | set_down

        twist, flight = self._approach(now, aim, closing, letting_go)
        self._feel(now, aim, twist, (closing & (jaws < _CLOSING)) | letting_go)
        twist[np.isin(skill, (GOTO, REST))] = flight[skill == REST] = 0.0
        flight[skill == GOTO] = plug_servo.fly(seen["vehicle_pose"], step[:, 3:6], step[:, 6])[
            skill == GOTO
        ]
        gripping = (closing | seen["held"].any(axis=1)) & (skill != RELEASE) & ~set_down
        jaw_speed = np.where(gripping, -1.0, np.clip(30 * (_OPEN - jaws), -1, 1))

        if self._steps is not None:
            self._step += now.step_is_done(arrived=rotations.length(flight) < 0.08)
        arm = twist / site.TOOL_SPEED
        arm /= np.maximum(np.abs(arm).max(axis=1, keepdims=True), 1)
        return np.column_stack([arm, flight / site.VEHICLE_SPEED, jaw_speed])

    def _aim(self, now: Situation) -> _Aim:
        tool, target = now.seen["tool_pose"], now.target()
        deeper = np.outer((_DEEP_GRIP + self._deeper) * (now.skill == GRASP), (1, 0, 0))
        target[:, :3] += rotations.rotate(tool[:, 3:], self._correction + deeper)
        rotation = rotations.to_rotvec(
            rotations.multiply(rotations.conjugate(tool[:, 3:]), target[:, 3:])
        )
        _, depth, lateral = along_and_across(
            rotations.unrotate(tool[:, 3:], target[:, :3] - tool[:, :3]), rotation
        )
        misfit = rotations.length(lateral) + 0.2 * rotations.length(rotation)
        return _Aim(
            target,
            depth,
            misfit,
            (now.skill == MATE) & (depth < self._mouth[now.plug]) & (misfit < _ROUGHLY),
        )

    def _approach(
        self, now: Situation, aim: _Aim, closing: np.ndarray, letting_go: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Move down a funnel: the worse the tool is lined up, the further out on the target's axis it stays."""
        leaving = np.isin(now.skill, (RELEASE, UNMATE))
        too_narrow = (now.skill == GRASP) & (now.seen["jaws"][:, 0] < _CLOSING)
        waiting = (self._backing > 0) | too_narrow | (now.skill == HOVER)
        standoff = np.select(
            [(now.latched & now.held) | closing | letting_go, leaving, waiting, aim.inside],
            [aim.depth, self.config.clearance + 0.15, _STANDOFF, 0.0],
            np.clip(8 * (aim.misfit - _LINED_UP), 0, _STANDOFF),
        )
        waypoint = site.shifted(aim.target, -standoff)
        routed = plug_servo.by_safe_route(now.seen["tool_pose"], waypoint)
        return plug_servo.servo(now.seen, np.where(leaving[:, None], waypoint, routed))

    def _feel(self, now: Situation, aim: _Aim, twist: np.ndarray, jaws_moving: np.ndarray) -> None:
        """Near contact, let force and not position decide the twist."""
        force, drift, mating = now.seen["force"], plug_servo.drift(now.seen), now.skill == MATE
        gap = aim.depth - np.where(mating, self._mouth[now.plug], 0.03)
        feed = feed_speed(gap, -force[:, 0], now.latched, self._mating[now.socket])
        overdue = self._waited > self._dwell[now.socket] + _PATIENCE / 3
        to_dwell = GAIN * (
            aim.depth - np.where(overdue, self._later_depth[now.plug], self._first_depth[now.plug])
        )
        feed = np.where(mating & ~now.latched, np.minimum(feed, to_dwell), feed)
        feeding = np.isin(now.skill, (MATE, STOW)) & (aim.misfit < _ROUGHLY) & (self._backing <= 0)
        pressing, forward = feeding & (aim.inside | (aim.depth < 0.03)), feed - drift[:, 0]
        twist[:, 0] = np.select(
            [pressing, feeding], [forward, np.minimum(twist[:, 0], forward)], twist[:, 0]
        )

        # Where the socket or the shelf decides where the plug is, yield to it.
        guided = (now.held & now.latched) | jaws_moving
        pull = -np.clip(2 * YIELD * (1.3 * self._unmating[now.socket] - force[:, 0]), -0.05, 0.05)
        axial = np.select(
            [jaws_moving | (now.skill == GRASP), now.skill == UNMATE],
            [YIELD * force[:, 0], pull],
            feed,
        )
        twist[guided, :3] = (np.column_stack([axial, YIELD * force[:, 1:]]) - drift)[guided]
        twist[guided, 3:] = 0.0

    def _remember(self, now: Situation, aim: _Aim) -> None:
        """Correct the socket's estimate by touch, and start a retry after a missed grasp or a refused capture."""
        force = now.seen["force"] * ((now.skill == MATE) & (aim.depth < 0.15))[:, None]
        about_nose = now.seen["torque"] - rotations.cross(np.outer(now.length, (1, 0, 0)), force)
        # A sleeve is touched on the side towards the pin, where a nose is touched on the side away from the opening.
        side = np.where(np.array(self.config.plugs)[now.plug] == "female", -1.0, 1.0)[:, None]
        correct_by_touch(self._correction, force, side * about_nose, aim.depth, self.dt)
        self._waited[:] = (self._waited + self.dt) * (aim.inside & ~now.latched)
        refused = self._waited > self._dwell[now.socket] + _PATIENCE
        missed = (now.skill == GRASP) & (now.seen["jaws"][:, 0] < _EMPTY) & (self._backing <= 0)
        self._deeper[missed] = np.minimum(self._deeper[missed] + 0.015, 0.045)
        self._correction[refused | (now.skill != MATE)] = self._waited[refused] = 0.0
        self._backing[:] = np.where(refused | missed, _BACK_OFF, self._backing - self.dt)
