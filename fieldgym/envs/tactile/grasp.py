"""TactileGrasp: lift an unknown object and hold it, firmly enough not to drop it and gently enough not to crush it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.tactile.base import HandConfig, HandTask
from fieldgym.io.config import setting
from fieldgym.io.errors import InputError
from fieldgym.physics import Part, Worlds
from fieldgym.sim import rotations
from fieldgym.sim.specs import SCENERY_GROUP, add_contact_sensor
from fieldgym.viewing.overlay import AMBER, GREEN, GREY, Overlay
from fieldgym.viewing.render import Orbit, Scene

OBJECTS = (
    "012_strawberry",
    "014_lemon",
    "015_peach",
    "017_orange",
    "018_plum",
    "056_tennis_ball",
    "057_racquetball",
    "058_golf_ball",
    "077_rubiks_cube",
)
#: The middle of the places where the object may lie.
SPOT = (0.01, 0.0, 0.0)
GRAVITY = 9.81

_START_POSE = np.array([-0.02, 0.0, 0.16, 0.0, 0.6, 0.0])
_START_MOTORS = np.radians([45, 70, 0, 10, 10, 10, 10, 10, 10])
_START_SCATTER = 0.01  # m
_DROP = 0.02  # m that the object may sink below the highest that it has been
_ASTRAY = 0.1  # m from the spot, beyond which the object has been knocked away
_ROLLING = 0.0005  # m, rolling friction on the table (assumed)
_CONTACTS = 12
_INERTIAL = ("mass", "ipos", "iquat", "inertia")


@dataclasses.dataclass(frozen=True)
class TactileGraspConfig(HandConfig):
    time_limit: float = setting(10.0, "s, after which an episode is truncated", above=0)
    objects: tuple[str, ...] = setting(OBJECTS, "the shapes to draw from", fixed=True)
    mass: tuple[float, float] | Literal["real"] = setting(
        (0.03, 0.5), 'kg, drawn evenly in its logarithm; "real" keeps each object\'s own', above=0
    )
    friction: tuple[float, float] = setting((0.7, 1.4), "range of the object's friction", above=0)
    offset: float = setting(
        0.008, "m, radius of the disc in which the object lies", least=0, most=0.08
    )
    crush_base: float = setting(1.5, "N of grip that even a weightless object bears", least=0)
    crush_ratio: float = setting(
        3.0, "further grip that it bears for each newton of its weight", least=0
    )
    lift: float = setting(0.1, "m to lift the object", above=0)
    hold: float = setting(2.0, "s to hold it there", above=0)
    load_noise: float = setting(0.03, "N, standard deviation of `load` (assumed)", least=0)
    reach_weight: float = setting(
        10.0, "reward for each metre that the fingertips come closer to the object"
    )
    lift_weight: float = setting(3.0, "reward for the whole lift")
    hold_weight: float = setting(2.0, "reward for the whole hold")
    success_weight: float = setting(5.0, "reward for success")
    damage_weight: float = setting(1.0, "penalty for any failure")

    def check(self) -> None:
        super().check()
        for name, bounds in (("mass", self.mass), ("friction", self.friction)):
            if not isinstance(bounds, str) and bounds[0] > bounds[1]:
                raise InputError(f"{name} must be [lowest, highest], got {list(bounds)}")


class _Grip(Part):
    """Adds up the normal forces of the whole arm on the object, with skin or without, at every physics step."""

    def attach(self, spec: mujoco.MjSpec) -> None:
        hand, held = ("subtree", "r_shoulder"), ("body", "object")
        add_contact_sensor(spec, "grip", hand, held, reduce="maxforce", slots=_CONTACTS)

    def bind(self, worlds: Worlds) -> None:
        self._normals = worlds.sensor("grip")[:, ::3]
        self._timestep = worlds.timestep
        self.impulse = worlds.array("grip_impulse")

    def update(self) -> None:
        self.impulse += self._normals.sum(axis=1) * self._timestep


class TactileGrasp(HandTask[TactileGraspConfig]):
    """One free body holds every object's geoms, and each world switches on those of its own."""

    config_class = TactileGraspConfig
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "easy": {"mass": (0.05, 0.2), "friction": (1.0, 1.4), "offset": 0.003, "crush_base": 6.0},
        "hard": {"mass": (0.02, 0.7), "friction": (0.5, 1.4), "offset": 0.015, "crush_base": 1.0},
    }
    reward_terms: ClassVar[Mapping[str, str]] = {
        "reach": "the thumb's, index's and middle finger's tips coming closer to the object",
        "lift": "the change of the object's height, up to `lift`",
        "hold": "the change of the time for which it has been held there",
        "success": "holding it there for `hold` seconds",
        "damage": "any failure",
    }
    failure_causes: ClassVar[Mapping[str, str]] = {
        "crushed": "the grip, averaged over a step, passed `crush_base` + `crush_ratio` x weight",
        "dropped": "the object sank 2 cm below the highest that it had been",
        "knocked_away": "the object went more than 10 cm sideways",
    }
    stages = ("reach", "grip", "lift", "hold")

    def build(self) -> mujoco.MjSpec:
        spec = super().build()
        body = spec.worldbody.add_body(
            name="object", mass=0.1, inertia=(1e-4,) * 3, explicitinertial=True
        )
        # An inertial frame off the body's own keeps MuJoCo from compiling in shortcuts that an episode would break.
        body.ipos, body.iquat = (0.001, 0.001, 0.03), (0.9, 0.1, 0.1, 0.1)
        body.add_freejoint()
        owners = []
        for number, each in enumerate(self.objects):
            for geom in each.add_geoms(spec, body):
                # Scenery is the same in every world, so paint stays in the physics model to be hidden there.
                geom.group = 1 if geom.group == SCENERY_GROUP else geom.group
                geom.contype, geom.friction[2] = 0, _ROLLING
                owners.append(number)
        self._owners = np.array(owners)
        self._grip = _Grip()
        self.parts.append(self._grip)
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        load = Channel(
            "load",
            3,
            "N that the surroundings exert on the arm, as its force sensor estimates it",
            50,
        )
        return [*super().observation_channels(), load]

    def setup(self) -> None:
        super().setup()
        worlds, model = self.worlds, self.worlds.model
        self._body = model.body("object").id
        self._tips = [model.body(f"r_{name}3").id for name in ("thumb", "index", "middle")]
        geoms = slice(
            model.body_geomadr[self._body], model.body_geomadr[self._body] + len(self._owners)
        )
        self._affinity, self._friction, self._rgba = (
            worlds.model_field(f"geom_{name}")[:, geoms]
            for name in ("conaffinity", "friction", "rgba")
        )
        self._inertial = {
            name: worlds.model_field(f"body_{name}")[:, self._body] for name in _INERTIAL
        }
        inertials = [each.inertial() for each in self.objects]
        self._inertials = {name: np.array([each[name] for each in inertials]) for name in _INERTIAL}
        self._centres = worlds.field("xipos")[:, self._body]
        self._load = worlds.array("load", (3,))
        self._peak_grip, self._highest = worlds.array("peak_grip"), worlds.array("highest")
        self._held = worlds.array("held")
        self._potentials = worlds.array("potentials", (3,))

    def start(self, ids: np.ndarray) -> None:
        config, random = self.config, self.worlds.random
        chosen = self.chosen[ids] = random.integers(ids, len(self.objects))
        present = self._owners == chosen[:, None]
        self._affinity[ids] *= present
        self._rgba[ids, :, 3] *= present
        self._friction[ids, :, 0] = random.uniform(ids, *config.friction, (1,))
        for name, values in self._inertial.items():
            values[ids] = self._inertials[name][chosen]
        if not isinstance(config.mass, str):
            mass = np.exp(random.uniform(ids, *np.log(config.mass)))
            self._inertial["inertia"][ids] *= (mass / self._inertial["mass"][ids])[:, None]
            self._inertial["mass"][ids] = mass
        self.worlds.set_const(ids)
        self.qpos[ids, -7:-4] = (
            np.pad(random.in_ball(ids, config.offset, 2), ((0, 0), (0, 1))) + SPOT
        )
        self.qpos[ids, -4:] = self.random_yaw(ids)
        self.place_hand(
            ids,
            _START_POSE + np.pad(random.in_ball(ids, _START_SCATTER), ((0, 0), (0, 3))),
            _START_MOTORS,
        )

    def act(self, action: np.ndarray) -> None:
        super().act(action)
        self._grip.impulse[:] = 0.0
        self._potentials[:] = self._progress()

    def sense(self, ids: np.ndarray) -> None:
        super().sense(ids)
        self._load[ids] = (
            self.episode.load_noise[ids, None] * self.worlds.random.normal(ids, (3,))
            + self.load()[ids]
        )

    def judge(self) -> Outcome:
        episode, height, grip = self.episode, self._height(), self._grip.impulse / self.dt
        self._held[:] = np.where((height >= episode.lift) & (grip > 0), self._held + self.dt, 0.0)
        np.maximum(self._highest, height, out=self._highest)
        np.maximum(self._peak_grip, grip, out=self._peak_grip)
        failures = {
            "crushed": grip > self._crush_limit(),
            "dropped": height < self._highest - _DROP,
            "knocked_away": rotations.length(self._centres[:, :2] - SPOT[:2]) > _ASTRAY,
        }
        failed = np.logical_or.reduce(list(failures.values()))
        success = (self._held >= episode.hold - 1e-9) & ~failed
        nearer, higher, longer = (self._progress() - self._potentials).T
        rewards = {
            "reach": episode.reach_weight * nearer,
            "lift": episode.lift_weight * higher,
            "hold": episode.hold_weight * longer,
            "success": episode.success_weight * success,
            "damage": -episode.damage_weight * failed,
        }
        return Outcome(rewards, success, failures)

    def observe(self) -> dict[str, np.ndarray]:
        return super().observe() | {"load": self._load}

    def metrics(self) -> Mapping[str, np.ndarray]:
        stage = (
            (self._peak_grip > 0).astype(np.int64)
            + (self._highest > 0.005)
            + (self._highest >= self.episode.lift)
        )
        return {
            "stage": stage,
            "mass": self._inertial["mass"],
            "height": self._height(),
            "peak_grip_share": self._peak_grip / np.maximum(self._crush_limit(), 1e-9),
        }

    def true_state(self) -> np.ndarray:
        properties = (
            self._inertial["mass"],
            self._friction[:, 0, 0],
            self._crush_limit(),
            self._held,
        )
        return np.column_stack(
            [super().true_state(), *properties, np.eye(len(self.objects))[self.chosen]]
        )

    def signals(self) -> Mapping[str, np.ndarray]:
        return {
            "grip_N": self._grip.impulse / self.dt,
            "load_N": -self._load[:, 2],
            "height_cm": 100 * self._height(),
        }

    def view(self, world: int, scene: Scene) -> Orbit:
        return Orbit((0.02, 0.0, 0.125), 0.56, 116, -12)

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        super().annotate(world, overlay, history)
        limit, times = float(self._crush_limit()[world]), history["time"]
        forces = {"grip": history["grip_N"], "load": history["load_N"]}
        top = float(np.ceil(1.25 * limit))
        overlay.plot(
            (12, 12, 250, 150), "Force, N", times, forces, (0, top), 8, {"crush limit": limit}
        )
        lift = 100 * float(self.episode.lift[world])
        heights = {"": history["height_cm"]}
        overlay.plot(
            (12, 170, 250, 110),
            "Height, cm",
            times,
            heights,
            (0, round(1.5 * lift)),
            8,
            {"goal": lift},
        )
        overlay.panel((12, 288, 250, 52))
        overlay.text(
            (22, 303),
            f"{1000 * self._inertial['mass'][world]:.0f} g, friction {self._friction[world, 0, 0]:.2f}",
            12,
            GREY,
        )
        share = self._held[world] / self.episode.hold[world]
        overlay.text((22, 324), "held", 12)
        overlay.gauge((60, 319, 190, 10), share, GREEN if share > 1 - 1e-6 else AMBER)

    def _height(self) -> np.ndarray:
        """How far the centre of mass has risen."""
        return self._centres[:, 2] - self._inertial["ipos"][:, 2]

    def _crush_limit(self) -> np.ndarray:
        return self.episode.crush_base + self.episode.crush_ratio * GRAVITY * self._inertial["mass"]

    def _progress(self) -> np.ndarray:
        """The potentials of the shaped rewards."""
        distance = rotations.length(self.xpos[:, self._tips] - self._centres[:, None]).mean(axis=1)
        return np.column_stack(
            [
                -distance,
                np.clip(self._height() / self.episode.lift, 0, 1),
                self._held / self.episode.hold,
            ]
        )
