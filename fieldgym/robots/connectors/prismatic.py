"""A round or rectangular connector, built from its few dimensions."""

import math

from fieldgym.physics.mating import Bore
from fieldgym.physics.mating.connectors import PLATE
from fieldgym.robots.connectors import bulk, looks, walls
from fieldgym.robots.connectors.assembly import COLOURS, Assembly, Mesh, Shape
from fieldgym.robots.connectors.description import Prismatic
from fieldgym.robots.connectors.fit import accepted_tilt, bore
from fieldgym.robots.connectors.kind import Kind
from fieldgym.robots.connectors.layout import CAPTURE, Layout


def kind(given: Prismatic, gender: str) -> Kind:
    """The "male" plug has its key on top, and the "female" one on its +y side."""
    layout = Layout(given, gender)
    blocks = [
        bulk.Block(layout.nose, bulk.METAL),
        bulk.Block(layout.shell, bulk.PLASTIC),
        bulk.Block(layout.stem, bulk.PLASTIC),
        bulk.Block(layout.bar, bulk.PLASTIC),
    ]
    inertia = bulk.inertia(blocks, given.mass)
    colour = COLOURS[gender]
    radius = layout.half_width if layout.round else math.hypot(*given.half_sizes)
    shell_middle = (layout.shell.start + layout.shell.end) / 2
    outline = bulk.Block(layout.section(0.0, layout.mouth, layout.wall), bulk.HOUSING)
    return Kind(
        nose=0.0,
        radius=radius,
        bar=(layout.bar.start + layout.bar.end) / 2,
        bar_thickness=given.handle.thickness,
        gland=(shell_middle, 0.0, layout.half_height + layout.shell_margin),
        colour=colour,
        mass=inertia.mass,
        hydrodynamics=bulk.hydrodynamics(blocks, inertia.centre),
        seat=layout.seat,
        mouth=layout.mouth,
        standoff=0.0,
        clearance=given.clearance,
        accepted_offset=given.clearance + given.chamfer,
        accepted_tilt=accepted_tilt(given.clearance, max(given.half_sizes), given.friction),
        accepted_roll=_accepted_roll(layout),
        bore=_bore(layout),
        plug_model=Assembly(
            inertia, _plug_solids(layout), looks.plug(layout), given.friction, colour
        ),
        socket_model=Assembly(
            bulk.inertia([outline]),
            _socket_solids(layout),
            looks.socket(layout),
            given.friction,
            colour,
            given.longest_step,
        ),
    )


def _plug_solids(layout: Layout) -> dict[str, Shape]:
    solids: dict[str, Shape] = {
        "nose": layout.nose,
        "shell": layout.shell,
        "stem": layout.stem,
        "bar": layout.bar,
    }
    if layout.given.key:
        solids["key"] = Mesh(layout.key_corners())
    return solids


def _socket_solids(layout: Layout) -> dict[str, Shape]:
    # The plate reaches into the walls, so that the nose's rim cannot slip past its edge.
    solids: dict[str, Shape] = {PLATE: layout.section(0.0, layout.seat, layout.wall / 2)}
    for number, corners in enumerate(walls.pieces(layout)):
        solids[f"wall{number}"] = Mesh(corners)
    return solids


def _accepted_roll(layout: Layout) -> float:
    given = layout.given
    if not layout.round:
        # The corners must land on the lead-in.
        return min((given.clearance + given.chamfer) / math.hypot(*given.half_sizes), 0.3)
    if given.key:
        # The key's point must enter the keyway, wherever the nose lies in its bore.
        return layout.key_half_width / (layout.key_base + layout.key_height)
    return math.pi


def _bore(layout: Layout) -> Bore:
    given = layout.given
    if given.key:
        turns = 1
    elif layout.round:
        turns = None
    else:
        turns = 4 if layout.half_width == layout.half_height else 2
    return bore(given.clearance, given.length, CAPTURE, max(given.half_sizes), turns)
