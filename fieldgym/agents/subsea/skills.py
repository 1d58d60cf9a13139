"""The scripted policy of the -v1 mission tasks: a rule for each skill that the executive asks for.

Only the insertion has memory. It is PlugInsert-v1's own scripted search. The numbers are assumed.
"""

import os
from collections.abc import Mapping
from typing import ClassVar, Self, cast

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.agents.subsea import touch
from fieldgym.agents.subsea.base import SubseaPolicy
from fieldgym.agents.subsea.lent_insertion import Insertions, Lendable, inserting, with_insertion
from fieldgym.agents.subsea.step_policies import StepPolicies, steps_with_policies
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea.equipment import TOOL_SPEED, Equipment, Grasp
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.envs.subsea.executive.route import capped
from fieldgym.envs.subsea.supervised.task import SupervisedJob
from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints

Seen = Mapping[str, Floats]

# Moving
_OWN_LAG = 0.15  # s that a step and the servos add to the latency
_GAIN_TIMES_LAG = 0.45  # from an error to a speed
_VEHICLE_GAIN = 0.8  # 1/s
_STEADYING = 0.6  # share of the vehicle's motion that the arm makes up for
_TOP_SPIN = 0.16  # rad/s

# Yielding: a floating arm's m/s and rad/s for a load at its limit, and the share that is ignored
_YIELD_SPEED = 0.08
_YIELD_SPIN = 0.08
_UNFELT = 0.04
_HIGH_SIDE_FORCE = 0.5  # share of its limit, at which closing jaws wait for the arm
_HELD_STIFFNESS = 0.25  # share of the gain that is left while the socket or the shelf guides it

# Grasping. Lengths are in those of a pad.
_DEEP_GRIP = 1 / 16  # past the tool point, so that a bar seen too near still lies between the pads
_USUAL_PAD = 0.08  # m, for which `touch.misfit` weighs a turn against an offset
_LINED_UP = 0.35  # of misfit
_FUNNEL = 5  # of standoff for each of misfit beyond that
_MOST_STANDOFF = 0.12  # m
_OPENING_ROOM = 1.6  # from the bar, where the tool waits for its jaws to open
_BEGIN_GRASP = 0.2  # from the bar, within which the jaws begin to close
_KEEP_GRASP = 0.75  # from it, within which they go on
_JAW_GAIN = 4.5  # 1/s, from the jaws' way to open to their speed

# Pulling, setting down and letting go
_OVERPULL = 1.6  # times the unmating force
_PULL_SPEED = 0.08  # m/s while it feels no pull
_LANDING_SPEED = 0.025  # m/s
_SHELF_GAP = 0.04  # m above its home, from which a plug has that speed
_UNLOADED = 0.25  # share of the side force's limit, below which the jaws may open
_LONGEST_UNLOADING = 3.0  # s


class SkillPolicy(SubseaPolicy):
    """Travels, grasps, inserts, pulls, sets down and lets go, from the observation alone."""

    #: The policy of PlugInsert-v1 that inserts.
    insertion: ClassVar[Lendable] = "scripted"
    #: Whether a further try at a socket aims off the place where the last one missed.
    sidesteps: ClassVar[bool] = True

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._worksite = cast(SupervisedJob, engine.blueprint).worksite
        super().__init__(engine)

    @classmethod
    def from_mission(cls, engine: Engine, path: PathLike) -> Self:
        """Here a mission shapes the site, so the environment must have been made with it."""
        policy = cls(engine)
        own = policy.config.mission
        if not (own and os.path.exists(path) and os.path.samefile(own, path)):
            raise InputError(
                f"{engine.entry.name} takes a mission as a setting: make it with "
                f'mission="{path}", and load any policy for it'
            )
        return policy

    @classmethod
    def completed(cls, policy: Policy, engine: Engine) -> Policy:
        """With the policies that the mission's steps name, and an insertion if it has none."""
        policy = with_insertion(policy, engine)
        return StepPolicies(engine, policy) if steps_with_policies(engine) else policy

    def setup(self) -> None:
        self._robot = robot = self.equipment.robot
        self._gain = _GAIN_TIMES_LAG / (self.highest.latency + _OWN_LAG)
        servos = robot.spec()
        self._stiffness = np.array([servos.actuator(name).gainprm[0] for name in robot.arm.joints])
        self._insertions = Insertions(self._engine, [self.insertion], self.memory, self.sidesteps)

        # Each of these has a row for each plug.
        plugs = self._worksite.plugs
        bars = [self.equipment.gripped_thickness(plug.kind) for plug in plugs]
        grasps = [Grasp.of(robot, bar) for bar in bars]
        self._narrow = np.array([[robot.gripper.position_on(bar)] for bar in bars])
        self._closing = np.array([[grasp.closing] for grasp in grasps])
        self._released = np.array([[grasp.released] for grasp in grasps])
        own_limits = list(self.config.limits.to_dict().values())
        self._limits = np.array(
            [
                Equipment(robot, plug.connector).ratings if plug.connector_name else own_limits
                for plug in plugs
            ]
        )
        latches = [
            plug.connector.latch if plug.connector_name else self.highest.latch for plug in plugs
        ]
        self._pulls = np.array([[_OVERPULL * max(latch.unmating_force, 1)] for latch in latches])

    def act(self, observation: Floats) -> Floats:
        seen = self.perceive(observation)
        plug = seen["plug"][:, 0].astype(int)
        skill = seen["skill"].argmax(axis=1)
        yielding = self._yielding(seen, plug)
        rules = {
            Skill.GRASP: self._grasp,
            Skill.PULL: self._pull,
            Skill.BACK_OFF: self._pull,
            Skill.SET_DOWN: self._set_down,
            Skill.RELEASE: self._release,
        }
        twist = self._servo(seen["target_position"], seen["target_rotation"])
        # Empty jaws travel nearly shut, since an open finger hides the plug from the camera.
        jaws = np.where(seen["held"] > 0, -1.0, self._jaws_to(seen, self._narrow[plug]))
        for each, rule in rules.items():
            chosen = skill == each
            if chosen.any():
                own_twist, own_jaws = rule(seen, plug, yielding)
                twist[chosen] = own_twist[chosen]
                jaws[chosen] = own_jaws[chosen]

        arm = (twist - self._steadying(seen)) / TOOL_SPEED
        arm = np.hstack([touch.within_full_action(half) for half in np.hsplit(arm, 2)])
        action = np.hstack([arm, self._flight(seen), jaws])
        self._insertions.take_over(seen, action)
        return action

    def perceive(self, observation: Floats) -> Seen:
        """The channels that the skills work from. It is called once in each step."""
        return self.named(observation)

    def borrows(self, observation: Floats) -> Bools:
        return inserting(self.named(observation))

    # What the skills share. A twist is the tool's over the ground, in SI units.

    def _servo(self, position: Floats, rotation: Floats) -> Floats:
        velocity = capped(self._gain * position, TOOL_SPEED[0])
        return np.hstack([velocity, capped(self._gain * rotation, _TOP_SPIN)])

    def _steadying(self, seen: Seen) -> Floats:
        """The arm makes up for the vehicle's motion, unless that is taking it where it must go."""
        if self._robot.arm.whole_body:
            return np.zeros_like(seen["drift"])
        way = rotations.length(seen["route"][:, :3]) / self.equipment.arm_play
        is_withdrawing = seen["skill"][:, [Skill.PULL, Skill.RELEASE, Skill.BACK_OFF]].any(axis=1)
        share = np.clip(np.where(is_withdrawing, 1 - 4 * way, 2 - way), 0, 1)
        return _STEADYING * share[:, None] * seen["drift"]

    def _flight(self, seen: Seen) -> Floats:
        speeds = self._robot.vehicle_speeds
        way, turn = np.hsplit(_VEHICLE_GAIN * seen["route"], [3])
        return np.hstack([capped(way, speeds[0]), turn]) / speeds

    def _yielding(self, seen: Seen, plug: Ints) -> Floats:
        """The twist that takes the load off the tool."""
        side_force, bending, twist = self._limits[plug].T
        limits = np.column_stack([side_force, side_force, side_force, twist, bending, bending])
        load = np.hstack([seen["force"], seen["torque"]])
        felt = load - np.clip(load, -_UNFELT * limits, _UNFELT * limits)
        if self._robot.arm.whole_body:
            return felt / limits * np.repeat([_YIELD_SPEED, _YIELD_SPIN], 3)
        # An arm is softer one way than another. Each joint gives way as far as the load bends it,
        # or taking off a push would bring on a side force.
        twists = self._robot.chain.jacobian(seen["joint_position"])
        bends = (twists * felt[:, None]).sum(axis=2) / self._stiffness
        return self._gain * (twists * bends[..., None]).sum(axis=1)

    def _strain(self, seen: Seen, plug: Ints) -> Floats:
        """(rows, 1), from 0 without a side force to 1 with a high one."""
        side_force = np.hypot(*seen["force"].T[1:])[:, None]
        return np.minimum(side_force / (_HIGH_SIDE_FORCE * self._limits[plug, :1]), 1)

    def _jaws_to(self, seen: Seen, position: Floats | float) -> Floats:
        way = position - seen["jaws"][:, :1]
        return np.clip(_JAW_GAIN / self._robot.gripper.speed * way, -1, 1)

    def _opening(self, seen: Seen) -> Floats:
        return self._jaws_to(seen, self._robot.gripper.open)

    def _on_line(self, seen: Seen) -> Floats:
        """The twist that keeps the tool on its target's axis, and does not move it along that."""
        rotation = seen["target_rotation"]
        _, _, lateral = touch.along_and_across(seen["target_position"], rotation)
        return self._servo(lateral, rotation)

    # The skills. Each gives a twist, and the jaws' action (rows, 1).

    def _grasp(self, seen: Seen, plug: Ints, yielding: Floats) -> tuple[Floats, Floats]:
        pad = self.equipment.grasp.pad_length
        rotation = seen["target_rotation"]
        axis, depth, lateral = touch.along_and_across(seen["target_position"], rotation)
        depth = depth[:, None] + _DEEP_GRIP * pad
        misfit = touch.misfit(lateral, rotation * pad / _USUAL_PAD)[:, None] / pad

        is_narrow = seen["jaws"][:, :1] < self._closing[plug]
        committed = is_narrow & (depth < _KEEP_GRASP * pad)
        closes = committed | ((depth < _BEGIN_GRASP * pad) & (misfit < _LINED_UP))
        funnel = np.clip(_FUNNEL * pad * (misfit - _LINED_UP), 0, _MOST_STANDOFF)
        standoff = np.maximum(funnel, is_narrow * _OPENING_ROOM * pad) * ~committed
        twist = self._servo(lateral + (depth - standoff) * axis, rotation)

        strain = self._strain(seen, plug)
        stiffness = np.where(committed, np.maximum(1 - 4 * strain, _HELD_STIFFNESS), 1.0)
        jaws = np.where(closes, np.minimum(strain - 1, -0.2), self._opening(seen))
        return stiffness * twist + yielding, jaws

    def _pull(self, seen: Seen, plug: Ints, yielding: Floats) -> tuple[Floats, Floats]:
        stiffness = _HELD_STIFFNESS * np.maximum(1 - 2 * self._strain(seen, plug), 0)
        twist = stiffness * self._on_line(seen) + yielding
        twist[:, :1] = -_PULL_SPEED * np.clip(1 - seen["force"][:, :1] / self._pulls[plug], -1, 1)
        return twist, -np.ones_like(seen["held"])

    def _set_down(self, seen: Seen, plug: Ints, yielding: Floats) -> tuple[Floats, Floats]:
        twist = self._on_line(seen) + yielding
        gap = seen["target_position"][:, :1] - _SHELF_GAP
        twist[:, :1] = np.clip(self._gain * gap, _LANDING_SPEED, TOOL_SPEED[0])
        return twist, -np.ones_like(seen["held"])

    def _release(self, seen: Seen, plug: Ints, yielding: Floats) -> tuple[Floats, Floats]:
        """An arm that lets go under load springs forward, so it first takes the load off."""
        opening, effort = np.hsplit(seen["jaws"], 2)
        is_loaded = rotations.length(seen["force"])[:, None] > _UNLOADED * self._limits[plug, :1]
        squeezes = effort > self.equipment.grasp.slack_effort
        waits = is_loaded & squeezes & (seen["skill_time"] < _LONGEST_UNLOADING)
        is_clear = opening > self._released[plug]
        twist = np.where(squeezes, _HELD_STIFFNESS, 1.0) * self._on_line(seen) + yielding
        twist[:, :1] -= TOOL_SPEED[0] * is_clear
        return twist, np.where(waits, -1.0, self._opening(seen))
