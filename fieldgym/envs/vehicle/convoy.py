"""EVConvoy: electric cars follow a leader closely, by a noisy range sensor and a lossy radio."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import mujoco
import numpy as np

from fieldgym import comms
from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome, Task
from fieldgym.envs.vehicle import convoy_picture as picture
from fieldgym.envs.vehicle.convoy_config import ConvoyConfig
from fieldgym.envs.vehicle.convoy_leader import Leader
from fieldgym.envs.vehicle.driving import PEDAL, keep_lane
from fieldgym.physics.vehicle import SURFACES, Car, load_car, pedal_for
from fieldgym.sim.specs import load_mjcf
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Orbit, Scene

#: Seconds at which the observed age of a packet stops growing.
OLDEST = 2.0
#: Seconds by which the tracked rate of a gap trails the true one.
TRACKER_LAG = 0.3

_PACKET_BYTES = 200  # a signed safety message, assumed
_TOUCHING = 0.1  # m between level bumpers, at which those of pitching cars can meet
_WAKE_LENGTH = 20.0  # m over which a wake falls to 1/e, assumed
_NEWS = f"its speed less this car's, m/s; its acceleration, m/s2; and the packet's age, up to {OLDEST:g} s"


class Convoy(Task[ConvoyConfig]):
    """Arrays over cars start with the leader. Arrays over gaps start with the first follower, as the agents do."""

    config_class = ConvoyConfig
    fog = True
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "easy": {
            "duration": 60.0,
            "range_noise": 0.05,
            "leader": {"braking": 4.0},
            "radio": {"extra_loss": 0.0},
        },
        "hard": {
            "surfaces": ("dry", "wet"),
            "wind": 8.0,
            "range_noise": 0.3,
            "pedal_lag": 0.35,
            "leader": {"top_speed": 34.0, "braking": 8.0, "calm": 20.0},
            "radio": {"extra_loss": 0.4},
        },
    }
    reward_terms: ClassVar[Mapping[str, str]] = {
        "following": "time spent in the convoy",
        "gap": "this car's distance from the wanted gap",
        "energy": "this car's battery energy, less what went into speed and can be had back",
        "failure": "this car collided with the one ahead, or hung back",
    }
    failure_causes: ClassVar[Mapping[str, str]] = {
        "collision": f"a gap fell below {_TOUCHING:g} m",
        "hung_back": "a gap reached `headway_limit` times the car's speed, or times `limit_speed` if that is more",
    }

    def build(self) -> mujoco.MjSpec:
        count, self.car = self.config.cars, load_car(self.config.car)
        self.cars = [
            Car(
                self.car.merged({"body": {"color": picture.paint(n)}}),
                f"car_{n}",
                (-2 * n * self.car.body.length, 0, 0),
            )
            for n in range(count)
        ]
        self.agents = tuple(car.name for car in self.cars[1:])
        self.parts += self.cars
        spec = load_mjcf("vehicle/ground.xml")
        spec.visual.map.shadowclip = count
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        return [
            Channel("speed", 1, "m/s", 150),
            Channel("acceleration", 1, "m/s2 over the last step", 20),
            Channel("pedal", 1, "where the lagging pedal stands"),
            Channel(
                "range",
                2,
                "m to the car ahead, and m/s at which that grows, tracked from noisy ranges",
                250,
            ),
            Channel("gap_error", 1, "m by which that range exceeds the wanted gap", 250),
            Channel("ahead", 3, f"the last packet from the car ahead: {_NEWS}", 150),
            Channel(
                "two_ahead",
                3,
                "the same from the car before that; the first follower has the leader's",
                150,
            ),
            Channel("leader", 3, "the same from the leader", 150),
        ]

    def action_channels(self) -> Sequence[Channel]:
        return [PEDAL]

    def setup(self) -> None:
        worlds, config, count = self.worlds, self.config, self.config.cars
        self.leader = Leader(worlds, config.leader)
        self._radios, self._rf = [config.radio] * count, comms.LogNormal(config.path_loss)
        self.mail = comms.Mailbox(worlds, self._radios, 2, self.dt, _PACKET_BYTES)
        self.motion = worlds.array("motion", (count, 6))
        self.speed = self.motion[..., 3]
        self.acceleration, self.pedal = (
            worlds.array("acceleration", (count,)),
            worlds.array("pedal", (count,)),
        )
        self.gap, self.error = (
            worlds.array("gap", (count - 1,)),
            worlds.array("gap_error", (count - 1,)),
        )
        self.surface, self._wind = (
            worlds.array("surface", dtype=np.int64),
            worlds.array("wind", (2,)),
        )
        self._tracked = worlds.array("tracked", (count - 1, 2))
        self._spent_before = worlds.array("spent_before", (count - 1,))
        self._squared_error = worlds.array("squared_error", (count - 1,))
        self._peak_error = worlds.array("peak_error", (count - 1,))
        self._least_gap, self._most_headway = (
            worlds.array("least_gap"),
            worlds.array("most_headway"),
        )
        self._heard = worlds.array("heard")
        self._followers = np.arange(1, count)

    def start(self, ids: np.ndarray) -> None:
        config, random = self.config, self.worlds.random
        drawn = random.integers(ids, len(config.surfaces))
        self.surface[ids] = np.array([list(SURFACES).index(name) for name in config.surfaces])[
            drawn
        ]
        self._wind[ids] = random.in_ball(ids, config.wind, 2)
        speed = self.leader.start(ids, config.leader, config.duration)
        gap = config.standstill_gap + config.headway * speed
        for n, car in enumerate(self.cars):
            car.place(ids, x=-n * (gap + self.car.body.length), speed=speed)
            car.command[ids, 2] = 1
            for number, name in enumerate(config.surfaces):
                car.tyres.set_surface(name, ids[drawn == number])
        # The convoy has been rolling like this, so each car has a track and a packet from every other.
        self.pedal[ids] = pedal_for(self.car, speed, 0.0)[:, None]
        self.speed[ids] = speed[:, None]
        self._tracked[ids, :, 0], self._least_gap[ids] = gap[:, None], gap
        self.mail.messages[ids, :, :, 0], self.mail.age[ids] = speed[:, None, None], 0.0

    def act(self, action: np.ndarray) -> None:
        episode, speed = self.episode, self.speed
        self._spent_before[:] = self._spent()
        leading = self.leader.acceleration(self.steps * self.dt, speed[:, 0], episode.leader)
        wanted = np.column_stack([pedal_for(self.car, speed[:, 0], leading), action[..., 0]])
        self.pedal += (wanted - self.pedal) * -np.expm1(-self.dt / episode.pedal_lag)[:, None]
        steering = keep_lane(self.car, self.motion)
        air = self._wind[:, :1].repeat(len(self.cars), axis=1)
        air[:, 1:] += (
            episode.wake[:, None] * np.exp(-self.gap / _WAKE_LENGTH) * (speed - air)[:, :-1]
        )
        throttle, brake = np.maximum(self.pedal, 0.0), np.maximum(-self.pedal, 0.0)
        for n, car in enumerate(self.cars):
            car.command[:, 0], car.command[:, 1], car.command[:, 3] = (
                throttle[:, n],
                steering[:, n],
                brake[:, n],
            )
            car.wind[:, 0], car.wind[:, 1] = air[:, n], self._wind[:, 1]

    def sense(self, ids: np.ndarray) -> None:
        motion = np.stack([car.motion()[ids] for car in self.cars], axis=1)
        self.acceleration[ids] = (motion[..., 3] - self.speed[ids]) / self.dt
        self.motion[ids] = motion
        self.gap[ids] = motion[:, :-1, 0] - motion[:, 1:, 0] - self.car.body.length
        self.error[ids] = (self.gap - self._wanted_gap())[ids]
        noise = self.episode.range_noise[ids, None] * self.worlds.random.normal(
            ids, (len(self.agents),)
        )
        self._track(ids, self.gap[ids] + noise)
        if len(ids) and self.steps[ids[0]] > 0:
            news = np.stack([self.speed, self.acceleration], axis=-1)
            # The radio refuses positions that are not finite, which a diverged world has.
            self.mail.exchange(
                news, True, self._rf.batch(self._radios, np.nan_to_num(self.motion[..., :2]))
            )

    def judge(self) -> Outcome:
        episode, weights, squared = self.episode, self.episode.rewards, self.error**2
        headway = self.gap / np.maximum(self.speed[:, 1:], episode.limit_speed[:, None])
        touching, behind = self.gap < _TOUCHING, headway >= episode.headway_limit[:, None]
        self._squared_error += squared
        self._heard += self.mail.arrived[:, self._followers, self._followers - 1].mean(axis=1)
        np.maximum(self._peak_error, np.abs(self.error), out=self._peak_error)
        np.minimum(self._least_gap, self.gap.min(axis=1), out=self._least_gap)
        np.maximum(self._most_headway, headway.max(axis=1), out=self._most_headway)
        rewards = {
            "following": weights.following * self.dt,
            "gap": -weights.gap[:, None] * self.dt * squared / (1 + squared),
            "energy": weights.energy[:, None] * (self._spent_before - self._spent()) / 3600,
            "failure": -weights.failure[:, None] * (touching | behind),
        }
        failures = {"collision": touching.any(axis=1), "hung_back": behind.any(axis=1)}
        return Outcome(rewards, self.steps * self.dt >= episode.duration - 1e-9, failures)

    def observe(self) -> Mapping[str, np.ndarray]:
        own = self._followers
        return {
            "speed": self.speed[:, 1:],
            "acceleration": self.acceleration[:, 1:],
            "pedal": self.pedal[:, 1:],
            "range": self._tracked,
            "gap_error": self._tracked[..., 0] - self._wanted_gap(),
            "ahead": self._news(own - 1),
            "two_ahead": self._news(np.maximum(own - 2, 0)),
            "leader": self._news(0 * own),
        }

    def metrics(self) -> Mapping[str, np.ndarray]:
        steps = np.maximum(self.steps, 1)
        errors = np.sqrt(self._squared_error / steps[:, None])
        distance = np.maximum(self.motion[:, 0, 0], 1.0)
        return {
            **{f"gap_error_rms_{n}": errors[:, n - 1] for n in self._followers},
            **{f"gap_error_peak_{n}": self._peak_error[:, n - 1] for n in self._followers},
            "least_gap": self._least_gap,
            "most_headway": self._most_headway,
            "battery_wh_per_km": sum(car.battery_energy for car in self.cars[1:])
            / len(self.agents)
            / 3.6
            / distance,
            "leader_wh_per_km": self.cars[0].battery_energy / 3.6 / distance,
            "delivered": self._heard / steps,
            "hard_brakes": self.leader.count,
        }

    def true_state(self) -> np.ndarray:
        left = self.episode.duration - self.steps * self.dt
        ages = np.minimum(self.mail.age[:, self._followers, self._followers - 1], OLDEST)
        road = [self._wind, self.cars[0].tyres.grip[:, 0]]
        return np.column_stack(
            [
                self.gap,
                self.speed,
                self.acceleration,
                self.pedal,
                ages,
                self.leader.braking,
                *road,
                left,
            ]
        )

    def signals(self) -> Mapping[str, np.ndarray]:
        speeds = {f"speed_{n}_km/h": 3.6 * self.speed[:, n] for n in range(len(self.cars))}
        errors = {f"gap_error_{n}_m": self.error[:, n - 1] for n in self._followers}
        return (
            speeds
            | errors
            | {
                f"packet_age_{n}_s": np.minimum(self.mail.age[:, n, n - 1], OLDEST)
                for n in self._followers
            }
        )

    def view(self, world: int, scene: Scene) -> Orbit:
        return picture.view(self, scene)

    def decorate(self, world: int, scene: Scene) -> None:
        picture.decorate(self, world, scene)

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        picture.annotate(self, world, overlay, history)

    def _wanted_gap(self) -> np.ndarray:
        return (
            self.episode.standstill_gap[:, None] + self.episode.headway[:, None] * self.speed[:, 1:]
        )

    def _track(self, ids: np.ndarray, ranges: np.ndarray) -> None:
        """An alpha-beta filter, with Benedict and Bordner's gains."""
        alpha = 2 * self.dt / (TRACKER_LAG + 1.5 * self.dt)
        gap, rate = self._tracked[ids, :, 0], self._tracked[ids, :, 1]
        surprise = ranges - (gap + rate * self.dt)
        self._tracked[ids, :, 0] = ranges - (1 - alpha) * surprise
        self._tracked[ids, :, 1] = rate + alpha**2 / (2 - alpha) / self.dt * surprise

    def _news(self, senders: np.ndarray) -> np.ndarray:
        said, age = (
            each[:, self._followers, senders] for each in (self.mail.messages, self.mail.age)
        )
        return np.stack(
            [said[..., 0] - self.speed[:, 1:], said[..., 1], np.minimum(age, OLDEST)], axis=-1
        )

    def _spent(self) -> np.ndarray:
        """Joules from each follower's battery that are no longer in its speed."""
        drawn = np.column_stack([car.battery_energy for car in self.cars[1:]])
        return drawn - self.car.inertial_mass * self.speed[:, 1:] ** 2 / 2
