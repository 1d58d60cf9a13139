"""The acoustic link between PlugTeam's two vehicles, and their rations of packets."""

import math

import numpy as np

from fieldgym.comms import AcousticMailbox
from fieldgym.envs.core.layout import Channel
from fieldgym.envs.subsea.team_config import LinkConfig
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.worlds import Worlds

ROLES = ("worker", "spotter")
WORKER, SPOTTER = range(len(ROLES))
#: s at which the channels that count time since a packet saturate.
LONG_AGO = 3.0
_MESSAGE_SIZE = 6  # a position and a rotation vector

CHANNELS = (
    Channel(
        "modem",
        3,
        f"1 if it is free; share of packets left; time since it sent / {LONG_AGO:g} s",
    ),
    Channel(
        "heard",
        3,
        f"1 if a packet ever arrived; 1 if in this step; the latest's age / {LONG_AGO:g} s",
    ),
    Channel(
        "message",
        _MESSAGE_SIZE,
        "the latest packet from the other vehicle, as it was sent",
        bound=3.2,
    ),
)


class TeamLink:
    """Both vehicles' modems. Each array below is (worlds, roles).

    Attributes:
        sending: whether the vehicle sent a packet in this step.
        sent: how many it has sent in the episode.
        received: how many have reached it.
        since_sent: s since it last sent one.
        airtime: s that a packet takes to send.
        longest_flight: the most agent steps that a packet can be under way.
    """

    def __init__(self, worlds: Worlds, config: LinkConfig, dt: float) -> None:
        roles = len(ROLES)
        modem = config.modem
        self._dt = dt
        self._mailbox = AcousticMailbox(worlds, modem, roles, _MESSAGE_SIZE, dt, config.size)
        self.sending = worlds.array("sending", (roles,), bool)
        self.sent = worlds.array("sent", (roles,), np.int64)
        self.received = worlds.array("received", (roles,), np.int64)
        self.since_sent = worlds.array("since_sent", (roles,), fill=np.inf)
        self.airtime = modem.airtime(config.size)
        longest_travel = modem.max_range_m / modem.sound_speed
        self.longest_flight = math.ceil((self.airtime + longest_travel) / dt)

    def start(self, ids: Ints, config: LinkConfig) -> None:
        """Give the modems of some worlds their episode's settings."""
        self._mailbox.tune(ids, config.modem)

    def exchange(self, messages: Floats, wanted: Bools, positions: Floats, ration: Floats) -> None:
        """Send what may be sent, and deliver what is due.

        Args:
            messages: (worlds, roles, 6), what each vehicle has to say.
            wanted: (worlds, roles), whether it wants to.
            positions: (worlds, roles, 3), m at the site.
            ration: (worlds,), the packets that each vehicle may send in the episode.
        """
        self.sending[...] = wanted & self._mailbox.ready & (self.sent < ration[:, None])
        self._mailbox.exchange(messages, self.sending, np.nan_to_num(positions))
        self.sent += self.sending
        self.received += self.arrived()
        self.since_sent[...] = np.where(self.sending, 0.0, self.since_sent + self._dt)

    def arrived(self) -> Bools:
        """(worlds, roles): whether a packet reached each vehicle in this step."""
        return _from_other(self._mailbox.arrived)

    def messages(self) -> Floats:
        """(worlds, roles, 6): the latest packet that each has received."""
        return _from_other(self._mailbox.messages)

    def age(self) -> Floats:
        """(worlds, roles): s since that packet was sent, or infinity if there is none."""
        return _from_other(self._mailbox.age)

    def observe(self, ration: Floats | Ints) -> dict[str, Floats]:
        """The values of `CHANNELS`, given each world's ration of packets."""
        packets = ration[:, None]
        share_left = (1 - self.sent / np.maximum(packets, 1)) * (packets > 0)
        waited = np.minimum(self.since_sent / LONG_AGO, 1)
        age = self.age()
        staleness = np.minimum(age / LONG_AGO, 1)
        return {
            "modem": np.stack([self._mailbox.ready, share_left, waited], axis=2),
            "heard": np.stack([age < np.inf, self.arrived(), staleness], axis=2),
            "message": self.messages(),
        }


def _from_other(inbox: np.ndarray) -> np.ndarray:
    """(worlds, receiver, ...) from an inbox's (worlds, receiver, sender, ...)."""
    return inbox[:, (WORKER, SPOTTER), (SPOTTER, WORKER)]
