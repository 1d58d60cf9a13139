"""Adding connectors to a model, and DAVE's two."""

from typing import NamedTuple

import mujoco
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError, unknown
from fieldgym.physics.marine.water import Hydrodynamics
from fieldgym.physics.mating.settings import LatchConfig, Plug, Socket
from fieldgym.sim.specs import find, keeping_keyframes, load_mjcf

#: The gender of the plug that a socket of each gender takes.
MATES = {"female": "male", "male": "female"}
#: What the model of a plug or a socket calls its body, and that of a socket its sensor plate.
BODY = "connector"
PLATE = "plate"


class PlugShape(NamedTuple):
    """Places along the plug's x axis, in m."""

    nose: float
    bar: float  # the centre of the handle's bar
    seat: float  # of the plug's origin in its socket, when mated
    hydrodynamics: Hydrodynamics


# Volumes are those of DAVE's meshes. Added mass and drag are assumed: those of blunt bodies of the
# same size.
PLUGS = {
    "male": PlugShape(
        nose=-0.064,
        bar=0.205,
        seat=0.079,
        hydrodynamics=Hydrodynamics(
            volume=0.0024,
            buoyancy_centre=(0.005, 0, 0),
            added_mass=(1.0, 1.4, 2.4, 0.002, 0.006, 0.004),
            linear_drag=(0.3, 0.3, 0.4, 0.004, 0.006, 0.006),
            quadratic_drag=(9, 10, 14, 0.01, 0.03, 0.02),
        ),
    ),
    "female": PlugShape(
        nose=0.0,
        bar=0.341,
        seat=0.015,
        hydrodynamics=Hydrodynamics(
            volume=0.0024,
            buoyancy_centre=(0.005, 0, 0),
            added_mass=(0.7, 2.2, 2.2, 0.001, 0.015, 0.015),
            linear_drag=(0.2, 0.4, 0.4, 0.003, 0.01, 0.01),
            quadratic_drag=(7, 13, 15, 0.005, 0.06, 0.06),
        ),
    ),
}


def add_plug(
    spec: mujoco.MjSpec,
    name: str,
    gender: str = "male",
    parent: str = "world",
    pos: ArrayLike = (0, 0, 0),
    quat: ArrayLike = (1, 0, 0, 0),
) -> Plug:
    """Add one of DAVE's plugs.

    Args:
        spec: the model to add it to.
        name: of its body, and of its free joint.
        gender: "male" or "female".
        parent: the body that it is rigid with. A plug whose parent is the world is free.
        pos: (3,), m in the parent's frame.
        quat: (4,), its attitude there. Its nose faces its own -x.
    """
    require_gender(gender)
    attach_plug(spec, load_mjcf(f"subsea/{gender}_plug.xml"), name, parent, pos, quat)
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
    """Add one of DAVE's sockets.

    Args:
        spec: the model to add it to.
        name: of its body.
        gender: a "female" socket takes male plugs, and a "male" receptacle female ones.
        parent: the body that it is rigid with.
        pos: (3,), m in the parent's frame.
        quat: (4,), its attitude there. Its own +x points out of it.
        latch: its settings, by default DAVE's.
    """
    require_gender(gender)
    attach(spec, load_mjcf(f"subsea/{gender}_socket.xml"), name, parent, pos, quat)
    accepts = MATES[gender]
    return Socket(name, f"{name}/{PLATE}", latch or LatchConfig(), accepts, PLUGS[accepts].seat)


def require_gender(gender: str) -> None:
    """Refuse anything but "male" and "female"."""
    if gender not in MATES:
        raise unknown("gender", gender, MATES)


def attach(
    spec: mujoco.MjSpec,
    part: mujoco.MjSpec,
    name: str,
    parent: str,
    pos: ArrayLike,
    quat: ArrayLike,
) -> mujoco.MjsBody:
    """Put the model of a plug or a socket into `spec`. Its elements get the prefix "name/"."""
    host = find(spec, "body", parent)
    if spec.body(name) is not None:
        raise InputError(f"the model already has a body {name!r}")
    frame = host.add_frame(pos=pos, quat=quat)
    body = frame.attach_body(part.body(BODY), f"{name}/")
    body.name = name
    return body


def attach_plug(
    spec: mujoco.MjSpec,
    part: mujoco.MjSpec,
    name: str,
    parent: str,
    pos: ArrayLike,
    quat: ArrayLike,
) -> None:
    """As `attach`, and set the plug free if its parent is the world."""
    body = attach(spec, part, name, parent, pos, quat)
    if parent == "world":
        with keeping_keyframes(spec):
            body.add_freejoint(name=name, align=False)
