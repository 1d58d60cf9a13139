"""The speed of every current task: `python benchmarks/task_speeds.py`.

It rewrites a table of docs/speed.md. Each row is what `fieldgym bench ID --worlds 128` prints.
"""

from collections.abc import Iterator

from baseline_pages import is_current
from pages import publish, table

from fieldgym.envs.core.registry import entries
from fieldgym.evaluation.bench import measure

WORLDS = 128  # few enough for whole missions to fit into the measurement
THREADS = 2
SECONDS = 10.0


def rows() -> Iterator[list[str]]:
    for entry in filter(is_current, entries()):
        speed = measure(entry.id, "scripted", WORLDS, THREADS, SECONDS)
        yield [
            entry.name,
            f"{speed['steps_per_s']:,.0f}",
            f"{speed['realtime_factor']:,.0f}",
            f"{speed['engine_fraction']:.0%}",
        ]


if __name__ == "__main__":
    publish(
        "docs/speed.md", "tasks", table(["Task", "Steps/s", "x real time", "In MuJoCo"], rows())
    )
