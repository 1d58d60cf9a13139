"""Runs a policy of PlugInsert-v1 inside a mission, which it takes for its own task."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.agents import loading
from fieldgym.agents.network import NetworkPolicy
from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.subsea.base import NEAR
from fieldgym.envs.subsea.equipment import TOOL_SPEED
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.envs.subsea.supervised.task import SupervisedJob
from fieldgym.envs.subsea.worksite import PlugSpot
from fieldgym.io.errors import InputError
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats

INSERT_ID = "fieldgym/PlugInsert-v1"

#: A policy for that task, as `agents.load` takes it.
Lendable = str | type[Policy]

# Assumed.
_UNSURE_GAP = 0.07  # m before the socket's mouth, from which it may be met
_MOST_OVERRUN = 0.011  # m that it may then go on for, before a contact can be answered
_OWN_LAG = 0.15  # s that a step and the servos add to the latency
_STEADYING = 0.6  # share of the vehicle's motion that counts towards that
_SIDESTEP = 0.6  # share of the fixes' greatest bias, by which a further try aims off
_LEAST_MISS = 0.02  # m from the estimated axis, below which it aims off by less
_BRAKING = 1.5  # 1/s, from the gap beyond that to a higher speed

# The settings that both tasks have, and that a policy may read.
_SHARED = ("robot", "control", "dt", "latency", "variation", "sea")
_SHARED_SENSING = ("position_bias", "angle_bias", "force_noise", "force")


class LentInsertion:
    """Gives that policy the observation of its task, and turns its action into the mission's.

    There the tool point is the plug's nose, and here it lies between the jaws.

    Args:
        engine: that of the mission.
        policy: the one to run.
        plug: the plug that it is to mate.
    """

    def __init__(self, engine: Engine, policy: Lendable, plug: PlugSpot) -> None:
        config: Any = engine.config
        own = config.to_dict()
        settings = {name: own[name] for name in _SHARED}
        settings["sensing"] = {name: own["sensing"][name] for name in _SHARED_SENSING}
        settings["connector"] = plug.connector_name or config.connector
        if not plug.connector_name:
            settings |= {name: own[name] for name in ("latch", "limits", "force_limit")}
        entry = lookup(INSERT_ID)
        stand_in = _StandIn(entry, entry.make_config(config=settings), engine.count)
        self._observations = stand_in.observations
        self._jaws = engine.actions.slices["jaws"]
        self._commands_tool = config.control == "tool"
        self._policy = loading.load(policy, stand_in)
        self._last_action = np.zeros((engine.count, stand_in.actions.size))

    def take_over(self, seen: Mapping[str, Floats], chosen: Bools, action: Floats) -> None:
        """Act for some rows, whose vehicles hold station. Call it at every step that has any.

        Args:
            seen: the channels of the mission's observation.
            chosen: (rows,), the rows that are inserting.
            action: (rows, size), the mission's, which is changed in place.
        """
        arm = self._arm_action(seen, chosen)
        action[chosen] = 0.0
        action[chosen, : arm.shape[1]] = arm[chosen]
        action[chosen, self._jaws] = -1.0

    def _arm_action(self, seen: Mapping[str, Floats], chosen: Bools) -> Floats:
        begins = chosen & (seen["skill_time"][:, 0] == 0)
        if begins.any():
            self._policy.reset(begins)
            self._last_action[begins] = 0.0

        observation = np.empty((len(chosen), self._observations.size), np.float32)
        self._observations.pack(self._translated(seen), observation)
        np.clip(observation, self._observations.low, self._observations.high, out=observation)
        action = self._last_action = self._policy(observation).astype(float)
        if not self._commands_tool:
            return action
        velocity, spin = np.hsplit(action * TOOL_SPEED, 2)
        return np.hstack([velocity - rotations.cross(spin, seen["nose"]), spin]) / TOOL_SPEED

    def _translated(self, seen: Mapping[str, Floats]) -> dict[str, Floats]:
        nose = seen["nose"]
        turn = rotations.from_rotvec(seen["target_rotation"])
        position = seen["target_position"] + rotations.rotate(turn, nose) - nose
        return {
            **seen,
            "socket_position": position,
            "socket_near": np.tanh(position / NEAR),
            "socket_rotation": seen["target_rotation"],
            "torque": seen["torque"] - rotations.cross(nose, seen["force"]),
            "last_action": self._last_action,
        }


class Insertions:
    """A shipped policy of PlugInsert-v1 for each connector of a site, made when first needed.

    Args:
        engine: that of the mission.
        names: of policies, of which each connector gets the first that was made for it.
        memory: the owning policy's, from one row's shape.
        sidesteps: whether a further try aims off the estimate.
    """

    def __init__(
        self,
        engine: Engine,
        names: Sequence[Lendable],
        memory: Callable[[tuple[int, ...]], Floats],
        sidesteps: bool = True,
    ) -> None:
        self._engine = engine
        self._names = names
        task = cast(SupervisedJob, engine.blueprint)
        self._careful_speed = _MOST_OVERRUN / (task.config.latency + _OWN_LAG)
        self._steadying = 0.0 if task.robot.arm.whole_body else _STEADYING
        self._plugs = task.worksite.plugs
        self._sidestep = _SIDESTEP * task.config.sensing.position_bias * sidesteps
        self._aside = memory((3,))  # m in the tool frame, by which this try aims off the estimate
        self._next_aside = memory((3,))
        self._connectors = np.array([plug.connector_name for plug in self._plugs])
        self._travels = np.array([plug.kind.travel for plug in self._plugs])
        self._commands_tool = "tool_velocity" in engine.actions.slices
        self._made: dict[str, LentInsertion] = {}

    def take_over(self, seen: Mapping[str, Floats], action: Floats) -> None:
        """Write into the mission's `action` that of each row that is inserting."""
        is_inserting = inserting(seen)
        self._choose_side(seen, is_inserting)
        if not is_inserting.any():
            return
        seen = {**seen, "target_position": seen["target_position"] + self._aside}
        plug = seen["plug"][:, 0].astype(int)
        connectors = self._connectors[plug]
        for name in dict.fromkeys(connectors[is_inserting].tolist()):
            chosen = is_inserting & (connectors == name)
            if name not in self._made:
                self._made[name] = self._first_that_fits(self._plugs[plug[chosen][0]])
            self._made[name].take_over(seen, chosen, action)

        # A plug that the robot has grasped itself may stick out further than in PlugInsert-v1.
        if self._commands_tool:
            gap = seen["target_position"][:, 0] - self._travels[plug] - _UNSURE_GAP
            carried = self._steadying * seen["drift"][:, 0]
            fastest = (self._careful_speed + _BRAKING * np.maximum(gap, 0) - carried) / TOOL_SPEED[
                0
            ]
            action[is_inserting, 0] = np.minimum(action[:, 0], fastest)[is_inserting]

    def _choose_side(self, seen: Mapping[str, Floats], is_inserting: Bools) -> None:
        """A plug that missed has mostly slid off the socket's far side, so try the other next."""
        back_to_axis = seen["target_position"] * (0, 1, 1)
        distance = np.maximum(rotations.length(back_to_axis), _LEAST_MISS)[:, None]
        self._next_aside[is_inserting] = (self._sidestep * back_to_axis / distance)[is_inserting]
        self._next_aside *= seen["held"] * (1 - seen["locked"])
        self._aside[~is_inserting] = self._next_aside[~is_inserting]

    def _first_that_fits(self, plug: PlugSpot) -> LentInsertion:
        *preferred, last = self._names
        for name in preferred:
            with contextlib.suppress(InputError):
                return LentInsertion(self._engine, name, plug)
        return LentInsertion(self._engine, last, plug)


class Borrowing(Policy):
    """A network that has learned all but the insertion, with PlugInsert-v1's pretrained policy.

    Where none is shipped for the robot and the connector, it has the scripted one.
    """

    def __init__(self, engine: Engine, main: NetworkPolicy) -> None:
        super().__init__(engine)
        self.network = main.network
        self._main = main
        self._insertions = Insertions(engine, ["pretrained", "scripted"], self.memory)

    def act(self, observation: Floats) -> Floats:
        action = self._main(observation)
        self._insertions.take_over(self.named(observation), action)
        return action

    def borrows(self, observation: Floats) -> Bools:
        return inserting(self.named(observation))

    def reset(self, mask: ArrayLike | None = None) -> None:
        super().reset(mask)
        self._main.reset(mask)


def with_insertion(policy: Policy, engine: Engine) -> Policy:
    """A policy as it is, or `Borrowing` if it is a network that was not taught to insert."""
    if isinstance(policy, NetworkPolicy) and policy.network.about.get("borrows"):
        return Borrowing(engine, policy)
    return policy


def inserting(seen: Mapping[str, Floats]) -> Bools:
    """(rows,): whether the executive asks for an insertion."""
    return seen["skill"][:, Skill.INSERT] > 0


class _StandIn(Engine):
    """One world that never runs, for the constants of a policy that acts in many."""

    def __init__(self, entry: Any, config: Any, rows: int) -> None:
        super().__init__(entry, config, threads=1)
        self.lead = (rows,)

    def warn_of_obstacles(self) -> None:
        """The mission has its own."""

    def true_state(self) -> Floats:
        raise InputError("a policy that reads PlugInsert-v1's true state cannot run in a mission")
