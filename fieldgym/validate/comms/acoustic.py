"""The acoustic link against Thorp's published values, the sonar equation and the speed of sound."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from fieldgym import comms
from fieldgym.comms.acoustic import thorp
from fieldgym.validate import Check

_SAMPLES = 4000
_QUIET = comms.Modem(noise_db=0.0)


def checks() -> Iterator[Check]:
    for frequency, expected in {1: 0.069, 10: 1.187, 25: 6.105, 50: 17.467, 100: 34.069}.items():
        yield Check(
            f"acoustic: absorption at {frequency} kHz", thorp(frequency), expected, 5e-4, "dB/km"
        )
    # Gazebo's 2 kW source gives 142.81 dB over a noise of 1 dB at 1 km, without absorption.
    loud = comms.Modem(source_power_w=2000, spreading=2, frequency_khz=10)
    yield Check(
        "acoustic: level of 2 kW at 1 km, 10 kHz", loud.level(1000), 143.81 - 1.187, 5e-3, "dB"
    )

    for reach in (30, 600, 999):
        (got,) = _run({"a": 0, "b": reach}, {0.0: "a"})
        yield Check(
            f"acoustic: delay of 50 B over {reach} m",
            got.received - 0.001,
            reach / 1500 + 0.2,
            1e-3,
            "s",
        )
    yield Check(
        "acoustic: packets beyond the range", len(_run({"a": 0, "b": 1001}, {0.0: "a"})), 0, 0
    )
    places = {"a": -30, "b": 0, "c": 60}
    overlapping = [got.source for got in _run(places, {0.0: "a", 0.1: "c"})]
    yield Check(
        "acoustic: of two that overlap, the first survives", float(overlapping == ["a"]), 1, 0
    )
    yield Check(
        "acoustic: packets of two that take turns", len(_run(places, {0.0: "a", 0.25: "c"})), 2, 0
    )
    yield Check(
        "acoustic: packets heard while sending", len(_run(places, {0.0: "a", 0.1: "b"})), 0, 0
    )

    mailbox, arrived = comms.AcousticMailbox(comms.Arrays(), _QUIET, 2, 8, dt=0.1), 0
    for _ in range(2000):
        mailbox.exchange(0.0, [True, False], [[0, 0], [10, 0]])
        arrived += mailbox.arrived[0, 1, 0]
    yield Check("acoustic: throughput saturates", 8 * 32 * arrived / 200, 2000, 5, "bit/s")

    mailbox = comms.AcousticMailbox(comms.Arrays(_SAMPLES), comms.Modem(), 2, 8, dt=1.0)
    for sending in ([True, False], False):
        mailbox.exchange(0.0, sending, [[0, 0], [540, 0]])
    snr = 170.8 + 10 * math.log10(2) - 15 * math.log10(540) - 6.105 * 0.54 - 118
    share = (1 - 0.5 * math.erfc(math.sqrt(10 ** (snr / 10) / 7))) ** 32
    measured, allowed = (
        float(np.mean(mailbox.arrived[:, 1, 0])),
        4 * math.sqrt(share * (1 - share) / _SAMPLES),
    )
    yield Check(
        f"acoustic: share of {_SAMPLES} packets of 32 B over 540 m", measured, share, allowed
    )


def _run(places: Mapping[str, float], sends: Mapping[float, str]) -> list[comms.Datagram]:
    """What "b" hears in one second of 1 ms ticks, when modems on a line broadcast 50 B at these times."""
    broker = comms.Broker(
        {name: (x, 0) for name, x in places.items()}, comms.AcousticLink(_QUIET), dt=0.001
    )
    clients, got = {name: comms.Client(broker, name) for name in places}, list[comms.Datagram]()
    for name, client in clients.items():
        client.bind(got.append if name == "b" else len)
    for tick in range(1000):
        if sender := sends.get(tick / 1000):
            clients[sender].send(bytes(50))
        broker.step()
    return got
