"""EVTrack from behind the car, with kerbs, trees and a map of the circuit."""

import math

import numpy as np

from fieldgym.envs.core.view import History
from fieldgym.envs.vehicle.track import Lap
from fieldgym.envs.vehicle.tracks import CURVATURE, HEADING, LEFT, RIGHT, X, Y
from fieldgym.envs.vehicle.view import scenery
from fieldgym.envs.vehicle.view.chase import ChaseView
from fieldgym.physics.vehicle.motion import POSITION
from fieldgym.sim.arrays import Floats
from fieldgym.viewing.overlay import BLUE, GREY, WHITE, Overlay
from fieldgym.viewing.scene import Scene

_SIGHT = 280.0  # m, beyond which the fog hides everything
_STRAIGHT = 1e-3  # 1/m of curvature, below which one piece of road spans several rows
_STRAIGHT_ROWS = 4
_KERB_RADIUS = 90.0  # m, below which a corner has kerbs
_KERB_OFFSET = 0.45  # m outside the edge
_KERB_RED = (0.82, 0.1, 0.1, 1)
_TREE_PITCH = 14  # m
_TREE_CLEARANCE = 12  # m from any edge
_CHEQUERS = 16  # across the start line

_MAP_CENTRE = (117, 108)  # pixels
_MAP_SIZE = (184, 124)
_MAP_POINTS = 300


class LapView(ChaseView[Lap]):
    def decorate(self, world: int, scene: Scene) -> None:
        surface = self.surface_name(world)
        scenery.surroundings(scene, surface)
        circuit = _Circuit(scene, self.task.circuit(world), self.task.motion[world, POSITION])
        circuit.draw_road(scenery.ROADS[surface])
        circuit.draw_trees(self.task.spacing[world])
        circuit.draw_start_line()

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        super().annotate(world, overlay, history)
        metrics = self.task.metrics()
        seconds = metrics["lap_time"][world]
        completed = max(metrics["completed"][world], 0)
        kilometres = metrics["track_length"][world] / 1e3
        title = f"{seconds:.1f} s   {completed:.0%} of {kilometres:.1f} km"
        overlay.panel((12, 12, 210, 170))
        overlay.text((22, 26), title, 13, bold=True)

        line = self.task.circuit(world)[:, [X, Y]]
        middle = (line.max(axis=0) + line.min(axis=0)) / 2
        metres_per_pixel = (np.ptp(line, axis=0) / _MAP_SIZE).max()
        zoom = np.array([1, -1]) / metres_per_pixel
        stride = len(line) // _MAP_POINTS + 1
        drawn = _MAP_CENTRE + zoom * (line[::stride] - middle)
        overlay.line(np.concatenate([drawn, drawn[:1]]), GREY, 2.5)
        overlay.dot(drawn[0], 3, WHITE)
        overlay.dot(_MAP_CENTRE + zoom * (self.task.motion[world, POSITION] - middle), 5, BLUE)


class _Circuit:
    """Draws what the car can see of a circuit. Points of the plane are complex numbers."""

    def __init__(self, scene: Scene, points: Floats, car_position: Floats) -> None:
        self._scene = scene
        self._points = points
        self._centre = points[:, X] + 1j * points[:, Y]
        self._leftward = 1j * np.exp(1j * points[:, HEADING])
        self._right = self._centre - points[:, RIGHT] * self._leftward
        self._left = self._centre + points[:, LEFT] * self._leftward
        self._in_sight = np.abs(self._centre - complex(*car_position)) < _SIGHT

    def draw_road(self, color: scenery.Rgba) -> None:
        count = len(self._points)
        row = 0
        piece = 0
        while row < count:
            curvatures = self._points[row : row + _STRAIGHT_ROWS + 1, CURVATURE]
            bends = np.abs(curvatures).max() > _STRAIGHT
            stride = 1 if bends else min(_STRAIGHT_ROWS, count - row)
            if self._in_sight[row]:
                after = (row + stride) % count
                # Faces in one plane would be lit twice where they overlap.
                self._draw_asphalt(row, after, -0.003 * (piece % 4), color)
                self._draw_edges(row, after)
            row += stride
            piece += 1

    def draw_trees(self, spacing: float) -> None:
        kept_clear = self._points[:, [RIGHT, LEFT]].max(axis=1) + _TREE_CLEARANCE
        for row in range(0, len(self._points), max(round(_TREE_PITCH / spacing), 1)):
            side = scenery.scatter(row + 0.5) - 0.5
            offset = math.copysign(20 + 35 * scenery.scatter(row), side)
            spot = self._centre[row] + self._leftward[row] * offset
            if self._in_sight[row] and (np.abs(self._centre - spot) > kept_clear).all():
                scenery.tree(self._scene, spot.real, spot.imag, row)

    def draw_start_line(self) -> None:
        corners = np.linspace(self._right[0], self._left[0], _CHEQUERS + 1)
        side = abs(corners[1] - corners[0])
        forward = -1j * self._leftward[0]
        for rank in range(2):
            for number in range(_CHEQUERS):
                start, end = corners[number : number + 2] + forward * rank * side
                color = scenery.WHITE if (number + rank) % 2 else scenery.BLACK
                self._strip(start, end, abs(end - start), scenery.PAINT_HEIGHT, color)

    def _draw_asphalt(self, row: int, after: int, top: float, color: scenery.Rgba) -> None:
        start = (self._right[row] + self._left[row]) / 2
        end = (self._right[after] + self._left[after]) / 2
        outer_length = max(abs(edge[after] - edge[row]) for edge in (self._right, self._left))
        overlap = outer_length / abs(end - start) + 0.1
        width = abs(self._right[row] - self._left[row])
        self._strip(start, end, width, top, color, overlap)

    def _draw_edges(self, row: int, after: int) -> None:
        kerbed = abs(self._points[row, CURVATURE]) * _KERB_RADIUS > 1
        for side, edge in ((-1, self._right), (1, self._left)):
            if kerbed:
                start = edge[row] + _KERB_OFFSET * side * self._leftward[row]
                end = edge[after] + _KERB_OFFSET * side * self._leftward[after]
                color = _KERB_RED if row % 2 else scenery.WHITE
                top = 0.025 + 0.004 * (row % 2)
                self._strip(start, end, width=1.0, top=top, color=color, overlap=1.05)
            else:
                self._strip(
                    edge[row], edge[after], width=0.2, top=0.015, color=scenery.WHITE, overlap=1.02
                )

    def _strip(
        self,
        start: complex,
        end: complex,
        width: float,
        top: float,
        color: scenery.Rgba,
        overlap: float = 1.0,
    ) -> None:
        """A level strip between two points, made longer by the factor `overlap`."""
        middle = (start + end) / 2
        step = end - start
        half_size = (overlap * abs(step) / 2, width / 2)
        yaw = math.atan2(step.imag, step.real)
        scenery.slab(self._scene, (middle.real, middle.imag), half_size, top, color, yaw)
