"""Live scenes in MuJoCo Studio's browser viewer. The browser draws, so this machine needs no GL."""

import copy
import dataclasses
import os
import socket
import time
import types
from collections.abc import Mapping
from typing import Any

import mujoco
from mujoco.studio import launch_web, messages, plugin, viewer_protocol
from mujoco.studio.dear_imgui import dear_imgui as imgui

from fieldgym.io.errors import InputError
from fieldgym.viewing.render import Orbit, Scene
from fieldgym.viewing.viewers import Follower

_MOST_SHAPES = 1024  # Studio's limit
_LOOKS = (
    "geom_type",
    "geom_size",
    "geom_pos",
    "geom_quat",
    "geom_rgba",
    "geom_dataid",
    "body_pos",
    "body_quat",
)
_RESEND_SECONDS = 2.0  # a changed model makes the browser load it again


@dataclasses.dataclass(frozen=True)
class _Extras(messages.Snapshot):
    scene: Scene
    view: str | Orbit
    readings: Mapping[str, str]


class _Display(plugin.ViewerPlugin):
    """Runs in the viewer's thread."""

    def __init__(self, title: str) -> None:
        self._title, self._follower = title, Follower()
        self._extras: _Extras | None = None
        self._drawn: _Extras | None = None

    @messages.handler
    def on_extras(self, extras: _Extras) -> None:
        self._extras = extras

    @messages.handler
    def on_update(self, _: messages.UpdateEvent) -> None:
        viewer, extras = self.viewer, self._extras
        if extras is None or extras is self._drawn or viewer.model.nq != len(extras.scene.qpos):
            return
        self._drawn = extras
        viewer.vis_options.sitegroup[:] = 0
        viewer.vis_options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
        self._follower.follow(viewer.camera, viewer.model, extras.view)
        count = min(len(extras.scene.shapes) + len(extras.scene.lines), _MOST_SHAPES)
        room: Any = types.SimpleNamespace(
            geoms=[mujoco.MjvGeom() for _ in range(count)], ngeom=0, maxgeom=count
        )
        extras.scene.add_extras(room)
        viewer.extra_geoms[:] = room.geoms

    @messages.handler
    def on_gui(self, _: messages.BuildGuiEvent) -> None:
        imgui.SetNextWindowPos(imgui.Vec2(12, 12), imgui.Cond.FirstUseEver)
        imgui.Begin(self._title, flags=int(imgui.WindowFlags.AlwaysAutoResize))
        for name, value in self._extras.readings.items() if self._extras else ():
            imgui.TextUnformatted(f"{name}: {value}")
        imgui.End()


class WebViewer:
    """Listens on 127.0.0.1, or if `public` on every interface. Port 0 is the first free one from 8080."""

    def __init__(self, model: mujoco.MjModel, title: str, port: int, public: bool) -> None:
        self._model, self._data = model, mujoco.MjData(model)
        self._looks, self._sent_at = b"", 0.0
        config = viewer_protocol.ViewerConfig(
            title=title, gfx="web", http_port=port, private=not public
        )
        self._handle = launch_web.launch(config, plugins=[_Display(title)])

    def show(self, scene: Scene, view: str | Orbit, readings: Mapping[str, str]) -> None:
        scene.pose(self._model, self._data)
        looks = b"".join(getattr(self._model, name).tobytes() for name in _LOOKS)
        if looks != self._looks and time.monotonic() - self._sent_at > _RESEND_SECONDS:
            self._model, self._looks, self._sent_at = (
                copy.copy(self._model),
                looks,
                time.monotonic(),
            )
        self._handle.sync(self._model, self._data)
        self._handle.send_to_viewer(_Extras(scene, view, readings))

    def is_running(self) -> bool:
        return self._handle.is_running()

    def close(self) -> None:
        self._handle.close()


def require_free(port: int, public: bool) -> None:
    with socket.socket() as probe:
        if os.name == "posix":  # a port that a viewer has just left is free
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("" if public else "127.0.0.1", port))
        except OSError as error:
            raise InputError(
                f"cannot listen on port {port}: {error.strerror}. Choose another --port."
            ) from None
