"""Results on the benchmark's episodes, and the JSON file that keeps them."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

from fieldgym.benchmark.conditions import Conditions
from fieldgym.benchmark.training import Point, Training
from fieldgym.io.atomic import write_text
from fieldgym.io.errors import InputError
from fieldgym.io.folders import check_shape, read_json

FORMAT = 1

_RESULT_SHAPE = {
    "name": str,
    "policy": str,
    "sha256": str,
    "difficulty": str,
    "settings": dict,
    "first_seed": str,
    "versions": dict,
    "won": str,
    "scores": list,
    "first_episodes": [{"outcome": str, "seconds": float, "return": float}],
    "figures": dict,
}
_CONDITIONS_SHAPE = {"settings": dict, "opening": dict}
_TRAINING_SHAPE = {"seed": int, "steps": int, "curve": [list]}
_SHAPE = {"task": str, "conditions": dict, "results": [_RESULT_SHAPE]}


@dataclasses.dataclass(frozen=True)
class Result:
    """One policy at one difficulty.

    Attributes:
        name: that of its row in a table, which the seeds of one method share.
        policy: the name or the path under which it was given.
        sha256: the digest of its file, if it is a trained network.
        settings: those that departed from the difficulty's, by dotted name.
        first_seed: the first episode's seed; the others count up from it. It is text, since many
            JSON readers would round its 19 digits.
        versions: of fieldgym and of what it computes with.
        won: "1" for each success and "0" for each failure, in the order of the seeds.
        scores: the task's score in each episode, with `None` for a failure. Empty without a score.
        first_episodes: how the first few ended, by which a replay is checked.
        figures: the "failures", "metrics", "success_metrics" and "success_loads" of `eval --json`.
        training: of a run folder.
    """

    name: str
    policy: str
    sha256: str
    difficulty: str
    settings: dict[str, Any]
    first_seed: str
    versions: dict[str, str]
    won: str
    scores: list[float | None]
    first_episodes: list[dict[str, Any]]
    figures: dict[str, Any]
    training: Training | None = None

    def shortened(self, episodes: int) -> "Result":
        """With the outcomes and scores of the first episodes alone."""
        return dataclasses.replace(self, won=self.won[:episodes], scores=self.scores[:episodes])


@dataclasses.dataclass
class Results:
    """All results of one task.

    Attributes:
        task: its id.
        conditions: what the task was, by difficulty.
    """

    task: str
    conditions: dict[str, Conditions] = dataclasses.field(default_factory=dict)
    results: list[Result] = dataclasses.field(default_factory=list)

    def save(self, path: Path) -> None:
        """Write the file atomically, with a line for each result."""
        content = dataclasses.asdict(self)
        lines = [json.dumps(each) for each in content["results"]]
        write_text(
            path,
            f'{{"format": {FORMAT}, "task": {json.dumps(self.task)},\n'
            f'"conditions": {json.dumps(content["conditions"])},\n'
            '"results": [\n' + ",\n".join(lines) + "\n]}\n",
        )

    @classmethod
    def load(cls, path: Path) -> "Results":
        """Read and check a file of up to 64 MB."""
        content = read_json(path, FORMAT, _SHAPE)
        conditions = {}
        for difficulty, each in content["conditions"].items():
            place = f"conditions.{difficulty}"
            check_shape(path, each, _CONDITIONS_SHAPE, place)
            check_shape(path, list(each["opening"].values()), [float], f"{place}.opening")
            conditions[difficulty] = Conditions(each["settings"], each["opening"])
        results = [
            _result(path, each, f"results[{number}]")
            for number, each in enumerate(content["results"])
        ]
        for result in results:
            if result.difficulty not in conditions:
                raise InputError(f"{path}: damaged (no conditions for {result.difficulty!r:.40})")
        return cls(content["task"], conditions, results)


def _result(path: Path, stored: dict[str, Any], place: str) -> Result:
    won = stored["won"]
    if not won or won.strip("01"):
        raise InputError(f"{path}: damaged ({place}.won must be zeros and ones)")
    scores = stored["scores"]
    check_shape(path, [each for each in scores if each is not None], [float], f"{place}.scores")
    if len(scores) not in (0, len(won)):
        raise InputError(f"{path}: damaged ({place} has not one score for each episode)")
    training = stored.get("training")
    return Result(
        **{key: stored[key] for key in _RESULT_SHAPE},
        training=None if training is None else _training(path, training, f"{place}.training"),
    )


def _training(path: Path, stored: Any, place: str) -> Training:
    check_shape(path, stored, _TRAINING_SHAPE, place)
    minutes = stored.get("minutes")
    check_shape(path, minutes or 0, float, f"{place}.minutes")
    curve = []
    for point in stored["curve"]:
        named = dict(zip(Point._fields, point, strict=False))
        check_shape(path, named, {"steps": int, "success_rate": float}, f"{place}.curve")
        curve.append(Point(named["steps"], named["success_rate"], bool(named.get("eased"))))
    are_rates = all(0 <= point.success_rate <= 1 for point in curve)
    if not (are_rates and 0 <= (minutes or 0) < math.inf):
        raise InputError(f"{path}: damaged ({place} has a rate or minutes out of range)")
    return Training(stored["seed"], stored["steps"], minutes, curve)
