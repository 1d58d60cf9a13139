"""What the policies of PlugTeam-v1 share: a worker that flies up to the socket, and then mates."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.agents.subsea import touch
from fieldgym.agents.subsea.base import SubseaPolicy
from fieldgym.agents.subsea.insertion import feeling
from fieldgym.agents.subsea.insertion.servo import Senses
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea.insert_config import USUAL_TRAVEL
from fieldgym.envs.subsea.team_link import ROLES, SPOTTER, WORKER
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

_FLIGHT_GAIN = 0.8  # 1/s
_ARRIVED = 0.04  # m from where the insertion begins
_OUT_OF_THE_WAY = (-0.2, 0.0, 0.1, 0.0)  # the action of a spotter that has no work


class Worker(SubseaPolicy):
    """The base of a team's policy. The last centimetres are a PlugInsert-v1 policy's.

    Attributes:
        insertion: that policy. The spotter's rows run through it too, and are ignored.
        inserting: (rows,), whether it has taken over.
    """

    insertion_class: type[feeling.Admittance] = feeling.Search

    def __init__(self, engine: Engine) -> None:
        self.insertion = self.insertion_class(engine)
        super().__init__(engine)

    def setup(self) -> None:
        self.kind = self.equipment.connector.male
        self.inserting = self.memory(dtype=bool)
        extra_depth = max(self.kind.travel - USUAL_TRAVEL, 0)
        self._start_distance = np.mean(self.config.start.distance) + extra_depth

    def reset(self, mask: ArrayLike | None = None) -> None:
        super().reset(mask)
        self.insertion.reset(mask)

    def insert(self, observation: Floats) -> Floats:
        """(rows, 6): the arm's action where `inserting`, and elsewhere zeros."""
        arm = self.insertion.act(observation)
        self.insertion.reset(~self.inserting[WORKER :: len(ROLES)])
        return arm * self.inserting[:, None]

    def fly_in(self, seen: Mapping[str, Floats], senses: Senses, knows: Bools | bool) -> Floats:
        """(rows, 4): the flight to where PlugInsert starts, of the rows that know the way."""
        axis, _, _ = touch.along_and_across(senses.position, senses.rotation)
        way = senses.position - self._start_distance * axis
        self.inserting |= knows & (rotations.length(way) < _ARRIVED)
        velocity = _FLIGHT_GAIN * rotations.rotate(self.grip(seen).attitude, way)
        return self.flight(velocity) * (knows & ~self.inserting)[:, None]

    def grip(self, seen: Mapping[str, Floats]) -> Pose:
        """The gripper's pose on the arm's base, whose axes are the vehicle's."""
        return Pose.from_array(self.equipment.robot.chain.tool_pose(seen["joint_position"]))

    def flight(self, velocity: Floats) -> Floats:
        """(rows, 4): the action for (rows, 3) m/s in the vehicle's axes, without turning."""
        shares = touch.within_full_action(velocity / self.equipment.robot.vehicle_speeds[:3])
        return np.column_stack([shares, np.zeros(len(shares))])

    def alone(self, seen: Mapping[str, Floats], arm: Floats, flight: Floats) -> Floats:
        """Whole actions, in which the spotter backs out of the worker's way, and nobody sends."""
        action = np.zeros((len(arm), self.action_size))
        own = np.hstack([arm, flight]) * seen["role"][:, WORKER, None]
        action[:, : own.shape[1]] = own
        is_spotter = seen["role"][:, SPOTTER] > 0
        action[is_spotter, self.action_slices["spotter_velocity"]] = _OUT_OF_THE_WAY
        action[:, self.action_slices["send"]] = -1.0
        return action


class _TrueInsertion(feeling.Oracle):
    def true_state(self) -> Floats:
        return super().true_state().repeat(len(ROLES), axis=0)


class Oracle(Worker):
    """A worker that is told the true state, and so needs no spotter."""

    insertion_class = _TrueInsertion

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        flight = self.fly_in(seen, self.insertion.senses(seen), knows=True)
        return self.alone(seen, self.insert(observation), flight)
