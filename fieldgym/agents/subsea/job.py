"""The scripted policy of the mission tasks. It pursues the observed goal, or a mission's steps.

Every skill acts on what it sees now, so it also mends what went wrong: a step that finds its plug
not held goes back to grasping it. Only the retries and the correction by touch have memory.
"""

from typing import NamedTuple, cast

import numpy as np

from fieldgym.agents.subsea import servo, touch
from fieldgym.agents.subsea.base import SubseaPolicy
from fieldgym.agents.subsea.mission import Step, read_mission
from fieldgym.agents.subsea.situation import (
    GOTO,
    GRASP,
    HOVER,
    MATE,
    NONE,
    RELEASE,
    REST,
    STEP,
    STOW,
    UNMATE,
    VERBS,
    Situation,
    goal_step,
)
from fieldgym.agents.subsea.touch import GAIN, LINED_UP, TOUCH, YIELD
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import TOOL_SPEED, PlugLengths
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.io.text import PathLike
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

# Approaching
_ROUGHLY_LINED_UP = 0.08  # m of misfit
_STANDOFF = 0.3  # m, at which the tool lines up
_FUNNEL = 8  # m of standoff for each m of misfit
_BEYOND_CLEARANCE = 0.15  # m
_ARRIVED = 0.08  # m/s of commanded flight, below which the vehicle is where it should be

# Grasping, in lengths of a pad
_DEEP_GRIP = 3 / 16  # past the tool point, so that a bar seen too near still lies between the pads
_DEEPEST_RETRY = 9 / 16  # beyond that, after several misses
_BEGIN_GRASP = 0.15  # from the bar, within which the jaws begin to close
_KEEP_GRASP = 5 / 8  # from it, within which they go on

# Letting go
_SET_DOWN = 0.04  # m from its home, within which a plug that lands is let go
_SHELF_GAP = 0.03  # m from its home, at which a plug slows down
_JAW_GAIN = 4.5  # 1/s, from the jaws' way to open to their speed

# Mating and unmating
_FEELING_DEPTH = 0.15  # m from the seat, within which a force comes from the socket
_OVERPULL = 1.3  # times the unmating force
_TOP_PULL_SPEED = 0.05  # m/s
_PATIENCE = 8.0  # s beyond the dwell, after which a capture counts as refused
_BACK_OFF = 3.5  # s before the next try


class _Aim(NamedTuple):
    """Where the tool is wanted, over worlds."""

    target: Pose  # at the site
    depth: Floats  # m to it along its own axis
    misfit: Floats  # m, how badly the tool is lined up
    inside: Bools  # whether the plug has entered its socket


class _Grip(NamedTuple):
    """What the jaws do, over worlds."""

    closing: Bools  # on a bar
    letting_go: Bools  # of a plug
    guiding: Bools  # whether they are so near the bar that the tool must yield to it
    speed: Floats  # their action


class PlugJobPolicy(SubseaPolicy):
    """Flies, grasps, carries, mates, unmates and stows, from the observation alone."""

    @classmethod
    def from_mission(cls, engine: Engine, path: PathLike) -> "PlugJobPolicy":
        """A policy for a mission file.

        Args:
            engine: it takes the mission's goals and time limit at its next reset.
            path: the mission's TOML file.
        """
        mission = read_mission(path, cast(JobConfig, engine.config))
        policy = cls(engine)
        engine.configure({"goals": mission.goals, "time_limit": mission.time_limit})
        engine.warn_of_obstacles()
        steps = [policy._numbered(step) for step in mission.steps]
        policy._mission = np.array([*steps, (REST, NONE, NONE, (0, 0, 0), 0)], STEP)
        return policy

    def _numbered(self, step: Step) -> tuple[int, int, int, tuple[float, ...], float]:
        """The fields of a `STEP`."""
        plugs = {name: number for number, name in enumerate(self.config.plugs)}
        sockets = {name: number for number, name in enumerate(self.config.sockets)}
        verb = HOVER if step.near else VERBS.index(step.do)
        plug = plugs.get(step.plug or step.near, NONE)
        socket = sockets.get(step.socket or step.near, NONE)
        return verb, plug, socket, step.position or (0, 0, 0), step.heading

    def setup(self) -> None:
        config = self.config
        self._robot = self.equipment.robot
        self._grasp = self.equipment.grasp

        kinds = [self.equipment.connector.kind(name) for name in config.plugs]
        self._lengths = PlugLengths(kinds)
        self._entry_depth = np.array([touch.entry_depth(kind) for kind in kinds])
        self._dwell_depths = np.array([touch.dwell_depths(kind) for kind in kinds])
        self._is_sleeve = np.array([kind.sleeve for kind in kinds])
        self._search_force = touch.search_force(self.equipment.connector)
        latches = [self.highest.latch_of(name) for name in config.sockets]
        self._mating_force = np.array([latch.mating_force for latch in latches])
        self._unmating_force = np.array([latch.unmating_force for latch in latches])
        self._dwell = np.array([latch.dwell for latch in latches])

        self._mission: np.ndarray | None = None
        self._steps_done = self.memory(dtype=int)
        self._correction = self.memory((3,))  # m in the tool frame, found by touch
        self._waited = self.memory()  # s in the socket without a capture
        self._backing_off = self.memory()  # s left before the next try
        self._deeper = self.memory()  # lengths of a pad added to the grasp by misses

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        if self._mission is None:
            step = goal_step(seen, self.config, self._lengths)
        else:
            step = self._mission[self._steps_done]
        now = Situation(seen, step, self.highest, self._lengths)
        aim = self._aim(now)
        self._correct_by_touch(now, aim)
        self._retry_what_failed(now, aim)

        grip = self._grip(now, aim)
        twist, flight = self._approach(now, aim, grip)
        feed = self._feed_speed(now, aim)
        self._limit_feed(now, aim, feed, twist)
        self._yield_where_guided(now, grip, feed, twist)

        going = now.skill == GOTO
        resting = now.skill == REST
        twist[going | resting] = 0.0
        flight[resting] = 0.0
        flight[going] = servo.fly(seen, step["position"], step["heading"], self._robot)[going]
        if self._mission is not None:
            self._steps_done += now.step_is_done(arrived=rotations.length(flight) < _ARRIVED)

        arm = touch.within_full_action(twist / TOOL_SPEED)
        return np.column_stack([arm, flight / self._robot.vehicle_speeds, grip.speed])

    def _aim(self, now: Situation) -> _Aim:
        past_bar = (_DEEP_GRIP + self._deeper) * self._grasp.pad_length * (now.skill == GRASP)
        adjustment = self._correction + np.outer(past_bar, site.X_AXIS)
        estimate = now.target()
        position = estimate.position + rotations.rotate(now.tool.attitude, adjustment)
        target = Pose(position, estimate.attitude)

        rotation = servo.turn_between(now.tool, target)
        _, depth, lateral = touch.along_and_across(now.tool.locate(position), rotation)
        misfit = touch.misfit(lateral, rotation)
        past_mouth = depth < self._entry_depth[now.plug]
        inside = (now.skill == MATE) & past_mouth & (misfit < _ROUGHLY_LINED_UP)
        return _Aim(target, depth, misfit, inside)

    def _correct_by_touch(self, now: Situation, aim: _Aim) -> None:
        at_socket = (now.skill == MATE) & (aim.depth < _FEELING_DEPTH)
        force = now.seen["force"] * at_socket[:, None]
        nose = np.outer(now.plug_length, site.X_AXIS)
        about_nose = now.seen["torque"] - rotations.cross(nose, force)
        # A sleeve is touched on the side towards the pin, a nose on the side away from the opening.
        side = np.where(self._is_sleeve[now.plug], -1.0, 1.0)[:, None]
        touch.correct_by_touch(self._correction, force, side * about_nose, aim.depth, self.dt)

    def _retry_what_failed(self, now: Situation, aim: _Aim) -> None:
        """Back off after a missed grasp or a refused capture."""
        self._waited[:] = (self._waited + self.dt) * (aim.inside & ~now.latched)
        refused = self._waited > self._dwell[now.socket] + _PATIENCE
        self._waited[refused] = 0.0
        self._correction[refused | (now.skill != MATE)] = 0.0

        opening, _ = now.seen["jaws"].T
        shut_on_nothing = opening < self._grasp.empty
        missed = (now.skill == GRASP) & shut_on_nothing & (self._backing_off <= 0)
        self._deeper[missed] = np.minimum(self._deeper[missed] + _DEEP_GRIP, _DEEPEST_RETRY)
        self._backing_off[:] = np.where(refused | missed, _BACK_OFF, self._backing_off - self.dt)

    def _grip(self, now: Situation, aim: _Aim) -> _Grip:
        gripper = self._robot.gripper
        opening, effort = now.seen["jaws"].T
        roughly_lined_up = aim.misfit < _ROUGHLY_LINED_UP

        committed = opening < self._grasp.closing
        pads_away = aim.depth / self._grasp.pad_length
        may_begin = (pads_away < _BEGIN_GRASP) & (aim.misfit < LINED_UP)
        may_go_on = (pads_away < _KEEP_GRASP) & roughly_lined_up
        on_bar = np.where(committed, may_go_on, may_begin)
        closing = (now.skill == GRASP) & on_bar & (self._backing_off <= 0)

        push = -now.seen["force"][:, 0]
        landed = (push > TOUCH) | (effort < self._grasp.slack_effort)
        set_down = (now.skill == STOW) & (aim.depth < _SET_DOWN) & roughly_lined_up & landed
        releasing = now.skill == RELEASE
        letting_go = set_down | (releasing & (opening < self._grasp.released))

        squeezing = (closing | now.seen["held"].any(axis=1)) & ~releasing & ~set_down
        towards_open = np.clip(_JAW_GAIN / gripper.speed * (gripper.open - opening), -1, 1)
        speed = np.where(squeezing, -1.0, towards_open)
        return _Grip(closing, letting_go, (closing & committed) | letting_go, speed)

    def _approach(self, now: Situation, aim: _Aim, grip: _Grip) -> tuple[Floats, Floats]:
        """Move down a funnel: the worse the tool is lined up, the further out on the axis it stays.

        Returns:
            The tool's twist (worlds, 6) and the vehicle's velocity (worlds, 4), in SI units.
        """
        opening, _ = now.seen["jaws"].T
        staying = (now.latched & now.held) | grip.closing | grip.letting_go
        leaving = np.isin(now.skill, (RELEASE, UNMATE))
        too_narrow = (now.skill == GRASP) & (opening < self._grasp.closing)
        waiting = (self._backing_off > 0) | too_narrow | (now.skill == HOVER)
        standoff = np.select(
            [staying, leaving, waiting, aim.inside],
            [aim.depth, self.highest.clearance + _BEYOND_CLEARANCE, _STANDOFF, 0.0],
            default=np.clip(_FUNNEL * (aim.misfit - LINED_UP), 0, _STANDOFF),
        )
        waypoint = site.along_axis(aim.target, -standoff)
        waypoint = site.choose(leaving, waypoint, servo.by_safe_route(now.tool, waypoint))
        return servo.servo(now.seen, waypoint, self.equipment)

    def _feed_speed(self, now: Situation, aim: _Aim) -> Floats:
        """(worlds,): m/s at which a plug goes into its socket or down to the shelf."""
        mating = now.skill == MATE
        gap = aim.depth - np.where(mating, self._entry_depth[now.plug], _SHELF_GAP)
        push = -now.seen["force"][:, 0]
        mating_force = self._mating_force[now.socket]
        feed = touch.feed_speed(gap, push, now.latched, mating_force, self._search_force)

        overdue = self._waited > self._dwell[now.socket] + _PATIENCE / 3
        at_first, later = self._dwell_depths[now.plug].T
        to_dwell = GAIN * (aim.depth - np.where(overdue, later, at_first))
        return np.where(mating & ~now.latched, np.minimum(feed, to_dwell), feed)

    def _limit_feed(self, now: Situation, aim: _Aim, feed: Floats, twist: Floats) -> None:
        """Near contact, let force and not position decide how fast `twist` goes forward."""
        lined_up = (aim.misfit < _ROUGHLY_LINED_UP) & (self._backing_off <= 0)
        feeding = np.isin(now.skill, (MATE, STOW)) & lined_up
        pressing = feeding & (aim.inside | (aim.depth < _SHELF_GAP))
        by_position = twist[:, 0]
        by_force = feed - servo.drift(now.seen, self._robot)[:, 0]
        slower = np.minimum(by_position, by_force)
        twist[:, 0] = np.select([pressing, feeding], [by_force, slower], by_position)

    def _yield_where_guided(self, now: Situation, grip: _Grip, feed: Floats, twist: Floats) -> None:
        """Where the socket or the shelf decides where the plug is, let `twist` follow the force."""
        force = now.seen["force"]
        pull = force[:, 0]
        missing_pull = _OVERPULL * self._unmating_force[now.socket] - pull
        pulling = -np.clip(2 * YIELD * missing_pull, -_TOP_PULL_SPEED, _TOP_PULL_SPEED)
        floating = grip.guiding | (now.skill == GRASP)
        axial = np.select([floating, now.skill == UNMATE], [YIELD * pull, pulling], feed)
        velocity = np.column_stack([axial, YIELD * force[:, 1:]]) - servo.drift(
            now.seen, self._robot
        )

        guided = (now.held & now.latched) | grip.guiding
        twist[guided] = np.hstack([velocity, np.zeros_like(velocity)])[guided]
