"""DAVE's connectors, ready to add to a model."""

from typing import Any, NamedTuple

import mujoco
from numpy.typing import ArrayLike

from fieldgym.io.errors import unknown
from fieldgym.physics.marine.water import Hydrodynamics
from fieldgym.physics.mating.settings import LatchConfig, Plug, Socket
from fieldgym.sim.specs import find, keeping_keyframes, load_mjcf


class PlugShape(NamedTuple):
    """Places along the plug's x axis, in m."""

    nose: float
    bar: float  # the centre of the handle's bar
    seat: float  # of the plug's origin in its socket, when mated
    hydrodynamics: Hydrodynamics


# Volumes are those of DAVE's meshes. Added mass and drag are assumed: those of blunt bodies of the same size.
PLUGS = {
    "male": PlugShape(
        -0.064, 0.205, 0.079,
        Hydrodynamics(
            0.0024, (0.005, 0, 0), (1.0, 1.4, 2.4, 0.002, 0.006, 0.004),
            (0.3, 0.3, 0.4, 0.004, 0.006, 0.006), (9, 10, 14, 0.01, 0.03, 0.02),
        ),
    ),
    "female": PlugShape(
        0.0, 0.341, 0.015,
        Hydrodynamics(
            0.0024, (0.005, 0, 0), (0.7, 2.2, 2.2, 0.001, 0.015, 0.015),
            (0.2, 0.4, 0.4, 0.003, 0.01, 0.01), (7, 13, 15, 0.005, 0.06, 0.06),
        ),
    ),
}  # fmt: skip

_MATES = {"female": "male", "male": "female"}


def add_plug(
    spec: mujoco.MjSpec,
    name: str,
    gender: str = "male",
    parent: str = "world",
    pos: ArrayLike = (0, 0, 0),
    quat: ArrayLike = (1, 0, 0, 0),
) -> Plug:
    """Add a plug: free if its parent is the world, and otherwise rigid with that body."""
    body = _add(spec, name, gender, "plug", parent, pos, quat)
    if parent == "world":
        with keeping_keyframes(spec):
            body.add_freejoint(name=name)
    return Plug(name, gender)


def add_socket(
    spec: mujoco.MjSpec,
    name: str,
    gender: str = "female",
    parent: str = "world",
    pos: ArrayLike = (0, 0, 0),
    quat: ArrayLike = (1, 0, 0, 0),
    latch: LatchConfig | None = None,
) -> Socket:
    """Add a female socket, which takes male plugs, or a male receptacle, which takes female ones."""
    _add(spec, name, gender, "socket", parent, pos, quat)
    return Socket(
        name, f"{name}/plate", latch or LatchConfig(), _MATES[gender], PLUGS[_MATES[gender]].seat
    )


def _add(
    spec: mujoco.MjSpec,
    name: str,
    gender: str,
    kind: str,
    parent: str,
    pos: ArrayLike,
    quat: ArrayLike,
) -> Any:
    if gender not in _MATES:
        raise unknown("gender", gender, _MATES)
    part = load_mjcf(f"subsea/{gender}_{kind}.xml")
    body = (
        find(spec, "body", parent)
        .add_frame(pos=pos, quat=quat)
        .attach_body(part.body("connector"), f"{name}/")
    )
    body.name = name
    return body
