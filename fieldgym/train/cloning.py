"""Teaching a learner's actor to copy another policy."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from fieldgym.agents import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.train.inputs import NUMBERS, PICTURES, Parts
from fieldgym.train.learner import Learner

# Of an action. Beyond it errors count linearly, so that a teacher's switches stay sharp.
_HUBER_WIDTH = 0.1
_RATE_FALL_OVER_ROUNDS = 0.8  # share of the first round's learning rate
_RATE_FALL_WITHIN_FIT = 20  # factor
_REPORTED_UPDATES = 50  # the last ones, whose mean is the final loss


class Round(NamedTuple):
    """How a round of cloning went. All but the loss was measured before it learnt.

    Attributes:
        teacher_share: of the steps.
        successes: for each episode that ended, whether it succeeded.
        errors: an estimator's median error, by column of the true state.
        loss: the actor's, at the end. There is none in a round that trains only the estimator.
    """

    teacher_share: float
    successes: list[bool]
    errors: dict[int, float]
    loss: float | None


class _Lesson(NamedTuple):
    """What one round gathered: inputs and labels for each step, and how its episodes ended."""

    inputs: list[Parts]
    labels: list[Floats]
    successes: list[bool]


class _Classroom:
    """Episodes in which student and teacher share the steps. They go on from round to round."""

    def __init__(self, learner: Learner, engine: Engine, teacher: Policy, seed: int) -> None:
        self._learner = learner
        self._engine = engine
        self._teacher = teacher
        self._memory = learner.senses.memory(engine)
        self._generator = np.random.default_rng(seed)
        self._latest = engine.reset(seed=seed)

    def gather(self, teacher_share: float) -> _Lesson:
        recipe = self._learner.recipe.clone
        senses = self._learner.senses
        rows = self._teacher.rows
        lesson = _Lesson([], [], [])
        for _ in range(math.ceil(recipe.samples / rows)):
            vectors = self._latest.observation.reshape(rows, -1)
            observation = self._engine.form.join(vectors, self._latest.pictures)
            label = self._teacher(observation)
            true_state = None
            if senses.estimator or senses.recurrent:
                true_state = np.repeat(self._engine.true_state(), rows // self._engine.count, 0)
            inputs = senses.for_actor(observation, true_state, self._memory)
            taught = ~(self._learner.recipe.borrows & self._teacher.borrows(vectors))
            lesson.inputs.append({name: values[taught] for name, values in inputs.items()})
            lesson.labels.append(label[taught])

            teacher_acts = (self._generator.random((rows, 1)) < teacher_share) | ~taught[:, None]
            with torch.no_grad():
                action = np.where(teacher_acts, label, self._learner.action(inputs).numpy())
            action += recipe.noise * self._generator.standard_normal(action.shape)
            lesson.successes.extend(self._step(action))
        return lesson

    def _step(self, action: Floats) -> list[bool]:
        """Step the batch, and say of each episode that ended whether it succeeded."""
        step = self._engine.step(action.reshape(*self._engine.lead, -1))
        self._latest = step
        ended = step.terminated | step.truncated
        if ended.any():
            self._latest = self._engine.reset(ended)
            self._teacher.reset(ended)
            self._memory.reset(np.repeat(ended, self._teacher.rows // len(ended)))
        return step.info["is_success"][ended].tolist()


def round_count(learner: Learner) -> int:
    """How many rounds `dagger` takes."""
    return _first_rounds(learner) + learner.recipe.clone.rounds


def dagger(learner: Learner, engine: Engine, teacher: Policy, seed: int) -> Iterator[Round]:
    """Label the states that the learner itself reaches with a teacher's actions, and fit them.

    Args:
        learner: whose actor and estimator learn, for the rounds that its recipe gives.
        engine: the batch in which to gather.
        teacher: a policy that was loaded for that batch.
        seed: that of the first episodes, and of the noise.

    Yields:
        Each round, once it has been learnt.
    """
    recipe = learner.recipe.clone
    classroom = _Classroom(learner, engine, teacher, seed)
    for _ in range(_first_rounds(learner)):
        lesson = classroom.gather(teacher_share=1)
        yield Round(1, lesson.successes, _fit_estimator(learner, rate_share=1), loss=None)

    seen: list[Parts] = []
    labels: list[Floats] = []
    for number in range(recipe.rounds):
        teacher_share = max(1 - number / recipe.teacher_rounds, 0)
        lesson = classroom.gather(teacher_share)
        seen += lesson.inputs
        labels += lesson.labels
        if PICTURES in seen[0]:
            kept_steps = math.ceil(learner.recipe.cnn.kept / teacher.rows)
            del seen[:-kept_steps], labels[:-kept_steps]
        inputs = {name: np.concatenate([each[name] for each in seen]) for name in seen[0]}
        if number < recipe.teacher_rounds:  # by then, every stage of the task has been seen
            learner.fix_normalisation(inputs[NUMBERS])
        rate_share = 1 - _RATE_FALL_OVER_ROUNDS * number / recipe.rounds
        errors = _fit_estimator(learner, rate_share)
        rate = recipe.learning_rate * rate_share
        loss = _fit(learner, inputs, np.concatenate(labels), recipe.updates, rate)
        yield Round(teacher_share, lesson.successes, errors, loss)


def imitate(learner: Learner, observations: Floats, actions: Floats) -> float:
    """Behaviour cloning: fit recorded actions, with no simulation, and return the final loss.

    Args:
        learner: whose actor learns.
        observations: (samples, size), each with its history.
        actions: (samples, action size), those taken on them.
    """
    recipe = learner.recipe.clone
    learner.fix_normalisation(observations)
    inputs = {NUMBERS: observations}
    return _fit(learner, inputs, actions, recipe.dataset_updates, recipe.learning_rate)


def _first_rounds(learner: Learner) -> int:
    """Those for an untrained estimator, whose predictions would only mislead the actor."""
    senses = learner.senses
    is_untrained = (senses.estimator or senses.recurrent) and not learner.recipe.start_from
    return learner.recipe.cnn.first_rounds if is_untrained else 0


def _fit_estimator(learner: Learner, rate_share: float) -> dict[int, float]:
    """Train the estimators that there are, and return the CNN's errors from before."""
    if learner.senses.recurrent:
        learner.senses.recurrent.keep_up(learner.recipe.recurrent.learning_rate * rate_share)
    estimator = learner.senses.estimator
    if not estimator:
        return {}
    recipe = learner.recipe.cnn
    rate = recipe.learning_rate * rate_share
    estimator.fit(np.linspace(rate, rate / _RATE_FALL_WITHIN_FIT, recipe.clone_updates).tolist())
    return estimator.errors()


def _fit(learner: Learner, inputs: Parts, actions: Floats, updates: int, rate: float) -> float:
    """Regress the actor on labelled inputs, oldest first, and return the final loss."""
    optimiser = torch.optim.Adam(learner.actor_parameters(), rate, fused=True)
    final_rate = rate / _RATE_FALL_WITHIN_FIT
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates, final_rate)
    losses = []
    for _ in range(updates):
        picked = _picked(learner, len(actions))
        guess = learner.action({name: values[picked] for name, values in inputs.items()})
        loss = _loss(guess, torch.from_numpy(actions[picked]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    return float(np.mean(losses[-_REPORTED_UPDATES:]))


def _picked(learner: Learner, count: int) -> Ints:
    """The samples of one gradient step."""
    shape = (learner.recipe.clone.batch_size,)
    picked = torch.randint(count, shape)
    if learner.senses.estimator or learner.senses.recurrent:
        # Later samples have the better predictions, so favour them.
        picked = picked.maximum(torch.randint(count, shape))
    return picked.numpy()


def _loss(guess: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    # Actions are clipped, so overshooting a saturated one is no error.
    overshoots = (target.abs() >= 1) & (guess * target > 1)
    error = torch.where(overshoots, 0.0, guess - target)
    return torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=_HUBER_WIDTH)
