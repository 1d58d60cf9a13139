"""What the executive is given of each step."""

from typing import NamedTuple

from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose


class Senses(NamedTuple):
    """The robot's readings, over worlds. Poses are at the site, as its navigation has them.

    Attributes:
        hull: the vehicle's pose.
        twist: (worlds, 6), its m/s in the site's axes, and its rad/s in its own.
        level: the hull's frame without its tilt.
        heading: rad by which it is turned from facing along -x.
        tool: the point between the jaws.
        load: (worlds, 6), the wrist's reading: N, and N m about the tool point.
        most_push, most_side_force: N at which an insertion is to be broken off.
        jaws: the position of their driven joint.
        squeezing: whether they close with nearly their whole effort.
        locked: (worlds, sockets), whether each socket reports a plug that is fully home.
    """

    hull: Pose
    twist: Floats
    level: Pose
    heading: Floats
    tool: Pose
    load: Floats
    most_push: Floats
    most_side_force: Floats
    jaws: Floats
    squeezing: Bools
    locked: Bools
