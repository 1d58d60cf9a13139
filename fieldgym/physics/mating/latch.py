"""The mating part: FREE -> JOINED -> FIXED -> FREE, by MuJoCo equalities.

Each socket carries a carriage on a slide joint. JOINED welds the plug to the carriage; FIXED also locks the slide.
"""

import enum
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError, unknown
from fieldgym.physics.mating import machine
from fieldgym.physics.mating.settings import LatchConfig, Plug, Socket
from fieldgym.sim.specs import add_contact_sensor, find, index, keeping_keyframes, sensor_address
from fieldgym.sim.worlds import Part, Worlds

# A constraint's stiffness scales with the inertia behind it, so a light carriage would sag. Armature gives it
# inertia along the slide without adding mass to whatever carries the socket.
_CARRIAGE_MASS, _CARRIAGE_ARMATURE = 0.01, 1.0
_STIFF = (machine.RIGID, machine.RIGID, 0.001, 0.5, 2)


class State(enum.IntEnum):
    FREE = machine.FREE
    JOINED = machine.JOINED
    FIXED = machine.FIXED


class Mating(Part):
    """Any number of sockets and plugs. A socket takes any plug of its kind, one at a time.

    `grippers` are the bodies whose pull on a locked plug, summed, unmates it. Once bound, these arrays have the
    shape (worlds, sockets):

    - `state`: a `State`.
    - `partner`: the index of the plug in the socket, or -1.
    - `applied_force`, with a last axis of 3: the force on that plug in its own frame, from the sensor plate while
      JOINED and from the grippers while FIXED.
    - `mean_force`: the x component of that force, averaged over the window, which trips the latch.
    - `peak_force`: the highest `mean_force` since you last wrote a zero here.
    """

    def __init__(
        self, sockets: Sequence[Socket], plugs: Sequence[Plug], grippers: Sequence[str] = ()
    ) -> None:
        for name, given in (("sockets", sockets), ("plugs", plugs), ("grippers", grippers)):
            if isinstance(given, str | Socket | Plug):
                raise InputError(f"{name} must be a list, even of one")
        self.sockets, self.plugs, self.grippers = tuple(sockets), tuple(plugs), tuple(grippers)
        names = self._bodies = [
            *(each.body for each in sockets),
            *(each.body for each in plugs),
            *grippers,
        ]
        for name in names:
            if names.count(name) > 1:
                raise InputError(
                    f"body {name!r} is named twice among the sockets, plugs and grippers"
                )
        self._pairs = [
            (s, p)
            for s, socket in enumerate(sockets)
            for p, plug in enumerate(plugs)
            if socket.accepts == plug.kind
        ]
        if not self._pairs:
            raise InputError(
                "no plug fits a socket: a plug's `kind` must equal a socket's `accepts`"
            )

    def attach(self, spec: mujoco.MjSpec) -> None:
        for name in self._bodies:
            find(spec, "body", name)
        plates = [_plate(spec, socket.plate) for socket in self.sockets]
        with keeping_keyframes(spec):
            for each in self.sockets:
                _add_carriage(spec, each.body)
        for s, p in self._pairs:
            socket, plug = self.sockets[s].body, self.plugs[p].body
            name, body = f"{socket}/{plug}", mujoco.mjtObj.mjOBJ_XBODY
            weld = spec.add_equality(
                name=name, type=mujoco.mjtEq.mjEQ_WELD, active=False, solimp=_STIFF
            )
            weld.objtype, weld.name1, weld.name2 = (
                mujoco.mjtObj.mjOBJ_BODY,
                f"{socket}/carriage",
                plug,
            )
            weld.data[:11] = (
                0,
                0,
                0,
                0,
                0,
                0,
                1,
                0,
                0,
                0,
                1,
            )  # anchor, relative pose, torque scale
            # The kernel reads these six in this order, from the first one's address.
            for kind in ("FRAMEPOS", "FRAMEQUAT", "FRAMELINVEL"):
                sensor = spec.add_sensor(
                    name=f"{name}/{kind.lower()}", type=getattr(mujoco.mjtSensor, f"mjSENS_{kind}")
                )
                sensor.objtype, sensor.objname, sensor.reftype, sensor.refname = (
                    body,
                    plug,
                    body,
                    socket,
                )
            spec.add_sensor(
                name=f"{name}/attitude",
                type=mujoco.mjtSensor.mjSENS_FRAMEQUAT,
                objtype=body,
                objname=plug,
            )
            add_contact_sensor(spec, f"{name}/plate", plates[s], ("body", plug))
            add_contact_sensor(spec, f"{name}/gap", plates[s], ("body", plug), ["dist"], "mindist")
        for plug in (each.body for each in self.plugs):
            for gripper in self.grippers:
                add_contact_sensor(
                    spec, f"{plug}/{gripper}/pull", ("body", gripper), ("body", plug)
                )

    def bind(self, worlds: Worlds) -> None:
        model, count, self._worlds = worlds.model, len(self.sockets), worlds
        pairs, sockets = [], []
        for s, p in self._pairs:
            plug = self.plugs[p].body
            name = f"{self.sockets[s].body}/{plug}"
            pulls = sensor_address(model, f"{plug}/{self.grippers[0]}/pull") if self.grippers else 0
            pairs.append(
                (
                    s,
                    p,
                    index(model, "equality", name),
                    sensor_address(model, f"{name}/framepos"),
                    pulls,
                )
            )
        for socket in self.sockets:
            slide = model.joint(f"{socket.body}/slide")
            window = max(round(socket.latch.force_window / worlds.timestep), 1)
            sockets.append(
                (
                    slide.qposadr[0],
                    slide.dofadr[0],
                    model.equality(f"{socket.body}/lock").id,
                    window,
                )
            )
        self._pair_table, self._socket_table = (
            np.array(pairs, np.int64),
            np.array(sockets, np.int64),
        )
        self._settings = worlds.array("mating.settings", (count, len(machine.SETTINGS)), keep=True)
        self._links = worlds.array(
            "mating.links", (count, machine.LINK_SIZE), np.int64, fill=machine.NO_LINK
        )
        self._numbers = worlds.array("mating.numbers", (count, machine.NUMBER_SIZE))
        self._samples = worlds.array("mating.samples", (count, int(self._socket_table[:, 3].max())))
        self._dwelt = worlds.array("mating.dwelt", (len(pairs),))
        self.state, self.partner = self._links[..., machine.STATE], self._links[..., machine.PLUG]
        self.applied_force = self._numbers[..., machine.FORCE : machine.FORCE + 3]
        self.mean_force, self.peak_force = (
            self._numbers[..., machine.MEAN],
            self._numbers[..., machine.PEAK],
        )
        self._sensors, self._qpos = worlds.field("sensordata"), worlds.field("qpos")
        self._active, self._equalities = worlds.field("eq_active"), worlds.model_field("eq_data")
        self._impedances = worlds.model_field("eq_solimp")
        self._arguments = (
            self._pair_table, self._socket_table, len(self.grippers), worlds.timestep, self._settings, self._sensors,
            self._links, self._numbers, self._samples, self._dwelt,
            self._qpos, worlds.field("qvel"), self._active, self._equalities, self._impedances,
        )  # fmt: skip
        for socket in self.sockets:
            self.configure(socket.latch, socket=socket.body)

    def reset(self, ids: np.ndarray) -> None:
        self._numbers[ids, :, machine.WAIT] = self.setting("start_hold_off")[ids]

    def update(self) -> None:
        machine.advance(*self._arguments)

    def configure(
        self, latch: LatchConfig, ids: ArrayLike | None = None, socket: str | None = None
    ) -> None:
        """Change one socket's settings, or all sockets', in some worlds. The force window stays as it was built."""
        if not isinstance(latch, LatchConfig):
            raise InputError(
                f"configure takes a LatchConfig, such as socket.latch.merged({latch!r})"
            )
        chosen = self._worlds.indices(ids)
        cone = max(latch.pitch_tolerance, latch.yaw_tolerance) if latch.cone is None else latch.cone
        for s in (
            range(len(self.sockets))
            if socket is None
            else [_position("socket", self.sockets, socket)]
        ):
            seat = self.sockets[s].seat
            values = vars(latch) | {
                "cone": cone,
                "lock_depth": np.inf if seat is None else seat + latch.seat_tolerance,
            }
            self._settings[chosen, s] = [values[name] for name in machine.SETTINGS]

    def setting(self, name: str) -> np.ndarray:
        """A live (worlds, sockets) view of one setting, such as "mating_force"."""
        if name not in machine.SETTINGS:
            raise unknown("latch setting", name, machine.SETTINGS)
        return self._settings[..., machine.SETTINGS.index(name)]

    def capture_progress(self) -> np.ndarray:
        """(worlds, sockets): the share of the dwell that a plug has served, and 1 once captured."""
        return machine.progress(self._pair_table, self._settings, self._links, self._dwelt)

    def relative_pose(self, socket: str, plug: str) -> np.ndarray:
        """A live (worlds, 7) view of a plug's position and quaternion in a socket's frame."""
        return self._sensors[:, self._pair_table[self._pair(socket, plug), 3] :][:, :7]

    def lock(self, socket: str, plug: str, ids: ArrayLike | None = None) -> None:
        """Start with a plug mated. The caller puts it at the socket's `seat`."""
        chosen, pair = self._worlds.indices(ids), self._pair(socket, plug)
        s, p, weld = self._pair_table[pair, :3]
        slide, _, lock, _ = self._socket_table[s]
        if self.sockets[s].seat is None:
            raise InputError(f"socket {socket!r} needs a `seat` to start with a plug in it")
        self._links[chosen, s] = (State.FIXED, pair, p, 0)
        self._qpos[chosen, slide] = self._equalities[chosen, lock, 0] = self.sockets[s].seat
        self._equalities[chosen, weld, 3:10] = (0, 0, 0, 1, 0, 0, 0)
        self._impedances[chosen, weld, :2] = machine.RIGID
        self._active[chosen, weld] = self._active[chosen, lock] = 1

    def _pair(self, socket: str, plug: str) -> int:
        pair = (_position("socket", self.sockets, socket), _position("plug", self.plugs, plug))
        if pair not in self._pairs:
            raise InputError(f"plug {plug!r} does not fit socket {socket!r}")
        return self._pairs.index(pair)


def _position(kind: str, among: Sequence[Any], name: str) -> int:
    names = [each.body for each in among]
    if name not in names:
        raise unknown(kind, name, names)
    return names.index(name)


def _plate(spec: mujoco.MjSpec, name: str) -> tuple[str, str]:
    for kind in ("geom", "body"):
        if name and getattr(spec, kind)(name) is not None:
            return kind, name
    raise unknown(
        "sensor plate geom or body", name, (each.name for each in (*spec.geoms, *spec.bodies))
    )


def _add_carriage(spec: mujoco.MjSpec, socket: str) -> None:
    if spec.body(f"{socket}/carriage") is not None:
        raise InputError(
            f"socket {socket!r} already has a latch: give all sockets and plugs to one Mating"
        )
    carriage = spec.body(socket).add_body(
        name=f"{socket}/carriage",
        mass=_CARRIAGE_MASS,
        ipos=(0, 0, 0),
        inertia=(1e-5,) * 3,
        explicitinertial=True,
        gravcomp=1,
    )
    # Spelled out, so that the joint takes nothing from the defaults of the user's model.
    slide = carriage.add_joint(
        name=f"{socket}/slide", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(1, 0, 0), armature=_CARRIAGE_ARMATURE,
        limited=False, frictionloss=0, damping=0, stiffness=0, ref=0,
    )  # fmt: skip
    lock = spec.add_equality(
        name=f"{socket}/lock", type=mujoco.mjtEq.mjEQ_JOINT, active=False, solimp=_STIFF
    )
    lock.objtype, lock.name1 = mujoco.mjtObj.mjOBJ_JOINT, slide.name
    lock.data[:5] = 0
