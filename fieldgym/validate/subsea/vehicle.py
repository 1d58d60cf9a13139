"""RexROV in a test tank. Expected values are closed forms of Fossen's equations with the published coefficients."""

import math
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from fieldgym.physics import bind
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.thrusters import Thrusters
from fieldgym.physics.marine.water import Water
from fieldgym.robots import rexrov
from fieldgym.sim import rotations
from fieldgym.validate import Check, within

_SHARE = 0.02
_AXES = ("surge", "sway", "heave", "roll", "pitch", "yaw")
_NEUTRAL = 1862.87 / 1028  # m^3
_HOME = (0, math.pi / 2, -math.pi / 2, 0, math.pi / 2, 0)


class Tank:
    """The vehicle: free, or welded to a rail that leaves one `axis` free, or to the world if that is "held"."""

    def __init__(
        self, timestep: float, axis: str = "", arm: bool = False, neutral: bool = False
    ) -> None:
        spec = rexrov.load(arm)
        spec.option.timestep = timestep
        if axis:
            rail = spec.worldbody.add_body(
                name="rail", mass=1e-3, inertia=(1e-3,) * 3, ipos=(0, 0, 0), gravcomp=1
            )
            if axis != "held":
                kind = (
                    mujoco.mjtJoint.mjJNT_SLIDE
                    if axis in _AXES[:3]
                    else mujoco.mjtJoint.mjJNT_HINGE
                )
                rail.add_joint(type=kind, axis=np.eye(3)[_AXES.index(axis) % 3], armature=0.1)
            weld = spec.add_equality(
                type=mujoco.mjtEq.mjEQ_WELD,
                objtype=mujoco.mjtObj.mjOBJ_BODY,
                name1="rov",
                name2="rail",
            )
            weld.solimp[:2], weld.data[:11] = 0.9999, (0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1)
        self.model = spec.compile()
        if axis:
            # A weld gives way as its bodies would alone. Nearly all that the rail carries is the vehicle.
            self.model.body_invweight0[-1] = self.model.body_invweight0[1]
        self.data = mujoco.MjData(self.model)
        self.current, self.thrusters = Current(), Thrusters("rov", rexrov.THRUSTERS)
        self.water = Water("rov", rexrov.HYDRODYNAMICS, self.current)
        self.worlds = bind(self.data, self.current, self.thrusters, self.water)
        if neutral:
            self.water.volume[:] = _NEUTRAL

    def push(self, axis: str, size: float) -> "Tank":
        """Start again from rest, with the thrusters already giving a force or torque."""
        self.worlds.reset()
        self.thrusters.spin_up([0], size * np.eye(6)[_AXES.index(axis)])
        return self

    def run(self, seconds: float) -> np.ndarray:
        """The vehicle's six velocities afterwards."""
        self.worlds.step(round(seconds / self.worlds.timestep))
        return self.data.qvel[:6].copy()

    def holding_wrench(self) -> np.ndarray:
        """The steady load that a held vehicle puts on its mount."""
        self.run(1.5)
        return -self.data.qfrc_constraint[:6]


def checks(timestep: float) -> Iterator[Check]:
    for group in (_statics, _speeds, _accelerations, _oscillations, _thrusters, _with_arm):
        yield from group(timestep)


def _each(
    name: str,
    labels: Sequence[object],
    measured: Sequence[float],
    expected: Sequence[float],
    unit: str,
) -> Iterator[Check]:
    for label, value, reference in zip(labels, measured, expected, strict=True):
        yield within(f"{name}, {label}", value, reference, _SHARE, unit)


def _statics(timestep: float) -> Iterator[Check]:
    held = Tank(timestep, "held")
    lift = held.holding_wrench()[2]
    yield within("net buoyancy", lift, 263.51, _SHARE, "N")
    held.water.volume[:] = 1.81213
    yield Check(
        "net buoyancy at the neutral volume", held.holding_wrench()[2], 0.0, _SHARE * 263.51, "N"
    )
    drags = {0.25: (65.5, 79.4, 295.9), 0.5: (224.5, 282.9, 819.5), 1.0: (823.0, 1062.0, 2549.4)}
    for speed, expected in drags.items():
        measured = []
        for axis, (heading, elevation) in enumerate(((0, 0), (math.pi / 2, 0), (0, math.pi / 2))):
            held.current.configure(CurrentConfig(speed, heading, elevation))
            measured.append(held.holding_wrench()[axis])
        yield from _each(f"drag in a current of {speed} m/s", _AXES[:3], measured, expected, "N")
    tilted = Tank(timestep, "roll").push("roll", 500)
    tilted.run(40)
    angle = rotations.to_rpy(tilted.data.qpos[3:7])[0]
    yield within("tilt under 500 N m", math.degrees(angle), 5.16, _SHARE, "deg")
    yield within("righting stiffness", 500 / math.sin(angle), 5561.5, _SHARE, "N m/rad")


def _speeds(timestep: float) -> Iterator[Check]:
    cases = {
        "surge": ({500: 0.7690, 1000: 1.1072, 2000: 1.5857}, (0.3605, 0.6482, 1.0297)),
        "sway": ({500: 0.6756, 1000: 0.9694, 2000: 1.3850}, (0.3100, 0.5599, 0.8980)),
        "heave": ({500: 0.3609, 1000: 0.5676, 2000: 0.8669}, (0.1665, 0.2978, 0.4991)),
        "yaw": ({500: 0.8823, 1000: 1.2857}, ()),
    }
    for axis, (terminal, early) in cases.items():
        tank, number = Tank(timestep, axis, neutral=True), _AXES.index(axis)
        measured = [tank.push(axis, size).run(18)[number] for size in terminal]
        unit, speed = ("N m", "rad/s") if axis == "yaw" else ("N", "m/s")
        yield from _each(
            f"terminal {axis}",
            [f"{size} {unit}" for size in terminal],
            measured,
            list(terminal.values()),
            speed,
        )
        if early:
            tank.push(axis, 1000)
            measured = [tank.run(seconds)[number] for seconds in (1, 1, 3)]
            yield from _each(
                f"{axis} from rest under 1000 N", ("1 s", "2 s", "5 s"), measured, early, speed
            )
    tank = Tank(timestep, "heave")
    measured = [tank.push("heave", size).run(25)[2] for size in (0, 1000, -1000)]
    yield from _each(
        "heave with buoyancy",
        ("free rise", "1000 N up", "1000 N down"),
        measured,
        (0.2298, 0.6567, -0.4667),
        "m/s",
    )


def _accelerations(timestep: float) -> Iterator[Check]:
    for number, expected in enumerate((0.3784, 0.3242, 0.1811)):
        # From 40 to 60 ms: the rail has taken up its load, and drag is still slight.
        tank = Tank(timestep, _AXES[number], neutral=True).push(_AXES[number], 1000)
        before, started = tank.run(0.04)[number], tank.data.time
        rate = (tank.run(0.02)[number] - before) / (tank.data.time - started)
        yield within(
            f"first acceleration on one axis, {_AXES[number]}", rate, expected, _SHARE, "m/s^2"
        )
    coupled = {
        "surge": {0: 0.3814, 2: -0.0100, 4: -0.0409},
        "sway": {1: 0.3423, 3: 0.1325, 5: -0.0252},
        "heave": {2: 0.1844, 4: 0.0445},
    }
    tank = Tank(timestep, neutral=True)
    for axis, responses in coupled.items():
        rates = tank.push(axis, 1000).run(timestep)[list(responses)] / timestep
        labels = [_AXES[number] for number in responses]
        yield from _each(
            f"first acceleration, free, pushed in {axis}",
            labels,
            rates.tolist(),
            list(responses.values()),
            "",
        )


def _oscillations(timestep: float) -> Iterator[Check]:
    cases = {"roll": (2.743, 2.671, 0.0553, 0.706), "pitch": (3.409, 3.369, 0.0513, 0.724)}
    for axis, (period, coupled, damping, shrink) in cases.items():
        times, peaks = _swings(Tank(timestep, axis), axis)
        ratio = peaks[1] / peaks[0]
        yield within(f"natural period, {axis}", times[1] - times[0], period, _SHARE, "s")
        yield within(f"ratio of successive peaks, {axis}", ratio, shrink, _SHARE)
        yield within(
            f"damping ratio, {axis}",
            1 / math.hypot(1, 2 * math.pi / math.log(ratio)),
            damping,
            _SHARE,
        )
        times, _ = _swings(Tank(timestep, neutral=True), axis)
        yield within(
            f"natural period with all axes free, {axis}", times[1] - times[0], coupled, _SHARE, "s"
        )


def _swings(tank: Tank, axis: str) -> tuple[np.ndarray, np.ndarray]:
    """The times and sizes of the peaks in rate after a nudge small enough for drag to be linear."""
    tank.push(axis, 1).run(0.5)
    tank.thrusters.spin_up([0], np.zeros(6))
    step = tank.worlds.timestep
    rates = np.array([tank.run(step)[_AXES.index(axis)] for _ in range(round(9 / step))])
    peaks = np.flatnonzero((rates[1:-1] > rates[:-2]) & (rates[1:-1] >= rates[2:])) + 1
    peaks = peaks[peaks * step > 1]
    return peaks * step, rates[peaks]


def _thrusters(timestep: float) -> Iterator[Check]:
    tank = Tank(timestep, "held", neutral=True)
    tank.thrusters.wrench[0, 0] = 1000
    shares = [0.0]
    for _ in range(round(1 / timestep)):
        tank.run(timestep)
        shares.append(tank.thrusters.thrust[0, 4])
    rise, times = np.divide(shares, shares[-1]), timestep * np.arange(len(shares))
    yield within(
        "thrust 0.05 s after a step", 100 * float(np.interp(0.05, times, rise)), 39.96, _SHARE, "%"
    )
    yield within(
        "time to 90% of a thrust step", float(np.interp(0.9, rise, times)), 0.1485, _SHARE, "s"
    )
    expected = (-34.96, -34.96, 34.96, 34.96, 361.45, 361.45, -361.45, -361.45)
    yield from _each(
        "allocation of 1000 N of surge, thruster", range(8), tank.thrusters.thrust[0], expected, "N"
    )
    largest = [2000 * 100 / np.abs(tank.push(axis, 100).thrusters.thrust).max() for axis in _AXES]
    yield from _each(
        "largest wrench before clipping", _AXES, largest, (5533, 5299, 7710, 3261, 7380, 5421), ""
    )


def _with_arm(timestep: float) -> Iterator[Check]:
    held, free = Tank(timestep, "held", arm=True), Tank(timestep, arm=True)
    for tank in (held, free):
        tank.data.qpos[7:13] = tank.data.act[:6] = _HOME
        tank.model.dof_armature[6:14], tank.model.dof_damping[6:14] = (
            1e3,
            1e8,
        )  # joints seized in the home pose
    load = held.holding_wrench()
    yield from _each(
        "with the arm",
        ("net buoyancy", "roll moment", "pitch moment"),
        load[2:5].tolist(),
        (-166.0, 214.6, 629.2),
        "",
    )
    free.worlds.external_forces[0, 1, 2] = -load[2]  # so that it settles instead of sinking
    free.run(40)
    tilt = np.degrees(rotations.to_rpy(free.data.qpos[3:7]))[:2]
    yield from _each(
        "with the arm, settled tilt",
        ("to starboard", "nose down"),
        tilt.tolist(),
        (2.14, 6.25),
        "deg",
    )

    poses: dict[str, tuple[Sequence[float], Sequence[float], Sequence[Sequence[float]]]] = {
        "all zero": ((0,) * 6, (0.7606, 0.0001, -0.6996), [(0, 0, -1)]),
        "home": (_HOME, (0.4098, 0.0001, 0.0619), [(1, 0, 0)]),
        "general": (
            (0.3, 0.5, -0.4, 0.6, 0.7, 0.8),
            (0.8475, 0.1888, -0.3590),
            [(0.6859, -0.1686, -0.7079), (0.6819, 0.4886, 0.5443)],
        ),
    }
    for name, (joints, position, axes) in poses.items():
        free.data.qpos[:13] = (0, 0, 0, 1, 0, 0, 0, *joints)
        mujoco.mj_kinematics(free.model, free.data)
        palm = free.data.body("palm")
        offset = palm.xpos - free.data.body("arm_base").xpos - position
        yield Check(
            f"palm's position error, {name} pose", 1e3 * float(np.linalg.norm(offset)), 0, 0.2, "mm"
        )
        yield Check(
            f"palm's axis error, {name} pose",
            np.abs(palm.xmat.reshape(3, 3).T[: len(axes)] - axes).max(),
            0,
            2e-4,
        )
