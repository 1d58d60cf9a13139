"""What the agent of a -v1 mission task is told. None of it depends on the site's layout."""

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.subsea.base import NEAR
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.envs.subsea.job_channels import FAIRLY_NEAR, jaws_channel
from fieldgym.envs.subsea.planning.steps import MAX_STEPS, VERBS

#: m, beyond which `route` only gives the direction.
ROUTE_AHEAD = 1.0

ORDER_CHANNELS = (
    Channel("step", len(VERBS), "one-hot, the mission's step: " + ", ".join(VERBS)),
    Channel(
        "skill",
        len(Skill),
        "one-hot, what that needs now: " + ", ".join(skill.name.lower() for skill in Skill),
    ),
    Channel("skill_time", 1, "s since that skill began", bound=30),
    Channel("target_position", 3, "m to where it needs the tool, in the tool frame", bound=3),
    Channel("target_near", 6, f"tanh of that over {NEAR} m, and over {FAIRLY_NEAR} m"),
    Channel(
        "target_rotation", 3, "rad, the turn that the tool needs, as a rotation vector", bound=3.2
    ),
    Channel(
        "route",
        4,
        f"how the vehicle should move: up to {ROUTE_AHEAD:g} m forward, left and up, and rad",
        bound=3.2,
    ),
    Channel("fix_age", 1, "s since the camera saw the plug or the socket; else 0", bound=10),
)


def hand_channels(jaw_effort: float, action_size: int) -> tuple[Channel, ...]:
    """What the robot knows of its tool and its plug. Its jaws close with up to `jaw_effort`."""
    return (
        Channel(
            "drift",
            6,
            "m/s and rad/s at which the vehicle's own motion carries the tool, in the tool frame",
            bound=5,
        ),
        jaws_channel(jaw_effort),
        Channel("held", 1, "1 while the robot believes that it holds a plug"),
        Channel("locked", 1, "1 while the step's socket reports a plug that is fully home"),
        Channel("nose", 3, "m from the tool point to the held plug's nose, as estimated; else 0"),
        Channel("last_action", action_size, "the action before this observation"),
        Channel("plug", 1, "the held plug, or the step's, counted from 0", bound=8),
        Channel("own_policy", 1, "the step's number if it names a policy; else 0", bound=MAX_STEPS),
    )
