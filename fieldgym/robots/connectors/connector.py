"""A connector: all that a task needs to know of its plugs and sockets."""

import dataclasses

import mujoco
from numpy.typing import ArrayLike

from fieldgym.physics.mating import BoreSocket, LatchConfig, Plug, Socket
from fieldgym.physics.mating.connectors import MATES, PLATE, attach, attach_plug, require_gender
from fieldgym.robots.connectors.description import Description
from fieldgym.robots.connectors.kind import Kind

_MEMORY_PER_GEOM = 8192  # bytes for the contacts of a bore, whose walls are all near the plug


@dataclasses.dataclass(frozen=True)
class Connector:
    """Two kinds of plug, "male" and "female", each with a socket that takes no other.

    `load_connector` makes one. `add_plug` and `add_socket` take the arguments of their namesakes
    in `fieldgym.physics.mating`, and `kind(gender)` has the numbers:

        connector = load_connector("wetmate")
        connector.set_options(spec)
        socket = connector.add_socket(spec, "socket", "female", parent="panel")
        plug = connector.add_plug(spec, "plug", "male")
        mating = Mating([socket], [plug])
        seat = connector.kind("male").seat

    A "female" socket takes "male" plugs, and a "male" socket "female" ones. Where both plugs have
    one shape, the two words are only labels: the kinds differ in colour and in the key's place.

    Attributes:
        name: the shipped name, or the file's stem.
        description: the checked content of the file, with its bases'.
        latch: the sockets' settings, with the mating and unmating force.
        timestep: s, the longest physics step at which its contacts are sound. It divides 10 ms,
            unless the file gives another.
        male: the numbers of the male plug and of the socket that takes it.
        female: likewise.
    """

    name: str
    description: Description = dataclasses.field(repr=False)
    latch: LatchConfig
    timestep: float
    male: Kind
    female: Kind

    def kind(self, gender: str = "male") -> Kind:
        """The numbers of the plug of this `gender`, and of the socket that takes it."""
        require_gender(gender)
        return self.male if gender == "male" else self.female

    def set_options(self, spec: mujoco.MjSpec) -> None:
        """Give `spec` the time step and the integrator that this connector's contacts need.

        A shorter step stays. A connector with a bore takes the `discrete` integrator: the others
        solve contacts without the joints' damping, and a servoed arm then drives the plug a
        millimetre or two into the walls.
        """
        spec.option.timestep = min(spec.option.timestep, self.timestep)
        if self.male.bore is not None:
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE

    def add_plug(
        self,
        spec: mujoco.MjSpec,
        name: str,
        gender: str = "male",
        parent: str = "world",
        pos: ArrayLike = (0, 0, 0),
        quat: ArrayLike = (1, 0, 0, 0),
    ) -> Plug:
        """Add a plug. Its handle is the geom "name/bar".

        Args:
            spec: the model to add it to.
            name: of its body, and of its free joint.
            gender: "male" or "female".
            parent: the body that it is rigid with. A plug whose parent is the world is free.
            pos: (3,), m in the parent's frame.
            quat: (4,), its attitude there. Its nose faces its own -x.
        """
        attach_plug(spec, self.kind(gender).plug_model.spec(), name, parent, pos, quat)
        return Plug(name, self._label(gender))

    def add_socket(
        self,
        spec: mujoco.MjSpec,
        name: str,
        gender: str = "female",
        parent: str = "world",
        pos: ArrayLike = (0, 0, 0),
        quat: ArrayLike = (1, 0, 0, 0),
        latch: LatchConfig | None = None,
    ) -> Socket:
        """Add a socket.

        Args:
            spec: the model to add it to.
            name: of its body.
            gender: a "female" socket takes male plugs, and a "male" one female plugs.
            parent: the body that it is rigid with.
            pos: (3,), m in the parent's frame.
            quat: (4,), its attitude there. Its own +x points out of it.
            latch: settings in place of `self.latch`. None of them lets a socket with a bore
                capture a plug that is outside it.
        """
        require_gender(gender)
        kind = self.kind(MATES[gender])
        part = kind.socket_model.spec()
        plate = name if part.geom(PLATE) is None else f"{name}/{PLATE}"
        if kind.bore is not None and spec.memory > 0:  # a model that limits its own memory
            spec.memory += _MEMORY_PER_GEOM * len(part.geoms)
        attach(spec, part, name, parent, pos, quat)

        latch = latch or self.latch
        accepts = self._label(MATES[gender])
        if kind.bore is None:
            return Socket(name, plate, latch, accepts, kind.seat)
        return BoreSocket(name, plate, latch, accepts, kind.seat, bore=kind.bore)

    def _label(self, gender: str) -> str:
        """A plug's `kind`. A latch without a bore would capture any plug of the same label."""
        return gender if self.kind(gender).bore is None else f"{self.name}/{gender}"
