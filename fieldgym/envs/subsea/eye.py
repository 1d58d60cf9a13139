"""The wrist's camera as a policy's eye: in the episode's water, and a little askew on its mount."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.envs.core.layout import ImageChannel
from fieldgym.envs.subsea.placement import random_misfit
from fieldgym.io.config import Config, setting
from fieldgym.robots.subsea import Robot
from fieldgym.sim.arrays import Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

CAMERA = "wrist"


@dataclasses.dataclass(frozen=True)
class EyeConfig(Config):
    """The wrist's camera, for `observation="vision"`. All is assumed."""

    offset: float = setting(
        0.005, "m, the most by which the camera is off its place", least=0, most=0.02
    )
    turn: float = setting(math.radians(2), "rad, the most by which it is turned", least=0, most=0.2)
    depth_noise: float = setting(
        0.02,
        "m, the least standard deviation of depth at 1 m. It grows as depth squared",
        least=0,
        fixed=True,
    )
    far: float = setting(2.0, "m, the greatest depth that it measures", above=0, fixed=True)


class Eye:
    """Draws the pictures of an observation. Add `camera` to the task's parts.

    Args:
        robot: whose file gives the camera's place, resolution and lamps.
        config: the camera's faults.
    """

    def __init__(self, robot: Robot, config: EyeConfig) -> None:
        # Each episode sets its own water and surface.
        self.camera = robot.camera(CAMERA, water=0, surface=0)
        own = self.camera.config
        noise = max(own.depth_noise, config.depth_noise)
        self.camera.config = dataclasses.replace(own, depth_noise=noise)
        self._far = config.far

    def channels(self) -> tuple[ImageChannel, ...]:
        """Colour and depth."""
        width, height = self.camera.config.resolution
        return (
            ImageChannel("image", (height, width, 3), np.uint8, 255, "from the wrist's camera"),
            ImageChannel("depth", (height, width, 1), np.float32, self._far, "m along its axis"),
        )

    def bind(self, worlds: Worlds) -> None:
        self._random = worlds.random
        lens = worlds.model.camera(CAMERA)
        self._nominal = Pose(lens.pos.copy(), lens.quat.copy())
        self._position = worlds.model_field("cam_pos")[:, lens.id]
        self._attitude = worlds.model_field("cam_quat")[:, lens.id]

    def randomise(self, ids: Ints, episode: Any) -> None:
        """Mount the cameras of some worlds, in their water. `episode` is the task's."""
        most = episode.camera
        lens = self._nominal @ random_misfit(self._random, ids, most.offset[ids], most.turn[ids])
        self._position[ids] = lens.position
        self._attitude[ids] = lens.attitude
        self.camera.set_water(episode.sea.turbidity[ids], ids)
        self.camera.surface[ids] = episode.sea.depth[ids]

    def images(self, ids: Ints) -> Mapping[str, np.ndarray]:
        """The values of `channels` in some worlds."""
        frames = self.camera.frames(ids)
        return {"image": frames.colour, "depth": frames.depth[..., None]}
