"""Search the gains of one of PlugInsert-v1's hand-written policies, and write them to gains.toml.

    python benchmarks/insertion_gains.py admittance standard --episodes 3000

It is an evolution strategy (Salimans and others, 2017) on the logarithms of the gains. Each
episode is played twice, with opposite changes to them, so that its luck cancels. It goes on from
the gains that the file has. Its episodes are training ones, so evaluation never meets them.
"""

import argparse
import contextlib
import tomllib

import numpy as np
import tomli_w

from fieldgym import agents
from fieldgym.agents.subsea.insertion import gains as stored
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.seeds import training_seed
from fieldgym.io.atomic import write_text

POLICIES = ("proportional", "admittance", "coupled", "scripted", "blind", "oracle")
CONDITIONS = {
    "standard": ("standard", {}),
    "hard": ("hard", {}),
    "whole_body": ("standard", {"robot": "bluerov2", "connector": "light"}),
}
WORLDS = 64
SPREAD = 0.35  # of a gain's logarithm
RATE = 0.14  # spreads that one pair's verdict moves the gains by, at the start
HASTE = 0.4  # what a success loses by taking the whole time limit
HARM = 0.3  # the cost of damage, beyond that of failing


class Search:
    """Trial 2n and trial 2n + 1 are a pair."""

    def __init__(self, first: list[float], trials: int, seed: int) -> None:
        self.centre = np.log(first)
        self.scores = {}
        self.successes = []
        self._trials = trials
        random = np.random.default_rng(seed)
        self._changes = SPREAD * random.standard_normal((trials + WORLDS, len(first)))

    def gains(self, trial: int) -> np.ndarray:
        sign = 1 if trial % 2 else -1
        return np.exp(self.centre + sign * self._changes[trial // 2])

    def record(self, trial: int, score: float) -> None:
        self.scores[trial] = score
        self.successes.append(score > 0)
        pair = trial // 2
        if trial ^ 1 in self.scores:
            verdict = self.scores[2 * pair + 1] - self.scores[2 * pair]
            share_left = max(1 - len(self.scores) / self._trials, 0.2)
            self.centre += RATE * share_left * verdict * self._changes[pair]


def search(
    name: str, conditions: str, trials: int, seed: int, threads: int | None
) -> dict[str, float]:
    """The gains that the policy uses, by name."""
    entry = lookup("PlugInsert-v1")
    config = entry.make_config(*CONDITIONS[conditions])
    first_seed = training_seed(seed)
    with contextlib.closing(Engine(entry, config, WORLDS, threads)) as engine:
        policy = agents.load(name, engine)
        found = Search([getattr(policy.gains, gain) for gain in policy.tunable], trials, seed)
        trial = np.arange(WORLDS)
        table = np.array([found.gains(number) for number in trial])
        columns = dict(zip(policy.tunable, table.T[..., None], strict=True))
        policy.gains = policy.gains._replace(**columns)

        step = engine.reset(seed=(first_seed + trial // 2).tolist())
        while len(found.scores) < trials:
            step = engine.step(policy(engine.present(step)))
            ended = step.terminated | step.truncated
            if not ended.any():
                continue
            time_used = engine.steps * config.dt / config.time_limit
            won = step.info["is_success"]
            scores = np.where(won, 1 - HASTE * time_used, -HARM * step.terminated)
            for world in np.flatnonzero(ended):
                found.record(trial[world], scores[world])
                trial[world] = trial.max() + 1
                table[world] = found.gains(trial[world])
                if len(found.scores) % 250 == 0:
                    recent = np.mean(found.successes[-250:])
                    print(f"{len(found.scores)} episodes: {recent:.0%} of the last 250", flush=True)
            step = engine.reset(ended, (first_seed + trial // 2).tolist())
            policy.reset(ended)
    values = [float(f"{value:.3g}") for value in np.exp(found.centre)]
    return dict(zip(policy.tunable, values, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", choices=POLICIES)
    parser.add_argument("conditions", choices=CONDITIONS)
    parser.add_argument("--episodes", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()

    gains = search(given.policy, given.conditions, given.episodes, given.seed, given.threads)
    tables = tomllib.loads(stored.FILE.read_text("utf-8"))
    tables[given.policy][given.conditions] = gains
    write_text(stored.FILE, "# Written by benchmarks/insertion_gains.py.\n" + tomli_w.dumps(tables))
    print(gains)


if __name__ == "__main__":
    main()
