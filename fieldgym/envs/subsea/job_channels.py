"""What the agent of a mission task observes, and how it flies the vehicle and works the jaws."""

from collections.abc import Sequence

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.subsea.base import NEAR

#: m, the scale of the coarser half of `target_near`.
FAIRLY_NEAR = 10 * NEAR


def goal_channels(plugs: Sequence[str], places: Sequence[str]) -> tuple[Channel, ...]:
    """The present goal, and the way to where it needs the tool."""
    return (
        Channel("goal_plug", len(plugs), "one-hot: " + ", ".join(plugs)),
        Channel("goal_place", len(places), "one-hot: " + ", ".join(places)),
        Channel(
            "goal_state",
            3,
            "whether that plug is held, is joined or fixed in a socket, and is fixed",
        ),
        Channel(
            "target_position",
            3,
            "m to where the tool is next needed, in the tool frame",
            bound=30,
        ),
        Channel("target_near", 6, f"tanh of that over {NEAR} m, and over {FAIRLY_NEAR} m"),
        Channel(
            "target_rotation",
            3,
            "rad, the turn that the tool needs there, as a rotation vector",
            bound=3.2,
        ),
        Channel(
            "target_level", 3, "m to that place from the vehicle, in the level frame", bound=30
        ),
        Channel("tool_level", 3, "m to the tool from the vehicle, in the level frame", bound=5),
    )


def jaws_channel(effort: float) -> Channel:
    """What a gripper reports, whose greatest `effort` is in N m or N."""
    meaning = "rad open, and N m of closing effort; m and N if a slide drives them"
    return Channel("jaws", 2, meaning, bound=max(100, effort))


def scene_channels(
    plugs: Sequence[str], sockets: Sequence[str], jaw_effort: float
) -> tuple[Channel, ...]:
    """Where everything is at the site, and what holds the plugs with up to `jaw_effort`."""
    return (
        Channel(
            "vehicle_pose",
            4,
            "m of x, y and z at the site, and rad of heading away from facing the panel",
            bound=50,
        ),
        Channel("tool_pose", 7, "the tool's position and quaternion at the site", bound=50),
        jaws_channel(jaw_effort),
        Channel(
            "plug_poses",
            7 * len(plugs),
            "each plug's estimated position and quaternion at the site",
            bound=50,
        ),
        Channel("socket_poses", 7 * len(sockets), "likewise for " + ", ".join(sockets), bound=50),
        Channel("held", len(plugs), "1 for a plug that both jaws press on"),
        Channel("latches", len(sockets), "each socket's state: 0 free, 1 joined, 2 fixed", bound=2),
    )


def flight_and_jaw_channels(speed: float, turn: float, jaw_speed: float) -> tuple[Channel, ...]:
    """The actions that follow the arm's, given what a full one is in m/s, rad/s and rad/s."""
    return (
        Channel(
            "vehicle_velocity",
            4,
            f"shares of {speed:g} m/s forward, left and up, and of {turn:g} rad/s to the left",
        ),
        Channel("jaws", 1, f"share of {jaw_speed:g} rad/s (m/s of a slide); positive opens"),
    )
