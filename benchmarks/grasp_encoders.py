"""Calibrate TactileGrasp-v1's policy `blind`: `python benchmarks/grasp_encoders.py`.

It runs the probe on training episodes, takes the principal components of the arm's true angles for
each container, and rewrites agents/tactile/encoder_grip.npz.
"""

import numpy as np

from fieldgym.agents.tactile.encoder_grip import COUNTS, MODEL, PROBE_STEPS, Probe, felt_in
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.seeds import training_seed
from fieldgym.envs.tactile.grasp import GRAVITY
from fieldgym.envs.tactile.joints import ARM
from fieldgym.envs.tactile.reach import Z
from fieldgym.io.atomic import atomic_path

EPISODES = 450
CAUSES = 10
WEIGHING = 12  # the last steps of the probe, over which the load is averaged


def main() -> None:
    entry = lookup("TactileGrasp-v1")
    engine = Engine(entry, entry.make_config(tactile="none"), EPISODES, 1)
    task = engine.task
    probe = Probe(engine)
    step = engine.reset(seed=training_seed(0))
    whole = np.ones(EPISODES, bool)
    angles = []
    loads = []
    for _ in range(PROBE_STEPS):
        step = engine.step(probe(step.observation))
        whole &= ~step.terminated
        angles.append(COUNTS * task.qpos[:, ARM])
        loads.append(-task.load()[:, Z])
    counts = np.hstack(angles)[whole]
    friction = task.object.friction[whole]
    felt = np.column_stack([friction, np.mean(loads[-WEIGHING:], axis=0)[whole]])

    shapes = []
    for shape in range(len(task.objects)):
        rows = task.chosen[whole] == shape
        mean = counts[rows].mean(axis=0)
        left, sizes, right = np.linalg.svd(counts[rows] - mean, full_matrices=False)
        root = np.sqrt(rows.sum())
        basis = right[:CAUSES].T * sizes[:CAUSES] / root
        effects = left[:, :CAUSES].T @ felt[rows] / root
        shapes.append((mean, basis, felt[rows].mean(axis=0), effects))
    fields = map(np.array, zip(*shapes, strict=True))
    model = dict(zip(("means", "bases", "usual", "effects"), fields, strict=True))

    # From what the rounded readings tell, to the logarithms of the weight and of the least grip.
    inferred = np.array([felt_in(np.rint(each), model) for each in counts])
    weight = GRAVITY * task.object.mass[whole]
    truth = np.log(np.column_stack([weight, weight / friction]))
    law, *_ = np.linalg.lstsq(inferred, truth)
    with atomic_path(MODEL) as path, path.open("wb") as file:
        np.savez(file, **model, law=law)
    errors = (inferred @ law - truth).std(axis=0)
    print(f"{whole.mean():.0%} survive; errors {errors.round(2)} of {truth.std(axis=0).round(2)}")


if __name__ == "__main__":
    main()
