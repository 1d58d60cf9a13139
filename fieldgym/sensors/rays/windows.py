"""Which rays of a sensor's grid can meet a box: the box's window on the screen.

Everything is in the sensor's frame: x ahead, y to the left, z up. A box is its centre and three
vectors, from there to the middles of three faces.
"""

import math

from fieldgym.sim.kernels import Vec, add, dot, helper, norm, scale, sub

#: The least and the greatest place across the grid, then up it: tangents, or angles in rad.
Window = tuple[float, float, float, float]
Edges = tuple[Vec, Vec, Vec]

_EMPTY = (math.inf, -math.inf, math.inf, -math.inf)


@helper
def extent(edges: Edges, direction: Vec) -> float:
    """How far a box reaches from its centre along a direction."""
    first, second, third = edges
    return abs(dot(first, direction)) + abs(dot(second, direction)) + abs(dot(third, direction))


@helper
def pinhole_window(centre: Vec, edges: Edges, near: float, screen: Window) -> Window:
    """The window of the part of a box that lies beyond x = `near`. It is empty if off screen."""
    right, left, bottom, top = screen
    inwards = ((-right, 1.0, 0.0), (left, -1.0, 0.0), (-bottom, 0.0, 1.0), (top, 0.0, -1.0))
    for normal in inwards:
        if dot(centre, normal) + extent(edges, normal) < 0.0:
            return _EMPTY

    window = _EMPTY
    for number in range(8):
        corner = centre
        for axis in range(3):
            corner = add(corner, scale(edges[axis], _side(number, axis)))
        if corner[0] >= near:
            window = _widened(window, corner)
            continue
        for axis in range(3):  # the box is cut where this corner's edges cross the near plane
            neighbour = sub(corner, scale(edges[axis], 2 * _side(number, axis)))
            if neighbour[0] > near:
                share = (near - corner[0]) / (neighbour[0] - corner[0])
                window = _widened(window, add(corner, scale(sub(neighbour, corner), share)))
    return window


@helper
def spherical_window(centre: Vec, radius: float) -> Window:
    """The azimuths and elevations of the sphere around a box."""
    distance = norm(centre)
    if distance <= radius:
        return (-math.pi, math.pi, -math.pi, math.pi)
    level_distance = math.sqrt(centre[0] ** 2 + centre[1] ** 2)
    elevation = math.atan2(centre[2], level_distance)
    half_height = math.asin(radius / distance)
    bottom = elevation - half_height
    top = elevation + half_height
    if level_distance > radius:
        azimuth = math.atan2(centre[1], centre[0])
        half_width = math.asin(radius / level_distance)
        if abs(azimuth) + half_width < math.pi:
            return (azimuth - half_width, azimuth + half_width, bottom, top)
    return (-math.pi, math.pi, bottom, top)


@helper
def _side(corner: int, axis: int) -> float:
    return 1.0 if corner >> axis & 1 else -1.0


@helper
def _widened(window: Window, point: Vec) -> Window:
    per_depth = 1.0 / point[0]
    across = point[1] * per_depth
    up = point[2] * per_depth
    right, left, bottom, top = window
    return (min(right, across), max(left, across), min(bottom, up), max(top, up))
