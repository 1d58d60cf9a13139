"""Where a ray `origin + t * direction` meets MuJoCo's primitive shapes, in the shape's own frame.

A convex shape holds one span of the ray, from where it enters to where it leaves. The functions
choose between values and do not branch, so that a loop over rays compiles to vector instructions.
"""

import math

import mujoco

from fieldgym.sim.kernels import Vec, clip, dot, helper

PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)
SPHERE = int(mujoco.mjtGeom.mjGEOM_SPHERE)
CAPSULE = int(mujoco.mjtGeom.mjGEOM_CAPSULE)
ELLIPSOID = int(mujoco.mjtGeom.mjGEOM_ELLIPSOID)
CYLINDER = int(mujoco.mjtGeom.mjGEOM_CYLINDER)
BOX = int(mujoco.mjtGeom.mjGEOM_BOX)
#: Meshes, height fields and signed distance fields: all that is made of triangles.
MESH = int(mujoco.mjtGeom.mjGEOM_MESH)

#: The values of t at which a ray enters and leaves. It misses if the first is the greater.
Span = tuple[float, float]

_TINY = 1e-30


@helper
def inverse(value: float) -> float:
    """1 / value, and a huge number for zero: infinity would give NaN when multiplied by zero."""
    return 1.0 / (value if abs(value) > _TINY else _TINY)


@helper
def slab(origin: float, per_direction: float, low: float, high: float) -> Span:
    """The span between two parallel planes, given the inverse of the direction across them."""
    first = (low - origin) * per_direction
    second = (high - origin) * per_direction
    return min(first, second), max(first, second)


@helper
def overlap(a: Span, b: Span) -> Span:
    return max(a[0], b[0]), min(a[1], b[1])


@helper
def _union(a: Span, b: Span) -> Span:
    return min(a[0], b[0]), max(a[1], b[1])


@helper
def _roots(a: float, half_b: float, c: float) -> Span:
    """The span in which a t^2 + 2 half_b t + c is negative."""
    a = max(a, _TINY)  # for a ray along a cylinder's axis, which is in or out of it throughout
    discriminant = half_b * half_b - a * c
    root = math.sqrt(max(discriminant, 0.0))
    per_a = 1.0 / a
    enter = (-half_b - root) * per_a
    leave = (-half_b + root) * per_a
    meets = discriminant >= 0.0
    return (enter if meets else math.inf), (leave if meets else -math.inf)


@helper
def sphere_span(origin: Vec, direction: Vec, radius: float) -> Span:
    outside = dot(origin, origin) - radius * radius
    return _roots(dot(direction, direction), dot(origin, direction), outside)


@helper
def ellipsoid_span(origin: Vec, direction: Vec, size: Vec) -> Span:
    squash = (1.0 / size[0], 1.0 / size[1], 1.0 / size[2])
    return sphere_span(_times(origin, squash), _times(direction, squash), 1.0)


@helper
def cylinder_span(origin: Vec, direction: Vec, size: Vec) -> Span:
    tube = sphere_span((origin[0], origin[1], 0.0), (direction[0], direction[1], 0.0), size[0])
    return overlap(tube, slab(origin[2], inverse(direction[2]), -size[1], size[1]))


@helper
def capsule_span(origin: Vec, direction: Vec, size: Vec) -> Span:
    top = sphere_span((origin[0], origin[1], origin[2] - size[1]), direction, size[0])
    bottom = sphere_span((origin[0], origin[1], origin[2] + size[1]), direction, size[0])
    enter, leave = cylinder_span(origin, direction, size)
    meets = enter <= leave
    middle = (enter if meets else math.inf), (leave if meets else -math.inf)
    return _union(middle, _union(top, bottom))


@helper
def box_span(origin: Vec, direction: Vec, size: Vec) -> Span:
    along_x = slab(origin[0], inverse(direction[0]), -size[0], size[0])
    along_y = slab(origin[1], inverse(direction[1]), -size[1], size[1])
    along_z = slab(origin[2], inverse(direction[2]), -size[2], size[2])
    return overlap(along_x, overlap(along_y, along_z))


@helper
def plane_span(origin: Vec, direction: Vec, size: Vec) -> Span:
    """A plane is seen from above only. A size of zero makes it endless along that axis."""
    t = -origin[2] * inverse(direction[2])
    within_x = (size[0] <= 0.0) | (abs(origin[0] + t * direction[0]) <= size[0])
    within_y = (size[1] <= 0.0) | (abs(origin[1] + t * direction[1]) <= size[1])
    meets = (direction[2] < 0.0) & within_x & within_y
    return (t if meets else math.inf), t


@helper
def primitive_span(kind: int, origin: Vec, direction: Vec, size: Vec) -> Span:
    if kind == BOX:
        return box_span(origin, direction, size)
    if kind == CYLINDER:
        return cylinder_span(origin, direction, size)
    if kind == CAPSULE:
        return capsule_span(origin, direction, size)
    if kind == SPHERE:
        return sphere_span(origin, direction, size[0])
    if kind == ELLIPSOID:
        return ellipsoid_span(origin, direction, size)
    return plane_span(origin, direction, size)


@helper
def primitive_normal(kind: int, point: Vec, size: Vec) -> tuple[float, float, float]:
    """The outward direction, of any length, at a point on a shape's surface."""
    x, y, z = point[0], point[1], point[2]
    if kind == BOX:
        past_x = abs(x) - size[0]
        past_y = abs(y) - size[1]
        past_z = abs(z) - size[2]
        if past_x >= past_y and past_x >= past_z:
            return (x, 0.0, 0.0)
        return (0.0, y, 0.0) if past_y >= past_z else (0.0, 0.0, z)
    if kind == CYLINDER:
        on_cap = abs(z) - size[1] > math.sqrt(x * x + y * y) - size[0]
        return (0.0, 0.0, z) if on_cap else (x, y, 0.0)
    if kind == CAPSULE:
        return (x, y, z - clip(z, -size[1], size[1]))
    if kind == SPHERE:
        return (x, y, z)
    if kind == ELLIPSOID:
        return (x / size[0] ** 2, y / size[1] ** 2, z / size[2] ** 2)
    return (0.0, 0.0, 1.0)


@helper
def half_extents(kind: int, size: Vec) -> tuple[float, float, float]:
    """Half the sides of the box around a primitive. Those of an endless plane are infinite."""
    if kind == SPHERE:
        return (size[0], size[0], size[0])
    if kind == CYLINDER:
        return (size[0], size[0], size[1])
    if kind == CAPSULE:
        return (size[0], size[0], size[0] + size[1])
    if kind == PLANE:
        return (size[0] if size[0] > 0 else math.inf, size[1] if size[1] > 0 else math.inf, 0.0)
    return (size[0], size[1], size[2])


@helper
def _times(a: Vec, b: Vec) -> tuple[float, float, float]:
    return (a[0] * b[0], a[1] * b[1], a[2] * b[2])
