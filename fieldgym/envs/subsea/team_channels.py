"""The channels that PlugTeam adds to PlugInsert's and to the link's."""

from collections.abc import Sequence

from fieldgym.envs.core.layout import Channel
from fieldgym.sim.arrays import Floats

SPOTTER_CHANNELS = (
    Channel(
        "spotter_position", 3, "m from the socket's charted place, in the site's axes", bound=20
    ),
    Channel("spotter_heading", 2, "cosine and sine of its heading"),
    Channel("spotter_to_socket", 3, "m to that place, in its own axes", bound=20),
    Channel("spotter_velocity", 6, "m/s and rad/s over the ground, in its own axes", bound=5),
    Channel("in_view", 2, "whether it sees the plug, and the socket"),
    Channel(
        "fix",
        6,
        "the seat's position and rotation in the tool frame; zeros unless both",
        bound=3.2,
    ),
)
#: In -v1, where the chart is off, the spotter steers by this.
SIGHTED = Channel(
    "sighted", 6, "m to the plug, and to the socket, in its own axes; zeros while unseen", bound=20
)


def flight_channel(name: str, speeds: Floats) -> Channel:
    """The action that flies a vehicle, whose `speeds` are three of m/s and one of rad/s."""
    speed, _, _, turn = speeds
    meaning = f"shares of {speed:g} m/s forward, left and up, and {turn:g} rad/s leftward"
    return Channel(name, 4, meaning)


def of_role(role: str, channels: Sequence[Channel]) -> list[Channel]:
    """The same channels, described as those of one role."""
    return [channel._replace(doc=f"{role}: {channel.doc}") for channel in channels]
