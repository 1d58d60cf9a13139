"""The link tester as a live table in a terminal."""

import contextlib
import os
import select
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rich import box
from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from fieldgym.comms.packets import INSTANT
from fieldgym.comms.scenario import Scenario
from fieldgym.comms.tester import KEYS, LinkTester

_ESCAPE = "\x1b"
# What the up and down arrows send, in a terminal's two modes and on Windows.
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
_OTHER_LINES = 9  # of a terminal, which the title, the headings and the keys take
# Shares of packets from which a link is green, and yellow.
_GOOD_SHARE = 0.9
_FAIR_SHARE = 0.5


def table(tester: LinkTester, height: int | None = None) -> Table:
    """Every pair; or with the `height` of a terminal, those that fit around the selected one."""
    title = f"Link test: {tester.broker.time:.1f} s, burst {tester.burst // 1024} KiB"
    if tester.round_robin:
        title += ", round robin"
    shown = Table(title=title, box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    shown.add_column("pair", no_wrap=True)
    for heading in _HEADINGS:
        shown.add_column(heading, justify="right", no_wrap=True)

    rows = tester.rows()
    if height is None:
        for row in rows:
            shown.add_row(*_cells(row))
        return shown
    room = max(height - _OTHER_LINES, 1)
    centred = tester.selected - room // 2
    first = max(min(centred, len(rows) - room), 0)
    for number, row in enumerate(rows[first : first + room], first):
        shown.add_row(*_cells(row), style="reverse" if number == tester.selected else "")
    return shown


def run_live(tester: LinkTester, scenario: Scenario, seconds: float) -> None:
    """Run in real time until `q` is pressed or the simulated `seconds` are over."""
    hints = [f"{key}: {use}".replace(" ", "\N{NO-BREAK SPACE}") for key, use in KEYS.items()]
    help_line = Text("\n" + "   ".join(hints), "dim")
    with _keyboard() as read_typed, Live(auto_refresh=False, screen=True) as live:
        while tester.broker.time < seconds - INSTANT:
            next_frame = time.monotonic() + scenario.dt
            for key in _commands(read_typed()):
                if key == "q":
                    return
                tester.press(key)
            scenario.step()
            tester.step()
            live.update(Group(table(tester, live.console.height), help_line), refresh=True)
            time.sleep(max(next_frame - time.monotonic(), 0.0))


def _cells(row: Mapping[str, Any]) -> list[Text | str]:
    share = row["share_received"]
    return [
        # As `Text`, so that brackets and colons in an address are not read as markup.
        Text(f"{row['source']} > {row['destination']}"),
        Text(_number(share, ".0%"), _share_color(share)),
        f"{row['received']}/{row['sent']}",
        f"{row['tx_kbps']:.1f}",
        f"{row['rx_kbps']:.1f}",
        _number(row["latency_ms"], ".0f"),
        "relay" if row["relayed"] else _number(row["rssi_dbm"], ".1f"),
        f"{row['rate_hz']:g}" if row["sending"] else "off",
        str(row["size_bytes"]),
    ]


def _share_color(share: float | None) -> str:
    if share is None:
        return ""
    if share >= _GOOD_SHARE:
        return "green"
    if share >= _FAIR_SHARE:
        return "yellow"
    return "red"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _commands(typed: str) -> str:
    """The keys that were pressed, with the arrows as letters."""
    for sequence, key in _ARROWS.items():
        typed = typed.replace(sequence, key)
    # What is left after an escape is some other special key, whose letters are no commands.
    commands, _, _ = typed.partition(_ESCAPE)
    return commands


@contextlib.contextmanager
def _keyboard() -> Iterator[Callable[[], str]]:
    """A function that returns what was typed since its last call, without waiting."""
    if sys.platform == "win32":
        import msvcrt

        def read_console() -> str:
            typed = ""
            while msvcrt.kbhit():
                typed += msvcrt.getwch()
            return typed

        yield read_console
    else:
        import termios
        import tty

        terminal = sys.stdin.fileno()

        def read_terminal() -> str:
            readable, _, _ = select.select([terminal], [], [], 0)
            return os.read(terminal, 256).decode("latin-1") if readable else ""

        settings = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal)
            yield read_terminal
        finally:
            termios.tcsetattr(terminal, termios.TCSADRAIN, settings)
