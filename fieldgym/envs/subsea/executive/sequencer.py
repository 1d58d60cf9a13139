"""Takes each world through its steps, skill by skill, and finds a way out when one goes wrong."""

import numpy as np

from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.executive import program as verbs
from fieldgym.envs.subsea.executive.guidance import Destination, Errands, Guidance
from fieldgym.envs.subsea.executive.knowledge import NONE, Knowledge
from fieldgym.envs.subsea.executive.program import Program, Skill
from fieldgym.envs.subsea.executive.route import Aim, Route, wrapped
from fieldgym.envs.subsea.executive.senses import Senses
from fieldgym.envs.subsea.executive.timeline import Timeline, Trouble
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

#: s that each skill may take, unless its step has a `time_limit`. Assumed.
SKILL_LIMITS = {
    Skill.TRAVEL: 25.0,
    Skill.GRASP: 20.0,
    Skill.INSERT: 30.0,
    Skill.PULL: 25.0,
    Skill.SET_DOWN: 20.0,
    Skill.RELEASE: 20.0,
    Skill.BACK_OFF: 15.0,
    Skill.REST: np.inf,
}
_SLOW_FLIGHT = 0.4  # share of the top speed, at which a flight's own time is added to its limit
_LONG_FLIGHT = 0.5  # m, after which earlier sightings no longer count
_SLIP_TIME = 1.0  # s without a firm grip, after which a plug counts as lost
_LANDED = 0.7  # share of a plug's weight in water that the shelf has taken
_LANDING_OVER_NOISE = 5  # the least multiple of the wrist's noise that counts as a landing
_HOVER_TIME = 1.0  # s for which it must be at its place before the work begins
_TARE_TIME = 0.4  # s over which the wrist's reading is averaged for its zero
_SEARCHING = 0.25  # m from its station, within which it should see what it came for

# The skill that does each verb's work, and the skills that need a flight to their place first.
_WORK = {
    verbs.GOTO: Skill.TRAVEL,
    verbs.GRASP: Skill.GRASP,
    verbs.MATE: Skill.INSERT,
    verbs.RELEASE: Skill.RELEASE,
    verbs.UNMATE: Skill.PULL,
    verbs.STOW: Skill.SET_DOWN,
}
_AFTER_TRAVEL = (Skill.GRASP, Skill.INSERT, Skill.SET_DOWN)
_WITH_PLUG = (verbs.MATE, verbs.UNMATE, verbs.STOW)
_RECOVERY = verbs.END  # the verb of an errand that only withdraws after a mishap

# Whether it follows the steps, or puts its plug away first, and why.
_ON_COURSE, _REGRASPING, _GIVING_UP, _GIVEN_UP = range(4)


class Executive:
    """Supervises a mission in each world.

    Attributes:
        program: the steps.
        errands: what is being done for them now.
        step: (worlds,), the index of the present one.
        retries: (worlds,), how often it has tried again in the episode.
        skill_time: (worlds,), s since the present skill began.
        tare: (worlds, 6), the wrist's reading as it hovered before the last piece of work.
    """

    def __init__(
        self, worlds: Worlds, worksite: Worksite, equipment: Equipment, knowledge: Knowledge
    ) -> None:
        self._worlds = worlds.all
        self._worksite = worksite
        self._top_speed = equipment.robot.vehicle_speeds[0]
        self.knowledge = knowledge
        self.route = Route(worlds.model, worksite, equipment)
        self.guidance = Guidance(worksite, equipment, self.route, knowledge)
        self.program = Program(worlds, worksite)
        self.errands = Errands(worlds)
        self.timeline = Timeline(worlds)
        gravity = np.linalg.norm(worlds.model.opt.gravity)
        weights = np.array([plug.kind.wet_mass * gravity for plug in worksite.plugs])
        noise = equipment.robot.sensors.wrist.force_noise
        self._landing_forces = np.maximum(_LANDED * weights, _LANDING_OVER_NOISE * noise)

        self.step = worlds.array("executive.step", dtype=np.int64)
        self.retries = worlds.array("executive.retries", dtype=np.int64)
        self._mode = worlds.array("executive.mode", dtype=np.int64)
        self._tries = worlds.array("executive.tries", dtype=np.int64)  # failed, of this step
        self._has_begun = worlds.array("executive.has_begun", dtype=bool)
        self._trouble = worlds.array("executive.trouble", dtype=np.int64)  # not yet on the timeline
        self._mean_load = worlds.array("executive.mean_load", (6,))
        self.tare = worlds.array("executive.tare", (6,))
        # Each of these is in s.
        self.skill_time = worlds.array("executive.skill_time")
        self._hovered_for = worlds.array("executive.hovered_for")
        self._skill_left = worlds.array("executive.skill_left")
        self._try_left = worlds.array("executive.try_left")
        self._loose_for = worlds.array("executive.loose_for")

    @property
    def is_done(self) -> Bools:
        """(worlds,): whether every step has been taken."""
        return self.program.verb[self._worlds, self.step] == verbs.END

    @property
    def has_given_up(self) -> Bools:
        """(worlds,): whether a step has run out of tries, and the robot has got clear."""
        return self._mode == _GIVEN_UP

    @property
    def plug_at_hand(self) -> Ints:
        """(worlds,): the plug that is held, or else the errand's, or else the first."""
        held = self.knowledge.held
        return np.where(held == NONE, np.maximum(self.errands.plug, 0), held)

    @property
    def step_policy(self) -> Ints:
        """(worlds,): the number of the present step if that names a policy, and else 0."""
        on_course = (self._mode == _ON_COURSE) & (self.errands.verb != _RECOVERY)
        return self.program.policy[self._worlds, self.step] * on_course

    def update(self, ids: Ints, senses: Senses, dt: float, clearance: Floats) -> Aim:
        """Move on in some worlds, after a step or a start.

        Args:
            ids: those worlds.
            senses: of all worlds.
            dt: s since the last update.
            clearance: (worlds,), m that the tool must back off or a plug must come out.

        Returns:
            Where the robot of every world is wanted.
        """
        self._skill_left[ids] -= dt
        self._try_left[ids] -= dt
        self.skill_time[ids] += dt
        self._mean_load[ids] += min(dt / _TARE_TIME, 1) * (senses.load - self._mean_load)[ids]
        grips = self._grips(senses)
        is_loose = (self.knowledge.held != NONE) & ~grips
        self._loose_for[ids] = ((self._loose_for + dt) * is_loose)[ids]

        to = self.guidance.destination(self.errands, senses)
        hovers = self.guidance.hovers(self.errands, senses, to) & to.located
        self._hovered_for[ids] = ((self._hovered_for + dt) * hovers)[ids]
        is_there = rotations.length(to.station - senses.level.position) < _SEARCHING
        searches = is_there & ~to.located
        finished = self._finished(senses, grips, clearance)
        trouble = self._troubles(senses, to)
        changed = ids[(finished | (trouble != Trouble.NONE) | ~self._has_begun)[ids]]
        for world in changed.tolist():
            if not self._has_begun[world]:
                self._has_begun[world] = True
                self._begin_try(world)
                self._choose_errand(world, senses)
            elif finished[world]:
                self._go_on(world, senses, to)
            else:
                self._find_way_out(world, senses, Trouble(trouble[world]))

        if len(changed):
            to = self.guidance.destination(self.errands, senses)
            for world in changed[self.errands.skill[changed] == Skill.TRAVEL].tolist():
                self._plan_flight(world, senses, to)
            to = self.guidance.destination(self.errands, senses)
        # This moves a destination, so it comes last: one world's change must not move another's.
        searches[changed] = False
        self.errands.searched_for[ids] += dt * searches[ids]
        return self.guidance.aim(self.errands, senses, to, clearance)

    # How each skill stands

    def _grips(self, senses: Senses) -> Bools:
        return senses.squeezing & (senses.jaws > self.guidance.empty[self.plug_at_hand])

    def _finished(self, senses: Senses, grips: Bools, clearance: Floats) -> Bools:
        errands = self.errands
        locked = senses.locked[self._worlds, errands.socket] & (errands.socket != NONE)
        withdrawn = self.guidance.has_withdrawn(errands, senses, clearance)
        push = self.tare[:, 0] - senses.load[:, 0]
        by_skill = {
            Skill.TRAVEL: self._hovered_for >= _HOVER_TIME,
            Skill.GRASP: grips,
            Skill.INSERT: locked,
            Skill.PULL: withdrawn & ~locked,
            Skill.SET_DOWN: push > self._landing_forces[errands.plug],
            Skill.RELEASE: withdrawn,
            Skill.BACK_OFF: withdrawn | locked,
            Skill.REST: np.zeros_like(locked),
        }
        return np.array([by_skill[each] for each in Skill])[errands.skill, self._worlds]

    def _troubles(self, senses: Senses, to: Destination) -> Ints:
        skill = self.errands.skill
        is_late = (np.minimum(self._skill_left, self._try_left) <= 0) & (skill != Skill.REST)
        shut = senses.jaws < self.guidance.empty[self.errands.plug]
        axial, left, up = (senses.load - self.tare).T[:3]
        is_strained = (-axial > senses.most_push) | (np.hypot(left, up) > senses.most_side_force)
        first_first = {
            Trouble.SLIPPED: self._loose_for > _SLIP_TIME,
            Trouble.MISSED: (skill == Skill.GRASP) & shut,
            Trouble.STRAINED: (skill == Skill.INSERT) & is_strained,
            Trouble.NOT_SEEN: is_late & (skill == Skill.TRAVEL) & ~to.located,
            Trouble.TOO_SLOW: is_late,
        }
        return np.select([*first_first.values()], [*first_first], Trouble.NONE)

    # One world's next move

    def _go_on(self, world: int, senses: Senses, to: Destination) -> None:
        """After a skill that went well."""
        errands = self.errands
        skill = errands.skill[world]
        verb = errands.verb[world]
        self._note_latch(world, senses)
        if skill == Skill.TRAVEL and verb != verbs.GOTO:
            if to.thing[world] != NONE:
                self.knowledge.note_shift(world, to.thing[world])
            self.tare[world] = self._mean_load[world]
            self._begin(world, _WORK[verb], senses)
            return
        if skill == Skill.SET_DOWN:
            self._begin(world, Skill.RELEASE, senses)
            return

        if skill == Skill.GRASP:
            self.knowledge.take(world, errands.plug[world], senses.tool[world], to.work[world])
        if self._mode[world] == _ON_COURSE and verb == self.program.verb[world, self.step[world]]:
            self._next_step(world)
        elif verb in (_RECOVERY, verbs.GRASP):
            self._begin_try(world)
        self._choose_errand(world, senses)

    def _find_way_out(self, world: int, senses: Senses, trouble: Trouble) -> None:
        """Count the try, and withdraw from whatever the robot touches."""
        errands = self.errands
        step = self.step[world]
        skill = Skill(errands.skill[world])
        self._trouble[world] = trouble
        self._note_latch(world, senses)
        self._tries[world] += 1
        self._try_left[world] = np.inf
        if self._mode[world] == _GIVING_UP:  # not even the way out works: stay still
            self._mode[world] = _GIVEN_UP
            self._begin(world, Skill.REST, senses)
            return
        if self._tries[world] > self.program.retries[world, step]:
            self._mode[world] = _GIVING_UP
        else:
            self.retries[world] += 1
            if skill == Skill.INSERT and self.program.regrasps[world, step]:
                self._mode[world] = _REGRASPING

        held = self.knowledge.held[world]
        is_stuck = held != NONE and self.knowledge.socket_of[world, held] != NONE
        if skill == Skill.TRAVEL and trouble != Trouble.SLIPPED:
            self._begin_try(world)
            self._choose_errand(world, senses)
        elif skill == Skill.RELEASE:
            self._begin(world, Skill.RELEASE, senses)
        else:
            errands.verb[world] = _RECOVERY
            keeps_plug = held != NONE and not is_stuck and trouble != Trouble.SLIPPED
            self._begin(world, Skill.BACK_OFF if keeps_plug else Skill.RELEASE, senses)

    def _note_latch(self, world: int, senses: Senses) -> None:
        held = self.knowledge.held[world]
        socket = self.errands.socket[world]
        if held != NONE and self.errands.skill[world] in (Skill.INSERT, Skill.PULL, Skill.BACK_OFF):
            is_locked = socket != NONE and senses.locked[world, socket]
            self.knowledge.socket_of[world, held] = socket if is_locked else NONE

    def _next_step(self, world: int) -> None:
        self.step[world] += 1
        self._tries[world] = 0
        self._begin_try(world)

    def _begin_try(self, world: int) -> None:
        on_course = self._mode[world] == _ON_COURSE
        limit = self.program.time_limit[world, self.step[world]]
        self._try_left[world] = limit if on_course else np.inf

    def _choose_errand(self, world: int, senses: Senses) -> None:
        if self._mode[world] != _ON_COURSE and self._put_plug_away(world, senses):
            return
        program = self.program
        step = self.step[world]
        verb = program.verb[world, step]
        plug = program.plug[world, step]
        socket = program.socket[world, step]
        plugs_socket = NONE if plug == NONE else self.knowledge.socket_of[world, plug]
        is_held = self.knowledge.held[world] == plug
        has_locked_late = verb == verbs.MATE and plugs_socket == socket
        if has_locked_late:
            self._next_step(world)
            self._choose_errand(world, senses)
        elif verb == verbs.END:
            self._begin(world, Skill.REST, senses)
        elif verb == verbs.GRASP:
            self._set_out(world, senses, verb, plug, plugs_socket)
        elif verb in _WITH_PLUG and not is_held:
            self._try_left[world] = np.inf  # the step's own try begins once it has its plug again
            self._set_out(world, senses, verbs.GRASP, plug, plugs_socket)
        elif verb == verbs.GOTO and plug != NONE:
            self._set_out(world, senses, verb, plug, plugs_socket)
        else:
            self._set_out(world, senses, verb, plug, socket)

    def _put_plug_away(self, world: int, senses: Senses) -> bool:
        """Before a new grip or the end. Returns whether that has given the world a skill."""
        held = self.knowledge.held[world]
        socket = NONE if held == NONE else self.knowledge.socket_of[world, held]
        giving_up = self._mode[world] == _GIVING_UP
        if socket != NONE and giving_up:
            self._set_out(world, senses, verbs.RELEASE, held, socket)
        elif socket == NONE and held != NONE and self._worksite.plugs[held].shelf is not None:
            self._set_out(world, senses, verbs.STOW, held, NONE)
        elif giving_up:
            self._mode[world] = _GIVEN_UP
            self._begin(world, Skill.REST, senses)
        else:
            self._mode[world] = _ON_COURSE
            self._begin_try(world)
            return False
        return True

    def _set_out(self, world: int, senses: Senses, verb: int, plug: int, socket: int) -> None:
        errands = self.errands
        errands.verb[world] = verb
        errands.plug[world] = plug
        errands.socket[world] = socket
        errands.waypoint[world] = self.program.position[world, self.step[world]]
        errands.heading[world] = self.program.heading[world, self.step[world]]
        work = _WORK[verb]
        self._begin(world, Skill.TRAVEL if work in _AFTER_TRAVEL else work, senses)

    def _begin(self, world: int, skill: Skill, senses: Senses) -> None:
        errands = self.errands
        errands.skill[world] = skill
        errands.anchor.position[world] = senses.tool.position[world]
        errands.anchor.attitude[world] = senses.tool.attitude[world]
        has_own_limit = np.isfinite(self._try_left[world])
        self._skill_left[world] = np.inf if has_own_limit else SKILL_LIMITS[skill]
        for clock in (self.skill_time, self._loose_for, self._hovered_for, errands.searched_for):
            clock[world] = 0.0
        if skill == Skill.RELEASE:
            self.knowledge.let_go(world, senses.tool[world])
        self.timeline.begin(world, self.step[world], skill, self._trouble[world])
        self._trouble[world] = Trouble.NONE

    def _plan_flight(self, world: int, senses: Senses, to: Destination) -> None:
        start = senses.level[world]
        station = to.station[world]
        turn = float(wrapped(to.heading - senses.heading)[world])
        tool = senses.tool.position[world]
        shift = self.knowledge.shift[world]  # the route is planned on the drawing
        on_drawing = Pose(start.position - shift, start.attitude)
        height = self.route.cruising_height(
            on_drawing, station - shift, turn, tool - shift, to.place[world]
        )
        self.errands.cruise[world] = height + shift[2]
        distance = float(rotations.length(station - start.position))
        self._skill_left[world] += distance / (_SLOW_FLIGHT * self._top_speed)
        if distance > _LONG_FLIGHT:
            self.knowledge.forget_sightings(world)
