"""A flying lead: the cable between a plug and a reel.

The model is a straight line from the reel to the plug. Each end bears half of its cross-flow drag,
of the inertia force of waves and of its wet weight, and it pulls like a damped spring once it is
longer than the cable. It leaves out the cable's own inertia, bending and twist, its contact
with anything, and so snagging.
"""

import dataclasses

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.current import Flow, acceleration_of, flow_for
from fieldgym.physics.marine.floating import (
    ANGULAR,
    ATTITUDE,
    STANDARD_GRAVITY,
    FloatingBody,
    Gravity,
    gravity_in,
    require_own_frame,
)
from fieldgym.physics.marine.water import SEA_WATER
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import KernelPart, Worlds

__all__ = ["Lead", "LeadConfig"]

_SLACK = 0.08  # share of extra cable that the reel lets out; it shapes the drawn curve only
_SAG = (0.0, 0.0, -1e-6)  # N, so that a cable with no load is drawn hanging down
_SHORTEST = 1e-9  # m, below which the line has no direction
_INERTIA_COEFFICIENT = 2.0  # Morison's, for a cylinder: its displacement, and as much added mass

# The entries of the kernel's `cable`.
_LENGTH, _STIFFNESS, _DAMPING, _DRAG, _WET_WEIGHT, _MAX_TENSION, _INERTIA = range(7)


@dataclasses.dataclass(frozen=True)
class LeadConfig(Config):
    """All values are assumed."""

    length: float = setting(3.5, "m", above=0)
    diameter: float = setting(0.02, "m", above=0)
    wet_weight: float = setting(0.3, "N/m; an oil-filled hose is nearly neutral")
    drag_coefficient: float = setting(1.2, "of a cylinder in cross flow", least=0)
    stiffness: float = setting(2000.0, "N/m beyond the length", least=0)
    damping: float = setting(60.0, "N s/m while taut", least=0)
    max_tension: float = setting(800.0, "N at which the reel's brake slips", above=0)


class Lead(KernelPart):
    """A cable from a fixed reel to a floating body.

    Args:
        body: The name of a body with a free joint.
        point: (3,), m: where the cable leaves the body, in the body's frame.
        anchor: (3,), m: where the reel is, in the world.
        config: The cable.
        current: The `Current` or the `WaveFlow` that pushes on it, if any.

    Attributes:
        tension: (worlds,), N.
    """

    def __init__(
        self,
        body: str,
        point: ArrayLike,
        anchor: ArrayLike,
        config: LeadConfig | None = None,
        current: Flow | None = None,
    ) -> None:
        self.body = body
        self.config = config or LeadConfig()
        self._current = current
        self._point = np.array(point, float)
        self._anchor = np.array(anchor, float)

    def attach(self, spec: mujoco.MjSpec) -> None:
        require_own_frame(spec, self.body)

    def bind(self, worlds: Worlds) -> None:
        self._body = FloatingBody(worlds, self.body)
        self._centre = self._body.model_field("body_ipos")
        self._applied = self._body.applied_wrench()
        self._flow = flow_for(self, self._current, worlds)
        acceleration = acceleration_of(self._current)
        self._flow_acceleration = (
            np.zeros_like(self._flow) if acceleration is None else acceleration
        )
        self._gravity = Gravity(worlds)
        self.tension = worlds.array(f"{self.body}.tension")
        self._load = worlds.array(f"{self.body}.lead_load", (3,))

        lead = self.config
        drag = 0.5 * SEA_WATER * lead.drag_coefficient * lead.diameter
        inertia = _INERTIA_COEFFICIENT * SEA_WATER * np.pi * lead.diameter**2 / 4
        spring = (lead.length, lead.stiffness, lead.damping)
        self._cable = np.array([*spring, drag, lead.wet_weight, lead.max_tension, inertia])

    def kernel_calls(self) -> list[Call]:
        return [
            *self._gravity.refreshing(),
            prepare(
                _pull,
                self._anchor,
                self._point,
                self._cable,
                self._body.pose,
                self._body.twist,
                self._centre,
                self._flow,
                self._flow_acceleration,
                self._gravity.option,
                self._gravity.flags,
                self.tension,
                self._load,
                self._applied,
            ),
        ]

    def curve(self, world: int, qpos: Floats, points: int = 17) -> Floats:
        """The cable for drawing: a parabola that bows with the load and straightens as it runs out.

        Args:
            world: Whose load bows it.
            qpos: (nq,), the instant to draw.
            points: How many points to give.

        Returns:
            (points, 3), m in the world, from the reel to the body.
        """
        address = self._body.address
        end = Pose.from_array(qpos[address : address + 7]).apply(self._point)
        span = end - self._anchor
        chord = float(rotations.length(span))
        spare = max(min(_SLACK * chord, self.config.length - chord), 0.0)
        # A shallow parabola of depth d is longer than its chord c by 8 d^2 / (3 c).
        depth = np.sqrt(3 * chord * spare / 8)
        load = self._load[world] + _SAG
        bow = load / rotations.length(load) * depth
        along = np.linspace(0, 1, points)[:, None]
        return self._anchor + along * span + 4 * along * (1 - along) * bow


@k.kernel
def _pull(
    anchor: Floats,
    point: Floats,
    cable: Floats,
    pose: Floats,
    twist: Floats,
    centre: Floats,
    flow: Floats,
    flow_acceleration: Floats,
    gravity: Floats,
    flags: Ints,
    tension: Floats,
    load: Floats,
    applied: Floats,
) -> None:
    for world in range(len(pose)):
        attitude = k.quat(pose[world], ATTITUDE)
        end = k.add(pose[world], k.rotate(attitude, point))
        span = k.sub(anchor, end)
        chord = max(k.norm(span), _SHORTEST)
        along = k.scale(span, 1 / chord)
        swing = k.rotate(attitude, k.cross(k.vec(twist[world], ANGULAR), point))
        end_velocity = k.add(twist[world], swing)

        past_middle = k.sub(flow[world], k.scale(end_velocity, 0.5))
        across = k.sub(past_middle, k.scale(along, k.dot(past_middle, along)))
        drag = k.scale(across, cable[_DRAG] * k.norm(across))
        x, y, z = gravity_in(world, gravity, flags)
        down = (x / STANDARD_GRAVITY, y / STANDARD_GRAVITY, z / STANDARD_GRAVITY)
        weight = k.scale(down, cable[_WET_WEIGHT])
        surge = flow_acceleration[world]
        inertia = k.scale(k.sub(surge, k.scale(along, k.dot(surge, along))), cable[_INERTIA])
        spread_load = k.scale(k.add(k.add(drag, weight), inertia), min(chord, cable[_LENGTH]))
        k.put(load[world], 0, spread_load)

        stretch = chord - cable[_LENGTH]
        tension[world] = 0.0
        if stretch > 0:
            pull = cable[_STIFFNESS] * stretch - cable[_DAMPING] * k.dot(end_velocity, along)
            tension[world] = k.clip(pull, 0.0, cable[_MAX_TENSION])

        force = k.add(k.scale(spread_load, 0.5), k.scale(along, tension[world]))
        lever = k.rotate(attitude, k.sub(point, centre[world]))
        k.push(applied[world], force, k.cross(lever, force))
