"""The first controllers that one would write for the driving tasks, from the textbooks.

`benchmarks/simple_gains.py` searched their gains, which are their public attributes.
"""

import math

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.agents.vehicle.steering import steer_for
from fieldgym.envs.vehicle.course import lanes
from fieldgym.envs.vehicle.schedules import PREVIEW
from fieldgym.envs.vehicle.survey import AIM_POINTS, STRETCHES
from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.physics.vehicle.spec import GRAVITY
from fieldgym.sim.arrays import Floats

_STRAIGHT = 1e-4  # 1/m, added to every curvature


class SpeedFeedback(Policy):
    """EVDriveCycle: the pedal follows the present speed error, with no preview and no model."""

    gain = 0.8  # of the pedal, for each m/s

    def act(self, observation: Floats) -> Floats:
        error = self.named(observation)["schedule"][:, PREVIEW.index(0.0)]
        return self.gain * error[:, None]


class CentrePursuit(Policy):
    """EVTrack: pure pursuit of the centre line, at the speed of the sharpest corner in sight."""

    look_time = 0.8  # s of travel to the point that it pursues
    sight = 46.0  # m within which it heeds a corner
    cornering = 0.9  # the share of the grip that it uses
    top_speed = 32.0  # m/s on a dry road
    speed_gain = 0.3  # of the pedal, for each m/s

    def setup(self) -> None:
        if self.config.observation != "state":
            raise InputError('the policy simple reads the map, so it needs observation = "state"')
        self._car = load_car(self.config.car)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        speed = seen["velocity"][:, 0]
        grip = seen["grip"][:, 0]
        in_sight = np.less(STRETCHES[:-1], self.sight)
        sharpest = np.abs(seen["curvatures"][:, in_sight]).max(axis=1) + _STRAIGHT
        target = np.sqrt(grip * np.minimum(self.cornering * GRAVITY / sharpest, self.top_speed**2))

        point = np.abs(np.subtract(AIM_POINTS, self.look_time * speed[:, None])).argmin(axis=1)
        bearing = seen["bearings"][np.arange(len(point)), point]
        curvature = 2 * np.sin(bearing) / np.take(AIM_POINTS, point)
        steering = steer_for(self._car, seen, curvature, yaw_gain=0.0)
        return np.column_stack([self.speed_gain * (target - speed), steering])


class LanePursuit(Policy):
    """EVLaneChange: it coasts, and pursues straight lines from lane to lane."""

    look_ahead = 5.0  # m
    yaw_gain = 0.1  # s
    early = 0.0  # m by which each crossing is moved towards the start
    longer = 0.4  # m by which it reaches into the lanes at both its ends
    inside = 0.2  # m off the middle of the side lane and the exit lane, towards the other

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        starts, ends, rights, lefts = lanes(self._car.body.width).T
        crossings = np.column_stack([ends[:-1] - self.longer, starts[1:] + self.longer])
        entry, side, last = (rights + lefts) / 2 + (0.0, -self.inside, self.inside)
        self._path = (crossings.ravel() - self.early, (entry, side, side, last))

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        x, y = seen["position"].T
        aside = np.interp(x + self.look_ahead, *self._path) - y
        bearing = np.arctan2(aside, self.look_ahead) - seen["heading"][:, 0]
        curvature = 2 * np.sin(bearing) / np.hypot(aside, self.look_ahead)
        steering = steer_for(self._car, seen, curvature, self.yaw_gain)
        return np.column_stack([np.zeros_like(x), steering])


class Platooning(Policy):
    """EVConvoy-v1: the constant-spacing CACC of the PATH programme, with regular packets.

    One linear law feeds forward what the leader and the car ahead asked for, cruising or stopping.
    """

    leader_weight = 0.5  # of the leader, beside the car ahead
    bandwidth = 1.2  # rad/s
    damping = 1.0  # the ratio, at least 1
    period = 1  # steps between a car's packets

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        self._steps = self.memory(dtype=int)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        _, _, ahead_asked, _ = seen["ahead"].T
        leader_faster, _, leader_asked, _ = seen["leader"].T
        _, gap_rate = seen["range"].T
        on_leader = self.leader_weight * (self.damping + math.sqrt(self.damping**2 - 1))
        on_ahead = 2 * self.damping - on_leader

        fed_forward = ahead_asked + self.leader_weight * (leader_asked - ahead_asked)
        for_speed = self.bandwidth * (on_ahead * gap_rate + on_leader * leader_faster)
        for_gap = self.bandwidth**2 * seen["gap_error"][:, 0]
        pedal = pedal_for(self._car, seen["speed"][:, 0], fed_forward + for_speed + for_gap)
        self._steps += 1
        sends = (self._steps + seen["place"][:, 0]) % self.period == 0
        return np.column_stack([pedal, np.where(sends, 1.0, -1.0)])
