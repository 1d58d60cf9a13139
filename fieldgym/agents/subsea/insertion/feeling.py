"""The insertion policies that use the wrist's sensor: admittance, a search by touch, an oracle."""

import numpy as np

from fieldgym.agents.subsea import touch
from fieldgym.agents.subsea.insertion.opening import OpeningMap
from fieldgym.agents.subsea.insertion.servo import Errors, Proportional, Senses
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea.insert_channels import TRUTH
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats

_LEAST_FORCE_SCALE = 10.0  # N, which stands in for a lower mating force
_AHEAD = np.array([1.0, 0.0, 0.0])
_ACROSS = np.array([0.0, 1.0, 1.0])
_ERROR_PER_BIAS = 0.55  # on each axis; the tracker and the grip add to the bias
_LEAST_ERROR = 0.01  # m
_MOST_TURN = 0.15  # rad
_FIRST_CONTACTS = 0.55  # s
_ROCKING_PERIOD = 2.0  # s
_GRUDGE = 0.9  # share of its impatience that a policy keeps through a step that is not stuck


class Admittance(Proportional):
    """`Proportional`, with a push that it regulates, and yielding to side forces and moments."""

    name = "admittance"
    tunable = (
        *(gain for gain in Proportional.tunable if gain != "overshoot"),
        *("search_push", "mating_push", "yield_along", "yield_across", "yield_turn"),
        *("contact_stiffness", "touch"),
    )

    def setup(self) -> None:
        super().setup()
        self.force_scale = max(self.highest.latch.mating_force, _LEAST_FORCE_SCALE)

    def steer(self, senses: Senses, errors: Errors) -> tuple[Floats, Floats]:
        gains = self.gains
        force, torque = self.scaled_load(senses)
        push = -force[:, :1]
        touches = rotations.length(force)[:, None] > gains.touch
        pressing = gains.yield_along * (self.wanted_push(errors) - push)
        forward = np.where(push > gains.touch, pressing, self.free_speed(errors))

        stiffness = self.stiffness(errors)
        across = gains.across * stiffness * np.where(touches, gains.contact_stiffness, 1.0)
        yielding = touches * gains.yield_across * force * _ACROSS
        velocity = forward * errors.axis + across * errors.lateral + yielding
        spin = stiffness * gains.turn * errors.rotation + touches * gains.yield_turn * torque
        return velocity, spin

    def scaled_load(self, senses: Senses) -> tuple[Floats, Floats]:
        """The force in mating forces, and the torque in those times the plug's radius."""
        force = senses.force / self.force_scale
        return force, senses.torque / (self.force_scale * self.kind.radius)

    def wanted_push(self, errors: Errors) -> Floats:
        """(rows, 1), in mating forces: light on the rim, and enough to lock inside."""
        gains = self.gains
        return gains.search_push + (gains.mating_push - gains.search_push) * errors.inside


class Coupled(Admittance):
    """`Admittance` with one term off the diagonal: a moment on the rim gives a speed away from it.

    It has no memory of its contacts, and is the strongest simple law that is known for the task.
    """

    name = "coupled"
    tunable = (*Admittance.tunable, "coupling")

    def steer(self, senses: Senses, errors: Errors) -> tuple[Floats, Floats]:
        velocity, spin = super().steer(senses, errors)
        force, torque = self.scaled_load(senses)
        on_rim = (rotations.length(force)[:, None] > self.gains.touch) * (1 - errors.inside)
        return velocity + on_rim * self.gains.coupling * rotations.cross(_AHEAD, torque), spin


class Search(Admittance):
    """`Admittance`, which also corrects the socket's estimate by what it touches.

    The wrist's torque shows where on the nose a push acts, and that point is on the socket's rim.
    It rocks the plug to feel several such points, and slides to the likeliest place of the opening.
    """

    name = "scripted"
    tunable = (
        *Admittance.tunable,
        *("slide", "rocking", "trust", "forgetting", "wall", "learn_turn", "impatience"),
    )

    def setup(self) -> None:
        super().setup()
        spread = max(_ERROR_PER_BIAS * self.highest.sensing.position_bias, _LEAST_ERROR)
        self._opening = OpeningMap(self.kind, spread, self.memory)
        self._shift = self.memory((3,))  # m that touch has shown the estimate to lack
        self._turn = self.memory((3,))  # rad, likewise
        self._rocking = self.memory((3,))  # rad by which the plug is tilted on purpose
        self._on_rim = self.memory((1,))  # s so far
        self._stuck = self.memory((1,))  # s

    def senses(self, seen: dict[str, Floats]) -> Senses:
        senses = super().senses(seen)
        return senses._replace(
            position=senses.position + self._shift, rotation=senses.rotation + self._turn
        )

    def steer(self, senses: Senses, errors: Errors) -> tuple[Floats, Floats]:
        self._learn(senses, errors)
        return super().steer(senses, errors._replace(rotation=errors.rotation + self._rocking))

    def wanted_push(self, errors: Errors) -> Floats:
        """A plug that is further in than it was thought to be locks too, in the end."""
        growing = super().wanted_push(errors) + self.gains.impatience * self._stuck
        return np.minimum(growing, self.gains.mating_push)

    def _learn(self, senses: Senses, errors: Errors) -> None:
        gains = self.gains
        force, torque = self.scaled_load(senses)
        push = -force[:, :1]
        side = rotations.length(force * _ACROSS)[:, None]
        is_outside = errors.inside < 0.5
        is_guided = (side > gains.touch) & ((side > gains.wall * push) | ~is_outside)
        is_blocked = (push > gains.touch) & is_outside & ~is_guided

        _, depth, lateral = touch.along_and_across(senses.position, senses.rotation)
        to_axis = (lateral - self._shift)[:, 1:]
        _, pitching, yawing = torque.T
        contact = self.kind.radius * np.column_stack([yawing, -pitching]) / np.maximum(push, 1e-3)
        weight = gains.trust * self.dt * np.minimum((push + side) / gains.search_push, 1)
        self._opening.forget(gains.forgetting * self.dt * (is_blocked | is_guided))
        self._opening.blocked(is_blocked[:, 0], to_axis, contact, weight)
        direction = force[:, 1:] / np.maximum(side, 1e-3)
        self._opening.guided(is_guided[:, 0], to_axis, direction, weight)

        way = self._opening.likeliest_error() - self._shift[:, 1:]
        distance = np.linalg.norm(way, axis=1, keepdims=True)
        self._shift[:, 1:] += way * np.minimum(gains.slide * self.dt / (distance + 1e-9), 1)

        # The first contacts on the rim show how deep the mouth is.
        self._on_rim += self.dt * is_blocked
        gap = depth[:, None] - self.kind.travel
        measures = is_blocked & (self._on_rim < _FIRST_CONTACTS)
        self._shift[:, :1] -= measures * gap / 2

        phase = 2 * np.pi * self._on_rim / _ROCKING_PERIOD
        cone = np.hstack([np.zeros_like(phase), np.cos(phase), np.sin(phase)])
        self._rocking[...] = gains.rocking * cone * (self._on_rim > 0) * (1 - errors.inside)
        turning = self.dt * gains.learn_turn * errors.inside * is_guided * torque
        self._turn[...] = np.clip(self._turn + turning, -_MOST_TURN, _MOST_TURN)
        self._stuck[...] = np.where(
            push > gains.touch, self._stuck + self.dt, _GRUDGE * self._stuck
        )


class Oracle(Admittance):
    """`Admittance` on the true state, which no robot has. It shows that the task can be done."""

    name = "oracle"

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        super().__init__(engine)

    def check_observation(self) -> None:
        """It needs none."""

    def true_state(self) -> Floats:
        """(rows, size), which begins as `TRUTH`."""
        return self._engine.true_state()

    def senses(self, seen: dict[str, Floats]) -> Senses:
        state = self.true_state()
        true = {name: state[:, where] for name, where in TRUTH.slices.items()}
        force, torque = np.hsplit(true["load"], 2)
        return Senses(
            position=true["socket_position"],
            rotation=true["socket_rotation"],
            force=force,
            torque=torque,
            drift=true["drift"],
            drift_spin=true["drift_spin"],
        )
