"""What the Gymnasium and PettingZoo faces of a task have in common."""

import dataclasses
import difflib
import inspect
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.screen import Screen
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.snapshot import Snapshot

RENDER_MODES = ["rgb_array", "human"]


class Environment:
    """The keywords and the attributes of `env.unwrapped` that every environment has."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES}

    def __init__(
        self,
        task_id: str,
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        max_episode_steps: int | None = None,
        difficulty: str = "standard",
        config: Any = None,
        privileged: bool = False,
        render_mode: str | None = None,
        render_size: tuple[int, int] = (960, 540),
        camera: str | None = None,
        overlay: bool = True,
        pixels: int | None = None,
        **settings: Any,
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        entry = lookup(task_id)
        self._refuse_mistyped(settings, entry.task_class().config_class)
        resolved = entry.make_config(difficulty, config, **settings)
        self.engine = Engine(entry, resolved, num_envs, num_threads, privileged, max_episode_steps)
        self.screen = Screen(self.engine, render_size, camera, overlay)
        if pixels is not None and not self.engine.task.observation_camera:
            raise InputError(f"{entry.id} has no camera to observe through: leave out `pixels`")
        if pixels is not None and (type(pixels) is not int or not 8 <= pixels <= min(render_size)):
            raise InputError(
                f"pixels is the side of a square image, 8 to {min(render_size)}, got {pixels!r}"
            )
        self.pixels = pixels
        self.render_mode = render_mode
        self.metadata = {
            **type(self).metadata,
            "render_modes": list(RENDER_MODES),
            "render_fps": 1 / self.dt,
        }

    @property
    def dt(self) -> float:
        """Seconds per agent step."""
        return self.engine.config.dt

    @property
    def config(self) -> TaskConfig:
        """The settings with which new episodes start."""
        return self.engine.config

    @property
    def observation_slices(self) -> dict[str, slice]:
        return dict(self.engine.observations.slices)

    @property
    def action_slices(self) -> dict[str, slice]:
        return dict(self.engine.actions.slices)

    @property
    def model(self) -> mujoco.MjModel:
        """The physics model. Edits reach every world at the next call, and last over resets."""
        return self.engine.mirror.model

    @property
    def data(self) -> mujoco.MjData:
        """The first world. Edits to its state take effect at the next call."""
        return self.engine.mirror.data

    def configure(self, config: Any) -> None:
        """Lay settings over the current ones. Each world takes them at its next reset."""
        self.engine.configure(config)

    def get_state(self, worlds: ArrayLike | None = None) -> Snapshot:
        """A snapshot of some worlds, by default all."""
        return self.engine.get_state(worlds)

    def set_state(
        self, state: Snapshot, worlds: ArrayLike | None = None, seed: int | None = None
    ) -> Any:
        """Restore a snapshot, and return the observation. One world's snapshot can go to many.

        With a `seed`, the future noise is drawn afresh, and differently in each world.
        """
        return self._present(self.engine.set_state(state, worlds, seed))

    def agent_observation_space(self) -> gym.Space[Any]:
        """What one agent of one world observes."""
        numbers = self.engine.observations.space()
        if not self.pixels:
            return numbers
        image = gym.spaces.Box(0, 255, (self.pixels, self.pixels, 3), np.uint8)
        return gym.spaces.Dict({"image": image, "state": numbers})

    def with_image(self, observation: np.ndarray, world: int | None = None) -> Any:
        """The observation of one world or of all, with the camera's image if `pixels` asks for it."""
        if not self.pixels:
            return observation
        camera, size = self.engine.task.observation_camera, (self.pixels, self.pixels)
        worlds = range(self.engine.count) if world is None else [world]
        images = np.stack([self.screen.camera_image(each, camera, size) for each in worlds])
        return {"image": images if world is None else images[0], "state": observation}

    def _refuse_mistyped(self, settings: dict[str, Any], config_class: type[TaskConfig]) -> None:
        """Name the keyword that a stray one is nearest to. Slips in a task's own settings are left to its config."""
        own = [field.name for field in dataclasses.fields(config_class)]
        keywords = dict.fromkeys(inspect.getfullargspec(Environment.__init__).kwonlyargs)
        keywords |= dict.fromkeys(inspect.getfullargspec(type(self).__init__).args[2:])
        for name in settings:
            nearest = difflib.get_close_matches(
                name.partition(".")[0].lower(), [*own, *keywords], 1, 0.75
            )
            if name not in own and nearest and nearest[0] not in own:
                raise unknown("keyword", name, [*keywords, *own])

    def _present(self, observation: np.ndarray) -> Any:
        """The engine's observation of all worlds, in this face's form."""
        return self.with_image(observation)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.screen.show()

    def _render(self, world: int = 0) -> np.ndarray | None:
        self._show()
        return self.screen.frame(world) if self.render_mode == "rgb_array" else None


def world_info(info: dict[str, np.ndarray], world: int) -> dict[str, Any]:
    """One world's part of the engine's info, with Python scalars."""
    return {
        name: values.item(world) if values.ndim == 1 else values[world].copy()
        for name, values in info.items()
    }
