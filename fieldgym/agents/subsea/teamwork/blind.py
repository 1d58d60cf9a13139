"""PlugTeam-v1's worker for a cut link: it finds the panel, and then the socket, by touch alone.

Places are in the frame of the charted seat: x into the panel, y to the left, z up its slope.
"""

import enum
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fieldgym.agents.subsea import touch
from fieldgym.agents.subsea.insertion.gains import Gain
from fieldgym.agents.subsea.insertion.servo import Senses
from fieldgym.agents.subsea.teamwork.worker import Worker
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import TOOL_SPEED
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

# From the panel's drawing, which is public.
_LOWER_EDGE = -0.366  # m up the slope from the socket
_FRICTION = 0.5  # at most
_WALL = 0.005  # m of a socket around its lead-in

_LEVEL = np.array([1.0, 0.0, 1.0]) / np.sqrt(2)  # towards the panel
_UP = np.array([-1.0, 0.0, 1.0]) / np.sqrt(2)
_LEFT = np.array([0.0, 1.0, 0.0])
_IN_FACE = np.array([0.0, 1.0, 1.0])
_GAIN = 1.5  # 1/s, of the nose's position and attitude
_BRAKING = 0.7  # 1/s, from a distance to a speed that the vehicle can lose in it
_FOLLOW = 0.15  # 1/s at which the vehicle follows the arm
_CLEAR = 0.025  # m by which the nose passes over things
_MARGIN = 0.2  # m of level flight, for the socket's height and for `placement`
_WIDE_BERTH = 0.04  # m by which it passes a socket whose place is rough
_ACCELERATION = 0.1  # m/s^2
_PUSH_FADES = 0.8  # share that is remembered after a step, as friction outlasts a push
_THERE = 0.015  # m


class Phase(enum.IntEnum):
    """What the worker is doing, in order."""

    APPROACH = 0  # level, until it meets the sloping face
    DOWN = 1  # along the face, until it drops off the lower edge
    BACK = 2  # over the face, to the socket's height
    SWEEP = 3  # to the left just over the face, until it meets the socket's side
    AROUND = 4  # to below the socket
    RISE = 5  # until it meets it again
    OVER = 6  # out, and across to the socket's mouth
    INSERT = 7


class Plan(NamedTuple):
    """The search's numbers. Forces are in shares of `limits.side_force`.

    `right`, `low`, `gamble` and the first four speeds are from a cross-entropy search at standard.

    Attributes:
        right: where it meets the panel, in shares of `chart.position` right of the charted place.
        low: likewise, in shares of `chart.height` below it.
        gamble: shares of the chart's whole error before the charted face, up to which it hurries.
        hurry: m/s until then.
        probe: m/s from then on.
        slide: m/s down the face.
        sweep: m/s across it.
        step: m/s between two places where nothing is.
        land: m/s at which it moves in on its way down, while it touches nothing.
        press: the push at which it stops doing so.
        touch: the push that counts as contact.
        bump: the side force beyond friction that counts as the socket.
        drop: m past its last contact, at which it is over the edge.
    """

    right: Gain = 0.31
    low: Gain = 0.0
    gamble: Gain = 0.45
    hurry: Gain = 0.26
    probe: Gain = 0.046
    slide: Gain = 0.058
    sweep: Gain = 0.041
    step: Gain = 0.1
    land: Gain = 0.01
    press: Gain = 0.4
    touch: Gain = 0.16
    bump: Gain = 0.16
    drop: Gain = 0.012


class Blind(Worker):
    """Feels for the face, takes the socket's height from its lower edge, and sweeps along it."""

    plan = Plan()

    def setup(self) -> None:
        super().setup()
        self.phase = self.memory((1,), np.int64)
        self._mark = self.memory((3,))  # m, of the nose at its last contact with the face
        self._goal = self.memory((3,))  # m, where it goes, or a point of the line that it follows
        self._first_bump = self.memory((3,))  # m
        self._recent_push = self.memory((1,))
        self._speed = self.memory((1,))  # m/s, the most that it has worked up to
        self._rest = self.memory((3,), fill=np.nan)  # m, of the grip on the arm's base at the start
        self._face = self.kind.seat + self.kind.nose + self.kind.standoff  # m beyond the seat
        self._height = self._face + self.kind.travel  # m, of the socket
        self._apart = 2 * self.kind.radius + self.kind.accepted_offset + _WALL  # m between the axes

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        chart = Pose(seen["socket_position"], rotations.from_rotvec(seen["socket_rotation"]))
        nose = chart.inverse().position
        force = rotations.unrotate(chart.attitude, seen["force"]) / self.config.limits.side_force
        self._advance(nose, force)
        self._speed += _ACCELERATION * self.dt  # a sudden start would feel like a contact
        velocity = _capped(self._velocity(nose, force), self._speed)
        velocity = rotations.rotate(chart.attitude, velocity)
        arm, flight = self._carry(seen, self.insertion.senses(seen), velocity)

        self.inserting[...] = self.phase[:, 0] == Phase.INSERT
        told = observation.copy()
        told[:, self.observation_slices["socket_position"]] = chart.apply(self._goal)
        searching = ~self.inserting[:, None]
        return self.alone(seen, self.insert(told) + searching * arm, searching * flight)

    def _advance(self, nose: Floats, force: Floats) -> None:
        """Go on to the next phase where one is over. Both are (rows, 3)."""
        plan = self.plan
        phase = self.phase.copy()
        push = -force[:, :1]
        sideways = force * _IN_FACE
        strength = rotations.length(sideways)[:, None]
        self._recent_push[...] = np.maximum(_PUSH_FADES * self._recent_push, push)
        touches = push > plan.touch
        bumps = strength > plan.bump + _FRICTION * self._recent_push
        np.copyto(self._mark, nose, where=touches & ~bumps & (phase < Phase.AROUND))
        is_there = rotations.length(self._goal - nose)[:, None] < _THERE

        def go(start: Phase, when: np.ndarray, end: Phase, goal: Floats) -> None:
            np.copyto(self.phase, end, where=when & (phase == start))
            np.copyto(self._goal, goal, where=when & (phase == start))

        def over(centre: Floats, height: float) -> Floats:
            return centre * _IN_FACE + (self._mark - height) * site.X_AXIS

        go(Phase.APPROACH, touches, Phase.DOWN, nose)
        dropped = nose[:, :1] - self._mark[:, :1] > plan.drop
        abreast = self._mark + (self.kind.radius - _LOWER_EDGE) * site.Z_AXIS
        go(Phase.DOWN, dropped, Phase.BACK, over(abreast, self._height / 2))
        go(Phase.BACK, is_there, Phase.SWEEP, self._goal)
        # A panel that leans is met again, and the sweep then goes on further out.
        go(Phase.SWEEP, touches, Phase.SWEEP, over(self._goal, self._height / 2))

        # Friction turns the force, so one contact gives the socket's centre only roughly.
        rough = nose - self._apart * sideways / np.maximum(strength, 1e-9)
        below = rough - (self._apart + _WIDE_BERTH) * site.Z_AXIS
        go(Phase.DOWN, bumps, Phase.OVER, over(rough, self._height + _CLEAR))
        np.copyto(self._first_bump, nose, where=phase == Phase.SWEEP)
        go(Phase.SWEEP, bumps, Phase.AROUND, over(below, self._height / 2))
        go(Phase.AROUND, is_there, Phase.RISE, self._goal)
        go(Phase.RISE, bumps, Phase.OVER, over(self._centre(nose), self._height + _CLEAR))
        go(Phase.OVER, is_there, Phase.INSERT, over(self._goal, self._face))

    def _centre(self, second_bump: Floats) -> Floats:
        """(rows, 3): the socket's axis, from a contact on its right and one below it."""
        chord = (second_bump - self._first_bump) * _IN_FACE
        length = np.maximum(rotations.length(chord)[:, None], 1e-9)
        inward = rotations.cross(site.X_AXIS, chord / length)
        depth = np.sqrt(np.maximum(self._apart**2 - (length / 2) ** 2, 0))
        return self._first_bump + chord / 2 + depth * inward

    def _velocity(self, nose: Floats, force: Floats) -> Floats:
        """(rows, 3), m/s of the nose over the ground."""
        plan = self.plan
        feed = plan.land * np.clip(1 + force[:, :1] / plan.press, -2, 1) * site.X_AXIS
        way = self._goal - nose
        is_out = way[:, :1] > -_CLEAR / 2
        out_first = _capped(_GAIN * np.where(is_out, way, way * site.X_AXIS), plan.step)
        is_down = way[:, 2:] > -_WIDE_BERTH
        backed_off = self._first_bump - _CLEAR * _LEFT - nose
        down_first = np.where(is_down, way, way * (1 - _LEFT) + backed_off * _LEFT)
        by_phase = {
            Phase.APPROACH: self._approach(nose),
            Phase.DOWN: feed + _GAIN * way * _LEFT - plan.slide * site.Z_AXIS,
            Phase.BACK: out_first,
            Phase.SWEEP: _GAIN * way * (1 - _LEFT) + plan.sweep * _LEFT,
            Phase.AROUND: _capped(_GAIN * down_first, plan.step),
            Phase.RISE: _GAIN * way * (1 - site.Z_AXIS) + plan.sweep * site.Z_AXIS,
            Phase.OVER: out_first,
        }
        return np.select([self.phase == phase for phase in by_phase], list(by_phase.values()))

    def _approach(self, nose: Floats) -> Floats:
        plan = self.plan
        chart = self.config.chart
        aim = self._face * site.X_AXIS - plan.right * chart.position * _LEFT
        way = aim - plan.low * chart.height * _UP - nose
        ahead = (way * _LEVEL).sum(axis=1, keepdims=True)
        room = np.maximum(ahead - plan.gamble * (chart.position + chart.height) - _MARGIN, 0)
        forward = np.minimum(plan.probe + _BRAKING * room, plan.hurry)
        return forward * _LEVEL + _capped(_BRAKING * (way - ahead * _LEVEL), plan.hurry)

    def _carry(
        self, seen: Mapping[str, Floats], senses: Senses, velocity: Floats
    ) -> tuple[Floats, Floats]:
        """The actions that move the nose so: the vehicle's, and the arm's for what that lacks."""
        grip = self.grip(seen)
        twist = np.hstack([velocity, _GAIN * senses.rotation])
        np.copyto(self._rest, grip.position, where=np.isnan(self._rest))
        flight = rotations.rotate(grip.attitude, velocity) + _FOLLOW * (grip.position - self._rest)
        if self.equipment.robot.arm.whole_body:  # the tool's twist moves the vehicle too
            flight = rotations.rotate(grip.attitude, velocity - _capped(velocity, TOOL_SPEED[0]))
        else:
            twist -= np.hstack([senses.drift, senses.drift_spin])
        arm = [touch.within_full_action(half) for half in np.hsplit(twist / TOOL_SPEED, 2)]
        return np.hstack(arm), self.flight(flight)


def _capped(vectors: Floats, longest: Gain) -> Floats:
    return vectors * longest / np.maximum(rotations.length(vectors)[:, None], longest)
