"""The numbers of one kind of plug and of its socket."""

import dataclasses
from typing import Protocol

import mujoco

from fieldgym.physics.marine.water import Hydrodynamics
from fieldgym.physics.mating import Bore

Triple = tuple[float, float, float]


class Blueprint(Protocol):
    """What makes the model of a plug or of a socket."""

    def spec(self) -> mujoco.MjSpec:
        """A new model whose one body is called "connector"."""
        ...


@dataclasses.dataclass(frozen=True)
class Kind:
    """One kind of plug, with the socket that takes it. Lengths are in m and angles in rad.

    A plug's nose faces its -x. A socket's +x points out of it. A mated plug has its socket's
    orientation.

    Attributes:
        nose: x of the flat end that goes in first, and that the plug stands on, in its own frame.
        radius: of that end; for a rectangular one, half its diagonal.
        bar: x of the centre of the handle's bar, which runs along the plug's y.
        bar_thickness: of the bar along the plug's z, along which the jaws close.
        gland: where the lead leaves the plug, in its frame.
        colour: red, green and blue of the lead.
        mass: kg of the plug.
        hydrodynamics: of the plug, for `Water`.
        seat: x of a mated plug's origin in the socket's frame.
        mouth: x of the socket's front in its own frame. A nose beyond it touches nothing.
        standoff: how far the socket's origin lies in front of the panel that it is mounted on.
        clearance: between a mated plug and its socket, on each side.
        accepted_offset: how far off the axis the lead-in still catches the nose.
        accepted_tilt: the angle between the axes from which a compliant push still goes home.
        accepted_roll: likewise, about the axis; pi if any roll fits.
        bore: where the latch captures, if the geometry does the aligning. Otherwise `None`.
        plug_model: the plug's model.
        socket_model: the socket's model.
        sleeve: whether the plug goes over a pin, and not into an opening.
    """

    nose: float
    radius: float
    bar: float
    bar_thickness: float
    gland: Triple
    colour: Triple
    mass: float
    hydrodynamics: Hydrodynamics
    seat: float
    mouth: float
    standoff: float
    clearance: float
    accepted_offset: float
    accepted_tilt: float
    accepted_roll: float
    bore: Bore | None
    plug_model: Blueprint = dataclasses.field(repr=False, compare=False)
    socket_model: Blueprint = dataclasses.field(repr=False, compare=False)
    sleeve: bool = False

    @property
    def travel(self) -> float:
        """How far the nose goes from the socket's mouth to its seat."""
        return self.mouth - (self.seat + self.nose)

    @property
    def wet_mass(self) -> float:
        """kg that the plug weighs under water."""
        return self.mass - self.hydrodynamics.density * self.hydrodynamics.volume
