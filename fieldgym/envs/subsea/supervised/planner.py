"""Where an episode's steps come from: a mission's file, `goals`, chance, or the task itself."""

from collections.abc import Iterator, Sequence

import mujoco

from fieldgym.envs.subsea import goals
from fieldgym.envs.subsea.planning.drawing import draw_plan
from fieldgym.envs.subsea.planning.file import read_mission_file
from fieldgym.envs.subsea.planning.steps import Plan, Rehearsal, Step, rehearse
from fieldgym.envs.subsea.supervised.config import SupervisedConfig
from fieldgym.envs.subsea.supervised.feasibility import Feasibility
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.sim.streams import Streams

Goals = Sequence[tuple[str, str]]


class Planner:
    """Reads the mission's file, if there is one, and refuses steps in an impossible order.

    Args:
        config: the task's settings.
        scene: the task's own.
        own_job: the goals of the task, in that scene.

    Attributes:
        worksite: that scene, with the file's panel laid over it.
        written: the file's steps, if it has any.
    """

    def __init__(self, config: SupervisedConfig, scene: Worksite, own_job: Goals) -> None:
        self._file = config.mission
        self._own_job = own_job
        self.worksite = scene
        self.written: Plan | None = None
        if not self._file:
            return
        mission = read_mission_file(self._file)
        with blaming(self._file):
            if mission.panel.is_given:
                self.worksite = mission.panel.laid_over(scene, config.connector)
                self._own_job = ()
            if mission.steps:
                self.written = rehearse(mission.steps, self.worksite)

    def plan(self, config: SupervisedConfig, random: Streams, world: int) -> Plan:
        """For a world's episode."""
        least, most = config.moves
        moves = (max(least, 1), max(most, 1))
        return self._fixed_plan(config) or draw_plan(self.worksite, moves, random, world)

    def possible_goals(self, config: SupervisedConfig) -> Goals:
        """The plugs and places that an episode may ask for."""
        plan = self._fixed_plan(config)
        return plan.goals if plan else [(step.plug, step.socket) for step in self._pairings()]

    def require_free_names(self, *specs: mujoco.MjSpec) -> None:
        """Refuse a plug or a socket that has the name of a part of these models."""
        for name in (*self.worksite.socket_names, *self.worksite.plug_names):
            if any(spec.body(name) or spec.joint(name) for spec in specs):
                raise InputError(
                    f"{self._file}: {name!r} is the name of a part of the robot or of the site"
                )

    def refuse_impossible(self, feasibility: Feasibility, config: SupervisedConfig) -> None:
        """Raise `InputError` if the robot cannot do what a mission's file asks."""
        if not self._file:
            return
        plan = self._fixed_plan(config)
        for name, reason in self._hindrances(feasibility, config, plan):
            raise InputError(f"{self._file}: {name}: {reason}")

    def doubts(self, feasibility: Feasibility, config: SupervisedConfig) -> Iterator[str]:
        """A sentence for each place of the task's own scene at which the robot has no room."""
        if self._file:
            return
        plan = self._fixed_plan(config)
        for step in plan.steps if plan else self._any_steps():
            yield from (f"{step}: {reason}" for reason in feasibility.crowding(step))

    def _hindrances(
        self, feasibility: Feasibility, config: SupervisedConfig, plan: Plan | None
    ) -> Iterator[tuple[str, str]]:
        for number, step in enumerate(plan.steps if plan else self._any_steps(), 1):
            name = f"step {number} ({step})" if plan else f"a random mission may ask to {step}"
            for reason in feasibility.hindrances(step, config):
                yield name, reason

    def _fixed_plan(self, config: SupervisedConfig) -> Plan | None:
        """That of every episode, unless each draws its own."""
        if self.written and config.goals:
            raise InputError(f"{self._file} has steps of its own: leave out `goals`")
        is_random = not config.goals and (any(config.moves) or not self._own_job)
        if self.written or is_random:
            return self.written
        worksite = self.worksite
        places = (*worksite.socket_names, goals.CLEAR, goals.SHELF)
        rehearsal = Rehearsal(worksite, worksite.mated)
        for number, (plug, place) in enumerate(config.goals or self._own_job, 1):
            with blaming(f"goal {number}"):
                if place not in places:
                    raise unknown("socket or place", place, places)
                rehearsal.move(plug, place)
        return rehearsal.finish()

    def _pairings(self) -> list[Step]:
        return [
            Step("mate", plug.name, socket.name)
            for plug in self.worksite.plugs
            for socket in self.worksite.sockets
            if plug.fits(socket)
        ]

    def _any_steps(self) -> list[Step]:
        """Steps that visit every place to which a random mission may lead."""
        mates = self._pairings()
        grasps = [Step("grasp", plug.name, plug.socket) for plug in self.worksite.plugs]
        unmates = [Step("unmate", step.plug, step.socket) for step in mates]
        stows = [Step("stow", plug.name) for plug in self.worksite.plugs if plug.shelf]
        return [*grasps, *mates, *unmates, *stows]
