"""Progress on standard error: bars in a terminal, and a line now and then in a log."""

import contextlib
import datetime
import sys
import time
from collections.abc import Callable, Iterator

#: Is told a phase's name, how much of it is done, its size, and a remark.
Tell = Callable[[str, int, int, str], None]

_LOG_SECONDS = 15.0
_BAR_WIDTH = 24  # characters


@contextlib.contextmanager
def progress() -> Iterator[Tell]:
    """A function to tell of progress, for as long as the block lasts."""
    from rich.console import Console

    if Console(stderr=True).is_terminal:
        with contextlib.closing(_Bars()) as bars:
            yield bars.tell
    else:
        yield _Log().tell


class _Bars:
    """A bar for each phase. Nothing is drawn until the first is told of."""

    def __init__(self) -> None:
        from rich import progress as rich
        from rich.console import Console

        self._bars = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(_BAR_WIDTH),
            rich.MofNCompleteColumn(),
            rich.TimeElapsedColumn(),
            rich.TimeRemainingColumn(),
            rich.TextColumn("{task.fields[remark]}", markup=False),
            console=Console(stderr=True),
            refresh_per_second=4,
        )
        self._phases: dict[str, rich.TaskID] = {}

    def tell(self, phase: str, done: int, total: int, remark: str) -> None:
        if phase not in self._phases:
            self._bars.start()
            self._phases[phase] = self._bars.add_task(phase, remark=remark, completed=done)
        self._bars.update(self._phases[phase], completed=done, total=total, remark=remark)

    def close(self) -> None:
        if self._phases:
            self._bars.stop()


class _Log:
    """A line now and then. The time left is by the pace of its phase so far."""

    def __init__(self) -> None:
        self._written_at = time.monotonic()
        self._beginnings: dict[str, tuple[float, int]] = {}

    def tell(self, phase: str, done: int, total: int, remark: str) -> None:
        now = time.monotonic()
        began_at, done_before = self._beginnings.setdefault(phase, (now, done))
        if now - self._written_at <= _LOG_SECONDS:
            return
        line = f"{phase} {done:,}/{total:,} {remark}".rstrip()
        if done_before < done < total:
            seconds = (now - began_at) * (total - done) / (done - done_before)
            line += f" ({datetime.timedelta(seconds=round(seconds))} left)"
        print(line, file=sys.stderr, flush=True)
        self._written_at = now
