"""Trains the classifier of HapticExplore's scripted policy: `python -m fieldgym.train.haptic_classifier --help`."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fieldgym.agents.network import Network
from fieldgym.agents.policy import Policy
from fieldgym.agents.tactile.explore import DURATION, HapticExplorePolicy, Stroker, columns
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.seeds import evaluation_seed, training_seed
from fieldgym.io.atomic import atomic_path, require_writable
from fieldgym.io.errors import InputError, MissingDependencyError
from fieldgym.train import require_extra

_ID = "fieldgym/HapticExplore-v0"
_WORLDS = 125
_GLANCES = (
    0.3,
    0.5,
    0.67,
    0.85,
    1.0,
)  # shares of the strokes after which a sample is taken, so scores build up
_FELT = ["felt_extent", "felt_mean", "felt_covariance", "felt_count"]
# Each choice of inputs is fitted, and held-out episodes pick one. The joint sensors alone fill the first.
_CHOICES = (["reach_map"], _FELT, ["reach_map", *_FELT])
_WIDTH, _BATCH, _CLIP, _JITTER = 128, 128, 5.0, 0.15


def gather(engine: Engine, episodes: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """(episodes, glances, observation size) from scripted strokes, and each episode's object."""
    stroker, steps = Stroker(engine), round(DURATION / engine.task.dt)
    glances, seen, objects = [round(share * steps) for share in _GLANCES], [], []
    for first in range(0, episodes, engine.count):
        step, sound, samples = (
            engine.reset(seed=training_seed(seed) + first),
            np.ones(engine.count, bool),
            [],
        )
        for number in range(1, steps + 1):
            step = engine.step(stroker(step.observation))
            sound &= ~(step.info["failure_overload"] | step.info["sim_error"])
            samples += [step.observation] * glances.count(number)
        seen.append(np.stack(samples, axis=1)[sound])
        objects.append(step.info["object"][sound])
    return np.concatenate(seen), np.concatenate(objects)


def fit(
    inputs: np.ndarray, labels: np.ndarray, classes: int, updates: int, about: dict[str, Any]
) -> Network:
    """A network of logits from (episodes, glances, inputs). Half of each batch is of finished episodes."""
    import torch
    from torch import nn

    mean, std = inputs[:, -1].mean(axis=0), inputs[:, -1].std(axis=0) + 0.01
    x, y = torch.from_numpy(np.clip((inputs - mean) / std, -_CLIP, _CLIP)), torch.from_numpy(labels)
    layers = [nn.Linear(len(mean), _WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, classes)]
    model = nn.Sequential(layers[0], nn.ReLU(), nn.Dropout(0.1), layers[1], nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(model.parameters(), 3e-3, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates)
    for _ in range(updates):
        episode, glance = torch.randint(len(x), (_BATCH,)), torch.randint(2 * x.shape[1], (_BATCH,))
        batch = x[episode, glance.clamp(max=x.shape[1] - 1)]
        loss = nn.functional.cross_entropy(
            model(batch + _JITTER * torch.randn_like(batch)), y[episode]
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    weights = [layer.weight.detach().numpy().T.copy() for layer in layers]
    biases = [layer.bias.detach().numpy().copy() for layer in layers]
    return Network(mean, std, _CLIP, weights, biases, ["relu", "relu", "linear"], about)


def train(engine: Engine, episodes: int, seed: int, tell: Callable[[str], None] = print) -> Network:
    """The best of the classifiers on each choice of inputs."""
    import torch

    torch.manual_seed(seed)
    torch.set_num_threads(1)
    seen, labels = gather(engine, episodes, seed)
    if len(labels) < 10:
        raise InputError(
            "under 10 episodes got through the strokes: raise --episodes, or check `top` and `push_limit`"
        )
    held, names, slices = len(labels) // 10, engine.task.config.objects, engine.observations.slices
    candidates = []
    for channels in _CHOICES:
        inputs = seen[..., columns(slices, channels)]
        sizes = [[name, slices[name].stop - slices[name].start] for name in channels]
        about = {
            "task": _ID,
            "observations": sizes,
            "actions": [],
            "settings": {},
            "objects": list(names),
        }
        network = fit(
            inputs[held:],
            labels[held:],
            len(names),
            episodes,
            about | {"episodes": episodes, "seed": seed},
        )
        accuracy = float(np.mean(network(inputs[:held, -1]).argmax(axis=1) == labels[:held]))
        tell(f"{accuracy:.1%} of {held} held-out episodes from {', '.join(channels)}")
        candidates.append((accuracy, network))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def confusion(engine: Engine, policy: Policy, episodes: int, seed: int = 0) -> np.ndarray:
    """Counts over evaluation episodes. A row is an object, a column an answer, and the last column no answer."""
    classes = len(engine.task.config.objects)
    counts = np.zeros((classes, classes + 1), int)
    for first in range(0, episodes, engine.count):
        step = engine.reset(seed=evaluation_seed(seed) + first)
        running = first + np.arange(engine.count) < episodes
        while running.any():
            step = engine.step(policy(step.observation))
            ended = running & (step.terminated | step.truncated)
            answers = np.where(
                step.info["is_success"] | step.info["failure_wrong_answer"], step.info["answer"], -1
            )
            np.add.at(counts, (step.info["object"][ended], answers[ended]), 1)
            running &= ~ended
    return counts


def plot_confusion(counts: np.ndarray, names: Sequence[str], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    labels = [name.lstrip("0123456789_").replace("_", " ") or name for name in names]
    figure = Figure(figsize=(6.4, 5.8), layout="constrained")
    axes, shares = figure.subplots(), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(
            column,
            row,
            str(counts[row, column]),
            ha="center",
            va="center",
            color=colour,
            fontsize=9,
        )
    axes.set_xticks(
        range(len(labels) + 1),
        [*labels, "no answer"],
        rotation=50,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="answer", ylabel="object", title=title)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=100)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m fieldgym.train.haptic_classifier", description=__doc__.split(":")[0]
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="a new .npz file; a confusion matrix goes beside it"
    )
    parser.add_argument(
        "--episodes", type=int, default=4000, help="to train on (default: %(default)s)"
    )
    parser.add_argument(
        "--test-episodes", type=int, default=500, help="unseen, to test on (default: %(default)s)"
    )
    parser.add_argument("--tactile", help="force, events or none")
    parser.add_argument("--difficulty", default="standard")
    parser.add_argument("--config", help="a TOML file of task settings, such as your own `objects`")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args(arguments)
    try:
        _run(options)
    except (InputError, MissingDependencyError) as error:
        print(f"fieldgym: {error}", file=sys.stderr)
        return 2
    return 0


def _run(options: argparse.Namespace) -> None:
    require_extra("training a classifier")
    if min(options.episodes, options.test_episodes) < 1:
        raise InputError("--episodes and --test-episodes must be at least 1")
    picture = options.out.with_suffix(".png")
    if options.out.suffix != ".npz" or options.out.exists() or picture.exists():
        raise InputError(
            f"--out must be a new .npz file, with no .png of its name beside it, got {options.out}"
        )
    require_writable(options.out.parent)
    entry = lookup(_ID)
    config = entry.make_config(
        options.difficulty,
        options.config,
        **({"tactile": options.tactile} if options.tactile else {}),
    )
    engine = Engine(entry, config, min(options.episodes, _WORLDS), options.threads)
    train(engine, options.episodes, options.seed).save(options.out)
    counts = confusion(engine, HapticExplorePolicy(engine, options.out), options.test_episodes)
    settings = engine.task.config
    title = f'{np.trace(counts) / counts.sum():.1%} of {counts.sum()} unseen episodes, tactile="{settings.tactile}"'
    plot_confusion(counts, settings.objects, title, picture)
    print(f"{title}\nWrote {options.out} and {picture}")


if __name__ == "__main__":
    sys.exit(main())
