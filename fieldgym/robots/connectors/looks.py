"""What is drawn of a round or rectangular connector. None of it collides."""

import itertools
import math

import numpy as np

from fieldgym.robots.connectors import walls
from fieldgym.robots.connectors.assembly import Box, Cylinder, Material, Mesh, Shape
from fieldgym.robots.connectors.layout import Layout
from fieldgym.sim import rotations

Looks = list[tuple[Shape, Material]]

_SEGMENTS = 40  # around a turned surface
_PROUD = 0.0003  # m by which a detail stands out of its surface, so that the two do not flicker
_FLANGE = 0.007  # m thick
_BOLT = 0.004  # m, the radius and the height of a bolt's head
_PINS = 6


def plug(layout: Layout) -> Looks:
    """A steel nose with its contacts, seals and key, a painted shell, and the handle."""
    nose = layout.nose
    shell = layout.shell
    looks: Looks = [(_prism(layout, nose.start, nose.end, 0.0), "steel")]
    looks += _insert(layout, face=0.0, outwards=-1.0)
    for share in (0.1, 0.2):
        seal = share * layout.given.length
        looks.append((_prism(layout, seal, seal + 0.04 * layout.given.length, _PROUD), "dark"))
    if layout.given.key:
        looks.append((Mesh(layout.key_corners()), "gold"))

    cap = shell.end - 0.25 * (shell.end - shell.start)
    looks.append((_prism(layout, shell.start, cap, layout.shell_margin), "paint"))
    looks.append((_prism(layout, cap, shell.end, 0.8 * layout.shell_margin), "dark"))
    return looks + handle(layout.stem, layout.bar)


def handle(stem: Cylinder, bar: Box) -> Looks:
    """A steel stem, and a painted bar with a dark grip."""
    grip = Box(bar.start - _PROUD, bar.end + _PROUD, bar.half_width / 2, bar.half_height + _PROUD)
    return [(stem, "steel"), (bar, "paint"), (grip, "dark")]


def socket(layout: Layout) -> Looks:
    """A bolted flange, a slotted sleeve with a painted lead-in, and contacts on its floor."""
    flange = layout.wall + 3.5 * _BOLT
    looks: Looks = [(_prism(layout, -_PROUD, _FLANGE, flange), "dark")]
    normals, extents = layout.sides()
    for normal, extent in zip(normals, extents, strict=True):
        _, y, z = normal * (extent + flange - 1.6 * _BOLT)
        looks.append((Cylinder(_FLANGE, _FLANGE + _BOLT, _BOLT, y, z), "steel"))

    looks.append((_prism(layout, 0.0, layout.seat - _PROUD, layout.wall + _PROUD), "steel"))
    looks += _insert(layout, face=layout.seat - _PROUD, outwards=1.0)
    if not layout.round:
        return looks + [(Mesh(corners), "paint") for corners in walls.pieces(layout)]

    bore = layout.half_width + layout.given.clearance
    outside = layout.half_width + layout.wall
    collar = layout.throat - 0.15 * layout.given.length
    barrel = outside - 0.25 * layout.wall
    sleeve = [(0.0, barrel), (collar, barrel), (collar, bore), (0.0, bore)]
    bell = [(collar, outside), (layout.mouth, outside), (layout.mouth, bore + layout.given.chamfer)]
    if layout.given.chamfer:
        bell.append((layout.throat, bore))
    bell.append((collar, bore))
    looks.append((_turned(layout, sleeve, layout.keyway), "steel"))
    looks.append((_turned(layout, bell, layout.keyway), "paint"))
    return looks


def _insert(layout: Layout, face: float, outwards: float) -> Looks:
    """A dark disc with a ring of contacts, on the face at this x that looks along ±x."""
    disc = sorted((face, face + outwards * _PROUD))
    looks: Looks = [(_prism(layout, disc[0], disc[1], -0.2 * layout.smaller), "dark")]
    start, end = sorted((face, face + outwards * 2 * _PROUD))
    for angle in np.arange(_PINS) * 2 * math.pi / _PINS:
        y = 0.5 * layout.half_width * math.cos(angle)
        z = 0.5 * layout.half_height * math.sin(angle)
        looks.append((Cylinder(start, end, 0.11 * layout.smaller, y, z), "gold"))
    return looks


def _prism(layout: Layout, start: float, end: float, margin: float) -> Shape:
    """As `Layout.section`, but smooth from close up, whatever the scene's quality settings."""
    if not layout.round:
        return layout.section(start, end, margin)
    radius = layout.half_width + margin
    return _turned(layout, [(start, radius), (end, radius), (end, 0.0), (start, 0.0)])


def _turned(layout: Layout, profile: list[tuple[float, float]], slot: float = 0.0) -> Mesh:
    """A convex, clockwise profile of (x, radius) turned about x, less a slot of this half width."""
    rings = []
    for x, radius in profile:
        gap = math.asin(slot / radius) if slot else 0.0
        angles = np.linspace(gap, 2 * math.pi - gap, _SEGMENTS + 1)
        turns = rotations.from_rotvec(np.outer(angles, (1, 0, 0)))
        rings.append(rotations.rotate(turns, (x, 0, 0) + radius * layout.key_up))

    # Each band has vertices of its own, so that the edges between bands are drawn sharp.
    vertices: list[np.ndarray] = []
    faces = []
    for first, second in itertools.pairwise([*rings, rings[0]]):
        if not (first[:, 1:].any() or second[:, 1:].any()):
            continue  # both lie on the axis
        for segment in range(_SEGMENTS):
            here = len(vertices) + segment
            across = here + _SEGMENTS + 1
            faces += [(here, here + 1, across), (across, here + 1, across + 1)]
        vertices += [*first, *second]
    for end, order in ((0, rings), (-1, rings[::-1])) if slot else ():
        corner = len(vertices)
        faces += [(corner, corner + fan, corner + fan + 1) for fan in range(1, len(rings) - 1)]
        vertices += [ring[end] for ring in order]
    return Mesh(np.array(vertices), np.array(faces))
