"""The driver for EVTrack that knows the whole circuit: the reference for lap times."""

from typing import NamedTuple, cast

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.agents.vehicle import racing_line
from fieldgym.agents.vehicle.racing_line import Points
from fieldgym.agents.vehicle.steering import steer_for
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.vehicle.driving import steering_range
from fieldgym.envs.vehicle.track import Lap
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.physics.vehicle.motion import POSE
from fieldgym.physics.vehicle.spec import GRAVITY
from fieldgym.sim.arrays import Floats

_SPACING = 3.0  # m between the line's points, about
_RUN_OUT = 8  # points beyond the finish
_SEARCH = np.arange(-1, 6)  # points from the last nearest, among which the next is sought
_USUAL_SIDESLIP = 0.05  # rad
_CRAWL = 5.0  # m/s, below which the steering's gains grow no further


class _Course(NamedTuple):
    """One world's plan. Each is (points,).

    Attributes:
        distances: m along the line.
        tangents: its directions, of length 1.
        curvatures: 1/m to the left.
        limits: m/s.
        grades: rise over run.
    """

    line: Points
    distances: Floats
    tangents: Points
    curvatures: Floats
    limits: Floats
    grades: Floats


class Racing(Policy):
    """Drives a line of least curvature near the limit of grip, whatever the task observes.

    Its gains were tuned one at a time, on a few generated circuits and with the Leaf.
    """

    margin = 0.5  # m from the wheels to the edges
    # Shares of the grip.
    cornering = 0.97
    braking = 0.88
    driving = 0.6
    least_spare = 0.2  # for the pedal, however hard it corners
    fading = 1.7e-4  # of `cornering`, for each (m/s)2

    preview = 0.15  # s ahead at which it steers for the line's curvature
    offset_gain = 8.0  # 1/s2
    course_gain = 5.0  # 1/s
    yaw_gain = 0.35  # s
    slide_gain = 1.0  # rad of steering into a slide, for each rad of sideslip beyond the usual
    pedal_preview = 0.25  # s in which it means to be at the speed limit
    caution = 0.1  # the share of that limit that it gives up for each m that it runs wide

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        super().__init__(engine)

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        self._courses = self.memory(dtype=object, fill=np.array(None))
        self._nearest = self.memory(dtype=np.int64)

    def act(self, observation: Floats) -> Floats:
        task = cast(Lap, self._engine.task)
        seen = self.named(observation)
        speed, sideways, yaw_rate = seen["velocity"].T
        readings = [self._read_course(task, world) for world in range(self.rows)]
        offset, heading, curvature, limit, grade = np.transpose(readings)

        pace = np.maximum(speed, _CRAWL)
        sideslip = np.arctan2(sideways, pace)
        course = heading + sideslip
        to_line = -(self.offset_gain * offset / pace + self.course_gain * course) / pace
        steering = steer_for(self._car, seen, curvature + to_line, self.yaw_gain)
        steering -= self.slide_gain * _slide(sideslip, yaw_rate) / steering_range(self._car, speed)

        traction = GRAVITY * task.grip
        wide = np.maximum(-offset * np.clip(curvature * speed**2 / traction, -1, 1), 0.0)
        wanted = (limit * (1 - self.caution * wide) - speed) / self.pedal_preview
        spare = np.sqrt(np.maximum(1 - (speed * yaw_rate / traction) ** 2, self.least_spare**2))
        wanted = np.clip(wanted, -traction * spare, self.driving * traction * spare)
        return np.column_stack([pedal_for(self._car, speed, wanted, grade), steering])

    def _read_course(self, task: Lap, world: int) -> tuple[float, ...]:
        """The m and rad to the left of the line, its curvature and limit ahead, and the grade."""
        x, y, yaw = task.motion[world, POSE]
        place = complex(x, y)
        if self._courses[world] is None:
            self._courses[world] = self._plan(task, world, place)
        course = self._courses[world]
        near = self._nearest[world] + _SEARCH
        near = near[(near >= 0) & (near < len(course.line))]
        point = self._nearest[world] = near[np.abs(course.line[near] - place).argmin()]

        # From the tangent at that point to the arc.
        local = (place - course.line[point]) / course.tangents[point]
        turn = course.curvatures[point] * local.real
        heading = np.angle(np.exp(1j * (yaw - turn)) / course.tangents[point])
        distance = course.distances[point] + local.real
        speed = task.speed[world]
        curvature = np.interp(distance + self.preview * speed, course.distances, course.curvatures)
        limit = np.interp(distance + self.pedal_preview * speed, course.distances, course.limits)
        return local.imag - turn * local.real / 2, heading, curvature, limit, course.grades[point]

    def _plan(self, task: Lap, world: int, start: complex) -> _Course:
        circuit = task.circuit(world)
        stride = max(round(_SPACING / task.spacing[world]), 1)
        rows = np.arange(0, len(circuit) + _RUN_OUT * stride, stride) % len(circuit)
        margin = self._car.body.track / 2 + self.margin
        line = racing_line.least_curvature(circuit[rows], start, margin)

        heights = task.heights(world)[rows]
        traction = GRAVITY * task.grip[world]
        shares = (self.cornering * traction, self.braking * traction)
        distances = np.append(0.0, np.abs(np.diff(line)).cumsum())
        tangents = np.gradient(line, distances)
        return _Course(
            line,
            distances,
            tangents / np.abs(tangents),
            np.pad(racing_line.curvatures(line), 1, "edge"),
            racing_line.speed_limits(line, heights, *shares, self.fading),
            np.gradient(heights, distances),
        )


def _slide(sideslip: Floats, yaw_rate: Floats) -> Floats:
    """rad of sideslip beyond the usual, where the tail swings outwards."""
    excess = sideslip - np.clip(sideslip, -_USUAL_SIDESLIP, _USUAL_SIDESLIP)
    return excess * (sideslip * yaw_rate < 0)
