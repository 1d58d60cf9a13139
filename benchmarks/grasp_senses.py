"""What TactileGrasp-v1's channels give away: `python benchmarks/grasp_senses.py`.

It fits a small network from each group of channels to the hidden weight, friction and slip, and
rewrites its table in docs/envs/tactile-grasp.md.
"""

import numpy as np
import torch
from pages import publish, table

from fieldgym.agents.tactile.filling import FixedGrip
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.envs.tactile.filling import TRUTH
from fieldgym.sim.arrays import Floats

ID = "TactileGrasp-v1"
PAGE = "docs/envs/tactile-grasp.md"

EPISODES = 600
STEPS = 60
WINDOW = 4  # steps over which the readings are averaged
UPDATES = 1500
GROUPS = {
    "Only the commands and the time": (),
    "With `joints`": ("joints",),
    "With `load`": ("load",),
    "With `pads` and `pad_shear`": ("pads", "pad_shear"),
}


class Creeping(FixedGrip):
    """A grip that some containers slide through, and a lift so slow that they take long to."""

    newtons = 2.5
    slow_speed = 0.005
    acceleration = 0.0


def recorded(engine: Engine) -> tuple[Floats, Floats]:
    """(steps, worlds, ...) observations and true states, which are NaN once an episode is over."""
    policy = Creeping(engine)
    step = engine.reset(seed=0)
    over = np.zeros(engine.count, bool)
    seen, true = [], []
    for _ in range(STEPS):
        step = engine.step(policy(step.observation))
        over |= step.terminated
        seen.append(step.observation.copy())
        true.append(np.where(over[:, None], np.nan, engine.true_state()))
    return np.array(seen), np.array(true)


def held_out_errors(inputs: Floats, targets: Floats, is_test: np.ndarray) -> Floats:
    """The root mean square error of each target, at the best point of a small network's fit."""
    spread = targets.std(axis=0)
    x, y = (
        torch.tensor((each - each.mean(axis=0)) / (each.std(axis=0) + 1e-6), dtype=torch.float32)
        for each in (inputs, targets)
    )
    torch.manual_seed(0)
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    net = torch.nn.Sequential(linear(x.shape[1], 64), relu(), linear(64, 64), relu(), linear(64, 3))
    optimiser = torch.optim.Adam(net.parameters(), 2e-3)
    training = torch.from_numpy(np.flatnonzero(~is_test))
    errors = []
    for update in range(UPDATES):
        rows = training[torch.randint(len(training), (256,))]
        optimiser.zero_grad()
        (net(x[rows]) - y[rows]).square().mean().backward()
        optimiser.step()
        if update % 50 == 0:
            errors.append((net(x[is_test]) - y[is_test]).square().mean(0).sqrt().detach().numpy())
    return spread * np.min(errors, axis=0)


def leaks() -> None:
    settings = {"strength": (100, 100), "pour_height": 0.004, "force_sensor": True}
    engine = TaskVectorEnv(ID, EPISODES, num_threads=1, **settings).engine
    seen, true = recorded(engine)
    means = np.lib.stride_tricks.sliding_window_view(seen, WINDOW, axis=0).mean(axis=-1)
    begins = round(1 / engine.task.dt)  # by then the hand is rising
    now = means[begins:]
    since_rest = now - means[begins // 3]
    weight, friction, sliding = (
        true[begins + WINDOW - 1 :, :, TRUTH.slices[name].start]
        for name in ("weight", "friction", "sliding")
    )
    targets = np.stack([np.exp(weight), np.exp(friction), 10 * sliding], axis=-1)
    is_running = np.isfinite(weight)
    is_test = np.broadcast_to(np.arange(EPISODES) % 4 == 0, is_running.shape)[is_running]

    rows = []
    for title, names in GROUPS.items():
        places = [engine.observations.slices[name] for name in ("time", "grip", "rise", *names)]
        inputs = np.concatenate([each[..., at] for each in (now, since_rest) for at in places], -1)
        errors = held_out_errors(inputs[is_running], targets[is_running], is_test)
        rows.append([title, *(f"{error:.2f}" for error in errors)])
    publish(PAGE, "grasp-leaks", table(["Given", "Weight, N", "Friction", "Slip, mm/s"], rows))


if __name__ == "__main__":
    torch.set_num_threads(1)
    leaks()
