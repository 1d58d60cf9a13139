"""Progress on standard error: bars in a terminal, and a line now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_LOG_SECONDS = 15.0


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str, int, int, str], None]]:
    """A function to be told a phase's name, how much of it is done, its size, and a remark."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.BarColumn(24),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        rich.TimeRemainingColumn(),
    )
    bars = rich.Progress(
        "{task.description}",
        *columns,
        "{task.fields[remark]}",
        console=console,
        refresh_per_second=4,
    )
    phases: dict[str, rich.TaskID] = {}
    logged = time.monotonic()

    def report(phase: str, done: int, total: int, remark: str) -> None:
        nonlocal logged
        if console.is_terminal:
            if phase not in phases:
                bars.start()
                phases[phase] = bars.add_task(phase, remark=remark, completed=done)
            bars.update(phases[phase], completed=done, total=total, remark=remark)
        elif time.monotonic() - logged > _LOG_SECONDS:
            print(f"{phase} {done:,}/{total:,} {remark}", file=sys.stderr, flush=True)
            logged = time.monotonic()

    try:
        yield report
    finally:
        if phases:
            bars.stop()
