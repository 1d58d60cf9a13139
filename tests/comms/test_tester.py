import pytest
from rich.console import Console

from fieldgym import comms
from fieldgym.comms import console
from fieldgym.comms.tester import LinkTester


def rows_after(keys, steps=100, **radio):
    broker = comms.Broker(
        {"a": (0, 0), "b": (1, 0), "far": (99, 0)}, comms.Link(comms.RangeOnly()), radio
    )
    tester = LinkTester(broker, ["a", "b", "far"])
    for key in keys:
        tester.press(key)
    for _ in range(steps):
        tester.step()
    return tester, tester.rows()


def test_rates_are_what_was_sent_and_a_dead_link_shows_nothing():
    _, (near, far, _) = rows_after("")
    measured = [
        near[name]
        for name in ("sent", "share_received", "tx_kbps", "rx_kbps", "latency_ms", "rssi_dbm")
    ]
    assert measured == pytest.approx([50, 1, 5 * 1024 * 8e-3, 5 * 1024 * 8e-3, 100, 27])
    assert [far[name] for name in ("sent", "received", "rx_kbps", "latency_ms", "rssi_dbm")] == [
        50,
        0,
        0,
        None,
        None,
    ]


def test_keys_change_the_selected_pair():
    tester, rows = rows_after("+]j-[js")
    assert [(row["sent"], row["size_bytes"]) for row in rows] == [(100, 1500), (20, 512), (0, 1024)]
    tester.press("R")
    assert [row["sent"] for row in tester.rows()] == [0, 0, 0]
    assert [row["sent"] for row in rows_after("g", steps=60)[1]] == [5, 5, 5]


def test_a_burst_is_dropped_at_capacity_or_waits_in_a_queue():
    dropped, queued = (rows_after("SB", capacity_bps=1e6, queue=queue)[1][0] for queue in (0, 1000))
    assert (dropped["sent"], dropped["received"]) == (
        700,
        84,
    )  # 83 of 1500 B, and the short last one
    assert (queued["received"], queued["latency_ms"] > 7000) == (700, True)


def test_addresses_stay_text_in_the_table():
    names = ["[/bold]$x$", "=[red]:smile:"]
    tester = LinkTester(comms.Broker(dict.fromkeys(names, (0, 0))), names)
    terminal = Console(width=120, record=True)
    terminal.print(console.table(tester))
    assert " > ".join(names) in terminal.export_text()
