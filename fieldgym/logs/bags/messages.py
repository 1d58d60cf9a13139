"""Standard ROS 2 messages from arrays. Times are in ns, and our quaternions have w first."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fieldgym.logs.bags import types
from fieldgym.sim.arrays import Floats

VECTOR_STAMPED = "geometry_msgs/msg/Vector3Stamped"

_SECOND = 10**9
_ENCODINGS = {"uint8": "rgb8", "float32": "32FC1"}


def text(content: str) -> Any:
    return _new("std_msgs/String", content)


def number(value: float) -> Any:
    return _new("std_msgs/Float64", value)


def numbers(values: Floats) -> Any:
    layout = _new("std_msgs/MultiArrayLayout", [], 0)
    return _new("std_msgs/Float64MultiArray", layout, np.ravel(values).astype(float))


def vector(time: int, frame: str, values: Floats) -> Any:
    return _new("geometry_msgs/Vector3Stamped", _header(time, frame), _vector(values))


def wrench(time: int, frame: str, force: Floats, torque: Floats) -> Any:
    load = _new("geometry_msgs/Wrench", _vector(force), _vector(torque))
    return _new("geometry_msgs/WrenchStamped", _header(time, frame), load)


def joint_state(time: int, names: Sequence[str], position: Floats, velocity: Floats) -> Any:
    header = _header(time, "")
    return _new("sensor_msgs/JointState", header, list(names), position, velocity, np.empty(0))


def imu(time: int, frame: str, attitude: Floats, spin: Floats, specific_force: Floats) -> Any:
    unknown = np.zeros(9)  # covariances
    readings = (_quaternion(attitude), unknown, _vector(spin), unknown, _vector(specific_force))
    return _new("sensor_msgs/Imu", _header(time, frame), *readings, unknown)


def odometry(time: int, frame: str, child: str, pose: Floats, twist: Floats) -> Any:
    """`pose` is (7,) in `frame`, and `twist` is (6,) in the axes of `child`."""
    unknown = np.zeros(36)  # covariances
    position = _new("geometry_msgs/Point", *pose[:3].tolist())
    place = _new("geometry_msgs/Pose", position, _quaternion(pose[3:]))
    motion = _new("geometry_msgs/Twist", _vector(twist[:3]), _vector(twist[3:]))
    return _new(
        "nav_msgs/Odometry",
        _header(time, frame),
        child,
        _new("geometry_msgs/PoseWithCovariance", place, unknown),
        _new("geometry_msgs/TwistWithCovariance", motion, unknown),
    )


def transforms(time: int, links: Iterable[tuple[str, str, Floats]]) -> Any:
    """Each link is a parent frame, a child frame, and the child's pose (7,) in the parent."""
    stamped = []
    for parent, child, pose in links:
        transform = _new("geometry_msgs/Transform", _vector(pose[:3]), _quaternion(pose[3:]))
        header = _header(time, parent)
        stamped.append(_new("geometry_msgs/TransformStamped", header, child, transform))
    return _new("tf2_msgs/TFMessage", stamped)


def image(time: int, frame: str, pixels: np.ndarray) -> Any:
    """`pixels` is (height, width, 3) of colour, or (height, width, 1) of float32 m."""
    height, width, _ = pixels.shape
    content = np.frombuffer(pixels.tobytes(), np.uint8)
    layout = (height, width, _ENCODINGS[pixels.dtype.name], 0, content.size // height)
    return _new("sensor_msgs/Image", _header(time, frame), *layout, content)


def camera_info(time: int, frame: str, size: tuple[int, int], field_of_view: float) -> Any:
    """A pinhole camera of (width, height) pixels, which sees `field_of_view` rad from top down."""
    width, height = size
    focal = height / 2 / math.tan(field_of_view / 2)
    # ROS counts from the centre of the first pixel.
    intrinsics = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    projection = np.column_stack([intrinsics, np.zeros(3)])
    lens = ("plumb_bob", np.zeros(5), intrinsics.ravel(), np.eye(3).ravel(), projection.ravel())
    whole = _new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    return _new("sensor_msgs/CameraInfo", _header(time, frame), height, width, *lens, 0, 0, whole)


def _new(kind: str, *fields: Any) -> Any:
    return types.standard().types[kind.replace("/", "/msg/")](*fields)


def _header(time: int, frame: str) -> Any:
    return _new("std_msgs/Header", _new("builtin_interfaces/Time", *divmod(time, _SECOND)), frame)


def _vector(values: Floats) -> Any:
    return _new("geometry_msgs/Vector3", *values.tolist())


def _quaternion(attitude: Floats) -> Any:
    w, x, y, z = attitude.tolist()
    return _new("geometry_msgs/Quaternion", x, y, z, w)
