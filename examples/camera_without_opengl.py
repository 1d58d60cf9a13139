"""Colour and depth for a batch of worlds, with no OpenGL: PlugInsert through its wrist camera.

A task of your own does the same: it adds a `Camera` to its parts, and asks it for frames.
"""

import dataclasses

import gymnasium as gym
import mujoco
import numpy as np

import fieldgym
from fieldgym.envs.subsea.insert import PlugInsert
from fieldgym.sensors.camera import Camera, CameraConfig, Lamp

WRIST = CameraConfig(resolution=(64, 64), far=5.0, lamps=(Lamp(lumens=1500, beam=80),))
SEA_DEPTH = 30.0  # m. The seabed is at z = 0.


@dataclasses.dataclass(frozen=True)
class MurkyConfig(PlugInsert.config_class):
    water: float = fieldgym.setting(3.0, "Jerlov's types, 0 (I) to 9 (9C)", least=0, most=9)


class InsertBySight(PlugInsert):
    config_class = MurkyConfig

    def build(self) -> mujoco.MjSpec:
        spec = super().build()
        # Or as a robot's file describes it: load_robot("rexrov").camera("wrist", water=...).
        self.camera = Camera("wrist", WRIST, water="II", surface=SEA_DEPTH)
        self.parts.append(self.camera)
        return spec

    def start(self, ids: np.ndarray) -> None:
        super().start(ids)
        self.camera.set_water(self.config.water, ids)


class WithImages(gym.vector.VectorObservationWrapper):
    """Adds the task's pictures to the observations of a vector environment."""

    def __init__(self, envs: gym.vector.VectorEnv) -> None:
        super().__init__(envs)
        width, height = WRIST.resolution
        self.single_observation_space = gym.spaces.Dict(
            image=gym.spaces.Box(0, 255, (height, width, 3), np.uint8),
            depth=gym.spaces.Box(0, WRIST.far, (height, width), np.float32),
            state=envs.single_observation_space,
        )
        self.observation_space = gym.vector.utils.batch_space(
            self.single_observation_space, envs.num_envs
        )

    def observations(self, observations: np.ndarray) -> dict[str, np.ndarray]:
        frames = self.unwrapped.engine.task.camera.frames()
        return {"image": frames.colour, "depth": frames.depth, "state": observations}


fieldgym.register("mine/InsertBySight-v0", InsertBySight, summary="PlugInsert with a camera")

if __name__ == "__main__":
    envs = WithImages(gym.make_vec("mine/InsertBySight-v0", 4, config={"water": (0, 9)}))
    observations, info = envs.reset(seed=0)
    for _ in range(5):
        observations, *_ = envs.step(envs.action_space.sample())
    assert observations in envs.observation_space
    for world, water in enumerate(info["water"]):
        colour = observations["image"][world].mean(axis=(0, 1)).round()
        nearest = observations["depth"][world].min()
        print(f"Water {water:.1f}: mean colour {colour}, nearest surface at {nearest:.2f} m")
