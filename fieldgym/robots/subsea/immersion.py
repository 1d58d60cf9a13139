"""The water's effect on each link of an arm: from its file, or derived from its shapes."""

import dataclasses

import mujoco
import numpy as np

from fieldgym.io.errors import InputError, unknown
from fieldgym.physics.marine.links import LinkHydrodynamics, immerse
from fieldgym.physics.marine.water import SEA_WATER
from fieldgym.robots.subsea import shapes
from fieldgym.robots.subsea.assembly import ARM_BASE, ARM_PREFIX, PALM, Assembly
from fieldgym.robots.subsea.description import ArmTable, LinkTable
from fieldgym.robots.subsea.models import subtree

_DRAG_COEFFICIENT = 1.1  # of a cylinder across the flow
# A long cylinder carries its own displacement of water across its axis, and none along it.
_ADDED_SHARE = 2 / 3
_ALUMINIUM = 2700.0  # kg/m^3, for a link that has no shapes


def immerse_links(
    assembly: Assembly, arm: ArmTable, notes: list[str]
) -> dict[str, LinkHydrodynamics]:
    """Write buoyancy in sea water, and added mass, into the spec. Gives each body's numbers."""
    spec = assembly.spec
    model = spec.compile()
    bodies = [body for body in subtree(spec.body(ARM_BASE)) if model.body_mass[body.id] > 0]
    given = _by_body(arm.links, [body.name for body in bodies])
    gripper = {body.name for body in subtree(spec.body(PALM))}

    links = {}
    derived = []
    for body in bodies:
        mass = float(model.body_mass[body.id])
        table = given.get(body.name)
        is_borrowed = assembly.gripper_borrowed and body.name in gripper
        if arm.immersed and table is None and not is_borrowed:
            links[body.name] = LinkHydrodynamics(body.gravcomp * mass / SEA_WATER)
            continue
        link = _from_shapes(model, body.id)
        if is_borrowed:
            link = link.merged({"volume": mass / SEA_WATER})
        if body.name in gripper:  # so that the wrist's sensor reads no moment of buoyancy
            link = link.merged({"buoyancy_centre": (0, 0, 0)})
        if table is not None:
            link = link.merged(_stated(table))
        elif not is_borrowed:
            derived.append(link)
        shapes.adopt_inertia(body, model)
        immerse(body, link, SEA_WATER)
        links[body.name] = link

    if derived:
        litres = 1000 * sum(link.volume for link in derived)
        added = sum(link.added_mass for link in derived)
        notes.append(
            f"From their shapes, {len(derived)} links displace {litres:.3g} L, and have drag and "
            f"{added:.3g} kg of added mass. Set a link's own under [arm.links.NAME]."
        )
    if assembly.gripper_borrowed:
        notes.append("The gripper is floated to weigh nothing, as it is not this arm's own.")
    return links


def with_drag(model: mujoco.MjModel, body: str, link: LinkHydrodynamics) -> LinkHydrodynamics:
    """The link, with the drag of its body's shapes if it has none."""
    if any(link.drag):
        return link
    return link.merged({"drag": _from_shapes(model, model.body(body).id).drag})


def _by_body(tables: tuple[LinkTable, ...], bodies: list[str]) -> dict[str, LinkTable]:
    full_names = {name.removeprefix(ARM_PREFIX): name for name in bodies}
    for table in tables:
        if table.name not in full_names:
            raise InputError(f"in [arm.links]: {unknown('link', table.name, full_names)}")
    return {full_names[table.name]: table for table in tables}


def _stated(table: LinkTable) -> dict[str, object]:
    values = dataclasses.asdict(table)
    del values["name"]
    return {key: value for key, value in values.items() if value is not None}


def _from_shapes(model: mujoco.MjModel, body: int) -> LinkHydrodynamics:
    mass = float(model.body_mass[body])
    geoms = shapes.solid_geoms(model, body)
    volumes = np.array([shapes.volume(model, geom) for geom in geoms])
    if not volumes.sum() > 0:
        volume = mass / _ALUMINIUM
        return LinkHydrodynamics(volume, added_mass=_ADDED_SHARE * SEA_WATER * volume)

    low, high = shapes.bounds(model, geoms)
    box = float(np.prod(high - low))
    # Collision shapes overlap and are often generous, and an arm's link does not float.
    volume = min(float(volumes.sum()), box, mass / SEA_WATER)
    centre = volumes @ model.geom_pos[geoms] / volumes.sum()
    # Seen along each axis: the face of the box, shrunk by how little of the box the link fills.
    areas = box / (high - low) * (volume / box) ** (2 / 3)
    return LinkHydrodynamics(
        volume,
        tuple(centre - model.body_ipos[body]),
        _ADDED_SHARE * SEA_WATER * volume,
        tuple(0.5 * SEA_WATER * _DRAG_COEFFICIENT * areas),
    )
