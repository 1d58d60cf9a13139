"""Subsea episodes as a ROS 2 bag. Each is played again from its seed and its actions."""

import contextlib
import json
import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.envs.subsea.eye import CAMERA
from fieldgym.logs.bags import frames, messages, names
from fieldgym.logs.bags.probe import Probe
from fieldgym.logs.bags.writing import Publisher, new_bag
from fieldgym.sim.arrays import Floats

_PAUSE = 10**9  # ns before each episode. To tf, a time of 0 would mean "the latest".
_IMAGE_SIZE = (320, 240)  # pixels


class Take(NamedTuple):
    """One episode.

    Attributes:
        actions: for each step, that of one world.
        about: what the bag says of it, beside its task and seed.
    """

    seed: int
    actions: Sequence[Floats]
    about: Mapping[str, Any]


def write_bag(
    path: Path, entry: Entry, config: TaskConfig, takes: Iterable[Take], images: bool = False
) -> None:
    """Write episodes one after another, whole or not at all.

    Args:
        path: an `.mcap` file, in a folder that exists.
        entry: a subsea task.
        config: the settings of those episodes, ranges included.
        takes: the episodes.
        images: whether to add the pictures of the robot's cameras, at each agent step.
    """
    with warnings.catch_warnings(action="ignore"):  # those of the episodes' first run
        env = Environment(entry.id, config=config, render_size=_IMAGE_SIZE)
    with new_bag(path) as bag, contextlib.closing(env.screen):
        time = 0
        for take in takes:
            time = _record(env, take, bag, time + _PAUSE, images)


def _record(env: Environment, take: Take, bag: Publisher, start: int, images: bool) -> int:
    """Publish an episode from `start`, and return the ns of its end."""
    engine = env.engine
    worlds = engine.worlds
    engine.reset(seed=take.seed)
    # As text: a seed has more digits than JavaScript's numbers hold.
    about = {"format": names.FORMAT, "task": engine.entry.id, "seed": str(take.seed), **take.about}
    bag.publish(names.EPISODE, start, messages.text(json.dumps(about)))

    probe = Probe(cast(SubseaTask, engine.task), worlds, bag, start)
    parts = worlds.parts
    worlds.parts = (*parts, probe)
    for action in take.actions:
        if images:
            _publish_pictures(env, probe, bag)
        bag.publish(names.ACTION, probe.time, messages.numbers(action))
        engine.step(action[None])
    worlds.parts = parts
    if not worlds.diverged[0]:
        probe.publish_state()
    return probe.time


def _publish_pictures(env: Environment, probe: Probe, bag: Publisher) -> None:
    observed = {name: pixels[0] for name, pixels in env.engine.pictures().items()}
    for camera in cast(SubseaTask, env.engine.task).robot.cameras:
        if camera == CAMERA and observed:
            pictures = observed
        else:
            pictures = {"image": env.screen.camera_image(0, camera, _IMAGE_SIZE)}
        frame = frames.optical(camera)
        for name, pixels in pictures.items():
            picture = messages.image(probe.time, frame, pixels)
            bag.publish(names.of_camera(camera, name), probe.time, picture)
        height, width, _ = pictures["image"].shape
        field_of_view = math.radians(probe.frames.model.camera(camera).fovy[0])
        lens = messages.camera_info(probe.time, frame, (width, height), field_of_view)
        bag.publish(names.of_camera(camera, "camera_info"), probe.time, lens)
