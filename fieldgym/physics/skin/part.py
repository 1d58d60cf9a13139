"""The skin as a part: patches of taxels on bodies, read from MuJoCo's contact sensors."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

import mujoco
import numpy as np

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError, unknown
from fieldgym.physics.skin.laws import FINGERTIP, FULL_SCALE, Events, Readout, Spread
from fieldgym.physics.skin.layouts import Taxels, warn_if_off_surface
from fieldgym.physics.skin.sensing import sense
from fieldgym.sim import rotations
from fieldgym.sim.specs import add_contact_sensor, find, index
from fieldgym.sim.worlds import Part, Worlds

SPIKE = np.dtype([("time", np.float64), ("taxel", np.int32), ("polarity", np.int8)])

_MODES = ("conserve", "peak")
_FIELDS = ("force", "dist", "pos", "normal")


@dataclasses.dataclass(frozen=True)
class Patch(Config):
    """Taxels on one body."""

    body: str = setting(doc="name of the body")
    taxels: Taxels = setting(doc="the layout, in the body's frame")
    spread: Spread = setting(FINGERTIP, "how a contact spreads")
    contacts: int = setting(
        8, "contacts that are read at once, the strongest first", least=1, most=1000
    )
    reach: float | None = setting(
        None,
        "m from a taxel within which a contact is felt; by default two spreads or one pitch",
        above=0,
    )


@dataclasses.dataclass(frozen=True)
class Link(Config):
    """How a skin's contacts are labelled in a `skinContactList`, and the frame of their vectors."""

    body: str = setting("", "body whose frame is the link frame; by default each patch's own")
    body_part: int = setting(0, "the iCub's bodyPart: 3 for the left arm, 4 for the right")
    number: int = setting(0, "the iCub's linkNumber: 6 for a hand")
    skin_part: int = setting(0, "the iCub's skinPart: 1 for the left hand, 4 for the right")


class Skin(Part):
    """Taxels that read the normal force of contacts. It only senses, and lags the physics by one step.

    In mode "conserve" a contact's taxels add up to its force, and contacts add. In mode "peak" a taxel under
    the contact reads the whole force, and each taxel takes its strongest contact.

    Attributes:
        ids: (taxels,) the id of each column of the arrays below.
        positions, normals: (taxels, 3), each in the frame of its patch's body.
        slices: the columns of each patch.
        force: (worlds, taxels) the latest readings, in newtons.
        on, off: (worlds, taxels) spikes since the reset. They stay zero without `events`.
    """

    force: np.ndarray
    on: np.ndarray
    off: np.ndarray

    def __init__(
        self,
        patches: Sequence[Patch],
        mode: Literal["conserve", "peak"] = "conserve",
        readout: Readout | None = None,
        events: Events | None = None,
        name: str = "skin",
        link: Link | None = None,
    ) -> None:
        if (
            not isinstance(patches, Sequence)
            or not patches
            or not all(isinstance(p, Patch) for p in patches)
        ):
            raise InputError("a skin takes a list of one or more `Patch`es")
        if mode not in _MODES:
            raise unknown("mode", mode, _MODES)
        self.patches, self.mode, self.name = tuple(patches), mode, name
        self.readout, self.link = Readout().merged(readout), Link().merged(link)
        self.events = None if events is None else Events().merged(events)
        ends = np.cumsum([0] + [len(patch.taxels) for patch in patches]).tolist()
        self.slices = tuple(map(slice, ends[:-1], ends[1:]))
        self.positions = np.concatenate([patch.taxels.positions for patch in patches])
        self.normals = np.concatenate([patch.taxels.normals for patch in patches])
        self.ids = _number(patches)

    def attach(self, spec: mujoco.MjSpec) -> None:
        if spec.sensor(f"{self.name}/clock") is not None:
            raise InputError(
                f"the model already has a skin called {self.name!r}: give each skin its own name"
            )
        for body in [patch.body for patch in self.patches] + [
            self.link.body or self.patches[0].body
        ]:
            find(spec, "body", body)
        kinds, objects = mujoco.mjtSensor, mujoco.mjtObj
        spec.add_sensor(name=f"{self.name}/clock", type=kinds.mjSENS_CLOCK)
        for number, patch in enumerate(self.patches):
            prefix = f"{self.name}/{number}/"
            for name, kind in (
                ("linvel", kinds.mjSENS_FRAMELINVEL),
                ("angvel", kinds.mjSENS_FRAMEANGVEL),
            ):
                spec.add_sensor(
                    name=prefix + name, type=kind, objtype=objects.mjOBJ_XBODY, objname=patch.body
                )
            add_contact_sensor(
                spec,
                prefix + "contacts",
                ("body", patch.body),
                None,
                _FIELDS,
                "maxforce",
                patch.contacts,
            )

    def bind(self, worlds: Worlds) -> None:
        model, count, readout, events = (
            worlds.model,
            len(self.ids),
            self.readout,
            self.events or Events(),
        )
        self.worlds = worlds
        clock = int(model.sensor_adr[index(model, "sensor", f"{self.name}/clock")])
        table, spreads = [], []
        for number, (patch, where) in enumerate(zip(self.patches, self.slices, strict=True)):
            address = model.sensor_adr[index(model, "sensor", f"{self.name}/{number}/linvel")]
            table.append(
                (index(model, "body", patch.body), address, patch.contacts, where.start, where.stop)
            )
            reach = patch.reach or max(2 * patch.spread.max_spread, patch.taxels.pitch)
            warn_if_off_surface(patch.taxels, model, table[-1][0], reach)
            spreads.append((*patch.spread.numbers(), reach))
        self._bodies = np.repeat(
            [row[0] for row in table], [len(patch.taxels) for patch in self.patches]
        )
        self._poses = worlds.field("xpos"), worlds.field("xquat")
        self._sensors = worlds.field("sensordata")

        self.force = worlds.array(f"{self.name}.force", (count,))
        spikes = worlds.array(f"{self.name}.spikes", (2, count), np.int64)
        self.on, self.off = spikes[:, 0], spikes[:, 1]
        self._bursts = worlds.array(f"{self.name}.bursts", (events.buffer if self.events else 1, 3))
        self._written = worlds.array(f"{self.name}.written", dtype=np.int64)
        settings = (
            *(worlds.timestep, self.mode == "conserve"),
            *(
                readout.rate,
                readout.noise,
                readout.counts_per_newton * readout.quantise,
                readout.threshold,
            ),
            *(
                events.law == "linear",
                events.gain,
                events.max_spikes if self.events else 0,
                events.saturation,
            ),
        )
        self._arguments: tuple[Any, ...] = (
            *(
                clock,
                np.array(table, np.int64),
                np.array(spreads),
                np.hstack([self.positions, self.normals]),
            ),
            *(
                tuple(map(float, settings)),
                worlds.random.state,
                worlds.array(f"{self.name}.sample", fill=-1),
            ),
            *(
                self.force,
                worlds.array(f"{self.name}.reference", (count,)),
                spikes,
                self._bursts,
                self._written,
            ),
        )

    def update(self) -> None:
        sense(self._sensors, *self._poses, self.worlds.field("time").copy(), *self._arguments)

    def counts(self) -> np.ndarray:
        """The readings as 8-bit counts, 0 at rest, like the iCub's compensated skin."""
        return np.minimum(np.rint(self.force * self.readout.counts_per_newton), FULL_SCALE).astype(
            np.uint8
        )

    def spike_stream(self, world: int = 0, since: float | None = None) -> np.ndarray:
        """One record of `time`, `taxel` (its id) and `polarity` (1 or -1) per spike, oldest first.

        It holds all the spikes from the time `since` on, or without it all that the buffer still has.
        """
        if self.events is None:
            raise InputError("this skin makes no spikes: give it events=Events()")
        self.worlds.require_index(world)
        written, size = int(self._written[world]), self.events.buffer
        bursts = self._bursts[world, np.arange(max(written - size, 0), written) % size]
        if since is not None:
            start = since - self.worlds.timestep / 2
            if written > size and bursts[0, 0] >= start:
                raise InputError(
                    f"spikes since {since:g} s overflowed the buffer of {size} bursts: "
                    "read them more often, or raise Events.buffer"
                )
            bursts = bursts[bursts[:, 0] >= start]
        times, columns, counts = np.repeat(bursts, np.abs(bursts[:, 2]).astype(int), axis=0).T
        stream = np.empty(len(times), SPIKE)
        stream["time"], stream["taxel"], stream["polarity"] = (
            times,
            self.ids[columns.astype(int)],
            np.sign(counts),
        )
        return stream

    def placed(self, world: int = 0, frame: str = "world") -> Taxels:
        """Where the taxels are now, in the frame of a body."""
        self.worlds.require_index(world)
        xpos, xquat = (pose[world] for pose in self._poses)
        body = index(self.worlds.model, "body", frame)
        positions = (
            xpos[self._bodies] + rotations.rotate(xquat[self._bodies], self.positions) - xpos[body]
        )
        normals = rotations.rotate(xquat[self._bodies], self.normals)
        return Taxels(positions, normals, self.ids).moved(quat=rotations.conjugate(xquat[body]))


def _number(patches: Sequence[Patch]) -> np.ndarray:
    """Every taxel's id. Layouts without ids follow on from the highest that is given."""
    following = max(
        (int(p.taxels.ids.max()) + 1 for p in patches if p.taxels.ids is not None), default=0
    )
    numbered = []
    for taxels in (patch.taxels for patch in patches):
        numbered.append(following + np.arange(len(taxels)) if taxels.ids is None else taxels.ids)
        following += len(taxels) if taxels.ids is None else 0
    ids = np.concatenate(numbered).astype(np.int64)
    values, uses = np.unique(ids, return_counts=True)
    if uses.max() > 1:
        raise InputError(
            f"taxel id {values[uses.argmax()]} is used twice: give each hand or limb its own Skin"
        )
    return ids
