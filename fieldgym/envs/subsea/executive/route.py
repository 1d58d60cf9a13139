"""The way from one place of work to the next: up, across over all that is in between, and down.

The margins are assumed.
"""

import itertools
import math
from typing import NamedTuple

import mujoco
import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import STRAIGHT_DOWN, Equipment
from fieldgym.envs.subsea.executive.senses import Senses
from fieldgym.envs.subsea.worksite import PANEL, Worksite
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

_HOVER = 0.26  # m, from which a wrist's camera sees past the fingers and a plug
_AMPLE_REACH = 1.0  # m, below which an arm that works by itself hovers nearer in proportion
_SIDE_ROOM = 0.25  # m kept beside what it passes
_HEAD_ROOM = 0.22  # m kept above that, which covers the error in depth
_SAMPLES = 24  # along a leg
_HULL_PROBES = 5  # along each side of the hull's underside
_NEARBY = (0.15, 0.4)  # m over the ground, between which the way over the top takes over
_LIFTED = (-0.2, -0.07)  # m from the cruising height, between which it begins to cross
_HANDOVER = (0.08, 0.25)  # m from a goal, over which flight joins in whole-body control
_ARM_TURN = 0.1  # rad of the vehicle's heading that the arm makes up for


class Aim(NamedTuple):
    """Where the robot is wanted now, over worlds.

    Attributes:
        tool: the tool's pose at the site.
        flight: (worlds, 4), how far the vehicle should move: m forward, left and up, and rad.
    """

    tool: Pose
    flight: Floats


class Route:
    """Plans for one robot at one site.

    A place is the index of a socket, then of a plug's home, and last open water.

    Attributes:
        hover: m before the work: from a nose to a socket's mouth or a shelf, or from tool to bar.
        postures: (places, joints), in which the arm works at each.
        tools: the tool's pose on the hull in those postures.
        headings: (places,), rad, of the vehicle there.
    """

    def __init__(self, model: mujoco.MjModel, worksite: Worksite, equipment: Equipment) -> None:
        robot = equipment.robot
        self.is_whole_body = robot.arm.whole_body
        self.play = equipment.arm_play
        self.hover = _HOVER * (1 if self.is_whole_body else min(robot.reach / _AMPLE_REACH, 1))
        pitches = [socket.elevation for socket in worksite.sockets]
        pitches += [STRAIGHT_DOWN] * (len(worksite.plugs) + 1)
        self.postures = np.array([robot.posture(pitch) for pitch in pitches])
        self.tools = Pose.from_array(robot.chain.tool_pose(self.postures))
        headings = [socket.heading for socket in worksite.sockets]
        self.headings = np.array([*headings, *(plug.heading for plug in worksite.plugs), 0.0])
        self.open_water = len(pitches) - 1

        self._plug_length = max(plug.kind.bar - plug.kind.nose for plug in worksite.plugs)
        self._lows, self._highs = self._envelopes(model, worksite)
        length, width, height = robot.size
        along = np.linspace(robot.bow - length, robot.bow, _HULL_PROBES)
        across = np.linspace(-width / 2, width / 2, _HULL_PROBES)
        self._underside = np.array(list(itertools.product(along, across, [-height / 2])))

    def station(self, place: Ints, heading: Floats, tool: Floats, senses: Senses) -> Floats:
        """(worlds, 3): where the vehicle must be for its arm to have the tool at some positions."""
        if self.is_whole_body:  # its arm has a posture of its own choice
            return senses.level.position + tool - senses.tool.position
        return tool - rotations.rotate(site.level_attitude(heading), self.tools.position[place])

    def cruising_height(
        self, start: Pose, station: Floats, turn: float, tool: Floats, place: int
    ) -> float:
        """m of the vehicle, at which it and any plug pass over all that lies on one leg.

        Args:
            start: its level frame now.
            station: (3,), where it is going.
            turn: rad by which its heading will change.
            tool: (3,), where the tool is at the site now.
            place: where it will work.
        """
        tools = np.array([start.locate(tool), self.tools.position[place]])
        probes = np.vstack([self._underside, tools - (0, 0, self._plug_length)])
        shares = np.linspace(0, 1, _SAMPLES)[:, None]
        positions = start.position + shares * (station - start.position)
        turned = rotations.from_rotvec(shares * turn * site.Z_AXIS)
        frames = Pose(positions[:, None], rotations.multiply(turned, start.attitude)[:, None])
        points = frames.apply(probes)[:, :, None, :2]  # over samples, probes and envelopes

        is_over = (points > self._lows[:, :2] - _SIDE_ROOM) & (
            points < self._highs[:, :2] + _SIDE_ROOM
        )
        tops = np.where(is_over.all(axis=-1), self._highs[:, 2], 0.0).max(axis=(0, 2))
        return max((tops + _HEAD_ROOM - probes[:, 2]).max(), station[2])

    def travel(
        self, senses: Senses, goal: Pose, station: Floats, heading: Floats, cruise: Floats
    ) -> Aim:
        """The next point on the way.

        Args:
            senses: where the robot is.
            goal: where the tool is going, over worlds.
            station: (worlds, 3), where the vehicle is going.
            heading: (worlds,), rad that it will have there.
            cruise: (worlds,), from `cruising_height`.
        """
        vehicle = senses.level.position
        gap = station - vehicle
        turn = wrapped(heading - senses.heading)
        swing = np.abs(turn) * rotations.length((senses.tool.position - vehicle)[:, :2])
        # Each of these is a share from 0 to 1.
        far = np.interp(rotations.length(gap[:, :2]) + swing, _NEARBY, (0, 1))
        lifted = np.interp(vehicle[:, 2] - cruise, _LIFTED, (0, 1))
        free = 1 - far * (1 - lifted)

        climb = gap[:, 2] + far * np.maximum(cruise - station[:, 2], 0)
        way = np.column_stack([gap[:, :2] * free[:, None] ** 2, climb])
        flight = np.column_stack([rotations.unrotate(senses.level.attitude, way), turn * free])
        if self.is_whole_body:
            reachable = Pose(senses.tool.position + capped(way, self.play), goal.attitude)
            flight *= np.interp(rotations.length(way), _HANDOVER, (0, 1))[:, None]
        else:
            # The arm takes up its posture, and goes as far ahead of the vehicle as it has play.
            ahead = senses.heading + np.clip(turn, -_ARM_TURN, _ARM_TURN)
            carrier = Pose(vehicle + capped(way, self.play), site.level_attitude(ahead))
            reachable = carrier @ goal.relative_to(Pose(station, site.level_attitude(heading)))
        return Aim(_part_way(senses.tool, reachable, free), flight)

    def work(self, senses: Senses, goal: Pose, place: Ints) -> Aim:
        """The arm goes for the goal, and the vehicle follows only once the arm has no more play."""
        gap = self.station(place, senses.heading, senses.tool.position, senses)
        gap -= senses.level.position
        # It never moves against the work, as it would if it closed up while the arm withdraws.
        helps = (gap * (goal.position - senses.tool.position)).sum(axis=1, keepdims=True) > 0
        way = rotations.unrotate(senses.level.attitude, gap - capped(gap, self.play)) * helps
        return Aim(goal, np.column_stack([way, np.zeros(len(way))]))

    def _envelopes(self, model: mujoco.MjModel, worksite: Worksite) -> tuple[Floats, Floats]:
        """The corners of upright boxes around all that is solid, and around each plug's places."""
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        sockets = [model.body(name).id for name in worksite.socket_names]
        is_fixed = model.body_rootid[model.geom_bodyid] == model.body(PANEL).id
        is_solid = (model.geom_contype > 0) & ~np.isin(model.geom_bodyid, sockets)
        geoms = np.flatnonzero(is_fixed & is_solid)
        axes = data.geom_xmat[geoms].reshape(-1, 3, 3)
        own_centres, own_halves = np.hsplit(model.geom_aabb[geoms], 2)
        centres = data.geom_xpos[geoms] + np.einsum("gij,gj->gi", axes, own_centres)
        halves = np.einsum("gij,gj->gi", np.abs(axes), own_halves)

        handles = [site.along_axis(plug.home, plug.kind.bar) for plug in worksite.plugs]
        for socket in worksite.sockets:
            handles.append(site.along_axis(socket.pose, socket.kind.seat + socket.kind.bar))
        points = np.array([handle.position for handle in handles])
        return np.vstack([centres - halves, points]), np.vstack([centres + halves, points])


def capped(vectors: Floats, longest: float) -> Floats:
    """Vectors (rows, 3), shortened to at most a length."""
    return vectors * (longest / np.maximum(rotations.length(vectors), longest))[:, None]


def wrapped(angle: Floats) -> Floats:
    """Angles in rad, between -pi and pi."""
    return (angle + math.pi) % math.tau - math.pi


def _part_way(start: Pose, end: Pose, share: Floats) -> Pose:
    whole = end.relative_to(start)
    turn = rotations.from_rotvec(rotations.to_rotvec(whole.attitude) * share[:, None])
    return start @ Pose(whole.position * share[:, None], turn)
