"""Where each skill needs the tool, and whether it has got there. The distances are assumed."""

from typing import NamedTuple

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import Equipment, Grasp
from fieldgym.envs.subsea.executive.knowledge import NONE, Knowledge
from fieldgym.envs.subsea.executive.program import GOTO, GRASP, MATE, STOW, Skill
from fieldgym.envs.subsea.executive.route import Aim, Route, wrapped
from fieldgym.envs.subsea.executive.senses import Senses
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

#: m beyond the clearance to which the tool withdraws, for the error of the navigation.
MARGIN = 0.07

_LOOKOUT = 0.4  # m further back, from where the camera takes in all the drawing's error
_BACKING_AWAY = 0.06  # m/s at which it widens its view while it sees nothing from there
_FURTHEST_LOOKOUT = 0.9  # m
_AHEAD = 0.1  # m by which a target leads past the end of a withdrawal
_ARRIVED = (0.04, 0.1)  # m and rad of the tool from where it is to hover
_PARKED = 0.12  # m and rad of the vehicle from its station
_VISITED = 0.2  # m of the vehicle from the station of a `goto`, which no work follows

_WITHDRAWS = np.isin(list(Skill), (Skill.PULL, Skill.BACK_OFF, Skill.RELEASE))


class Errands:
    """What each world is doing now. It serves its step, or mends a mishap. Arrays are over worlds.

    Attributes:
        verb, plug, socket: as in `Program`. The socket is the one that the plug is in or is for.
        waypoint, heading: m and rad of the vehicle, for a `goto` that names neither.
        skill: the `Skill` that runs.
        anchor: the tool's pose when that began.
        cruise: m of the vehicle, at which it travels.
        searched_for: s for which it has been near its place without a sight of it.
    """

    def __init__(self, worlds: Worlds) -> None:
        self.verb = worlds.array("errand.verb", dtype=np.int64)
        self.plug = worlds.array("errand.plug", dtype=np.int64)
        self.socket = worlds.array("errand.socket", dtype=np.int64)
        self.waypoint = worlds.array("errand.waypoint", (3,))
        self.heading = worlds.array("errand.heading")
        self.skill = worlds.array("errand.skill", dtype=np.int64, fill=Skill.REST)
        self.anchor = Pose.from_array(worlds.array("errand.anchor", (7,), fill=Pose().to_array()))
        self.cruise = worlds.array("errand.cruise")
        self.searched_for = worlds.array("errand.searched_for")


class Destination(NamedTuple):
    """Where the errands' work is done, over worlds.

    Attributes:
        place: as `Route` counts them.
        thing: what must be seen first, as `Knowledge` counts them, or `NONE`.
        work: the tool's pose on the bar, or with the plug in its place.
        hover: its pose before that.
        station, heading: m and rad of the vehicle.
        located: whether the thing has been seen, or there is none.
    """

    place: Ints
    thing: Ints
    work: Pose
    hover: Pose
    station: Floats
    heading: Floats
    located: Bools


class Guidance:
    """Turns errands into poses. It keeps no memory.

    Attributes:
        plug_lengths: (plugs,), m from each one's bar to its nose.
        empty: (plugs,), the position of jaws that have missed each one's bar.
    """

    def __init__(
        self, worksite: Worksite, equipment: Equipment, route: Route, knowledge: Knowledge
    ) -> None:
        self._worksite = worksite
        self._route = route
        self._knowledge = knowledge
        kinds = [plug.kind for plug in worksite.plugs]
        self._bars = np.array([kind.bar for kind in kinds])
        self._seats = np.array([kind.seat for kind in kinds])
        self._travels = np.array([kind.travel for kind in kinds])
        self.plug_lengths = self._bars - [kind.nose for kind in kinds]

        thicknesses = [equipment.gripped_thickness(kind) for kind in kinds]
        self.empty = np.array([Grasp.of(equipment.robot, each).empty for each in thicknesses])

    def destination(self, errands: Errands, senses: Senses) -> Destination:
        """Of each world's errand."""
        knowledge = self._knowledge
        route = self._route
        at_socket = errands.socket != NONE
        in_open_water = ~at_socket & (errands.plug == NONE)
        at_home = len(self._worksite.sockets) + errands.plug
        place = np.where(
            at_socket, errands.socket, np.where(in_open_water, route.open_water, at_home)
        )
        heading = np.where(in_open_water, errands.heading, route.headings[place])
        thing = np.where(errands.verb == GRASP, errands.plug, NONE)
        thing = np.where(errands.verb == MATE, knowledge.plug_count + errands.socket, thing)
        located = (thing == NONE) | knowledge.is_located(thing)

        work = self._work_pose(errands)
        in_socket = np.where(errands.verb == MATE, self._travels[errands.plug], 0.0)
        stroke = route.hover + in_socket
        lookout = np.minimum(_LOOKOUT + _BACKING_AWAY * errands.searched_for, _FURTHEST_LOOKOUT)
        standoff = stroke + lookout * (~located | (errands.verb == GOTO))
        waypoint = errands.waypoint + knowledge.shift
        flown_to = Pose(waypoint, site.level_attitude(heading)) @ route.tools[place]
        hover = site.choose(in_open_water, flown_to, site.along_axis(work, -standoff))

        # The arm is to be in its posture two thirds through its stroke, where contact begins.
        lead = np.minimum(2 / 3 * stroke, route.play) * (~in_open_water & (not route.is_whole_body))
        in_posture = site.along_axis(hover, lead).position
        station = route.station(place, heading, in_posture, senses)
        return Destination(place, thing, work, hover, station, heading, located)

    def aim(self, errands: Errands, senses: Senses, to: Destination, clearance: Floats) -> Aim:
        """Where each world's skill needs the tool and the vehicle now."""
        skill = errands.skill
        back = site.along_axis(errands.anchor, -self._withdrawal(errands, clearance) - _AHEAD)
        goal = site.choose(_WITHDRAWS[skill], back, to.work)
        goal = site.choose(skill == Skill.REST, errands.anchor, goal)

        working = self._route.work(senses, goal, to.place)
        flying = self._route.travel(senses, to.hover, to.station, to.heading, errands.cruise)
        travels = skill == Skill.TRAVEL
        flight = np.where(travels[:, None], flying.flight, working.flight)
        flight[skill == Skill.REST] = 0.0
        return Aim(site.choose(travels, flying.tool, working.tool), flight)

    def hovers(self, errands: Errands, senses: Senses, to: Destination) -> Bools:
        """(worlds,): whether the robot is at its destination."""
        error = to.hover.relative_to(senses.tool)
        nearness, alignment = _ARRIVED
        is_near = rotations.length(error.position) < nearness
        is_aligned = rotations.length(rotations.to_rotvec(error.attitude)) < alignment
        off_station = rotations.length(to.station - senses.level.position)
        faces_it = self._route.is_whole_body | (abs(wrapped(to.heading - senses.heading)) < _PARKED)
        is_ready = is_near & is_aligned & (off_station < _PARKED)
        return np.where(errands.verb == GOTO, off_station < _VISITED, is_ready) & faces_it

    def has_withdrawn(self, errands: Errands, senses: Senses, clearance: Floats) -> Bools:
        """(worlds,): whether the tool has gone far enough back for a skill that withdraws."""
        return self._withdrawn(errands, senses) > self._withdrawal(errands, clearance)

    def _work_pose(self, errands: Errands) -> Pose:
        knowledge = self._knowledge
        plug = errands.plug
        seated = site.along_axis(knowledge.socket_poses(errands.socket), self._seats[plug])
        carried_to = site.choose(errands.verb == STOW, knowledge.homes(plug), seated)
        with_plug = carried_to @ knowledge.in_hand.inverse()

        # A visit to a socket is made as if a plug were in it.
        in_socket = site.along_axis(seated, self._bars[plug])
        on_bar = site.tool_frame(site.choose(plug == NONE, in_socket, knowledge.handles(plug)), 0.0)
        return site.choose((errands.verb == MATE) | (errands.verb == STOW), with_plug, on_bar)

    def _withdrawal(self, errands: Errands, clearance: Floats) -> Floats:
        """m in all."""
        return np.where(errands.skill == Skill.BACK_OFF, self._route.hover, clearance + MARGIN)

    def _withdrawn(self, errands: Errands, senses: Senses) -> Floats:
        return -errands.anchor.locate(senses.tool.position)[:, 0]
