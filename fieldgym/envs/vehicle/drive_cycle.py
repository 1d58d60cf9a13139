"""EVDriveCycle: follow a speed schedule on the least energy."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.vehicle import cycles, dashboard, scenery
from fieldgym.envs.vehicle.driving import PEDAL, DrivingConfig, DrivingTask, keep_lane, listed
from fieldgym.io.config import setting
from fieldgym.physics.vehicle.spec import GRAVITY, MPH
from fieldgym.sim import kernels as k
from fieldgym.viewing.overlay import BLUE, GREEN, GREY, Overlay
from fieldgym.viewing.render import Orbit, Scene

#: Seconds ahead at which the schedule is observed.
PREVIEW = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0)

_GENERATED_SECONDS = 1000
_TARGET, _LOW, _HIGH, _GRADE, _AHEAD = range(5)


@dataclasses.dataclass(frozen=True)
class DriveCycleConfig(DrivingConfig):
    time_limit: float = setting(cycles.LONGEST + 1, "s; the schedule normally ends first", above=0)
    dt: float = setting(0.2, "s per agent step", above=0, fixed=True)
    cycle: str | None = setting(
        None, "a schedule file; without one, each episode generates its own", fixed=True
    )
    speed_unit: cycles.SpeedUnit | None = setting(
        None, "of that file, if its header names none", fixed=True
    )
    duration: float = setting(300.0, "s at least, of a generated schedule", above=0, most=800)
    top_speed: float = setting(
        33.0, "m/s at most, of a generated schedule", least=1, most=cycles.FASTEST
    )
    briskness: float = setting(1.6, "m/s2 at most, of a generated schedule", least=0.01, most=8)
    hills: float = setting(
        0.03, "the steepest grade of a generated schedule", least=0, most=cycles.STEEPEST
    )
    tolerance: float = setting(2 * MPH, "m/s by which the speed may leave the schedule", above=0)
    shift: float = setting(1.0, "s by which it may lead or lag", least=0, most=10)
    following_weight: float = setting(1.5, "reward per second within the tolerance")
    energy_weight: float = setting(0.15, "penalty per Wh")
    margin_weight: float = setting(2.0, "penalty per second at the very edge of the tolerance")
    failure_penalty: float = setting(10.0, "for leaving the tolerance")


class DriveCycle(DrivingTask[DriveCycleConfig]):
    config_class = DriveCycleConfig
    presets = {
        "easy": {"duration": 100.0, "top_speed": 22.0, "briskness": 1.1, "hills": 0.0},
        "hard": {
            "duration": 600.0,
            "top_speed": 36.0,
            "briskness": 2.2,
            "hills": 0.05,
            "wind": 8.0,
        },
    }
    reward_terms = {
        "following": "time spent within the tolerance",
        "energy": "battery energy, less what went into speed and height and can be had back",
        "margin": "being in the outer half of the tolerance",
        "failure": "leaving the tolerance",
    }
    failure_causes = {
        "too_slow": "the speed fell below the tolerance",
        "too_fast": "the speed rose above the tolerance",
    }

    def build(self) -> mujoco.MjSpec:
        config = self.config
        self._file = (
            None if config.cycle is None else cycles.read_cycle(config.cycle, config.speed_unit)
        )
        return super().build()

    def observation_channels(self) -> Sequence[Channel]:
        return [
            Channel("speed", 1, "m/s", 150),
            Channel(
                "schedule",
                len(PREVIEW),
                f"m/s above the present speed, at {listed(PREVIEW)} s ahead",
                150,
            ),
            Channel("room", 2, "m/s down to the lowest allowed speed, and up to the highest", 20),
            Channel("grade", 1, "rise over run", 1),
            Channel("acceleration", 1, "m/s2 over the last step", 20),
            Channel("charge", 1, "state of charge", 1),
        ]

    def action_channels(self) -> Sequence[Channel]:
        return [PEDAL]

    def setup(self) -> None:
        super().setup()
        worlds = self.worlds
        if self._file is None:
            self._table, self._spacing = (
                worlds.array("schedule", (_GENERATED_SECONDS, 2), keep=True),
                1.0,
            )
        else:
            times = self._file.times
            count = math.ceil(times[-1] / np.clip(np.median(np.diff(times)), 0.1, 1.0) - 1e-6)
            grid, spacing = np.linspace(0, times[-1], count + 1, retstep=True)
            columns = [
                np.interp(grid, times, each) for each in (self._file.speeds, self._file.grades)
            ]
            self._table, self._spacing = np.column_stack(columns)[None], float(spacing)
        self.duration = worlds.array("duration")
        self._now = worlds.array("schedule_now", (_AHEAD + len(PREVIEW),))
        self._speed_before, self._spent_before = (
            worlds.array("speed_before"),
            worlds.array("spent_before"),
        )
        self._height, self._squared_error = worlds.array("height"), worlds.array("squared_error")

    def start(self, ids: np.ndarray) -> None:
        super().start(ids)
        config = self.config
        if self._file is None:
            shape = (config.duration, config.top_speed, config.briskness, config.hills)
            cycles.generate(self.worlds.random.state, ids, *shape, self._table, self.duration)
        else:
            self.duration[ids] = self._file.duration
        self._speed_before[ids] = self._table[ids % len(self._table), 0, 0]
        self.car.place(ids, speed=self._speed_before[ids])

    def act(self, action: np.ndarray) -> None:
        super().act(action)
        self._speed_before[:], self._spent_before[:] = self.motion[:, 3], self._spent()
        self.car.grade[:, 0] = self._now[:, _GRADE]
        self.car.command[:, 1] = keep_lane(self.car.spec, self.motion)

    def sense(self, ids: np.ndarray) -> None:
        super().sense(ids)
        episode = self.episode
        _look(
            self._table,
            self._spacing,
            self.steps * self.dt,
            episode.shift,
            episode.tolerance,
            self._now,
        )

    def judge(self) -> Outcome:
        episode, speed, now = self.episode, self.motion[:, 3], self._now
        self._height += (
            np.sin(np.arctan(self.car.grade[:, 0])) * (speed + self._speed_before) / 2 * self.dt
        )
        self._squared_error += (speed - now[:, _TARGET]) ** 2
        slow, fast = speed < now[:, _LOW], speed > now[:, _HIGH]
        room = np.minimum(speed - now[:, _LOW], now[:, _HIGH] - speed)
        crowding = np.minimum(np.maximum(1 - 2 * room / episode.tolerance, 0.0), 1.0)
        rewards = {
            "following": episode.following_weight * self.dt * (room >= 0),
            "energy": episode.energy_weight * (self._spent_before - self._spent()) / 3600,
            "margin": -episode.margin_weight * self.dt * crowding**2,
            "failure": -episode.failure_penalty * (room < 0),
        }
        finished = self.steps * self.dt >= self.duration - 1e-9
        return Outcome(rewards, finished, {"too_slow": slow, "too_fast": fast})

    def observe(self) -> Mapping[str, np.ndarray]:
        speed, now = self.motion[:, 3], self._now
        return {
            "speed": speed,
            "schedule": now[:, _AHEAD:] - speed[:, None],
            "room": np.column_stack([speed - now[:, _LOW], now[:, _HIGH] - speed]),
            "grade": now[:, _GRADE],
            "acceleration": (speed - self._speed_before) / self.dt,
            "charge": self.car.charge,
        }

    def metrics(self) -> Mapping[str, np.ndarray]:
        distance = self.motion[:, 0]
        consumption = self.car.battery_energy / 3.6 / np.maximum(distance, 1.0)
        return {
            "battery_wh_per_km": consumption,
            "wall_wh_per_km": consumption / self.car.spec.battery.charger_efficiency,
            "distance_km": distance / 1e3,
            "speed_error_rms": np.sqrt(self._squared_error / np.maximum(self.steps, 1)),
            "completed": np.minimum(self.steps * self.dt / np.maximum(self.duration, self.dt), 1.0),
        }

    def signals(self) -> Mapping[str, np.ndarray]:
        return {**super().signals(), "schedule_km/h": 3.6 * self._now[:, _TARGET]}

    def view(self, world: int, scene: Scene) -> str | Orbit:
        return self.chase(scene, ahead=0.0, distance=9.5, turn=128.0, elevation=-9.0, yaw=0.0)

    def decorate(self, world: int, scene: Scene) -> None:
        scenery.highway(scene, self.motion[world, 0], self.surface_name(world))

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        dashboard.draw(overlay, self.car, world, history)
        table, now = self._table[world % len(self._table)], history["time"][-1]
        times = np.linspace(max(now - 40, 0.0), max(now, 40.0) + 20, 150)
        seen = np.empty((len(times), self._now.shape[1]))
        shift, tolerance = (
            np.full(len(times), each[world])
            for each in (self.episode.shift, self.episode.tolerance)
        )
        _look(table[None], self._spacing, times, shift, tolerance, seen)
        top = 20 * math.ceil(3.6 * table[:, 0].max() / 20 + 0.2)

        def placed(when: np.ndarray, speeds: np.ndarray) -> np.ndarray:
            return np.column_stack(
                [np.interp(when, times[[0, -1]], (52, 398)), np.interp(speeds, (0, top), (140, 44))]
            )

        overlay.panel((12, 12, 396, 140))
        overlay.text(
            (22, 26), f"Schedule, km/h   {now:.0f} of {self.duration[world]:.0f} s", 13, bold=True
        )
        overlay.text(
            (398, 26), f"{self.metrics()['battery_wh_per_km'][world]:.0f} Wh/km", 13, GREEN, "rm"
        )
        overlay.text((46, 44), f"{top}", 11, GREY, "rm")
        overlay.text((46, 140), "0", 11, GREY, "rm")
        band = [placed(times, 3.6 * seen[:, _HIGH]), placed(times, 3.6 * seen[:, _LOW])[::-1]]
        overlay.polygon(np.concatenate(band), (120, 136, 150, 220))
        shown = history["time"] >= times[0]
        driven = placed(history["time"][shown], history["speed_km/h"][shown])
        overlay.line(driven, BLUE, 1.5)
        overlay.dot(driven[-1], 4, BLUE)

    def _spent(self) -> np.ndarray:
        """Joules from the battery that are no longer in the car's speed or height."""
        spec = self.car.spec
        return (
            self.car.battery_energy
            - spec.inertial_mass * self.motion[:, 3] ** 2 / 2
            - spec.mass * GRAVITY * self._height
        )


@k.helper
def _at(table: Any, place: float, column: int) -> float:
    place = k.clip(place, 0.0, len(table) - 1.0)
    row = min(int(place), len(table) - 2)
    return table[row, column] + (table[row + 1, column] - table[row, column]) * (place - row)


@k.kernel
def _look(tables: Any, spacing: float, times: Any, shift: Any, tolerance: Any, out: Any) -> None:
    """The schedule at each time: its speed, the allowed speeds, its grade and the preview."""
    for i in range(len(out)):
        table, place, slack = tables[i % len(tables)], times[i] / spacing, shift[i] / spacing
        early, late = _at(table, place - slack, 0), _at(table, place + slack, 0)
        low, high = min(early, late), max(early, late)
        for row in range(max(math.ceil(place - slack), 0), min(int(place + slack) + 1, len(table))):
            low, high = min(low, table[row, 0]), max(high, table[row, 0])
        k.put(
            out[i],
            0,
            (_at(table, place, 0), low - tolerance[i], high + tolerance[i], _at(table, place, 1)),
        )
        for n in range(len(PREVIEW)):
            out[i, _AHEAD + n] = _at(table, place + PREVIEW[n] / spacing, 0)
