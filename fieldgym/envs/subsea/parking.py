"""Where a vehicle holds station for an insertion, and how its arm then holds the plug."""

from typing import NamedTuple

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.rov import Rov
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

# Shares of the way from the start to the seat at which the arm may be in its work posture. They are
# tried in turn, from the middle on, until the seat is within reach.
_OTHER_SHARES = (0.65, 0.8, 0.35, 1.0)
_REACHED = 0.005  # m of the tool


class Parked(NamedTuple):
    """A start for each row.

    Attributes:
        position: (rows, 3), m, of a level hull that faces the panel.
        joints: (rows, joints), which put the tool at the start.
    """

    position: Floats
    joints: Floats


class Parking:
    """Places a robot that holds a plug.

    Args:
        rov: the robot, bound, with its tool point at the plug's nose.
        equipment: its description and the connector's.
        seat: the tool's pose at the site when the plug is mated, as one row.
    """

    def __init__(self, rov: Rov, equipment: Equipment, seat: Pose) -> None:
        kind = equipment.connector.male
        self._rov = rov
        self._arm = equipment.robot.arm
        self._posture = equipment.work_posture
        self._seat = seat
        # A file that lists its postures has chosen how its arm works.
        self._shares = () if equipment.robot.description.arm.postures else _OTHER_SHARES
        self._wrist_to_nose = self._arm.wrist_to_grip + kind.bar - kind.nose
        wrist_on_arm = self._wrist(rov.tool_on_arm(self._posture[None]))
        self._reach = rotations.rotate(site.FACING_PANEL, wrist_on_arm)

    def park(self, start: Pose) -> Parked:
        """For some poses of the tool at the site."""
        first = self._wrist(start)
        last = self._wrist(self._seat)
        parked = self._with_wrist_at(start, (first + last) / 2)
        for share in self._shares:
            stranded = ~self.reaches_seat(parked)
            if not stranded.any():
                break
            other = self._with_wrist_at(start, first + share * (last - first))
            better = stranded & self.reaches_seat(other)
            for chosen, candidate in zip(parked, other, strict=True):
                chosen[better] = candidate[better]
        return parked

    def _with_wrist_at(self, start: Pose, wrist: Floats) -> Parked:
        """Park so that the arm is in its work posture when its wrist is here, at the site."""
        rov = self._rov
        wanted = start.relative_to(Pose(wrist - self._reach, site.FACING_PANEL))
        joints = rov.arm.solve(wanted.to_array(), self._posture)

        # Where the joints fall short of that, the vehicle makes up the difference.
        tool_on_vehicle = self._arm.mount + rov.tool_on_arm(joints).position
        position = start.position - rotations.rotate(site.FACING_PANEL, tool_on_vehicle)
        return Parked(position, joints)

    def reaches_seat(self, parked: Parked) -> Bools:
        """(rows,): whether the tool can get to the seat."""
        if self._arm.whole_body:
            return np.ones(len(parked.joints), bool)
        rov = self._rov
        arm_base = Pose(parked.position, site.FACING_PANEL).shifted(self._arm.mount)
        seat = self._seat.relative_to(arm_base)
        nearest = rov.tool_on_arm(rov.arm.solve(seat.to_array(), parked.joints))
        nose_miss = rotations.length(nearest.position - seat.position)
        wrist_miss = rotations.length(self._wrist(nearest) - self._wrist(seat))
        return np.maximum(nose_miss, wrist_miss) < _REACHED

    def _wrist(self, tool: Pose) -> Floats:
        return tool.apply((-self._wrist_to_nose, 0.0, 0.0))
