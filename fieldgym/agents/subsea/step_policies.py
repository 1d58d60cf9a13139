"""A mission whose steps name policies of their own."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.agents import loading
from fieldgym.agents.network import Network
from fieldgym.agents.policy import Policy
from fieldgym.agents.subsea.lent_insertion import (
    INSERT_ID,
    LentInsertion,
    inserting,
    with_insertion,
)
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.subsea.planning.steps import Step
from fieldgym.envs.subsea.supervised.task import SupervisedJob
from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.sim.arrays import Floats


class StepPolicies(Policy):
    """Hands each step that names a policy to that one, and the others to the main policy.

    A policy of PlugInsert-v1 gets only the insertion of its `mate`: the main one carries the plug.
    """

    def __init__(self, engine: Engine, main: Policy) -> None:
        super().__init__(engine)
        task = cast(SupervisedJob, engine.blueprint)
        self._main = main
        self._whole_steps: dict[int, Policy] = {}
        self._insertions: dict[int, LentInsertion] = {}
        for number, step in steps_with_policies(engine).items():
            with blaming(f"{self.config.mission}: step {number} ({step})"):
                if _task_of(step, engine) == INSERT_ID:
                    plug = task.worksite.plug(step.plug)
                    self._insertions[number] = LentInsertion(engine, step.policy, plug)
                else:
                    own = loading.load_alone(step.policy, engine)
                    self._whole_steps[number] = with_insertion(own, engine)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        number = seen["own_policy"][:, 0]
        # No policy has met a number there in training.
        plain = observation.copy()
        plain[:, self.observation_slices["own_policy"]] = 0
        action = self._main(plain)
        for step, policy in self._whole_steps.items():
            action = np.where(number[:, None] == step, policy(plain), action)
        for step, insertion in self._insertions.items():
            chosen = (number == step) & inserting(seen)
            if chosen.any():
                insertion.take_over(seen, chosen, action)
        return action

    def reset(self, mask: ArrayLike | None = None) -> None:
        for policy in (self._main, *self._whole_steps.values()):
            policy.reset(mask)


def steps_with_policies(engine: Engine) -> dict[int, Step]:
    """Those of the environment's mission, by their numbers from 1."""
    plan = cast(SupervisedJob, engine.blueprint).planner.written
    return {n: step for n, step in enumerate(plan.steps if plan else (), 1) if step.policy}


def _task_of(step: Step, engine: Engine) -> str:
    """The id of the task that a step's policy was made for."""
    entry = lookup(step.made_for.rpartition(":")[2]) if step.made_for else engine.entry
    path = loading.network_file(step.policy, entry)
    if path is None and step.policy not in loading.shipped(entry):
        # A name such as module:function would let a mission's file run code.
        error = unknown("policy", step.policy, loading.shipped(entry))
        raise InputError(f"{error} Or give a run folder or a .npz file, from the mission's folder.")
    made_for = Network.load(path).about["task"] if path else entry.id
    if made_for not in (engine.entry.id, *engine.entry.kin, INSERT_ID):
        raise InputError(
            f"{step.policy} is a policy for {made_for}: a step takes one for {engine.entry.id} or "
            f"{INSERT_ID}"
        )
    if made_for == INSERT_ID and step.do != "mate":
        raise InputError(f"{step.policy} is a policy for {INSERT_ID}, which can only mate")
    if made_for == INSERT_ID and step.policy == "blind":
        raise InputError(
            f"the blind policy of {INSERT_ID} must follow every command from the start: leave out "
            "made_for, and the step has this task's own"
        )
    return made_for
