"""The link model over arrays of worlds, for training."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms import channel
from fieldgym.comms.channel import EXTRA_LOSS, NOISE_FLOOR, WINDOW_BYTES, charge, receive
from fieldgym.comms.memory import Memory, require_count, require_room, shaped
from fieldgym.comms.radio import Radio, require_radios
from fieldgym.comms.rf import Signal
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.kernels import helper, kernel

#: For kernels: the outgoing messages and who sends; then an inbox's `messages`, `arrived`, `age`
#: and `rssi`.
Mail = tuple[Floats, Bools, Floats, Bools, Floats, Floats]
# The signal's mean and variance; the windows of traffic; the ticks; the limits; the random streams.
_LinkState = tuple[Floats, Floats, Ints, Ints, Floats, Ints]
# Each radio's ring of messages, its cursors, and the most messages that may wait.
_Queues = tuple[Floats, Ints, Ints]

_SENT, _RECEIVED = range(2)  # a radio's two windows
_HEAD, _TAIL = range(2)  # a queue's two cursors
_BYTES_PER_NUMBER = 4

_limits = functools.lru_cache(maxsize=16)(channel.limits)  # a reset mostly meets the same radios


class BatchLink:
    """Decides which packets arrive, and leaves their content to the caller.

    It drops what exceeds capacity. Call `advance` once in each step, and `transmit` once for each
    kind of packet.

    Args:
        worlds: where it keeps its state: a task's `worlds`, or `Arrays`.
        radios: the settings of each radio of a world.
        dt: the seconds in a step.
    """

    def __init__(self, worlds: Memory, radios: Sequence[Radio], dt: float) -> None:
        count = len(radios)
        require_count("the number of radios", count)
        self._pairs = (worlds.count, count, count)
        require_room(
            f"the links of {count} radios in {worlds.count} world(s)",
            self._pairs,
            "use fewer radios or worlds",
        )
        windows = (count, 2, channel.window_size(dt))
        require_room(
            f"a second's traffic of {count} radios in {worlds.count} world(s), at dt = {dt:g} s,",
            (worlds.count, *windows),
            "raise dt, or use fewer worlds",
        )
        self.radios = tuple(radios)
        self._dt = float(dt)
        limits = self._limits_of(radios)
        self._limits = worlds.array("link_limits", np.shape(limits), fill=limits)
        self._windows = worlds.array("link_windows", windows, np.int64)
        self._ticks = worlds.array("link_ticks", dtype=np.int64)
        self._random = worlds.random.state

    def tune(self, ids: ArrayLike, radios: Sequence[Radio]) -> None:
        """Give some worlds a capacity, noise floor and loss of their own, until their next reset.

        Args:
            ids: the indices of the worlds.
            radios: the settings of each of their radios. Power and gain belong to the signal.
        """
        require_radios(radios, len(self.radios))
        self._limits[np.atleast_1d(ids)] = self._limits_of(radios)

    def advance(self) -> None:
        """Let a step's time pass."""
        self._ticks += 1

    def transmit(self, addressed: ArrayLike, size: int, signal: Signal) -> Floats:
        """Send one packet from each radio that addresses anyone. A radio never hears itself.

        Args:
            addressed: (worlds, sender, receiver), who sends to whom; (worlds, sender, 1) is a
                broadcast.
            size: the bytes that a sender is charged, once, however many receivers it has.
            signal: between all radios, as from an RF model's `batch`.

        Returns:
            (worlds, sender, receiver), the power in dBm with which each packet arrives, or `-inf`.
        """
        channel.check_size(size)
        state = self._state(signal)
        addressed = shaped("addressed", addressed, self._pairs, bool)
        rssi = np.empty(self._pairs)
        _transmit(state, addressed, size, rssi)
        return rssi

    def _limits_of(self, radios: Sequence[Radio]) -> list[channel.Limits]:
        return [_limits(radio, self._dt) for radio in radios]

    def _state(self, signal: Signal) -> _LinkState:
        # By index, since a plain tuple will do for a signal.
        mean = shaped("the signal's mean", signal[0], self._pairs)
        variance = shaped("the signal's variance", signal[1], self._pairs)
        return mean, variance, self._windows, self._ticks, self._limits, self._random


class Inbox:
    """The latest message that each radio has from each other one. The base of the mailboxes.

    Attributes:
        messages: (worlds, receiver, sender, width); zero until one arrives.
        arrived: (worlds, receiver, sender), whether one arrived in the last exchange.
        age: likewise, seconds since the sender handed it over; infinite until one arrives.
        rssi: likewise, its strength; `-inf` until one arrives, and for one that was relayed.
        size: the bytes that a message takes on the air.
    """

    def __init__(
        self, worlds: Memory, radios: int, width: int, dt: float, size: int | None
    ) -> None:
        require_count("the size of a team", radios)
        require_count("width", width, least=0)
        channel.check_dt(dt)
        self.size = _BYTES_PER_NUMBER * width if size is None else size
        channel.check_size(self.size)
        require_room(
            f"the messages of a team of {radios} in {worlds.count} world(s), of width {width},",
            (worlds.count, radios, radios, max(width, 1)),
            "use a smaller team, a smaller width or fewer worlds",
        )
        self.dt = float(dt)
        self.messages = worlds.array("inbox_messages", (radios, radios, width))
        self.arrived = worlds.array("inbox_arrived", (radios, radios), bool)
        self.age = worlds.array("inbox_age", (radios, radios), fill=np.inf)
        self.rssi = worlds.array("inbox_rssi", (radios, radios), fill=-np.inf)

    def begin_exchange(self, messages: ArrayLike, sending: ArrayLike) -> Mail:
        """For a subclass: check what is to be sent, and let the inbox age by a step."""
        worlds, radios, _, width = self.messages.shape
        outgoing = shaped("messages", messages, (worlds, radios, width))
        senders = shaped("sending", sending, (worlds, radios), bool)
        self.age += self.dt
        self.arrived[...] = False
        return outgoing, senders, self.messages, self.arrived, self.age, self.rssi


class Mailbox(Inbox):
    """Radios that broadcast numbers. What exceeds a radio's capacity waits in its queue, if any.

    Args:
        worlds: where it keeps its state: a task's `worlds`, or `Arrays`.
        radios: the settings of each radio of a world.
        width: the numbers in a message.
        dt: the seconds in a step.
        size: the bytes that a message takes on the air; by default 4 a number.
    """

    _oldest_first = False

    def __init__(
        self,
        worlds: Memory,
        radios: Sequence[Radio],
        width: int,
        dt: float,
        size: int | None = None,
    ) -> None:
        count = len(radios)
        super().__init__(worlds, count, width, dt, size)
        self._link = BatchLink(worlds, radios, dt)
        self._queue_limits = np.array([radio.queue for radio in radios])
        longest_queue = self._queue_limits.max()
        # Each sender has a ring of messages. The last column is the tick of the handing over.
        rings = (count, longest_queue + 1, width + 1)
        require_room(
            f"queues of {longest_queue} messages for {count} radios in {worlds.count} world(s)",
            (worlds.count, *rings),
            "lower the radios' queue, or use fewer worlds",
        )
        self._rings = worlds.array("mail_rings", rings)
        self._cursors = worlds.array("mail_cursors", (count, 2), np.int64)

    def tune(self, ids: ArrayLike, radios: Sequence[Radio]) -> None:
        """As `BatchLink.tune`. The `queue` of each of the `radios` must be as it was."""
        require_radios(radios, len(self._queue_limits))
        if [radio.queue for radio in radios] != self._queue_limits.tolist():
            raise InputError(
                "a radio's queue sizes the mailbox, so it cannot differ between worlds"
            )
        self._link.tune(ids, radios)

    def exchange(self, messages: ArrayLike, sending: ArrayLike, signal: Signal) -> None:
        """Run one step.

        Args:
            messages: (worlds, radios, width).
            sending: (worlds, radios), who broadcasts.
            signal: between all radios, as from an RF model's `batch`.
        """
        state = self._link._state(signal)
        relayed = shaped("the signal's relayed flag", Signal(*signal).relayed, self.age.shape, bool)
        mail = self.begin_exchange(messages, sending)
        self._link.advance()
        queues = (self._rings, self._cursors, self._queue_limits)
        _exchange(state, relayed, mail, queues, self.size, self.dt, self._oldest_first)

    def switch_off(self, radios: Bools) -> None:
        """Drop what waits in the queues of some radios, given as a mask of (worlds, radios)."""
        self._cursors[radios, _TAIL] = self._cursors[radios, _HEAD]


class OrderedMailbox(Mailbox):
    """Sends the oldest of all queued messages first, as `Link` does, and so has the same draws.

    A plain `Mailbox` serves one radio after another.
    """

    _oldest_first = True


@helper
def _take_airtime(state: _LinkState, world: int, sender: int, size: int) -> bool:
    """Charge a packet to its sender, if it fits."""
    _, _, windows, ticks, limits, _ = state
    window_bytes = limits[world, sender, WINDOW_BYTES]
    return charge(windows[world, sender, _SENT], ticks[world], size, window_bytes)


@helper
def _attempt(state: _LinkState, world: int, sender: int, receiver: int, size: int) -> float:
    """The power in dBm with which a packet arrives, or `-inf`."""
    means, variances, windows, ticks, limits, random = state
    if sender == receiver:
        return -np.inf
    receiver_limits = (
        limits[world, receiver, WINDOW_BYTES],
        limits[world, receiver, NOISE_FLOOR],
        limits[world, receiver, EXTRA_LOSS],
    )
    mean = means[world, sender, receiver]
    variance = variances[world, sender, receiver]
    window = windows[world, receiver, _RECEIVED]
    return receive(mean, variance, size, window, ticks[world], receiver_limits, random, world)


@kernel
def _transmit(state: _LinkState, addressed: Bools, size: int, rssi: Floats) -> None:
    worlds, radios, _ = rssi.shape
    for world in range(worlds):
        for sender in range(radios):
            has_receiver = False
            for receiver in range(radios):
                has_receiver |= addressed[world, sender, receiver] and sender != receiver
            sends = has_receiver and _take_airtime(state, world, sender, size)
            for receiver in range(radios):
                power = -np.inf
                if sends and addressed[world, sender, receiver]:
                    power = _attempt(state, world, sender, receiver, size)
                rssi[world, sender, receiver] = power


@kernel
def _exchange(
    state: _LinkState,
    relayed: Bools,
    mail: Mail,
    queues: _Queues,
    size: int,
    dt: float,
    oldest_first: bool,
) -> None:
    _, _, _, ticks, _, _ = state
    outgoing, sending, messages, arrived, age, rssi = mail
    rings, cursors, queue_limits = queues
    worlds, radios, width = outgoing.shape
    slots = rings.shape[2]
    handed_over = width  # the column after the message
    for world in range(worlds):
        now = ticks[world]
        oldest = now
        for sender in range(radios):
            head = cursors[world, sender, _HEAD]
            tail = cursors[world, sender, _TAIL]
            if oldest_first and head < tail:
                oldest = min(oldest, int(rings[world, sender, head % slots, handed_over]))
            if sending[world, sender]:
                for column in range(width):
                    rings[world, sender, tail % slots, column] = outgoing[world, sender, column]
                rings[world, sender, tail % slots, handed_over] = now
                cursors[world, sender, _TAIL] += 1

        # In each round, the radios send what was handed to them up to that tick.
        for tick in range(oldest, now + 1):
            for sender in range(radios):
                while cursors[world, sender, _HEAD] < cursors[world, sender, _TAIL]:
                    message = rings[world, sender, cursors[world, sender, _HEAD] % slots]
                    if message[handed_over] > tick or not _take_airtime(state, world, sender, size):
                        break
                    cursors[world, sender, _HEAD] += 1
                    for receiver in range(radios):
                        power = _attempt(state, world, sender, receiver, size)
                        if not power > -np.inf:
                            continue
                        for column in range(width):
                            messages[world, receiver, sender, column] = message[column]
                        arrived[world, receiver, sender] = True
                        age[world, receiver, sender] = (now - message[handed_over]) * dt
                        is_relayed = relayed[world, sender, receiver]
                        rssi[world, receiver, sender] = -np.inf if is_relayed else power

        # A message for which the queue has no room is dropped.
        for sender in range(radios):
            last = cursors[world, sender, _HEAD] + queue_limits[sender]
            cursors[world, sender, _TAIL] = min(cursors[world, sender, _TAIL], last)
