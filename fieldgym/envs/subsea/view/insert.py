"""PlugInsert-v1's pictures: a close-up of the connector, and how far off the robot's belief is."""

import itertools
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from fieldgym.envs.core.view import Box, History
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.insert import PlugInsert
from fieldgym.envs.subsea.view.base import SubseaView
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose
from fieldgym.viewing.overlay import GREEN, VIOLET, WHITE, Overlay
from fieldgym.viewing.scene import Orbit, Scene

TaskT = TypeVar("TaskT", bound=PlugInsert)

VEHICLE = "vehicle"
_WRIST = "wrist camera"
_OBSERVED = "the policy's picture"

_VEHICLE_BOX = (704, 16, 240, 144)
_WRIST_BOX = (704, 344, 240, 180)
_AIM_BOX = (16, 250, 150, 150)

# The close-up is from the side, and far enough in front of the panel to show the funnel's inside.
_FROM_THE_SIDE = 20  # degrees of azimuth
_CLOSE_ELEVATION = -17  # degrees
_CLOSE_DISTANCE = 1.45  # times the length of what it takes in
_MARKER_ROOM = 0.45  # share of the marker's side that adds to that length

_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 41))
_RING_THICKNESS = 0.03  # share of its radius
_RING_COLOR = (*np.divide(VIOLET, 255), 0.9)
_AIM_RADIUS = 44  # of the plot, which stands for this many times what the lead-in catches:
_AIM_RANGE = 3.0
_RIM_COLOR = (110, 125, 138)
_LEAST_LEAD_IN = 0.005  # m, so that a connector without one has a scale


class InsertView(SubseaView[TaskT]):
    """The view of PlugInsert-v1. A violet ring marks where the robot believes the mouth to be."""

    loads_box: Box = (16, 410, 320, 114)

    def camera(self, world: int, scene: Scene) -> Orbit:
        """From the marker to the plug's handle, so that it closes in as the plug does."""
        kind = self.task.kind
        socket = self.socket(world)
        foot = site.along_axis(socket, -kind.standoff).position
        handle = site.along_axis(self.tool(world, scene), kind.nose - kind.bar).position
        length = rotations.length(handle - foot) + _MARKER_ROOM * self.task.equipment.marker_size
        azimuth = -self.open_side(world, scene) * (90 + _FROM_THE_SIDE)
        return Orbit(
            (foot + handle) / 2, float(_CLOSE_DISTANCE * length), azimuth, _CLOSE_ELEVATION
        )

    def open_side(self, world: int, scene: Scene) -> float:
        """The sign of y on the side from which to look: the arm's, which the hull leaves open."""
        _, mount_to_the_left, _ = self.task.robot.arm.mount
        return -1.0 if mount_to_the_left > 0 else 1.0

    def socket(self, world: int) -> Pose:
        """The socket's pose at the site, on the panel where it really stands."""
        worlds = self.task.worlds
        body = worlds.model.body("panel").id
        position = worlds.model_field("body_pos")[world, body]
        attitude = worlds.model_field("body_quat")[world, body]
        return Pose(position, attitude) @ self.task.socket_poses[0]

    def tool(self, world: int, scene: Scene) -> Pose:
        """The tool's pose at the site, at the instant that is drawn."""
        rov = self.task.rov
        hull = Pose.from_array(scene.qpos[rov.qpos_slice])
        joints = scene.qpos[self.task.worlds.model.jnt_qposadr[rov.arm.chain.joints]]
        return hull.shifted(self.task.robot.arm.mount) @ rov.tool_on_arm(joints[None])[0]

    def believed_seat(self, world: int) -> Pose | None:
        """At the site: the seat as the observation has it from the tool, if it has it at all."""
        task = self.task
        if task.observes == "vision":
            return None
        from_tool = task.seat_estimate[world].relative_to(task.rov.sensed_tool()[world])
        return task.rov.tool[world] @ from_tool

    def decorate(self, world: int, scene: Scene) -> None:
        super().decorate(world, scene)
        seat = self.believed_seat(world)
        if seat is None:
            return
        kind = self.task.kind
        radius = kind.radius + kind.accepted_offset
        circle = radius * _CIRCLE
        ring = np.column_stack([np.full(len(circle), -kind.travel), circle.real, circle.imag])
        for start, end in itertools.pairwise(seat.apply(ring)):
            scene.line(start, end, _RING_THICKNESS * radius, _RING_COLOR)

    def insets(self) -> Mapping[str, Box]:
        if self.task.observes != "vision":
            return {VEHICLE: _VEHICLE_BOX, _WRIST: _WRIST_BOX}
        rows, columns, _ = self.task.image_channels()[0].shape
        left, top, width, height = _WRIST_BOX
        scale = min(width / columns, height / rows)
        corner = (left + width - scale * columns, top + height - scale * rows)
        return {VEHICLE: _VEHICLE_BOX, _OBSERVED: (*corner, scale * columns, scale * rows)}

    def inset_source(self, label: str, world: int, scene: Scene) -> str | Orbit:
        if label == VEHICLE:
            return self._whole_vehicle(world, scene)
        return "image" if label == _OBSERVED else "wrist"

    def _whole_vehicle(self, world: int, scene: Scene) -> Orbit:
        hull = Pose.from_array(scene.qpos[self.task.rov.qpos_slice]).position
        socket = self.socket(world).position
        length = rotations.length(hull - socket) + self.task.robot.size.max() / 2
        azimuth = -self.open_side(world, scene) * 97
        return Orbit(0.7 * hull + 0.3 * socket, 1.15 * length, azimuth, elevation=-10)

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        super().annotate(world, overlay, history)
        self._draw_aim(world, overlay)

    def _draw_aim(self, world: int, overlay: Overlay) -> None:
        """Looking into the socket: what its lead-in catches, the nose, and the believed axis."""
        task = self.task
        left, top, width, height = _AIM_BOX
        centre = np.array([left + width / 2, top + height / 2 + 1])
        overlay.panel(_AIM_BOX)
        overlay.text((left + 10, top + 14), "Off the axis", 13, bold=True)

        lead_in = max(task.kind.accepted_offset, _LEAST_LEAD_IN)
        scale = _AIM_RADIUS / (_AIM_RANGE * lead_in)
        circle = np.column_stack([_CIRCLE.real, _CIRCLE.imag])
        overlay.line(centre + _AIM_RADIUS * circle, _RIM_COLOR, 1)
        overlay.line(centre + scale * task.kind.accepted_offset * circle, GREEN, 1.5)

        believed = self.believed_seat(world)
        if believed is not None:
            offset = _across(self.socket(world).locate(believed.position))
            overlay.dot(tuple(centre + _within_plot(scale * offset)), 5, VIOLET)
            overlay.text((left + width - 10, top + height - 12), "belief", 12, VIOLET, "rm")
        plug = Pose.from_array(task.mating.relative_pose("socket", "plug")[world])
        offset = _across(plug.apply((task.kind.nose, 0, 0)))
        overlay.dot(tuple(centre + _within_plot(scale * offset)), 3, WHITE)
        millimetres = 1000 * rotations.length(offset)
        overlay.text((left + 10, top + height - 12), f"nose {millimetres:.0f} mm", 12)


def _across(point: Floats) -> Floats:
    """(2,): m to the right of and below a socket's axis, of a point in that socket's frame."""
    _, right, up = point
    return np.array([right, -up])


def _within_plot(offset: Floats) -> Floats:
    return offset * _AIM_RADIUS / max(float(rotations.length(offset)), _AIM_RADIUS)
