"""The link model over arrays of worlds, for training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms import channel
from fieldgym.comms.channel import charge, receive
from fieldgym.comms.memory import Memory, shaped
from fieldgym.comms.radio import Radio
from fieldgym.comms.rf import Signal
from fieldgym.sim.kernels import helper, kernel


class BatchLink:
    """Decides which packets arrive, and leaves their content to the caller. It drops what exceeds capacity.

    Call `advance` once in each step of `dt` seconds, and `transmit` once for each kind of packet.
    """

    def __init__(self, worlds: Memory, radios: Sequence[Radio], dt: float) -> None:
        self.radios = tuple(radios)
        self._limits = np.array([channel.limits(radio, dt) for radio in radios])
        self._windows = worlds.array(
            "link_windows", (len(radios), 2, channel.window_size(dt)), np.int64
        )
        self._ticks = worlds.array("link_ticks", dtype=np.int64)
        self._random = worlds.random.state
        self._pairs = (worlds.count, len(radios), len(radios))

    def advance(self) -> None:
        self._ticks += 1

    def transmit(self, addressed: ArrayLike, size: int, signal: Signal) -> np.ndarray:
        """The power in dBm with which each packet arrives, or `-inf`, as (worlds, sender, receiver).

        `addressed` has that shape too, and says who sends to whom; (worlds, sender, 1) broadcasts. A sender
        is charged `size` bytes once, however many receivers it has, and never hears itself.
        """
        channel.check_size(size)
        rssi = np.empty(self._pairs)
        _transmit(
            self._state(signal), shaped("addressed", addressed, self._pairs, bool), size, rssi
        )
        return rssi

    def _state(self, signal: Signal) -> tuple[np.ndarray, ...]:
        mean = shaped("the signal's mean", signal[0], self._pairs)
        variance = shaped("the signal's variance", signal[1], self._pairs)
        return mean, variance, self._windows, self._ticks, self._limits, self._random


class Inbox:
    """The latest message that each radio has from each other one. Arrays are (worlds, receiver, sender).

    Attributes:
        messages: with a last axis of `width` numbers; zero until one arrives.
        arrived: whether one arrived in the last exchange.
        age: seconds since the sender handed it over; infinite until one arrives.
        rssi: its strength; `-inf` until one arrives, and for one that was relayed.
    """

    def __init__(
        self, worlds: Memory, radios: int, width: int, dt: float, size: int | None
    ) -> None:
        self.size = 4 * width if size is None else size
        channel.check_size(self.size)
        self.dt = float(dt)
        self.messages = worlds.array("inbox_messages", (radios, radios, width))
        self.arrived = worlds.array("inbox_arrived", (radios, radios), bool)
        self.age = worlds.array("inbox_age", (radios, radios), fill=np.inf)
        self.rssi = worlds.array("inbox_rssi", (radios, radios), fill=-np.inf)

    def _begin(self, messages: ArrayLike, sending: ArrayLike) -> tuple[np.ndarray, ...]:
        """Check what is to be sent, and let the inbox age by a step."""
        lead = self.age.shape[:2]
        outgoing = shaped("messages", messages, (*lead, self.messages.shape[-1]))
        senders = shaped("sending", sending, lead, bool)
        self.age += self.dt
        self.arrived[...] = False
        return outgoing, senders, self.messages, self.arrived, self.age, self.rssi


class Mailbox(Inbox):
    """Radios that broadcast `width` numbers each, as `size` bytes (by default 4 a number).

    Messages that exceed a radio's capacity wait in its queue, if it has one.
    """

    def __init__(
        self,
        worlds: Memory,
        radios: Sequence[Radio],
        width: int,
        dt: float,
        size: int | None = None,
    ) -> None:
        super().__init__(worlds, len(radios), width, dt, size)
        self._link = BatchLink(worlds, radios, dt)
        self._bounds = np.array([radio.queue for radio in radios])
        # A ring for each sender, whose last column is the tick at which the message was handed over.
        self._rings = worlds.array("mail_rings", (len(radios), self._bounds.max() + 1, width + 1))
        self._cursors = worlds.array("mail_cursors", (len(radios), 2), np.int64)

    def exchange(self, messages: ArrayLike, sending: ArrayLike, signal: Signal) -> None:
        """Run one step. `messages` is (worlds, radios, width) and `sending` is (worlds, radios)."""
        state = self._link._state(signal)
        relayed = shaped("the signal's relayed flag", Signal(*signal).relayed, self.age.shape, bool)
        mail = self._begin(messages, sending)
        self._link.advance()
        _exchange(
            state, relayed, mail, self._rings, self._cursors, self._bounds, self.size, self.dt
        )


@helper
def _attempt(state: Any, w: int, sender: int, receiver: int, size: int) -> float:
    mean, variance, windows, ticks, limits, random = state
    if sender == receiver:
        return -np.inf
    own = (limits[receiver, 0], limits[receiver, 1], limits[receiver, 2])
    power, spread = mean[w, sender, receiver], variance[w, sender, receiver]
    return receive(power, spread, size, windows[w, receiver, 1], ticks[w], own, random, w)


@kernel
def _transmit(state: Any, addressed: Any, size: int, rssi: Any) -> None:
    _, _, windows, ticks, limits, _ = state
    for w in range(len(rssi)):
        for a in range(len(limits)):
            sends = False
            for b in range(len(limits)):
                sends |= addressed[w, a, b] and a != b
            sends = sends and charge(windows[w, a, 0], ticks[w], size, limits[a, 0])
            for b in range(len(limits)):
                rssi[w, a, b] = (
                    _attempt(state, w, a, b, size) if sends and addressed[w, a, b] else -np.inf
                )


@kernel
def _exchange(
    state: Any, relayed: Any, mail: Any, rings: Any, cursors: Any, bounds: Any, size: int, dt: float
) -> None:
    _, _, windows, ticks, limits, _ = state
    outgoing, sending, messages, arrived, age, rssi = mail
    slots, width = rings.shape[2], outgoing.shape[2]
    for w in range(len(sending)):
        for a in range(len(limits)):
            head, tail = cursors[w, a, 0], cursors[w, a, 1]
            if sending[w, a]:
                for k in range(width):
                    rings[w, a, tail % slots, k] = outgoing[w, a, k]
                rings[w, a, tail % slots, width] = ticks[w]
                tail += 1
            while head < tail and charge(windows[w, a, 0], ticks[w], size, limits[a, 0]):
                message = rings[w, a, head % slots]
                head += 1
                for b in range(len(limits)):
                    power = _attempt(state, w, a, b, size)
                    if power > -np.inf:
                        for k in range(width):
                            messages[w, b, a, k] = message[k]
                        arrived[w, b, a], age[w, b, a] = True, (ticks[w] - message[width]) * dt
                        rssi[w, b, a] = -np.inf if relayed[w, a, b] else power
            cursors[w, a, 0], cursors[w, a, 1] = head, min(tail, head + bounds[a])
