"""EVDriveCycle from the roadside, with the schedule's band and the speed driven in it."""

import math

import numpy as np

from fieldgym.envs.core.view import History
from fieldgym.envs.vehicle.drive_cycle import DriveCycle
from fieldgym.envs.vehicle.schedules import HIGHEST, LOWEST
from fieldgym.envs.vehicle.view import scenery
from fieldgym.envs.vehicle.view.axes import Axes
from fieldgym.envs.vehicle.view.chase import ChaseView
from fieldgym.physics.vehicle.motion import X
from fieldgym.physics.vehicle.spec import KMH_PER_MPS
from fieldgym.viewing.overlay import BLUE, GREEN, GREY, Overlay
from fieldgym.viewing.scene import Scene

_PAST = 40.0  # s in the plot
_FUTURE = 20.0  # s
_SAMPLES = 150
_SPEED_STEP = 20  # km/h, to which the plot's top is rounded up
_BAND = (120, 136, 150, 220)


class DriveCycleView(ChaseView[DriveCycle]):
    ahead = 0.0
    distance = 9.5
    turn = 128.0
    elevation = -9.0
    turns_with_car = False

    def decorate(self, world: int, scene: Scene) -> None:
        scenery.highway(scene, self.task.motion[world, X], self.surface_name(world))

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        super().annotate(world, overlay, history)
        task = self.task
        now = history["time"][-1]
        times = np.linspace(max(now - _PAST, 0.0), max(now, _PAST) + _FUTURE, _SAMPLES)
        fastest = KMH_PER_MPS * task.schedules.speeds_at(world, slice(None)).max()
        top = _SPEED_STEP * math.ceil(fastest / _SPEED_STEP + 0.2)
        axes = Axes((times[0], times[-1]), (0, top), left=52, right=398, bottom=140, top=44)

        consumption = task.metrics()["battery_wh_per_km"][world]
        title = f"Schedule, km/h   {now:.0f} of {task.duration[world]:.0f} s"
        overlay.panel((12, 12, 396, 140))
        overlay.text((22, 26), title, 13, bold=True)
        overlay.text((axes.right, 26), f"{consumption:.0f} Wh/km", 13, GREEN, "rm")
        overlay.text((46, axes.top), f"{top}", 11, GREY, "rm")
        overlay.text((46, axes.bottom), "0", 11, GREY, "rm")

        episode = task.episode
        band = task.schedules.band(world, times, episode.shift[world], episode.tolerance[world])
        upper_edge = axes.place(times, KMH_PER_MPS * band[:, HIGHEST])
        lower_edge = axes.place(times, KMH_PER_MPS * band[:, LOWEST])
        overlay.polygon(np.concatenate([upper_edge, lower_edge[::-1]]), _BAND)

        shown = history["time"] >= times[0]
        driven = axes.place(history["time"][shown], history["speed_km/h"][shown])
        overlay.line(driven, BLUE, 1.5)
        overlay.dot(driven[-1], 4, BLUE)
