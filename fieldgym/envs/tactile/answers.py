"""When HapticExplore's agent names an object, and which."""

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.streams import next_uniform

NO_ANSWER = -1
TIME_ROUNDING = 1e-9  # s


@k.kernel
def take_answers(
    steps: Ints,
    dt: float,
    first_answer: Floats,
    last_answer: Floats,
    commit: Bools,
    scores: Floats,
    random: Ints,
    answers: Ints,
) -> None:
    """Write the answer of each world that gives one now. A tie is drawn by lot.

    Args:
        steps: (worlds,) agent steps so far.
        dt: s in a step.
        first_answer: (worlds,) s before which `commit` is ignored.
        last_answer: (worlds,) s from which the answer is taken even without it.
        commit: (worlds,) whether the agent wants to answer.
        scores: (worlds, objects) its score for each answer.
        random: the state of the worlds' random streams.
        answers: (worlds,) the index of the object that each has named.
    """
    for world in range(len(steps)):
        now = steps[world] * dt + TIME_ROUNDING
        is_willing = commit[world] and now >= first_answer[world]
        if not (is_willing or now >= last_answer[world]):
            continue
        best = (-1.0, -1.0)  # a score and a lot, below any other
        for candidate, score in enumerate(scores[world]):
            ranking = (score, next_uniform(random, world))
            if ranking > best:
                best = ranking
                answers[world] = candidate
