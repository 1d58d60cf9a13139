"""Teaching a learner's actor to copy another policy."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from fieldgym.agents import Policy
from fieldgym.agents.history import History
from fieldgym.envs.core.engine import Engine
from fieldgym.sim.arrays import Floats
from fieldgym.train.learner import Learner

# Of an action. Beyond it errors count linearly, so that a teacher's switches stay sharp.
_HUBER_WIDTH = 0.1
_RATE_FALL_OVER_ROUNDS = 0.8  # share of the first round's learning rate
_RATE_FALL_WITHIN_FIT = 20  # factor
_REPORTED_UPDATES = 50  # the last ones, whose mean is the final loss


class _Lesson(NamedTuple):
    """What one round gathered: a (rows, size) array for each step, and how its episodes ended."""

    observations: list[Floats]
    labels: list[Floats]
    successes: list[bool]


class _Classroom:
    """Episodes in which student and teacher share the steps. They go on from round to round."""

    def __init__(self, learner: Learner, engine: Engine, teacher: Policy, seed: int) -> None:
        self._learner = learner
        self._engine = engine
        self._teacher = teacher
        self._history = History(learner.recall, teacher.rows)
        self._generator = np.random.default_rng(seed)
        self._observation = engine.reset(seed=seed).observation

    def gather(self, teacher_share: float) -> _Lesson:
        recipe = self._learner.recipe.clone
        student = self._learner.network()
        rows = self._teacher.rows
        lesson = _Lesson([], [], [])
        for _ in range(math.ceil(recipe.samples / rows)):
            observation = self._observation.reshape(rows, -1)
            label = self._teacher(observation)
            inputs = self._history.extend(observation)
            lesson.observations.append(inputs)
            lesson.labels.append(label)

            teacher_acts = self._generator.random((rows, 1)) < teacher_share
            action = np.where(teacher_acts, label, student(inputs))
            action += recipe.noise * self._generator.standard_normal(action.shape)
            lesson.successes.extend(self._step(action))
        return lesson

    def _step(self, action: Floats) -> list[bool]:
        """Step the batch, and say of each episode that ended whether it succeeded."""
        step = self._engine.step(action.reshape(*self._engine.lead, -1))
        self._observation = step.observation
        ended = step.terminated | step.truncated
        if ended.any():
            self._observation[ended] = self._engine.reset(ended).observation[ended]
            self._teacher.reset(ended)
            self._history.reset(np.repeat(ended, self._teacher.rows // len(ended)))
        return step.info["is_success"][ended].tolist()


def dagger(
    learner: Learner,
    engine: Engine,
    teacher: Policy,
    seed: int,
    on_round: Callable[[int, str], None],
) -> None:
    """Label the states that the learner itself reaches with a teacher's actions, and fit them.

    Args:
        learner: whose actor learns, for the rounds that its recipe gives.
        engine: the batch in which to gather.
        teacher: a policy that was loaded for that batch.
        seed: that of the first episodes, and of the noise.
        on_round: is told the number of finished rounds, and a remark on the last.
    """
    recipe = learner.recipe.clone
    classroom = _Classroom(learner, engine, teacher, seed)
    seen: list[Floats] = []
    labels: list[Floats] = []
    for number in range(recipe.rounds):
        lesson = classroom.gather(teacher_share=1 - number / recipe.teacher_rounds)
        seen += lesson.observations
        labels += lesson.labels
        observations = np.concatenate(seen)
        if number < recipe.teacher_rounds:  # by then, every stage of the task has been seen
            learner.fix_normalisation(observations)
        rate = recipe.learning_rate * (1 - _RATE_FALL_OVER_ROUNDS * number / recipe.rounds)
        loss = _fit(learner, observations, np.concatenate(labels), recipe.updates, rate)
        score = f"{sum(lesson.successes)} of {len(lesson.successes)} episodes succeeded"
        on_round(number + 1, f"loss {loss:.4f}, {score}")


def imitate(learner: Learner, observations: Floats, actions: Floats) -> float:
    """Behaviour cloning: fit recorded actions, with no simulation, and return the final loss.

    Args:
        learner: whose actor learns.
        observations: (samples, size), each with its history.
        actions: (samples, action size), those taken on them.
    """
    recipe = learner.recipe.clone
    learner.fix_normalisation(observations)
    return _fit(learner, observations, actions, recipe.dataset_updates, recipe.learning_rate)


def _fit(
    learner: Learner, observations: Floats, actions: Floats, updates: int, rate: float
) -> float:
    """Regress the actor on labelled observations, and return the final loss."""
    actor = learner.actor()
    optimiser = torch.optim.Adam(actor.parameters(), rate, fused=True)
    final_rate = rate / _RATE_FALL_WITHIN_FIT
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates, final_rate)
    losses = []
    for _ in range(updates):
        picked = torch.randint(len(actions), (learner.recipe.clone.batch_size,)).numpy()
        normalised = learner.normalised(observations[picked])
        loss = _loss(actor(torch.from_numpy(normalised)), torch.from_numpy(actions[picked]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    return float(np.mean(losses[-_REPORTED_UPDATES:]))


def _loss(guess: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    # Actions are clipped, so overshooting a saturated one is no error.
    overshoots = (target.abs() >= 1) & (guess * target > 1)
    error = torch.where(overshoots, 0.0, guess - target)
    return torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=_HUBER_WIDTH)
