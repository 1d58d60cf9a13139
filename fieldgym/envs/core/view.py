"""How a task is drawn. A view reads its task, and the task knows no view."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from fieldgym.envs.core.task import Task
from fieldgym.sim.arrays import Floats
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.scene import Orbit, Scene

TaskT = TypeVar("TaskT", bound=Task[Any])

#: Left, top, width and height in the overlay, whose picture is 960 by 540.
Box = tuple[float, float, float, float]
#: "time" (s) and each of the task's signals, at the frames drawn so far in an episode.
History = Mapping[str, Floats]


class View(Generic[TaskT]):
    """The camera, extra shapes and overlay of a task's pictures. Every method is optional.

    `fieldgym.register_view` gives a subclass to an id. It is made at the first picture, and must
    change nothing in its task.

    Args:
        task: the one to draw.

    Attributes:
        task: the running task.
        fog: whether pictures fade into the model's fog colour with distance.
    """

    fog = False

    def __init__(self, task: TaskT) -> None:
        self.task = task

    def camera(self, world: int, scene: Scene) -> str | Orbit:
        """The name of one of the model's cameras, or a free camera.

        Args:
            world: the index of the world that is drawn.
            scene: that world at the instant drawn, which may lie between two steps.
        """
        model = self.task.worlds.model
        if model.ncam:
            return model.camera(0).name
        return Orbit(model.stat.center, 2 * model.stat.extent, azimuth=135, elevation=-25)

    def decorate(self, world: int, scene: Scene) -> None:
        """Add to `scene` the shapes that exist only in pictures."""

    def insets(self) -> Mapping[str, Box]:
        """Further pictures to show in the overlay: the box of each, by its label."""
        return {}

    def inset_source(self, label: str, world: int, scene: Scene) -> str | Orbit:
        """What an inset shows. By default it is the camera that its label names.

        Args:
            label: one of those that `insets` gave.
            world: the one that is drawn.
            scene: the picture that is being made of it.

        Returns:
            The name of one of the model's cameras, a free camera, or the name of one of the
            observation's image channels that has red, green and blue as bytes.
        """
        return label

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        """Draw text, gauges and plots over the picture of a world.

        Args:
            world: the one that is drawn.
            overlay: what to draw on.
            history: the task's `signals` over that world's episode so far.
        """
