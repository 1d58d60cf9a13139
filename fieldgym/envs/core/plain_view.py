"""The view of a task that was given none.

In release 0.1 a task drew itself. A user's task that has those methods is still drawn by them.
"""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from fieldgym.envs.core.task import Task
from fieldgym.envs.core.view import Box, History, View
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.scene import Orbit, Scene


@runtime_checkable
class _Foggy(Protocol):
    fog: bool


@runtime_checkable
class _Decorates(Protocol):
    def decorate(self, world: int, scene: Scene) -> None: ...


@runtime_checkable
class _HasInsets(Protocol):
    def insets(self) -> Mapping[str, Box]: ...


@runtime_checkable
class _Annotates(Protocol):
    def annotate(self, world: int, overlay: Overlay, history: History) -> None: ...


class PlainView(View[Task[Any]]):
    """Looks through the camera that `Task.view` names, or else the model's first."""

    def __init__(self, task: Task[Any]) -> None:
        super().__init__(task)
        self.fog = isinstance(task, _Foggy) and task.fog

    def camera(self, world: int, scene: Scene) -> str | Orbit:
        return self.task.view(world, scene) or super().camera(world, scene)

    def decorate(self, world: int, scene: Scene) -> None:
        if isinstance(self.task, _Decorates):
            self.task.decorate(world, scene)

    def insets(self) -> Mapping[str, Box]:
        return self.task.insets() if isinstance(self.task, _HasInsets) else {}

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        if isinstance(self.task, _Annotates):
            self.task.annotate(world, overlay, history)
