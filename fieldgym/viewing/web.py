"""Live scenes in MuJoCo Studio's browser viewer. The browser draws, so this machine needs no GL."""

import copy
import dataclasses
import os
import socket
import time
from collections.abc import Mapping

import mujoco
from mujoco.studio import launch_web, messages, plugin, viewer_protocol
from mujoco.studio.dear_imgui import dear_imgui as imgui

from fieldgym.io.errors import InputError
from fieldgym.viewing.scene import Orbit, Scene, hide_sensors
from fieldgym.viewing.viewers import Follower

_MOST_SHAPES = 1024  # Studio's limit
_RESEND_SECONDS = 2.0  # a changed model makes the browser load it again
_READINGS_CORNER = (12, 12)  # pixels


@dataclasses.dataclass(frozen=True)
class _Extras(messages.Snapshot):
    """What Studio does not learn from the model and its data."""

    scene: Scene
    view: str | Orbit
    readings: Mapping[str, str]


class _LooseGeoms:
    """`GeomSlots` that belong to no MuJoCo scene."""

    def __init__(self, count: int) -> None:
        self.geoms = [mujoco.MjvGeom() for _ in range(count)]
        self.ngeom = 0
        self.maxgeom = count


class _Display(plugin.ViewerPlugin):
    """Shows the extras. It runs in the viewer's thread."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._follower = Follower()
        self._extras: _Extras | None = None
        self._drawn: _Extras | None = None

    @messages.handler
    def on_extras(self, extras: _Extras) -> None:
        self._extras = extras

    @messages.handler
    def on_update(self, _: messages.UpdateEvent) -> None:
        viewer = self.viewer
        extras = self._extras
        if extras is None or extras is self._drawn:
            return
        scene = extras.scene
        if viewer.model.nq != len(scene.qpos):  # our model has not arrived yet
            return
        self._drawn = extras
        hide_sensors(viewer.vis_options)
        self._follower.follow(viewer.camera, viewer.model, extras.view)
        slots = _LooseGeoms(min(len(scene.shapes) + len(scene.lines), _MOST_SHAPES))
        scene.add_extras(slots)
        viewer.extra_geoms[:] = slots.geoms

    @messages.handler
    def on_gui(self, _: messages.BuildGuiEvent) -> None:
        imgui.SetNextWindowPos(imgui.Vec2(*_READINGS_CORNER), imgui.Cond.FirstUseEver)
        imgui.Begin(self._title, flags=int(imgui.WindowFlags.AlwaysAutoResize))
        if self._extras is not None:
            for name, value in self._extras.readings.items():
                imgui.TextUnformatted(f"{name}: {value}")
        imgui.End()


class WebViewer:
    """A `Viewer` in a browser.

    Args:
        model: with its scenery. The viewer keeps it, and writes to it.
        title: of the page.
        port: where to listen; 0 is the first free one from 8080.
        public: whether to listen on every interface, and not only on 127.0.0.1.
    """

    def __init__(self, model: mujoco.MjModel, title: str, port: int, public: bool) -> None:
        self._model = model
        self._data = mujoco.MjData(model)
        self._sent_looks = b""
        self._sent_at = 0.0
        config = viewer_protocol.ViewerConfig(
            title=title, gfx="web", http_port=port, private=not public
        )
        self._handle = launch_web.launch(config, plugins=[_Display(title)])

    def show(self, scene: Scene, view: str | Orbit, readings: Mapping[str, str]) -> None:
        scene.pose(self._model, self._data)
        looks = _looks(self._model)
        now = time.monotonic()
        if looks != self._sent_looks and now - self._sent_at > _RESEND_SECONDS:
            self._model = copy.copy(self._model)  # Studio sends a model only if it is a new object
            self._sent_looks = looks
            self._sent_at = now
        self._handle.sync(self._model, self._data)
        self._handle.send_to_viewer(_Extras(scene, view, readings))

    def is_running(self) -> bool:
        return self._handle.is_running()

    def close(self) -> None:
        self._handle.close()


def require_free(port: int, public: bool) -> None:
    """Refuse a port on which a `WebViewer` could not listen."""
    with socket.socket() as probe:
        if os.name == "posix":  # a port that a viewer has just left is free
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("" if public else "127.0.0.1", port))
        except OSError as error:
            raise InputError(
                f"cannot listen on port {port}: {error.strerror}. Choose another --port."
            ) from None


def _looks(model: mujoco.MjModel) -> bytes:
    """The fields of a model that an episode may change and a person would see."""
    fields = (
        model.geom_type,
        model.geom_size,
        model.geom_pos,
        model.geom_quat,
        model.geom_rgba,
        model.geom_dataid,
        model.body_pos,
        model.body_quat,
    )
    return b"".join(field.tobytes() for field in fields)
