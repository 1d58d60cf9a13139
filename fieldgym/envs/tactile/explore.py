"""HapticExplore: feel an unknown object, then name it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.tactile import memory
from fieldgym.envs.tactile.base import HandConfig, HandTask
from fieldgym.io.config import setting
from fieldgym.io.errors import InputError
from fieldgym.sim import rotations
from fieldgym.viewing.overlay import AMBER, GREEN, GREY, RED, WHITE, Overlay
from fieldgym.viewing.render import Orbit, Scene

OBJECTS = (
    "005_tomato_soup_can",
    "007_tuna_fish_can",
    "008_pudding_box",
    "009_gelatin_box",
    "010_potted_meat_can",
    "013_apple",
    "016_pear",
    "025_mug",
    "054_softball",
    "056_tennis_ball",
    "057_racquetball",
    "061_foam_brick",
    "077_rubiks_cube",
)
#: The middle of the places where the object may stand.
SPOT = (0.03, 0.0, 0.0)

_START_POSE = np.array([0.03, -0.05, 0.19, 0.0, 0.15, 0.0])
_START_MOTORS = np.radians([45, 0, 0, 0, 10, 10, 10, 10, 20])
_START_SCATTER = 0.01  # m
_COMMIT = 0.5
_STAND_RADIUS, _STAND_LENGTH = 0.012, 0.3  # m
_PARKED = -50.0  # m: the objects of other episodes wait far below the table


@dataclasses.dataclass(frozen=True)
class HapticExploreConfig(HandConfig):
    time_limit: float = setting(10.0, "s, after which an episode is truncated", above=0)
    objects: tuple[str, ...] = setting(OBJECTS, "the names to choose among", fixed=True)
    first_answer: float = setting(3.0, "s before which `commit` is ignored", least=0)
    last_answer: float = setting(
        9.0, "s at which the answer is taken even without `commit`", above=0
    )
    offset: float = setting(
        0.02, "m, radius of the disc in which the object stands", least=0, most=0.1
    )
    top: float = setting(
        0.12, "m, mean height of the object's top, whatever the object", above=0, most=0.15
    )
    top_scatter: float = setting(
        0.015, "m by which the top may be higher or lower", least=0, most=0.05
    )
    friction: float = setting(0.5, "of the objects (assumed)", above=0, fixed=True)
    push_limit: float = setting(60.0, "N of net force on the arm that ends the episode", above=0)
    coverage_weight: float = setting(10.0, "reward for covering the whole surface")
    answer_weight: float = setting(10.0, "reward for the right answer")
    overload_weight: float = setting(2.0, "penalty for passing `push_limit`")


class HapticExplore(HandTask[HapticExploreConfig]):
    """The object is on a stand, so that the height of its top says nothing about it."""

    config_class = HapticExploreConfig
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "easy": {"offset": 0.005, "top_scatter": 0.005},
        "hard": {"offset": 0.04, "top_scatter": 0.025},
    }
    reward_terms: ClassVar[Mapping[str, str]] = {
        "coverage": "the share of the surface that came within 12 mm of a touched pad for the first time",
        "answer": "the right answer",
        "overload": "passing `push_limit`",
    }
    failure_causes: ClassVar[Mapping[str, str]] = {
        "wrong_answer": "the answer names another object",
        "overload": "the arm pushed harder than `push_limit`",
    }

    def build(self) -> mujoco.MjSpec:
        spec = super().build()
        for each in self.objects:
            if each.size[2] > self.config.top + self.config.top_scatter:
                raise InputError(
                    f"{each.name} is {each.size[2]:.3f} m tall, and the highest top is "
                    f"{self.config.top + self.config.top_scatter:g} m: raise `top`, or leave the object out"
                )
            body = each.add_to(spec, free=False, mocap=True, pos=(0, 0, _PARKED))
            stand = body.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, rgba=(0.25, 0.26, 0.3, 1))
            stand.size[:2], stand.pos[2] = (
                (_STAND_RADIUS, _STAND_LENGTH / 2),
                0.002 - _STAND_LENGTH / 2,
            )
            for geom in body.geoms:
                geom.friction[0], geom.contype = self.config.friction, 0
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        return [*super().observation_channels(), *memory.CHANNELS]

    def action_channels(self) -> Sequence[Channel]:
        return [
            *super().action_channels(),
            Channel(
                "answer",
                len(self.objects),
                "a score for each of `objects`; a tie for the highest is drawn by lot",
            ),
            Channel("commit", 1, "above 0.5 gives the answer, which ends the episode"),
        ]

    def setup(self) -> None:
        super().setup()
        worlds = self.worlds
        self._mocap_pos, self._mocap_quat = worlds.field("mocap_pos"), worlds.field("mocap_quat")
        self._heights = np.array([each.size[2] for each in self.objects])
        self._pads = memory.Pads(self.skin, worlds)
        self._memory = memory.Memory(worlds, SPOT)
        self._coverage = memory.Coverage(self.objects, worlds)
        self._scores = worlds.array("scores", (len(self.objects),))
        self._commit = worlds.array("commit", dtype=bool)
        self._answer = worlds.array("answer", dtype=np.int64, fill=-1)

    def start(self, ids: np.ndarray) -> None:
        config, random = self.config, self.worlds.random
        chosen = self.chosen[ids] = random.integers(ids, len(self.objects))
        top = config.top + random.uniform(ids, -config.top_scatter, config.top_scatter)
        base = np.maximum(top - self._heights[chosen], 0.0)
        self._mocap_pos[ids, chosen] = (
            np.column_stack([random.in_ball(ids, config.offset, 2), base]) + SPOT
        )
        self._mocap_quat[ids, chosen] = self.random_yaw(ids)
        poses = _START_POSE + np.pad(random.in_ball(ids, _START_SCATTER), ((0, 0), (0, 3)))
        poses[:, 2] += max(config.top + config.top_scatter - 0.15, 0.0)
        self.place_hand(ids, poses, _START_MOTORS)

    def act(self, action: np.ndarray) -> None:
        super().act(action)
        self._scores[:], self._commit[:] = (
            action[:, -1 - len(self.objects) : -1],
            action[:, -1] > _COMMIT,
        )

    def sense(self, ids: np.ndarray) -> None:
        super().sense(ids)
        self._memory.update(ids, self._pads.locate(self.felt, self.encoder_errors))

    def judge(self) -> Outcome:
        episode, now = self.episode, self.steps * self.dt + 1e-9
        answering = np.flatnonzero(
            self._commit & (now >= episode.first_answer) | (now >= episode.last_answer)
        )
        if len(answering):
            scores = self._scores[answering]
            lots = 1 + self.worlds.random.uniform(answering, shape=(len(self.objects),))
            self._answer[answering] = (lots * (scores == scores.max(axis=1, keepdims=True))).argmax(
                axis=1
            )
        pos, quat = self._object_poses()
        pads = self._pads.locate(self.skin.force, np.zeros_like(self.encoder_errors))
        touches = rotations.unrotate(quat[:, None], pads[..., :3] - pos[:, None])
        overload = rotations.length(self.load()) > episode.push_limit
        right = (self._answer == self.chosen) & ~overload
        rewards = {
            "coverage": episode.coverage_weight * self._coverage.update(self.chosen, touches),
            "answer": episode.answer_weight * right,
            "overload": -episode.overload_weight * overload,
        }
        wrong = (self._answer >= 0) & (self._answer != self.chosen)
        return Outcome(rewards, right, {"wrong_answer": wrong, "overload": overload})

    def observe(self) -> dict[str, np.ndarray]:
        return super().observe() | self._memory.observe()

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"coverage": self._coverage.share(), "object": self.chosen, "answer": self._answer}

    def true_state(self) -> np.ndarray:
        return np.hstack(
            [super().true_state(), *self._object_poses(), np.eye(len(self.objects))[self.chosen]]
        )

    def signals(self) -> Mapping[str, np.ndarray]:
        return {
            "skin_force_N": self.skin.force.sum(axis=1),
            "coverage_percent": 100 * self._coverage.share(),
        }

    def view(self, world: int, scene: Scene) -> Orbit:
        return Orbit((0.0, 0.035, 0.14), 0.55, 128, -17)

    def decorate(self, world: int, scene: Scene) -> None:
        super().decorate(world, scene)
        chosen = self.chosen[world]
        points = self._coverage.points[chosen, self._coverage.covered[world]]
        for point in self._mocap_pos[world, chosen] + rotations.rotate(
            self._mocap_quat[world, chosen], points
        ):
            scene.shape("sphere", 0.0014, point, (0.35, 0.95, 0.6, 1.0), emission=0.6)

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        super().annotate(world, overlay, history)
        scores, truth, answer = self._scores[world], self.chosen[world], self._answer[world]
        shown = np.sort(np.argsort(-scores, kind="stable")[:16])
        overlay.panel((12, 12, 216, 58 + 17 * len(shown)))
        overlay.text((22, 26), "Answer scores", 13, bold=True)
        for row, number in enumerate(shown):
            name, y = (
                self.objects[number].name.lstrip("0123456789_").replace("_", " "),
                48 + 17 * row,
            )
            overlay.text(
                (22, y),
                name[:18],
                11,
                WHITE if number == truth else GREY,
                bold=bool(number == truth),
            )
            colour = AMBER if number != answer else GREEN if answer == truth else RED
            overlay.gauge(
                (138, y - 4, 80, 9), (scores[number] + 1) / 2 if self.steps[world] else 0.0, colour
            )
        status = f"{history['time'][-1]:.1f} s, {history['coverage_percent'][-1]:.0f}% covered"
        overlay.text((22, 54 + 17 * len(shown)), status, 12, GREEN)

    def _object_poses(self) -> tuple[np.ndarray, np.ndarray]:
        return self._mocap_pos[self.worlds.all, self.chosen], self._mocap_quat[
            self.worlds.all, self.chosen
        ]
