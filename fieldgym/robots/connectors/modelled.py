"""Plugs and sockets that come from MJCF files, as DAVE's do."""

import dataclasses

import mujoco

from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE
from fieldgym.physics.mating import LatchConfig
from fieldgym.physics.mating.connectors import BODY, PLATE
from fieldgym.robots.connectors.description import ModelledKind
from fieldgym.robots.connectors.kind import Kind
from fieldgym.robots.model_xml import read_model_xml

_LIMIT = MEGABYTE


@dataclasses.dataclass(frozen=True)
class Mjcf:
    """The text of a model that needs no other file."""

    text: str

    def spec(self) -> mujoco.MjSpec:
        return mujoco.MjSpec.from_string(self.text)


def kind(given: ModelledKind, latch: LatchConfig) -> Kind:
    """A kind whose latch does the aligning, so that it accepts the angles that the latch does."""
    plug_model, mass = _read(given.plug, geom="bar")
    socket_model, _ = _read(given.socket, geom=PLATE)
    return Kind(
        nose=given.nose,
        radius=given.radius,
        bar=given.bar,
        bar_thickness=given.bar_thickness,
        gland=given.gland,
        colour=given.colour,
        mass=mass,
        hydrodynamics=given.hydrodynamics,
        seat=given.seat,
        mouth=given.mouth,
        standoff=given.standoff,
        clearance=given.clearance,
        accepted_offset=given.accepted_offset,
        accepted_tilt=min(latch.pitch_tolerance, latch.yaw_tolerance),
        accepted_roll=latch.roll_tolerance,
        bore=None,
        plug_model=plug_model,
        socket_model=socket_model,
        sleeve=given.sleeve,
    )


def _read(path: str, geom: str) -> tuple[Mjcf, float]:
    """A model that has a geom of this name, and its mass in kg."""
    text, root = read_model_xml(path, _LIMIT)
    blueprint = Mjcf(text)
    try:
        for element in root.iter():
            if any(name.startswith("file") for name in element.attrib):
                raise ValueError(f"<{element.tag}> names another file, and all must be in this one")
        spec = blueprint.spec()
        model = spec.compile()
    except ValueError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())[:300]}") from None
    if spec.body(BODY) is None or spec.geom(geom) is None or spec.joints:
        raise InputError(f"{path}: needs a body {BODY!r} with a geom {geom!r}, and no joint")
    return blueprint, float(model.body(BODY).subtreemass[0])
