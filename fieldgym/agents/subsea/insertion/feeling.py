"""The insertion policies that use the wrist's sensor: admittance, a search by touch, an oracle."""

import numpy as np

from fieldgym.agents.subsea.insertion.servo import Errors, Proportional, Senses
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea.insert_channels import TRUTH
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats

_LEAST_FORCE_SCALE = 10.0  # N, which stands in for a lower mating force
_ACROSS = np.array([0.0, 1.0, 1.0])
_MOST_CORRECTION = 0.08  # m
_MOST_TURN = 0.15  # rad
_OFF_CENTRE = 0.4  # radii from the axis, beyond which a contact is on the rim
_PATIENCE_REGAINED = 0.5  # share of its impatience that a policy keeps in each free step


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


class Search(Admittance):
    """`Admittance`, which also corrects the socket's estimate by what it touches.

    A nose that presses on the rim is pressed on the side away from the opening, which the torque
    shows. Inside, the wall pushes it towards the axis and turns it.
    """

    name = "scripted"
    tunable = (
        *Admittance.tunable,
        *("slide", "learn_across", "learn_turn", "learn_depth", "impatience"),
    )

    def setup(self) -> None:
        super().setup()
        self._shift = self.memory((3,))  # m that touch has shown the estimate to lack
        self._turn = self.memory((3,))  # rad, likewise
        self._stuck = self.memory((1,))  # s

    def senses(self, seen: dict[str, Floats]) -> Senses:
        senses = super().senses(seen)
        return senses._replace(
            position=senses.position + self._shift, rotation=senses.rotation + self._turn
        )

    def steer(self, senses: Senses, errors: Errors) -> tuple[Floats, Floats]:
        self._learn(senses, errors)
        return super().steer(senses, errors)

    def wanted_push(self, errors: Errors) -> Floats:
        """A plug that is further in than it was thought to be locks too, in the end."""
        growing = super().wanted_push(errors) + self.gains.impatience * self._stuck
        return np.minimum(growing, self.gains.mating_push)

    def _learn(self, senses: Senses, errors: Errors) -> None:
        gains = self.gains
        force, torque = self.scaled_load(senses)
        push = -force[:, :1]
        presses = push > gains.touch
        touches = rotations.length(force)[:, None] > gains.touch

        # Where on the nose's face the push acts, in radii.
        _, pitching, yawing = torque.T
        moment = np.column_stack([np.zeros(len(push)), yawing, -pitching])
        contact = moment / np.maximum(push, gains.touch)
        radius = rotations.length(contact)[:, None]
        on_rim = presses * (radius > _OFF_CENTRE) * (1 - errors.inside)

        off_rim = -gains.slide * contact / np.maximum(radius, 1)
        off_wall = gains.learn_across * force * _ACROSS
        to_mouth = -gains.learn_depth * np.maximum(errors.gap, 0) * errors.axis
        self._shift += self.dt * (on_rim * off_rim + touches * off_wall + presses * to_mouth)
        self._turn += self.dt * touches * errors.inside * gains.learn_turn * torque
        np.clip(self._shift, -_MOST_CORRECTION, _MOST_CORRECTION, out=self._shift)
        np.clip(self._turn, -_MOST_TURN, _MOST_TURN, out=self._turn)
        self._stuck[...] = np.where(
            presses, self._stuck + self.dt, _PATIENCE_REGAINED * self._stuck
        )


class Oracle(Admittance):
    """`Admittance` on the true state, which no robot has. It shows that the task can be done."""

    name = "oracle"

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        super().__init__(engine)

    def check_observation(self) -> None:
        """It needs none."""

    def senses(self, seen: dict[str, Floats]) -> Senses:
        state = self._engine.true_state()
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
