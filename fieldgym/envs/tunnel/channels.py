"""What a robot of the tunnel search observes and does."""

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.tunnel.briefing import LINK_SIZE, TEAMMATE_SIZE, TEAMMATES, WAY_SIZE
from fieldgym.envs.tunnel.network import TILES
from fieldgym.envs.tunnel.sensors import RAYS

# What one unit of an observation stands for.
TIME_UNIT = 60.0  # s
COST_UNIT = 10.0  # of visibility cost
ATTEMPT_UNIT = 10.0  # attempts
COUNT_UNIT = 5.0  # artifacts

#: The columns of the channel "relays", and the largest value of the second.
CARRIED, RELAY_COST = range(2)
MOST_RELAY_COST = 3
#: The columns of the channel "finds".
FINDS_TO_REPORT, FINDS_SCORED, FINDS_MISSING = range(3)

OBSERVATION = (
    Channel("ranges", RAYS, "lidar, anticlockwise from ahead, as a share of its reach"),
    Channel("velocity", 2, "forward speed / 2 m/s, turn rate / 5 rad/s", bound=2),
    Channel(
        "pose", 4, "estimated x and y from the base in tiles / 8; cosine and sine of the heading"
    ),
    Channel(
        "way_unsearched",
        WAY_SIZE,
        "the next cell's direction (ahead, left) and the way's length in tiles / 10, "
        "on the robot's own map, to the nearest unsearched tile; zeros if it knows none",
        bound=4,
    ),
    Channel(
        "way_unclaimed",
        WAY_SIZE,
        "the same, among tiles to which no teammate was last heard nearer",
        bound=4,
    ),
    Channel("way_base", WAY_SIZE, "the same, to the base station", bound=4),
    Channel(
        "teammates",
        TEAMMATE_SIZE * TEAMMATES,
        "for the two last heard nearest: offset (ahead, left) / (distance + half a tile), "
        "freshness exp(-age / 5 s), and strength (dBm + 100) / 80, which is 0 if relayed; "
        "zeros if never heard",
    ),
    Channel(
        "base_link", LINK_SIZE, "freshness and strength of the last packet from the base station"
    ),
    Channel(
        "relays",
        2,
        "breadcrumbs carried / 12; visibility cost to the nearest known relay / 10",
        bound=MOST_RELAY_COST,
    ),
    Channel(
        "finds",
        3,
        "artifacts / 5, as far as the robot knows: to report, scored, and neither",
        bound=2,
    ),
    Channel(
        "find_error",
        1,
        "standard error of its worst find to report, as a share of the tolerance",
        bound=2,
    ),
    Channel("sighting", 1, "1 if the detector sighted an artifact in this step"),
    Channel("attempts", 1, "attempts left / 10, as far as the robot knows", bound=5),
    Channel("time", 1, "seconds left / 60", bound=10),
)

#: What `observe_map` adds.
MAP = Channel(
    "map", 4 * TILES, "for 6 rows of 8 tiles: open to the east, to the north, searched, relay"
)

ACTION = (
    Channel("drive", 2, "forward speed and leftward turn, sent to the wheels on each side"),
    Channel("share", 1, "above 0: broadcast the robot's position, map and finds to its teammates"),
    Channel("report", 1, "above 0: send the finds that it has to report to the base station"),
    Channel("drop", 1, "above 0: drop a breadcrumb, at most one a second"),
)
