"""Proving-ground trials, each of which drives the full MuJoCo car and returns what it measured."""

import itertools
import math
from collections.abc import Callable

import mujoco
import numpy as np

from fieldgym.physics.vehicle import Car, CarSpec, Surface, pedal_for
from fieldgym.physics.vehicle.ground import on_open_road
from fieldgym.sim.worlds import SingleWorld

_SINKS = (
    "auxiliaries",
    "battery_loss",
    "motor_loss",
    "gear_loss",
    "drag",
    "climb",
    "brakes",
    "rolling",
    "tyre_slip",
)


class Trial:
    """One car on an open road, rolling at `speed` in gear."""

    def __init__(
        self, spec: CarSpec, timestep: float, speed: float = 0.0, surface: str | Surface = "dry"
    ) -> None:
        self.car = Car(spec, surface=surface)
        self.world = on_open_road(self.car, timestep)
        self.car.place(0, speed=speed)
        self.world.forward()

    @property
    def speed(self) -> float:
        return math.hypot(*self.car.qvel[0, :2])

    def run(self, seconds: float) -> None:
        self.world.step(max(round(seconds / self.world.timestep), 1))

    def until(self, done: Callable[[], bool], limit: float = 400.0) -> tuple[float, float]:
        """The time and distance until something holds, or NaN if it never does."""
        while not done():
            self.world.step()
            if self.world.data.time > limit:
                return math.nan, math.nan
        return self.world.data.time, float(self.car.qpos[0, 0])

    def press(self, pedal: float, steering: float = 0.0) -> None:
        self.car.command[0] = (max(pedal, 0.0), steering, 1, max(-pedal, 0.0))


def coast(spec: CarSpec, timestep: float, start: float, end: float) -> tuple[float, float]:
    """Seconds and metres in neutral from one speed to another."""
    trial = Trial(spec, timestep, start)
    return trial.until(lambda: trial.car.qvel[0, 0] <= end)


def accelerate(spec: CarSpec, timestep: float, target: float) -> float:
    """Seconds from rest to a speed at full throttle."""
    trial = Trial(spec, timestep)
    trial.press(1.0)
    return trial.until(lambda: trial.speed >= target)[0]


def top_speed(spec: CarSpec, timestep: float, start: float, seconds: float) -> float:
    trial = Trial(spec, timestep, start)
    trial.press(1.0)
    trial.run(seconds)
    return trial.speed


def stop(spec: CarSpec, timestep: float, start: float, surface: str | Surface) -> float:
    """Metres to rest under the full pedal."""
    trial = Trial(spec, timestep, start, surface)
    trial.press(-1.0)
    return trial.until(lambda: trial.car.qvel[0, 0] <= 0)[1]


def yaw_rate_gain(spec: CarSpec, timestep: float, speed: float) -> float:
    """Steady yaw rate per steering angle, in a turn of about 0.1 g."""
    trial = Trial(spec, timestep, speed)
    angle = spec.body.wheelbase / speed**2 + spec.understeer
    for _ in range(50):
        trial.press(float(pedal_for(spec, trial.speed, 2 * (speed - trial.speed))), -angle)
        trial.run(0.1)
    return trial.car.motion()[0, 5] / angle


def creep(
    spec: CarSpec,
    timestep: float,
    grade: float,
    heading: float,
    seconds: float,
    settle: float = 0.0,
) -> float:
    """The furthest that a wheel gets from where it was `settle` seconds after being set down, braked, on a slope."""
    slope = math.atan(grade)
    model = mujoco.MjSpec()
    model.option.timestep = timestep
    tilt = (math.cos(slope / 2), 0, -math.sin(slope / 2), 0)
    model.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), quat=tilt)
    car = Car(spec, yaw=heading)
    car.attach(model)
    world = SingleWorld(mujoco.MjData(model.compile()), (car,))
    mujoco.mju_mulPose(
        car.qpos[0, :3], car.qpos[0, 3:], np.zeros(3), tilt, *np.split(car.qpos[0].copy(), [3])
    )
    world.forward()
    car.command[0] = (0, 0, 0, 1)
    world.step(round(settle / timestep))
    wheels = car.tyres.wheels["body"]
    start, furthest = world.data.xpos[wheels], 0.0
    for _ in range(round(seconds / timestep / 5)):
        world.step(5)
        furthest = max(furthest, np.linalg.norm(world.data.xpos[wheels] - start, axis=1).max())
    return furthest


def energy_balance(spec: CarSpec, timestep: float) -> tuple[float, float]:
    """Joules out of the battery, by its state of charge, and joules accounted for, over a varied drive.

    The car's kinetic and potential energy are MuJoCo's own.
    """
    trial = Trial(spec, timestep)
    model, data = trial.world.model, trial.world.data

    def mechanical() -> float:
        mujoco.mj_forward(model, data)
        mujoco.mj_energyPos(model, data)
        mujoco.mj_energyVel(model, data)
        return float(data.energy.sum())

    before = mechanical()
    trial.car.wind[0], trial.car.grade[0] = (-4, 3, 0), (0.03, 0)
    for pedal, steering, seconds in (
        (1, 0, 6),
        (0.3, 0.03, 5),
        (-0.1, -0.04, 5),
        (-0.7, 0, 1),
        (0.4, -0.05, 8),
    ):
        trial.press(pedal, steering)
        trial.run(seconds)
    ledger = trial.car.energy()
    drawn = (spec.battery.charge - trial.car.charge[0]) * spec.battery.capacity_kwh * 3.6e6
    return drawn, sum(ledger[name][0] for name in _SINKS) + mechanical() - before


def cycle_consumption(
    spec: CarSpec, timestep: float, times: np.ndarray, speeds: np.ndarray
) -> float:
    """Wh/km at the wall socket, following a level schedule as exactly as a dynamometer's robot driver."""
    trial, period = Trial(spec, timestep, speeds[0]), 0.2
    targets = np.interp(np.arange(times[0], times[-1] + period / 2, period), times, speeds).tolist()
    for now, soon in itertools.pairwise(targets):
        speed = trial.car.qvel[0, 0]
        wanted = (soon - now) / period + 2 * (now - speed)
        trial.press(float(pedal_for(spec, speed, wanted)) if now or soon else -0.2)
        trial.run(period)
    return trial.car.energy()["wall"][0] / 3.6 / trial.car.qpos[0, 0]
