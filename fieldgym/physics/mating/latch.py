"""The mating part: FREE -> JOINED -> FIXED -> FREE, by MuJoCo equalities.

Each socket carries a carriage on a slide joint. JOINED welds the plug to the carriage; FIXED also
locks the slide. In a `BoreSocket` the walls guide the plug: the weld waits for FIXED, and then
holds it along the axis alone.
"""

import enum
import math
from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError, unknown
from fieldgym.physics.mating import columns, elements, machine, requirements
from fieldgym.physics.mating.settings import BoreSocket, LatchConfig, Plug, Socket
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.model_fields import require_flags
from fieldgym.sim.specs import find, index, keeping_keyframes, sensor_address
from fieldgym.sim.worlds import KernelPart, Worlds

_ON_THE_AXIS = (0, 0, 0, 1, 0, 0, 0)  # a plug's pose in its carriage's frame


class State(enum.IntEnum):
    """How a socket holds its plug."""

    #: The socket holds no plug.
    FREE = columns.FREE
    #: It has captured a plug, which can still slide along its axis.
    JOINED = columns.JOINED
    #: The plug is locked in its seat.
    FIXED = columns.FIXED


class Mating(KernelPart):
    """Any number of sockets and plugs. A socket takes any plug of its kind, one at a time.

    Args:
        sockets: the sockets, in the order of the arrays' second axis.
        plugs: the plugs, in the order that `partner` counts them.
        grippers: the bodies whose pull on a locked plug, summed, unmates it.

    Attributes:
        state: (worlds, sockets), a `State`. Like the others, it exists once the part is bound.
        partner: (worlds, sockets), the index of the plug in the socket, or -1.
        applied_force: (worlds, sockets, 3), N on that plug in its own frame: from the sensor
            plate while JOINED, and from the grippers while FIXED.
        mean_force: (worlds, sockets), N, its x component averaged over the window. This trips
            the latch.
        peak_force: (worlds, sockets), N, the highest `mean_force` since you wrote a zero here.
    """

    def __init__(
        self, sockets: Sequence[Socket], plugs: Sequence[Plug], grippers: Sequence[str] = ()
    ) -> None:
        for name, given in (("sockets", sockets), ("plugs", plugs), ("grippers", grippers)):
            if isinstance(given, str | Socket | Plug):
                raise InputError(f"{name} must be a list, even of one")
        self.sockets = tuple(sockets)
        self.plugs = tuple(plugs)
        self.grippers = tuple(grippers)

        self._socket_bodies = [socket.body for socket in self.sockets]
        self._plug_bodies = [plug.body for plug in self.plugs]
        self._bodies = [*self._socket_bodies, *self._plug_bodies, *self.grippers]
        for name in self._bodies:
            if self._bodies.count(name) > 1:
                raise InputError(
                    f"body {name!r} is named twice among the sockets, plugs and grippers"
                )

        self._pairs = [
            (socket.body, plug.body)
            for socket in self.sockets
            for plug in self.plugs
            if socket.accepts == plug.kind
        ]
        if not self._pairs:
            raise InputError(
                "no plug fits a socket: a plug's `kind` must equal a socket's `accepts`"
            )

    def attach(self, spec: mujoco.MjSpec) -> None:
        for name in self._bodies:
            find(spec, "body", name)
        plates = {socket.body: elements.plate_side(spec, socket.plate) for socket in self.sockets}
        for plug in self._plug_bodies:
            requirements.require_own_frame(spec.body(plug))

        with keeping_keyframes(spec):
            for each in self.sockets:
                elements.keep_awake(spec, elements.add_carriage(spec, each))
        with_bores = {each.body for each in self.sockets if isinstance(each, BoreSocket)}
        for socket, plug in self._pairs:
            elements.add_weld(spec, socket, plug, holds_attitude=socket not in with_bores)
            elements.add_pair_sensors(spec, socket, plates[socket], plug)
        for plug in self._plug_bodies:
            elements.keep_awake(spec, spec.body(plug))
            for gripper in self.grippers:
                elements.add_pull_sensor(spec, plug, gripper)

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self._pair_table = np.array([self._pair_row(*pair) for pair in self._pairs], np.int64)
        self._socket_table = np.array([self._socket_row(each) for each in self.sockets], np.int64)
        self._bore_table = np.array([_bore_row(socket) for socket in self.sockets])
        self._check_model()

        count = len(self.sockets)
        longest_window = int(self._socket_table[:, columns.WINDOW].max())
        self._settings = worlds.array("mating.settings", (count, len(columns.SETTINGS)), keep=True)
        self._links = worlds.array(
            "mating.links", (count, columns.LINK_SIZE), np.int64, fill=columns.NO_LINK
        )
        self._numbers = worlds.array("mating.numbers", (count, columns.NUMBER_SIZE))
        self._samples = worlds.array("mating.samples", (count, longest_window))
        self._dwelt = worlds.array("mating.dwelt", (len(self._pairs),))

        self.state = self._links[..., columns.STATE]
        self.partner = self._links[..., columns.HELD_PLUG]
        self.applied_force = self._numbers[..., columns.FORCE : columns.FORCE + 3]
        self.mean_force = self._numbers[..., columns.MEAN]
        self.peak_force = self._numbers[..., columns.PEAK]

        self._sensors = worlds.field("sensordata")
        self._qpos = worlds.field("qpos")
        self._active = worlds.field("eq_active")
        self._equalities = worlds.model_field("eq_data")
        self._impedances = worlds.model_field("eq_solimp")
        self._arguments = (
            self._pair_table,
            self._socket_table,
            self._bore_table,
            len(self.grippers),
            worlds.timestep,
            self._settings,
            self._sensors,
            self._links,
            self._numbers,
            self._samples,
            self._dwelt,
            self._qpos,
            worlds.field("qvel"),
            self._active,
            self._equalities,
            self._impedances,
        )
        for socket in self.sockets:
            self.configure(socket.latch, socket=socket.body)

    def reset(self, ids: Ints) -> None:
        self._numbers[ids, :, columns.WAIT] = self.setting("start_hold_off")[ids]

    def kernel_calls(self) -> list[Call]:
        return [prepare(machine.advance, *self._arguments)]

    def configure(
        self, latch: LatchConfig, ids: ArrayLike | None = None, socket: str | None = None
    ) -> None:
        """Change the latch's settings. The force window stays as it was built.

        Args:
            latch: the new settings.
            ids: the worlds to change, by default all.
            socket: the body of the socket to change, by default all.
        """
        if not isinstance(latch, LatchConfig):
            raise InputError(
                f"configure takes a LatchConfig, such as socket.latch.merged({latch!r})"
            )
        chosen = self._worlds.indices(ids)
        for name in self._socket_bodies if socket is None else [socket]:
            number = _index_of("socket", self._socket_bodies, name)
            self._settings[chosen, number] = _settings_row(latch, self.sockets[number].seat)

    def setting(self, name: str) -> Floats:
        """A live (worlds, sockets) view of the setting of this `name`, such as "mating_force"."""
        if name not in columns.SETTINGS:
            raise unknown("latch setting", name, columns.SETTINGS)
        return self._settings[..., columns.SETTINGS.index(name)]

    def capture_progress(self) -> Floats:
        """(worlds, sockets): the share of the dwell that a plug has served, and 1 once captured."""
        return machine.progress(self._pair_table, self._settings, self._links, self._dwelt)

    def relative_pose(self, socket: str, plug: str) -> Floats:
        """A live (worlds, 7) view of a plug's position and quaternion in a socket's frame.

        Args:
            socket: the socket's body.
            plug: the body of a plug that fits it.
        """
        address = self._pair_table[self._pair(socket, plug), columns.SENSORS]
        return self._sensors[:, address + columns.POSITION : address + columns.VELOCITY]

    def lock(self, socket: str, plug: str, ids: ArrayLike | None = None) -> None:
        """Start with a plug mated. The caller puts it at the socket's `seat`.

        Args:
            socket: the socket's body.
            plug: the body of a plug that fits it.
            ids: the worlds, by default all.
        """
        chosen = self._worlds.indices(ids)
        pair = self._pair(socket, plug)
        number = self._pair_table[pair, columns.SOCKET]
        seat = self.sockets[number].seat
        if seat is None:
            raise InputError(f"socket {socket!r} needs a `seat` to start with a plug in it")
        self._links[chosen, number] = (State.FIXED, pair, self._pair_table[pair, columns.PLUG], 0)
        first, slides = self._socket_table[number, [columns.SLIDE_QPOS, columns.SLIDES]]
        self._qpos[chosen, first : first + slides] = (seat, 0, 0)[:slides]

        weld = self._pair_table[pair, columns.WELD]
        self._equalities[chosen, weld, columns.WELD_POSE : columns.WELD_POSE + 7] = _ON_THE_AXIS
        self._impedances[chosen, weld, :2] = machine.RIGID
        self._active[chosen, weld] = True

        lock = self._socket_table[number, columns.LOCK]
        has_bore = self._socket_table[number, columns.HAS_BORE]
        held_at = self._bore_table[number, columns.BORE_HOLD] if has_bore else seat
        self._equalities[chosen, lock, 0] = held_at
        self._active[chosen, lock] = True

    def _pair(self, socket: str, plug: str) -> int:
        _index_of("socket", self._socket_bodies, socket)
        _index_of("plug", self._plug_bodies, plug)
        if (socket, plug) not in self._pairs:
            raise InputError(f"plug {plug!r} does not fit socket {socket!r}")
        return self._pairs.index((socket, plug))

    def _pair_row(self, socket: str, plug: str) -> tuple[int, ...]:
        model = self._worlds.model
        weld = index(model, "equality", f"{socket}/{plug}")
        sensors = sensor_address(model, f"{socket}/{plug}/framepos")
        pulls = sensor_address(model, f"{plug}/{self.grippers[0]}/pull") if self.grippers else 0
        return (
            self._socket_bodies.index(socket),
            self._plug_bodies.index(plug),
            weld,
            sensors,
            pulls,
        )

    def _socket_row(self, socket: Socket) -> tuple[int, ...]:
        model = self._worlds.model
        slide = model.joint(f"{socket.body}/slide")
        lock = index(model, "equality", f"{socket.body}/lock")
        window = max(round(socket.latch.force_window / self._worlds.timestep), 1)
        has_bore = isinstance(socket, BoreSocket)
        slides = len(elements.slides(socket))
        return slide.qposadr[0], slide.dofadr[0], lock, window, has_bore, slides

    def _check_model(self) -> None:
        require_flags(self._worlds, "Mating", "constraint", "equality", "sensor")
        requirements.require_one_timestep(self._worlds, "Mating")
        model = self._worlds.model
        for socket, plug in self._pairs:
            if not requirements.can_touch(model, index(model, "sensor", f"{socket}/{plug}/plate")):
                raise InputError(
                    f"plug {plug!r} cannot touch the plate of socket {socket!r}, so it would never "
                    "lock. Check their contype, conaffinity and any <exclude>, or add a <pair>."
                )


def _index_of(kind: str, names: list[str], name: str) -> int:
    if name not in names:
        raise unknown(kind, name, names)
    return names.index(name)


def _settings_row(latch: LatchConfig, seat: float | None) -> list[float]:
    values = dict(vars(latch))
    if latch.cone is None:
        values["cone"] = max(latch.pitch_tolerance, latch.yaw_tolerance)
    values["lock_depth"] = math.inf if seat is None else seat + latch.seat_tolerance
    return [values[name] for name in columns.SETTINGS]


def _bore_row(socket: Socket) -> Floats:
    row = np.zeros(columns.BORE_SIZE)
    if isinstance(socket, BoreSocket) and socket.seat is not None:
        row[columns.BORE_ENTRY] = socket.seat + socket.bore.depth
        row[columns.BORE_HOLD] = socket.seat + socket.bore.lift
        row[columns.BORE_OFFSET] = socket.bore.offset
        row[columns.BORE_TILT] = socket.bore.tilt
        row[columns.BORE_ROLL] = socket.bore.roll
        row[columns.BORE_PERIOD] = 2 * math.pi / socket.bore.turns
    return row
