"""The link tester as a live table in a terminal."""

import contextlib
import os
import select
import sys
import time
from collections.abc import Callable, Iterator

from rich import box
from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from fieldgym.comms.scenario import Scenario
from fieldgym.comms.tester import KEYS, LinkTester

_ARROWS = {"\x1b[A": "k", "\x1b[B": "j", "\x1bOA": "k", "\x1bOB": "j", "\xe0H": "k", "\xe0P": "j"}
_HEADINGS = (
    "received",
    "packets",
    "tx\nkbit/s",
    "rx\nkbit/s",
    "latency\nms",
    "rssi\ndBm",
    "Hz",
    "bytes",
)


def table(tester: LinkTester, height: int | None = None) -> Table:
    """Every pair; or with the `height` of a terminal, those that fit around the selected one."""
    rows = list(enumerate(tester.rows()))
    if height is not None:
        room = max(height - 9, 1)
        rows = rows[max(min(tester.selected - room // 2, len(rows) - room), 0) :][:room]
    state = (
        f"{tester.broker.time:.1f} s, burst {tester.burst >> 10} KiB"
        + ", round robin" * tester.round_robin
    )
    shown = Table(title=f"Link test: {state}", box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    shown.add_column("pair", no_wrap=True)
    for heading in _HEADINGS:
        shown.add_column(heading, justify="right", no_wrap=True)
    for number, row in rows:
        share = row["share_received"]
        color = (
            ""
            if share is None
            else "green"
            if share >= 0.9
            else "yellow"
            if share >= 0.5
            else "red"
        )
        shown.add_row(
            f"{row['source']} > {row['destination']}",
            Text(_number(share, ".0%"), color),
            f"{row['received']}/{row['sent']}",
            f"{row['tx_kbps']:.1f}",
            f"{row['rx_kbps']:.1f}",
            _number(row["latency_ms"], ".0f"),
            "relay" if row["relayed"] else _number(row["rssi_dbm"], ".1f"),
            f"{row['rate_hz']:g}" if row["sending"] else "off",
            str(row["size_bytes"]),
            style="reverse" if height is not None and number == tester.selected else "",
        )
    return shown


def run_live(tester: LinkTester, scenario: Scenario, seconds: float) -> None:
    """Run in real time until `q` is pressed or the simulated `seconds` are over."""
    keys = Text(
        "\n" + "   ".join(f"{key}: {use}".replace(" ", "\xa0") for key, use in KEYS.items()), "dim"
    )
    with _keyboard() as typed, Live(auto_refresh=False, screen=True) as live:
        while tester.broker.time < seconds - 1e-9:
            due, pressed = time.monotonic() + scenario.dt, typed()
            for sequence, key in _ARROWS.items():
                pressed = pressed.replace(sequence, key)
            # What is left after an escape is some other special key, whose letters are no commands.
            for key in pressed.partition("\x1b")[0]:
                if key == "q":
                    return
                tester.press(key)
            scenario.step()
            tester.step()
            live.update(Group(table(tester, live.console.height), keys), refresh=True)
            time.sleep(max(due - time.monotonic(), 0.0))


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


@contextlib.contextmanager
def _keyboard() -> Iterator[Callable[[], str]]:
    """A function that returns what was typed since its last call, without waiting."""
    if sys.platform == "win32":
        import msvcrt

        yield lambda: "".join(msvcrt.getwch() for _ in iter(msvcrt.kbhit, False))
    else:
        import termios
        import tty

        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal)
            yield (
                lambda: (
                    os.read(terminal, 256).decode("latin-1")
                    if select.select([terminal], [], [], 0)[0]
                    else ""
                )
            )
        finally:
            termios.tcsetattr(terminal, termios.TCSADRAIN, before)
