"""`eval --record`: the first episodes of an evaluation, as a ROS 2 bag."""

from collections.abc import Callable, Iterator
from pathlib import Path

from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.envs.core.task import TaskConfig
from fieldgym.evaluation.results import Evaluation
from fieldgym.io.errors import InputError
from fieldgym.io.extras import require
from fieldgym.sim.arrays import Floats, Ints


class Recorder:
    """Keeps the actions of some episodes, so that any policy's can be played again exactly.

    Args:
        path: the `.mcap` file to write.
        entry: the task.
        seed: that of the evaluation.
        count: how many of its episodes to record.
    """

    def __init__(self, path: Path, entry: Entry, seed: int, count: int) -> None:
        from fieldgym.envs.subsea.base import SubseaTask

        if not issubclass(entry.task_class(), SubseaTask):
            raise InputError(
                f"--record writes the topics of a subsea robot, and {entry.name} has none. "
                "`fieldgym collect` records any task's observations and actions."
            )
        if path.suffix != ".mcap":
            raise InputError(f"--record is a ROS 2 bag, and must end in .mcap, got {path}")
        require("bags", "--record")
        self.count = count
        self._path = path
        self._entry = entry
        first = evaluation_seed(seed)
        self._actions: dict[int, list[Floats]] = {first + number: [] for number in range(count)}

    def note(self, seeds: Ints, actions: Floats) -> None:
        """Take one step's actions, with the seed of each world's episode."""
        for seed, action in zip(seeds.tolist(), actions, strict=True):
            if seed in self._actions:
                self._actions[seed].append(action.copy())

    def write(
        self,
        evaluation: Evaluation,
        config: TaskConfig,
        images: bool,
        tell: Callable[[str, int, int, str], None],
    ) -> None:
        """Write the bag. `tell` is given a label, the episodes done, their number, and a note."""
        from fieldgym.logs.bags.recording import Take, write_bag

        def takes() -> Iterator[Take]:
            for number, episode in enumerate(evaluation.episodes[: self.count]):
                tell("recording", number, self.count, "")
                about = {
                    "episode": number,
                    "policy": evaluation.policy,
                    "difficulty": evaluation.difficulty,
                    "outcome": episode.outcome,
                    "seconds": episode.seconds,
                    "drawn": episode.drawn,
                }
                yield Take(episode.seed, self._actions[episode.seed], about)

        write_bag(self._path, self._entry, config, takes(), images)
