"""A flying lead: the cable between a plug and a reel.

The model is a straight line from the reel to the plug, whose ends each bear half of its cross-flow drag and wet
weight, and which pulls like a damped spring once it is longer than the cable. It leaves out the cable's inertia,
bending and twist, its contact with anything, and so snagging.
"""

import dataclasses
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.current import Current
from fieldgym.physics.marine.water import SEA_WATER
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.specs import find, free_joint
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["Lead", "LeadConfig"]

_SLACK = 0.08  # share of extra cable that the reel lets out; it shapes the drawn curve only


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


class Lead(Part):
    """From `anchor`, in the world, to `point` on a body with a free joint. `tension` (worlds,) is in N."""

    def __init__(
        self,
        body: str,
        point: ArrayLike,
        anchor: ArrayLike,
        config: LeadConfig | None = None,
        current: Current | None = None,
    ) -> None:
        self.body, self.config, self._current = body, config or LeadConfig(), current
        self._point, self._anchor = np.array(point, float), np.array(anchor, float)

    def attach(self, spec: mujoco.MjSpec) -> None:
        find(spec, "body", self.body)

    def bind(self, worlds: Worlds) -> None:
        body, position, velocity = free_joint(worlds.model, self.body)
        lead, self._address = self.config, position
        self.tension, self._load = (
            worlds.array(f"{self.body}.tension"),
            worlds.array(f"{self.body}.lead_load", (3,)),
        )
        drag = 0.5 * SEA_WATER * lead.drag_coefficient * lead.diameter
        points = np.array([self._anchor, self._point, self._point - worlds.model.body_ipos[body]])
        self._arguments = (
            points, np.array([lead.length, lead.stiffness, lead.damping, drag, lead.wet_weight, lead.max_tension]),
            worlds.field("qpos")[:, position : position + 7], worlds.field("qvel")[:, velocity : velocity + 6],
            np.zeros((worlds.count, 3)) if self._current is None else self._current.velocity,
            self.tension, self._load, worlds.forces_on(body)[:, body],
        )  # fmt: skip

    def update(self) -> None:
        _pull(*self._arguments)

    def curve(self, world: int, qpos: np.ndarray, points: int = 17) -> np.ndarray:
        """Points along the cable for drawing: a parabola that bows with the load and straightens as it runs out."""
        pose = qpos[self._address : self._address + 7]
        end = pose[:3] + rotations.rotate(pose[3:], self._point)
        chord = float(rotations.length(end - self._anchor))
        spare = max(min(_SLACK * chord, self.config.length - chord), 0.0)
        load = self._load[world] + (0, 0, -1e-6)
        bow = load / rotations.length(load) * np.sqrt(3 * chord * spare / 8)
        along = np.linspace(0, 1, points)[:, None]
        return self._anchor + along * (end - self._anchor) + 4 * along * (1 - along) * bow


@k.kernel
def _pull(
    points: Any, lead: Any, pose: Any, twist: Any, flow: Any, tension: Any, load: Any, applied: Any
) -> None:
    length, stiffness, damping, drag, wet_weight, most = (
        lead[0],
        lead[1],
        lead[2],
        lead[3],
        lead[4],
        lead[5],
    )
    anchor, point, lever = k.vec(points[0], 0), k.vec(points[1], 0), k.vec(points[2], 0)
    for i in range(len(pose)):
        q = k.quat(pose[i], 3)
        span = k.sub(anchor, k.add(k.vec(pose[i], 0), k.rotate(q, point)))
        chord = max(k.norm(span), 1e-9)
        along = k.scale(span, 1 / chord)
        velocity = k.add(k.vec(twist[i], 0), k.rotate(q, k.cross(k.vec(twist[i], 3), point)))
        stream = k.sub(k.vec(flow[i], 0), k.scale(velocity, 0.5))  # past the cable's middle
        across = k.sub(stream, k.scale(along, k.dot(stream, along)))
        spread = k.scale(
            k.add(k.scale(across, drag * k.norm(across)), (0.0, 0.0, -wet_weight)),
            min(chord, length),
        )
        stretch = chord - length
        tension[i] = (
            k.clip(stiffness * stretch - damping * k.dot(velocity, along), 0.0, most)
            if stretch > 0
            else 0.0
        )
        force = k.add(k.scale(spread, 0.5), k.scale(along, tension[i]))
        k.put(load[i], 0, spread)
        k.push(applied[i], force, k.cross(k.rotate(q, lever), force))
