"""The skin as a part: patches of taxels on bodies, read from MuJoCo's contact sensors."""

import functools
import itertools
import warnings
from collections.abc import Sequence
from typing import Literal

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fieldgym.io.errors import InputError, unknown
from fieldgym.physics.skin import checks, electronics, flat, slots, spreading
from fieldgym.physics.skin.distances import assets_of
from fieldgym.physics.skin.faults import Faults, FaultyTaxels
from fieldgym.physics.skin.laws import FULL_SCALE, Events, Layer, Readout, Spread
from fieldgym.physics.skin.layered import Layers, layer_rows
from fieldgym.physics.skin.layouts import Taxels
from fieldgym.physics.skin.patches import Link, Patch, reach_of, taxel_ids
from fieldgym.physics.skin.picture import picture_of
from fieldgym.physics.skin.spikes import read_bursts, spikes_in
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import find, index, sensor_address
from fieldgym.sim.worlds import Part, SingleWorld, Worlds

_MODES = ("conserve", "peak")


class Skin(Part):
    """Taxels that read the forces of contacts. It only senses, and lags by one physics step.

    Args:
        patches: the taxels, by the body that they are on.
        mode: in "conserve", a contact's taxels add up to its force, and contacts add. In "peak", a
            taxel under the contact reads the whole force, and each takes its strongest contact:
            that is the iCub plugin's rule, which is Gaussian whatever the patches' spreads.
        readout: the electronics. The default is an ideal sensor.
        events: how readings turn into spikes. Without it there are none.
        name: what tells this skin's sensors and memory from those of another in the model.
        link: the labels and the frame of its `skinContactList`.
        faults: what is wrong with the taxels. Without it nothing is.

    Attributes:
        ids: (taxels,) the id of each column of the arrays below.
        positions: (taxels, 3) m, each in the frame of its patch's body.
        normals: (taxels, 3), likewise.
        slices: the columns of each patch.
        has_layer: whether a patch feels an area, and so the skin has shear and slip.
        force: (worlds, taxels) the latest readings, N.
        on: (worlds, taxels) spikes of rising force since the reset.
        off: (worlds, taxels) likewise, of falling force.
        counts_per_newton: (worlds,) the scale of each world's counts.
        spikes_per_newton: (worlds,) the slope of each world's spike law.
        warn_when_full: whether to warn, once for each patch, of a force in all its contact slots.
    """

    force: Floats
    on: Ints
    off: Ints
    counts_per_newton: Floats
    spikes_per_newton: Floats
    warn_when_full = True

    def __init__(
        self,
        patches: Sequence[Patch],
        mode: Literal["conserve", "peak"] = "conserve",
        readout: Readout | None = None,
        events: Events | None = None,
        name: str = "skin",
        link: Link | None = None,
        faults: Faults | None = None,
    ) -> None:
        is_list = isinstance(patches, Sequence) and len(patches) > 0
        if not is_list or not all(isinstance(patch, Patch) for patch in patches):
            raise InputError("a skin takes a list of one or more `Patch`es")
        if mode not in _MODES:
            raise unknown("mode", mode, _MODES)
        if isinstance(faults, bool):
            raise InputError("faults takes a `Faults`, such as `ICUB_FAULTS`, or None")
        self.patches = tuple(patches)
        self.mode = mode
        self.readout = Readout().merged(readout)
        self.events = None if events is None else Events().merged(events)
        self.name = name
        self.link = Link().merged(link)
        self.faults = None if faults is None else Faults().merged(faults)
        self.has_layer = mode == "conserve" and any(
            isinstance(patch.spread, Layer) for patch in patches
        )

        sizes = [len(patch.taxels) for patch in patches]
        edges = itertools.accumulate(sizes, initial=0)
        self.slices = tuple(slice(start, stop) for start, stop in itertools.pairwise(edges))
        self.positions = np.concatenate([patch.taxels.positions for patch in patches])
        self.normals = np.concatenate([patch.taxels.normals for patch in patches])
        self.ids = taxel_ids(patches)

    def attach(self, spec: mujoco.MjSpec) -> None:
        for patch in self.patches:
            find(spec, "body", patch.body)
        if self.link.body:
            # Only the patches' bodies have sensors, which keep the compiler from fusing them away.
            find(spec, "body", self.link.body).fuse = False
        if spec.sensor(f"{self.name}/clock") is not None:
            raise InputError(
                f"the model already has a skin called {self.name!r}: give each skin its own name"
            )
        spec.add_sensor(name=f"{self.name}/clock", type=mujoco.mjtSensor.mjSENS_CLOCK)
        fields = slots.LAYER_FIELDS if self.has_layer else slots.PLAIN_FIELDS
        for number, patch in enumerate(self.patches):
            slots.add_sensors(spec, f"{self.name}/{number}", patch, fields)

    def bind(self, worlds: Worlds) -> None:
        self.worlds = worlds
        model = worlds.model
        clock = sensor_address(model, f"{self.name}/clock")
        checks.refuse_too_much_memory(
            worlds.count, len(self.ids), self._buffer_size(), self.has_layer, bool(self.faults)
        )

        assets = assets_of(model)
        patch_rows = []
        self._bodies = np.empty(len(self.ids), np.int64)
        for number, (patch, columns) in enumerate(zip(self.patches, self.slices, strict=True)):
            body = index(model, "body", patch.body)
            checks.refuse_unreadable_contacts(model, body)
            checks.warn_if_numb(patch.taxels, model, assets, body, reach_of(patch, patch.spread))
            address = sensor_address(model, f"{self.name}/{number}/linvel")
            patch_rows.append(slots.patch_row(body, address, patch.contacts, columns))
            self._bodies[columns] = body

        self._xpos = worlds.field("xpos")
        self._xquat = worlds.field("xquat")
        sensors = worlds.field("sensordata")
        self._take_memory(worlds)
        self._full = np.zeros(len(self.patches), bool)
        self._warned: set[int] = set()
        self._time = worlds.field("time")
        self._time_is_a_copy = isinstance(worlds, SingleWorld)
        due = np.zeros(worlds.count, bool)
        shared = (
            self._time,
            sensors,
            self._xpos,
            self._xquat,
            clock,
            worlds.timestep,
            bool(model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4),
            np.array(patch_rows, np.int64),
            self.positions,
            self.normals,
            self._spreads,
            self._electronics,
            self._last_sample,
            due,
            self.force,
            self._full,
        )
        if self.has_layer:
            self._layers = Layers(worlds, self.name, self.patches, assets, shared)
            self._find_loads: Call = self._layers.press
        else:
            self._find_loads = prepare(spreading.spread_contacts, *shared, self.mode == "conserve")
        self._faulty = FaultyTaxels(worlds, self.name, self.faults, self.slices)
        self._read_out = prepare(
            electronics.read_out,
            due,
            self._time,
            worlds.timestep,
            self.normals,
            np.array([columns.stop for columns in self.slices]),
            self._electronics,
            self._faulty.settings,
            worlds.random.state,
            self.force,
            self.shear if self.has_layer else np.empty((0, 0, 3)),
            self._faulty.state,
            self._faulty.raw,
            self._reference,
            self._spikes,
            self._bursts,
            self._written,
        )

    def reset(self, ids: Ints) -> None:
        if self.faults is not None:
            self._faulty.draw(ids)

    def update(self) -> None:
        if self._time_is_a_copy:
            self._time[:] = self.worlds.field("time")
        self._find_loads()
        self._read_out()
        if self.warn_when_full and np.count_nonzero(self._full) > len(self._warned):
            self._warn_of_full_patches()

    def tune(
        self,
        ids: Ints,
        spreads: Sequence[Spread],
        readout: Readout,
        events: Events,
        faults: Faults | None = None,
    ) -> None:
        """Give some worlds settings of their own, until their next reset.

        Args:
            ids: the worlds' indices.
            spreads: one for each patch. A layer keeps its number of samples.
            readout: their electronics.
            events: their spike law, if the skin has one. The buffer keeps its size.
            faults: from which their taxels are drawn afresh. By default they stay as they are.
        """
        if not isinstance(spreads, Sequence):
            raise InputError("spreads must be a list, with one for each patch")
        if len(spreads) != len(self.patches):
            raise InputError(
                f"give one spread for each of the {len(self.patches)} patches, got {len(spreads)}"
            )
        if self.mode == "conserve" and any(isinstance(spread, Layer) for spread in spreads):
            self._require_layer("be tuned to a layer")
        ids = self.worlds.indices(ids)
        if faults is not None:
            self._require_faults("be tuned to other faults")
            self._faulty.draw(ids, faults)
        if self.has_layer:
            self._layers.rows[ids] = layer_rows(spreads)
        self._spreads[ids] = self._spread_rows(spreads)
        spiking = events if self.events else None
        self._electronics[ids] = electronics.electronics_row(readout, spiking)

    @property
    def shear(self) -> Floats:
        """(worlds, taxels, 3) the latest readings of friction on the skin, N in a patch's frame."""
        self._require_layer("feel shear")
        return self._layers.shear

    @property
    def slipping(self) -> Bools:
        """(worlds, taxels) whether each is truly at Coulomb's limit, which no real taxel knows."""
        self._require_layer("feel slip")
        return self._layers.slipping

    @property
    def slip(self) -> Floats:
        """(worlds, taxels) the true m/s at which a surface slides over each that is `slipping`."""
        self._require_layer("feel slip")
        return self._layers.slip

    @property
    def raw(self) -> NDArray[np.uint8]:
        """(worlds, taxels) the counts of a skin with faults, which fall under pressure."""
        self._require_faults("give raw counts")
        return self._faulty.raw

    @functools.cached_property
    def sheets(self) -> list[flat.Sheet]:
        """The patches, laid out flat."""
        return flat.sheets_of(self.patches)

    @property
    def image_shape(self) -> tuple[int, int]:
        """The height and width of `image`, in pixels."""
        height, width = self._pixels.shape
        return height, width

    def image(self, values: ArrayLike | None = None) -> NDArray[np.float32]:
        """(worlds, height, width, channels) the patches side by side, and 0 between them.

        Args:
            values: (worlds, taxels) or (worlds, taxels, channels); by default `force`.
        """
        if values is None:
            self._require_bound()
            values = self.force
        return flat.as_image(self._pixels, values, len(self.ids))

    def picture(self, world: int = 0, full_scale: float | None = None) -> NDArray[np.uint8]:
        """(540, 960, 3) RGB, one world's readings with a legend.

        Args:
            world: the world's index.
            full_scale: N of the brightest colour; by default the highest reading.
        """
        self._require_bound()
        self.worlds.require_index(world)
        return picture_of(self, world, full_scale)

    def counts(self) -> NDArray[np.uint8]:
        """(worlds, taxels) readings as 8-bit counts, 0 at rest like the iCub's compensated skin."""
        counts = np.rint(self.force * self.counts_per_newton[:, None])
        return np.minimum(counts, FULL_SCALE).astype(np.uint8)

    def spike_stream(self, world: int = 0, since: float | None = None) -> NDArray[np.void]:
        """A record of `time` (s), `taxel` (its id) and `polarity` (1, -1) per spike, oldest first.

        Args:
            world: the world's index.
            since: s. Every spike from this time on is given, or `InputError` raised if the buffer
                has lost some. Without it, all that the buffer still has are given.
        """
        return spikes_in(self.burst_stream(world, since))

    def burst_stream(self, world: int = 0, since: float | None = None) -> NDArray[np.void]:
        """As `spike_stream`, with one record for each taxel and sample, whose `count` is signed.

        Args:
            world: the index of a world.
            since: as in `spike_stream`.
        """
        if self.events is None:
            raise InputError("this skin makes no spikes: give it events=Events()")
        self.worlds.require_index(world)
        written = int(self._written[world])
        return read_bursts(self._bursts[world], written, self.ids, since, self.worlds.timestep)

    def placed(self, world: int = 0, frame: str = "world") -> Taxels:
        """Where the taxels are now.

        Args:
            world: the world's index.
            frame: the name of the body in whose frame they are given.
        """
        self.worlds.require_index(world)
        poses = Pose(self._xpos[world], self._xquat[world])
        carriers = poses[self._bodies]
        origin = poses[index(self.worlds.model, "body", frame)]
        offsets = carriers.apply(self.positions) - origin.position
        normals = rotations.rotate(carriers.attitude, self.normals)
        return Taxels(offsets, normals, self.ids).moved(quat=rotations.conjugate(origin.attitude))

    @functools.cached_property
    def _pixels(self) -> Ints:
        return flat.pixels_of(self.sheets)

    def _require_layer(self, purpose: str) -> None:
        if not self.has_layer:
            raise InputError(
                f"a Gaussian skin cannot {purpose}: build it with a `Layer` as a patch's spread, "
                'in the mode "conserve"'
            )
        self._require_bound()

    def _require_faults(self, purpose: str) -> None:
        if self.faults is None:
            raise InputError(f"this skin cannot {purpose}: build it with faults=Faults()")
        self._require_bound()

    def _require_bound(self) -> None:
        if not hasattr(self, "worlds"):
            raise InputError("the skin has no readings yet: attach it to a spec, and bind it")

    def _take_memory(self, worlds: Worlds) -> None:
        name = self.name
        taxels = len(self.ids)
        self.force = worlds.array(f"{name}.force", (taxels,))
        self._spikes = worlds.array(f"{name}.spikes", (2, taxels), np.int64)
        self.on = self._spikes[:, electronics.ON]
        self.off = self._spikes[:, electronics.OFF]
        self._bursts = worlds.array(f"{name}.bursts", (self._buffer_size(), 3))
        self._written = worlds.array(f"{name}.written", dtype=np.int64)
        self._last_sample = worlds.array(f"{name}.sample", fill=-1)
        self._reference = worlds.array(f"{name}.reference", (taxels,))

        spreads = self._spread_rows([patch.spread for patch in self.patches])
        self._spreads = worlds.array(f"{name}.spreads", np.shape(spreads), fill=spreads)
        settings = electronics.electronics_row(self.readout, self.events)
        self._electronics = worlds.array(f"{name}.electronics", (len(settings),), fill=settings)
        self.counts_per_newton = self._electronics[:, electronics.COUNTS_PER_NEWTON]
        self.spikes_per_newton = self._electronics[:, electronics.SPIKES_PER_NEWTON]

    def _spread_rows(self, spreads: Sequence[Spread]) -> list[tuple[float, ...]]:
        return [
            spreading.spread_row(spread, reach_of(patch, spread))
            for patch, spread in zip(self.patches, spreads, strict=True)
        ]

    def _buffer_size(self) -> int:
        return self.events.buffer if self.events else 1

    def _warn_of_full_patches(self) -> None:
        for number, patch in enumerate(self.patches):
            if self._full[number] and number not in self._warned:
                self._warned.add(number)
                warnings.warn(
                    f"the skin on body {patch.body!r} has a force in all its {patch.contacts} "
                    "contact slots, so it feels no further, weaker contact: raise `Patch.contacts`",
                    stacklevel=2,
                )
