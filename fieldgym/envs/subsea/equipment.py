"""What a job at the site makes of a robot's and a connector's description.

Tasks and scripted policies ask this and the descriptions, and name no number of either themselves.
All of it is public: a policy may read it. The proportions are assumed.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fieldgym.robots.connectors import Connector, Kind, load_connector
from fieldgym.robots.subsea import Robot, load_robot
from fieldgym.robots.subsea.report import WORK_PITCH
from fieldgym.sim.arrays import Floats

#: A full action on every robot: m/s along and rad/s about the tool's axes.
TOOL_SPEED = np.array([0.1, 0.1, 0.1, 0.2, 0.2, 0.2])
#: The pitch of a tool that takes a plug from a shelf, in rad.
STRAIGHT_DOWN = math.pi / 2

_DRAWN_IN = (0.005, 0.0, 0.0)  # m by which the wrist cruises short of its posture
_PLAY = 0.1  # share of the reach
_MARKER_PER_MOUTH = 3.1  # a marker's side over the radius of its socket's opening

# As shares of the jaws' way from a bar to open, and from shut to the bar.
_COMMITTED = 0.845
_RELEASED = 0.69
_EMPTY = 0.55
_FIRM = 0.18  # share of the gripper's force
_SLACK = 5 / 6  # share of its effort

# A connector whose file gives no ratings bears these multiples of its mating force: as it is, times
# the plug's travel in its socket, and times its radius.
_SIDE_RATING = 1.25
_BENDING_RATING = 2.8
_TWIST_RATING = 2.0
_LEAST_RATED_FORCE = 20.0  # N, which stands in for a lower mating force
_ARM_RATING = 0.8  # share of a joint's effort, which leaves it the rest to bear its own arm


class Loads(NamedTuple):
    """N across a plug's axis, and N m at its nose: across that axis, and about it."""

    side_force: float
    bending: float
    twist: float


@dataclasses.dataclass(frozen=True)
class Grasp:
    """The jaws on a plug's bar. Positions and efforts are the driven joint's.

    Attributes:
        pad_length: m of a pad along the tool's axis.
        closing: the position below which the jaws are committed to a grasp.
        released: that above which opening jaws no longer guide the tool.
        empty: that below which they have shut on nothing.
        firm_force: N on each jaw, from which a plug counts as held.
        slack_effort: the closing effort below which the jaws have begun to let go.
    """

    pad_length: float
    closing: float
    released: float
    empty: float
    firm_force: float
    slack_effort: float

    @classmethod
    def of(cls, robot: Robot, thickness: float) -> Self:
        """For a bar of this many m."""
        gripper = robot.gripper
        half_length, _, _ = robot.spec().geom(gripper.pads[0]).size
        shut, _ = gripper.range
        on_bar = gripper.position_on(thickness)
        return cls(
            pad_length=2 * half_length,
            closing=on_bar + _COMMITTED * (gripper.open - on_bar),
            released=on_bar + _RELEASED * (gripper.open - on_bar),
            empty=shut + _EMPTY * (on_bar - shut),
            firm_force=round(_FIRM * gripper.force, 0),
            slack_effort=_SLACK * gripper.effort,
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Equipment:
    """A robot and a connector. Derived lengths are rounded, so that processors agree on them."""

    robot: Robot
    connector: Connector

    @classmethod
    def load(cls, robot: str, connector: str) -> Self:
        """Each is a shipped name or a TOML file."""
        return cls(load_robot(robot), load_connector(connector))

    @property
    def work_posture(self) -> Floats:
        """(joints,), half way through an insertion: the tool points along the sockets' axis."""
        return self.robot.posture(WORK_PITCH)

    @property
    def cruise_posture(self) -> Floats:
        """(joints,), for flying and for work at the shelf: the tool points down."""
        return self.robot.posture(STRAIGHT_DOWN)

    @functools.cached_property
    def cruise_wrist(self) -> Floats:
        """(3,), m from the arm's mount to where its wrist rests while the vehicle flies."""
        from_mount = self.robot.wrist_position(self.cruise_posture) - self.robot.arm.mount
        return (from_mount - _DRAWN_IN).round(3)

    @property
    def arm_play(self) -> float:
        """m that the wrist may stray from there, before the vehicle has to move."""
        return round(_PLAY * self.robot.reach, 2)

    @functools.cached_property
    def grasp(self) -> Grasp:
        """The jaws on the connector's handle."""
        return Grasp.of(self.robot, self.gripped_thickness(self.connector.male))

    @property
    def marker_size(self) -> float:
        """m, the side of the square marker around a socket. Its corners just clear the flange."""
        kind = self.connector.male
        return round(_MARKER_PER_MOUTH * (kind.radius + kind.accepted_offset), 3)

    @functools.cached_property
    def ratings(self) -> Loads:
        """The most that both the connector and the arm bear, to two digits."""
        lower = np.minimum(self._connector_ratings(), self._arm_ratings())
        return Loads(*(float(f"{load:.2g}") for load in lower))

    def _connector_ratings(self) -> Loads:
        kind = self.connector.male
        given = self.connector.description.ratings
        force = max(self.connector.latch.mating_force, _LEAST_RATED_FORCE)
        return Loads(
            given.side_force or _SIDE_RATING * force,
            given.bending or _BENDING_RATING * force * abs(kind.travel),
            given.twist or _TWIST_RATING * force * kind.radius,
        )

    def _arm_ratings(self) -> Loads:
        """Each load by itself, from its worst side, on a held plug in the work posture."""
        kind = self.connector.male
        (twists,) = self.robot.chain.jacobian(self.work_posture[None])
        at_grip, spin = np.hsplit(twists, 2)
        at_nose = at_grip + np.cross(spin, (kind.bar - kind.nose, 0, 0))
        # The effort of each joint, for one N or N m.
        levers = (np.hypot(*at_nose.T[1:]), np.hypot(*spin.T[1:]), np.abs(spin[:, 0]))
        rated = _ARM_RATING * self.robot.arm.efforts
        return Loads(*(1 / max((lever / rated).max(), 1e-9) for lever in levers))

    def gripped_thickness(self, kind: Kind) -> float:
        """m between the jaws on a plug's bar. If that is too thick for them, `concerns` says so."""
        return min(kind.bar_thickness, self.robot.gripper.opening)


class PlugLengths:
    """The `nose`, `bar` and `seat` of some kinds of plug, each an array (plugs,) in m."""

    def __init__(self, kinds: Sequence[Kind]) -> None:
        self.nose = np.array([kind.nose for kind in kinds])
        self.bar = np.array([kind.bar for kind in kinds])
        self.seat = np.array([kind.seat for kind in kinds])
