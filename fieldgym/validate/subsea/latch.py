"""The latch on a bench: a plug, a socket, and a finger that pulls on the plug's bar."""

import math
from collections.abc import Callable, Iterator

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.physics import bind
from fieldgym.physics.mating import PRESETS, LatchConfig, Mating, State, add_plug, add_socket
from fieldgym.physics.mating.connectors import PLUGS
from fieldgym.sim import rotations
from fieldgym.validate import Check, holds, within

_RAMP = 10.0  # N/s
_DRAG = 150.0  # N s/m on the plug and the finger, so that a push does not become a blow

_BENCH = """
<mujoco>
  <option integrator="implicitfast" gravity="0 0 0"/>
  <worldbody>
    <body name="mount">
      <body name="finger_tip" pos="{finger} 0 0" gravcomp="1">
        <joint name="finger" type="slide" axis="1 0 0" damping="{drag}"/>
        <geom type="box" size="0.005 0.02 0.015" mass="2" solimp="0.99 0.9999 0.002"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""


class Bench:
    """The socket faces along the x axis of `attitude`. The finger rests inside the handle of a seated plug."""

    def __init__(
        self,
        timestep: float,
        latch: LatchConfig,
        attitude: ArrayLike = (1, 0, 0, 0),
        gravity: float = 0.0,
    ) -> None:
        self.shape = PLUGS["male"]
        spec = mujoco.MjSpec.from_string(
            _BENCH.format(finger=self.shape.seat + self.shape.bar - 0.025, drag=_DRAG)
        )
        spec.option.timestep, spec.option.gravity[2], spec.body("mount").quat = (
            timestep,
            -gravity,
            attitude,
        )
        self._attitude = np.array(attitude, float)
        self.mating = Mating(
            [add_socket(spec, "socket", parent="mount", latch=latch)],
            [add_plug(spec, "plug")],
            ["finger_tip"],
        )
        spec.joint("plug").damping[0] = _DRAG / 10
        self.mating.attach(spec)
        self.data = mujoco.MjData(spec.compile())
        self.plug, self.finger = self.data.joint("plug"), self.data.joint("finger")
        self.worlds = bind(self.data, self.mating)

    @property
    def state(self) -> int:
        return int(self.mating.state[0, 0])

    def place(self, position: ArrayLike, rpy: ArrayLike = (0, 0, 0)) -> "Bench":
        """Start again, with the plug at rest somewhere in the socket's frame, and the finger inside its handle."""
        self.worlds.reset()
        turn = rotations.from_rpy(rpy)
        self.plug.qpos = np.concatenate(
            [rotations.rotate(self._attitude, position), rotations.multiply(self._attitude, turn)]
        )
        self.finger.qpos = np.asarray(position)[0] - self.shape.seat
        self.worlds.forward()
        return self

    def push(self, force: float) -> None:
        """Push the plug towards the socket."""
        self.plug.qfrc_applied[:3] = rotations.rotate(self._attitude, (-force, 0.0, 0.0))

    def until(
        self, state: State, seconds: float, each_step: Callable[[float], None] = lambda _: None
    ) -> float:
        """The time that it takes to reach a state, or infinity if `seconds` pass first."""
        for step in range(round(seconds / self.worlds.timestep)):
            each_step(step * self.worlds.timestep)
            self.worlds.step()
            if self.state == state:
                return (step + 1) * self.worlds.timestep
        return math.inf

    def pull(self, force: float) -> None:
        self.finger.qfrc_applied = force


def force_checks(timestep: float) -> Iterator[Check]:
    for preset in ("default", "multi_socket_demo"):
        yield from _forces(
            Bench(timestep, PRESETS[preset]), PRESETS[preset], f"at {timestep * 1e3:g} ms"
        )


def _forces(bench: Bench, latch: LatchConfig, at: str) -> Iterator[Check]:
    mating, unmating = latch.mating_force, latch.unmating_force
    bench.place((bench.shape.seat + 0.001, 0, 0)).until(State.JOINED, 3)
    yield within(
        f"mating force {mating:g} N, {at}", _ramp(bench, bench.push, State.FIXED), mating, 0.05, "N"
    )
    bench.push(0)
    bench.until(State.FREE, 0.5)
    seated = bench.plug.qpos[:3].copy()
    bench.until(State.FREE, 6, lambda seconds: bench.pull(0.95 * unmating * min(seconds, 1)))
    moved = (
        1e3 * float(np.linalg.norm(bench.plug.qpos[:3] - seated))
        if bench.state == State.FIXED
        else math.inf
    )
    yield Check(f"FIXED plug's travel at 95% of {unmating:g} N, {at}", moved, 0, 1, "mm")
    yield within(
        f"unmating force {unmating:g} N, {at}",
        _ramp(bench, bench.pull, State.FREE),
        unmating,
        0.05,
        "N",
    )


def _ramp(bench: Bench, apply: Callable[[float], None], state: State) -> float:
    """The slowly rising force at which the latch reaches a state."""
    return _RAMP * bench.until(state, 20, lambda seconds: apply(_RAMP * seconds))


def checks(timestep: float) -> Iterator[Check]:
    # Each tolerance has a value of its own, so that a mix-up of axes would show. Nothing touches at this range.
    latch = LatchConfig(roll_tolerance=0.15, pitch_tolerance=0.1, yaw_tolerance=0.125, range=0.3)
    for label, config, depth in (("", latch, 0.2), (", defaults", LatchConfig(), 0.138)):
        bench = Bench(timestep, config)
        bench.data.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        cone = max(config.pitch_tolerance, config.yaw_tolerance)
        for share in (0.98, 1.02):
            poses: dict[str, tuple[ArrayLike, ArrayLike]] = {
                "roll": ((depth, 0, 0), (share * config.roll_tolerance, 0, 0)),
                "pitch": ((depth, 0, 0), (0, -share * config.pitch_tolerance, 0)),
                "yaw": ((depth, 0, 0), (0, 0, share * config.yaw_tolerance)),
                "cone": (
                    depth * np.array([math.cos(share * cone), 0, math.sin(share * cone)]),
                    (0, 0, 0),
                ),
                "range": ((share * config.range, 0, 0), (0, 0, 0)),
            }
            for name, pose in poses.items():
                captured = math.isfinite(bench.place(*pose).until(State.JOINED, 2.5))
                yield holds(
                    f"{name} at {share:.0%} of its limit is {'accepted' if share < 1 else 'refused'}{label}",
                    captured == (share < 1),
                )

    bench = Bench(timestep, PRESETS["source"])
    bench.place((bench.shape.seat + 0.001, 0, 0))
    yield within("source timers: first capture", bench.until(State.JOINED, 9), 7.0, 0.02, "s")
    _ramp(bench, bench.push, State.FIXED)
    bench.push(0)
    yield within(
        "source timers: unmating after the lock",
        bench.until(State.FREE, 7, lambda t: bench.pull(120 * min(t, 1))),
        5.0,
        0.02,
        "s",
    )
    bench.pull(0)
    bench.data.qvel[:] = 0
    yield within(
        "source timers: recapture after unmating", bench.until(State.JOINED, 9), 7.0, 0.02, "s"
    )
