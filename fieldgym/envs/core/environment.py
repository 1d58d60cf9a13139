"""What the Gymnasium and PettingZoo interfaces of a task have in common."""

import dataclasses
import difflib
import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.form import ACHIEVED, ObservationForm, Pictures
from fieldgym.envs.core.goals import Goals
from fieldgym.envs.core.layout import ImageChannel
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.screen import Screen
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Floats
from fieldgym.sim.snapshot import Snapshot

RENDER_MODES = ["rgb_array", "human"]
_FEWEST_PIXELS = 8
_WHITE = 255


class Environment:
    """What `env.unwrapped`, a vector environment and a team all have, and their keywords.

    Args:
        task_id: the registered id.
        num_envs: the number of worlds.
        num_threads: how many cores step them; by default all.
        max_episode_steps: agent steps after which an episode is truncated at the latest.
        difficulty: "easy", "standard" or "hard", a preset of settings.
        config: a dict or a TOML path, laid over the preset; or the task's dataclass, in its place.
        privileged: whether `info["state"]` has the true state, for a critic.
        render_mode: "rgb_array", which needs no display, or "human".
        render_size: the width and height of pictures, in pixels.
        camera: the name of the camera for pictures, in place of the task's own choice.
        overlay: whether pictures have gauges and plots over them.
        pixels: the side of a square camera image that is added to the observation.
        settings: top-level settings, laid over `config`.

    Attributes:
        engine: what a `Policy` is made with. Its own members are private.
        metadata: Gymnasium's, with "render_modes" and "render_fps".
    """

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
        self._form = self.engine.form
        if pixels is not None:
            self._check_pixels(pixels, min(render_size))
            image = ImageChannel("image", (pixels, pixels, 3), np.uint8, _WHITE, "colour")
            self._form = ObservationForm(self.engine.observations, [image], self._form.has_goals)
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
        """Where each named channel lies in an observation."""
        return dict(self.engine.observations.slices)

    @property
    def action_slices(self) -> dict[str, slice]:
        """Where each named channel lies in an action."""
        return dict(self.engine.actions.slices)

    @property
    def model(self) -> mujoco.MjModel:
        """The physics model. An edit reaches every world and lasts over resets, or raises."""
        return self.engine.mirror.model

    @property
    def data(self) -> mujoco.MjData:
        """The first world. Edits to its state take effect at the next call."""
        return self.engine.mirror.data

    # These three are properties so that only a task with goals has them: Stable-Baselines3 takes
    # whatever has a `compute_reward` for a goal environment.
    @property
    def compute_reward(self) -> Callable[..., Any]:
        """`(achieved_goal, desired_goal, info)` to the reward, for one step or arrays of them."""
        return self._goals().reward

    @property
    def compute_terminated(self) -> Callable[..., Any]:
        """The same arguments to whether the goal is reached, or the episode has failed."""
        return self._goals().terminated

    @property
    def compute_truncated(self) -> Callable[..., Any]:
        """The same arguments to whether time has run out, and nothing else ends the episode."""
        return self._goals().truncated

    def configure(self, config: Any) -> None:
        """Lay settings over the current ones. Each world takes them at its next reset.

        Args:
            config: a dict, nested or with dotted keys, or the path of a TOML file.
        """
        self.engine.configure(config)
        self.engine.warn_of_obstacles()

    def get_state(self, worlds: ArrayLike | None = None) -> Snapshot:
        """A snapshot, from which `set_state` continues bit for bit.

        Args:
            worlds: an index, several of them or a mask; by default all.
        """
        return self.engine.get_state(worlds)

    def set_state(
        self, state: Snapshot, worlds: ArrayLike | None = None, seed: int | None = None
    ) -> Any:
        """Restore a snapshot, and return the observation.

        Args:
            state: a snapshot of as many worlds, or of one, which is then copied to each.
            worlds: an index, several of them or a mask; by default all.
            seed: if given, the future noise is drawn afresh, and differently in each world.
        """
        observation = self.engine.set_state(state, worlds, seed)
        return self._present(observation, self.engine.pictures())

    def agent_observation_space(self) -> gym.Space[Any]:
        """What one agent of one world observes."""
        return self._form.space()

    def observation_of_all(self, vector: Floats, pictures: Pictures) -> Any:
        """What agents are given, from the engine's observation of all worlds and its pictures."""
        if self.pixels:
            images = [self._camera_image(world, self.pixels) for world in range(self.engine.count)]
            pictures = {"image": np.stack(images)}
        return self._form.join(vector, pictures)

    def observation_of(self, world: int, vector: Floats, pictures: Pictures) -> Any:
        """One world's part of `observation_of_all`, in arrays of its own."""
        if self.pixels:
            own = {"image": self._camera_image(world, self.pixels)}
        else:
            own = {name: values[world].copy() for name, values in pictures.items()}
        return self._form.join(vector[world].copy(), own)

    def _camera_image(self, world: int, side: int) -> np.ndarray:
        return self.screen.camera_image(world, self.engine.task.observation_camera, (side, side))

    def _goals(self) -> Goals:
        if not self._form.has_goals:
            raise AttributeError(f"{self.engine.entry.id} has no goals in its observation here")
        where = self._form.parts[ACHIEVED]
        return Goals(self.engine.blueprint, where.stop - where.start)

    def _check_pixels(self, pixels: object, most: int) -> None:
        task_id = self.engine.entry.id
        if self.engine.image_channels:
            raise InputError(f"{task_id} observes pictures of its own here: leave out `pixels`")
        if not self.engine.task.observation_camera:
            raise InputError(f"{task_id} has no camera to observe through: leave out `pixels`")
        if type(pixels) is not int or not _FEWEST_PIXELS <= pixels <= most:
            raise InputError(
                f"pixels is the side of a square image, {_FEWEST_PIXELS} to {most}, got {pixels!r}"
            )

    def _refuse_mistyped(self, settings: dict[str, Any], config_class: type[TaskConfig]) -> None:
        """Name the keyword that a stray one is nearest to. Its config names slips in settings."""
        own = [field.name for field in dataclasses.fields(config_class)]
        shared = inspect.getfullargspec(Environment.__init__).kwonlyargs
        of_this_interface = inspect.getfullargspec(type(self).__init__).args[2:]
        keywords = list(dict.fromkeys([*shared, *of_this_interface]))
        for name in settings:
            head = name.partition(".")[0].lower()
            nearest = difflib.get_close_matches(head, [*own, *keywords], n=1, cutoff=0.75)
            if name not in own and nearest and nearest[0] not in own:
                raise unknown("keyword", name, [*keywords, *own])

    def _present(self, observation: Floats, pictures: Pictures) -> Any:
        """The engine's observation of all worlds, in this interface's form."""
        return self.observation_of_all(observation, pictures)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.screen.show()

    def _render(self, world: int = 0) -> np.ndarray | None:
        self._show()
        return self.screen.frame(world) if self.render_mode == "rgb_array" else None
