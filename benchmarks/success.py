"""The shipped policies' success rates. Without ids, it rewrites the README's table."""

import argparse

from pages import publish, table

from fieldgym.envs.core.registry import entries
from fieldgym.train import evaluate

POLICIES = ("scripted", "pretrained", "random")


def cell(id: str, policy: str, episodes: int) -> str:
    summary = evaluate(id, policy, episodes).summary()
    low, high = summary["interval"]
    return f"{100 * summary['success_rate']:.1f} ({100 * low:.1f} to {100 * high:.1f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--episodes", type=int, default=500)
    arguments = parser.parse_args()
    ids = arguments.ids or [entry.name for entry in entries()]
    rows = ([id, *(cell(id, policy, arguments.episodes) for policy in POLICIES)] for id in ids)
    text = table(["`fieldgym/`", *(f"{policy.title()}, %" for policy in POLICIES)], rows)
    if not arguments.ids:
        publish("README.md", "success", text)
