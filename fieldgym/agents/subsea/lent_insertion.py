"""Runs a policy of PlugInsert-v1 inside a mission, which it takes for its own task."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.agents import loading
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.subsea.base import NEAR
from fieldgym.envs.subsea.equipment import TOOL_SPEED
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.envs.subsea.worksite import PlugSpot
from fieldgym.io.errors import InputError
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats

INSERT_ID = "fieldgym/PlugInsert-v1"

# The settings that both tasks have, and that a policy may read.
_SHARED = ("robot", "control", "dt", "latency", "variation", "sea")
_SHARED_SENSING = ("position_bias", "angle_bias", "force_noise", "force")


class LentInsertion:
    """Gives that policy the observation of its task, and turns its action into the mission's.

    There the tool point is the plug's nose, and here it lies between the jaws.

    Args:
        engine: that of the mission.
        policy: a name that `agents.load` takes for PlugInsert-v1.
        plug: the plug that it is to mate.
    """

    def __init__(self, engine: Engine, policy: str, plug: PlugSpot) -> None:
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
        self._commands_tool = config.control == "tool"
        self._policy = loading.load(policy, stand_in)
        self._last_action = np.zeros((engine.count, stand_in.actions.size))

    def act(self, seen: Mapping[str, Floats], chosen: Bools) -> Floats:
        """The arm's action, (rows, size). Call it at every step while any row is `chosen`.

        Args:
            seen: the channels of the mission's observation.
            chosen: (rows,), the rows that are inserting.
        """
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
