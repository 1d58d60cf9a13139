"""A connector from the user's own two meshes, cut into convex pieces and tried for fit."""

import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.io.meshes import read_mesh
from fieldgym.io.text import MEGABYTE
from fieldgym.robots.connectors import bulk, fit, looks
from fieldgym.robots.connectors.assembly import COLOURS, Assembly, Cylinder, Mesh, Shape
from fieldgym.robots.connectors.description import LONGEST, SHORTEST, Meshed
from fieldgym.robots.connectors.kind import Kind
from fieldgym.robots.connectors.trial import measure_fit
from fieldgym.sim.convex import convex_pieces

if TYPE_CHECKING:
    from trimesh import Trimesh

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_LARGEST_MESH = 50 * MEGABYTE
_MOST_TRIANGLES = 100_000
_MOST_PIECES = 400
# A plug is mostly convex, and so comes out nearly exact from a coarser cut. Cut as finely as its
# socket, a plain one falls into hundreds of pieces.
_PLUG_COARSER = 3.0
_CAPTURE = 0.75  # of `length`, which here includes the lead-in
_STEPS_AHEAD = 0.6  # a wider gap would have hundreds of pieces in contact at once
_COACD = {
    "real_metric": True,
    "preprocess_mode": "off",  # it would thicken the walls
    "resolution": 500,
    "mcts_nodes": 8,
    "mcts_iterations": 20,
    "mcts_max_depth": 2,
}


def kinds(given: Meshed) -> tuple[Kind, Kind]:
    """The male and the female kind, which differ in colour only. Each plug is given a handle."""
    plug = _read(given.plug, given)
    socket = _read(given.socket, given)
    radius = _move_to_origins(plug, socket, given.clearance)
    mouth = float(socket.bounds[1, 0])
    plug_end = float(plug.bounds[1, 0])
    if given.length >= min(mouth, plug_end + given.clearance):
        raise InputError(
            f"length is {given.length:g} m, but along {given.axis} the socket measures "
            f"{mouth:.3g} m and the plug {plug_end:.3g} m. Check length and axis."
        )

    tolerance = given.tolerance or given.clearance / 2
    plug_pieces = _pieces(plug, given.plug, _PLUG_COARSER * tolerance)
    stem, bar = bulk.handle_shapes(given.handle, plug_end)
    blocks = [
        bulk.Block(_outline(plug), bulk.METAL),
        bulk.Block(stem, bulk.PLASTIC),
        bulk.Block(bar, bulk.PLASTIC),
    ]
    inertia = bulk.inertia(blocks, given.mass)
    plug_model = Assembly(
        inertia,
        solids={**plug_pieces, "stem": stem, "bar": bar},
        looks=[(_faceted(plug), "steel"), *looks.handle(stem, bar)],
        friction=given.friction,
        colour=COLOURS["male"],
    )
    socket_model = Assembly(
        bulk.inertia([bulk.Block(_outline(socket), bulk.HOUSING)]),
        solids=_pieces(socket, given.socket, tolerance),
        looks=[(_faceted(socket), "paint")],
        friction=given.friction,
        colour=COLOURS["male"],
        timestep=given.longest_step,
        steps_ahead=_STEPS_AHEAD,
    )

    measured = measure_fit(plug_model, socket_model, mouth, given)
    any_roll = measured.turns_freely and not given.key
    turns = 1 if given.key else None  # without a key, the walls alone limit the roll
    male = Kind(
        nose=0.0,
        radius=radius,
        bar=(bar.start + bar.end) / 2,
        bar_thickness=given.handle.thickness,
        gland=(plug_end, 0.0, stem.radius),
        colour=COLOURS["male"],
        mass=inertia.mass,
        hydrodynamics=bulk.hydrodynamics(blocks, inertia.centre),
        seat=measured.seat,
        mouth=mouth,
        standoff=0.0,
        clearance=measured.least_play,
        accepted_offset=measured.least_play + given.chamfer,
        accepted_tilt=fit.accepted_tilt(measured.least_play, radius, given.friction),
        accepted_roll=math.pi if any_roll else measured.least_play / radius,
        bore=fit.bore(measured.most_play, given.length, _CAPTURE, radius, turns),
        plug_model=plug_model,
        socket_model=socket_model,
    )
    colour = COLOURS["female"]
    female = dataclasses.replace(
        male,
        colour=colour,
        plug_model=dataclasses.replace(plug_model, colour=colour),
        socket_model=dataclasses.replace(socket_model, colour=colour),
    )
    return male, female


def _read(path: str, given: Meshed) -> "Trimesh":
    """A closed mesh in m, turned so that +x points out of the socket."""
    mesh = read_mesh(Path(path), _LARGEST_MESH, _MOST_TRIANGLES)
    mesh.merge_vertices()  # an exporter may round a shared corner in two ways
    # Cycling the axes is a rotation, and so is reversing two of them.
    vertices = np.roll(mesh.vertices, -"xyz".index(given.axis[-1]), axis=1)
    if given.axis.startswith("-"):
        vertices *= (-1, -1, 1)
    mesh.vertices = vertices * _METRES[given.unit]

    span = mesh.extents.max()
    if not SHORTEST <= span <= 2 * LONGEST:
        raise InputError(
            f"{path}: read in {given.unit}, the mesh is {span:.3g} m across. "
            f"Set unit to one of: {', '.join(_METRES)}."
        )
    if not mesh.is_watertight or not mesh.is_winding_consistent or mesh.volume == 0:
        raise InputError(f"{path}: the surface is not closed. Export the part as one solid.")
    if mesh.volume < 0:
        mesh.invert()
    return mesh


def _move_to_origins(plug: "Trimesh", socket: "Trimesh", clearance: float) -> float:
    """Start both meshes at x = 0, with the nose's centre on the axis. Returns the nose's radius."""
    tip = plug.bounds[0, 0]
    face = plug.vertices[plug.vertices[:, 0] <= tip + clearance, 1:]
    centre = (face.min(axis=0) + face.max(axis=0)) / 2
    radius = float(np.linalg.norm(face - centre, axis=1).max())
    for mesh in (plug, socket):
        mesh.vertices = mesh.vertices - (mesh.bounds[0, 0], *centre)
    return max(radius, SHORTEST)


def _pieces(mesh: "Trimesh", path: str, tolerance: float) -> dict[str, Shape]:
    """Convex pieces that stray from the mesh by about `tolerance` m at most."""
    if mesh.is_convex:
        return {"piece0": Mesh(np.array(mesh.vertices))}
    options = {"threshold": tolerance, **_COACD}
    pieces = convex_pieces(mesh, options, "a connector made of meshes")
    if len(pieces) > _MOST_PIECES:
        raise InputError(
            f"{path}: takes {len(pieces)} convex pieces, and the limit is {_MOST_PIECES}. "
            "Leave out threads and other fine detail, or state a larger tolerance."
        )
    return {f"piece{number}": Mesh(piece) for number, piece in enumerate(pieces)}


def _outline(mesh: "Trimesh") -> Cylinder:
    """The cylinder of the same length and volume."""
    length = float(mesh.extents[0])
    return Cylinder(0.0, length, math.sqrt(mesh.volume / (math.pi * length)))


def _faceted(mesh: "Trimesh") -> Mesh:
    """With vertices of its own for each face, so that edges are drawn sharp."""
    vertices = np.array(mesh.triangles).reshape(-1, 3)
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))
