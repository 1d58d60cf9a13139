"""The shipped networks, `weights/<id>.npz` and `weights/<id>.<variant>.npz`, and which one fits."""

from pathlib import Path
from typing import Any

from fieldgym.agents.network import Network, NetworkPolicy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import DIFFICULTIES, Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError

_WEIGHTS = Path(__file__).parent / "weights"
_OBSERVATION = "observation"  # the setting by which a task offers several kinds


def files(entry: Entry) -> list[Path]:
    """That for the default settings, then the variants. A task that has none takes its kin's."""
    if not entry.id.startswith("fieldgym/"):
        return []
    for id in (entry.id, *entry.kin):
        name = id.removeprefix("fieldgym/")
        found = [*_WEIGHTS.glob(f"{name}.npz"), *sorted(_WEIGHTS.glob(f"{name}.*.npz"))]
        if found:
            return found
    return []


def by_fit(entry: Entry, config: TaskConfig) -> dict[Path, Network]:
    """A task's shipped policies, the one whose training was nearest to these settings first.

    The kind of observation, the robot and the connector count most. Other fixed settings, such as
    `sensing.force`, come next, and then the difficulty.
    """
    networks = {path: Network.load(path) for path in files(entry)}
    # A classifier lies among them, and has no actions.
    policies = {path: each for path, each in networks.items() if each.about["actions"]}
    if len(policies) < 2:
        return policies
    difficulty = _nearest_difficulty(entry, config)

    def misfit(path: Path) -> tuple[int, int, int, bool]:
        about = policies[path].about
        differing = _differing(config, about)
        trained_at = DIFFICULTIES.index(about.get("difficulty", "standard"))
        return (
            len(differing & _essential(entry)),
            len(differing),
            abs(trained_at - DIFFICULTIES.index(difficulty)),
            f".{difficulty}" not in path.suffixes,
        )

    return {path: policies[path] for path in sorted(policies, key=misfit)}


def best_policy(engine: Engine) -> NetworkPolicy:
    """The first of `by_fit` that can run in this environment."""
    networks = list(by_fit(engine.entry, engine.config).values())
    refusals = []
    for network in networks:
        try:
            return _policy(engine, network)
        except InputError as refusal:
            refusals.append(refusal)
    if len(networks) == 1:
        raise refusals[0]
    cause, newline, advice = str(refusals[0]).partition("\n")
    offered = "; ".join(sorted({_made_for(engine.entry, each.about) for each in networks}))
    raise InputError(
        f"{cause.rstrip('.')}. There are pretrained ones for {offered}.{newline}{advice}"
    )


def _policy(engine: Engine, network: Network) -> NetworkPolicy:
    if _OBSERVATION in _differing(engine.config, network.about):
        kind = getattr(engine.config, _OBSERVATION)
        raise InputError(f"the policy pretrained was not trained with {_OBSERVATION} = {kind}")
    return NetworkPolicy(engine, network, "pretrained")


def _essential(entry: Entry) -> set[str]:
    return {_OBSERVATION, *entry.task_class().embodiment}


def _differing(config: TaskConfig, about: dict[str, Any]) -> set[str]:
    """The fixed settings that had other values in a network's training."""
    fixed = {leaf.name for leaf in config.leaves() if leaf.fixed}
    differences = config.differences({**about["settings"], **about["embodiment"]})
    return {name for name, _, _ in differences} & fixed


def _nearest_difficulty(entry: Entry, config: TaskConfig) -> str:
    """An environment keeps only its settings: this is the preset that shares the most with them."""
    values = {leaf.name: leaf.value for leaf in config.leaves()}

    def distance(difficulty: str) -> tuple[int, bool]:
        preset = entry.make_config(difficulty).leaves()
        return sum(leaf.value != values.get(leaf.name) for leaf in preset), difficulty != "standard"

    return min(DIFFICULTIES, key=distance)


def _made_for(entry: Entry, about: dict[str, Any]) -> str:
    names = sorted(_essential(entry) & about["settings"].keys())
    return " with ".join(f"{name} = {about['settings'][name]}" for name in names) or "the defaults"
