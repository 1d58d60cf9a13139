"""Teaching a learner's actor to copy another policy."""

from collections.abc import Callable

import numpy as np
import torch

from fieldgym.agents import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.train.learner import Learner

_HUBER_WIDTH = (
    0.1  # of an action; beyond it errors count linearly, so a teacher's switches stay sharp
)


def dagger(
    learner: Learner,
    engine: Engine,
    teacher: Policy,
    seed: int,
    on_round: Callable[[int, str], None],
) -> None:
    """Label the states that the learner itself reaches with the teacher's actions, and fit, round after round."""
    recipe, generator = learner.recipe.clone, np.random.default_rng(seed)
    seen, labels = [], []
    observation = engine.reset(seed=seed).observation
    for number in range(recipe.rounds):
        student, share = learner.network(), 1 - number / recipe.teacher_rounds
        successes: list[bool] = []
        for _ in range(-(-recipe.samples // teacher.rows)):
            rows = observation.reshape(teacher.rows, -1)
            seen.append(rows)
            labels.append(teacher(rows))
            action = np.where(
                generator.random((teacher.rows, 1)) < share, labels[-1], student(rows)
            )
            action += recipe.noise * generator.standard_normal(action.shape)
            observation, _, terminated, truncated, info = engine.step(
                action.reshape(*engine.lead, -1)
            )
            if (ended := terminated | truncated).any():
                successes += info["is_success"][ended].tolist()
                observation[ended] = engine.reset(ended).observation[ended]
                teacher.reset(ended)
        observations = np.concatenate(seen)
        if number < recipe.teacher_rounds:  # by then, every stage of the task has been seen
            learner.fix_normalisation(observations)
        rate = recipe.learning_rate * (1 - 0.8 * number / recipe.rounds)
        loss = fit(learner, observations, np.concatenate(labels), recipe.updates, rate)
        on_round(
            number + 1, f"loss {loss:.4f}, {sum(successes)} of {len(successes)} episodes succeeded"
        )


def imitate(learner: Learner, observations: np.ndarray, actions: np.ndarray) -> float:
    """Behaviour cloning: fit recorded actions, with no simulation. Returns the final loss."""
    recipe = learner.recipe.clone
    learner.fix_normalisation(observations)
    return fit(learner, observations, actions, recipe.dataset_updates, recipe.learning_rate)


def fit(
    learner: Learner, observations: np.ndarray, actions: np.ndarray, updates: int, rate: float
) -> float:
    """Regress the actor on labelled observations, and return the final loss."""
    actor = learner.actor()
    optimiser = torch.optim.Adam(actor.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates, rate / 20)
    losses = []
    for _ in range(updates):
        picked = torch.randint(len(actions), (learner.recipe.clone.batch_size,)).numpy()
        guess = actor(torch.from_numpy(learner.env.normalize_obs(observations[picked])))
        target = torch.from_numpy(actions[picked])
        # Actions are clipped, so overshooting a saturated one is no error.
        error = torch.where((target.abs() >= 1) & (guess * target > 1), 0.0, guess - target)
        loss = torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=_HUBER_WIDTH)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    return float(np.mean(losses[-50:]))
