"""A plug that is held between shut jaws from the start: rigidly, or askew and with play."""

import dataclasses
import math
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.placement import random_misfit
from fieldgym.io.config import Config, setting
from fieldgym.physics.mating import Plug
from fieldgym.robots.subsea.assembly import PALM, TOOL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

PLUG = "plug"
_PLAY = "plug/play"

# The pads' rubber, in the plug's own scale: its mass times the square of its length to the bar.
_ARMATURE = 0.25
_DAMPING = 20.0  # 1/s
_STOP_SOLIMP = (0.99, 0.9999, 0.002, 0.5, 2)
_INTO_STOP = 1e-5  # rad, so that the stop bears the plug from the first instant


@dataclasses.dataclass(frozen=True)
class GripConfig(Config):
    """How the plug sits in the jaws, which the robot is not told. All is assumed."""

    offset: float = setting(
        0.005, "m, the most by which the handle is off its place", least=0, most=0.02
    )
    turn: float = setting(math.radians(2), "rad, the most by which it is turned", least=0, most=0.2)
    play: float = setting(
        math.radians(1), "rad by which the plug can rock, any way", least=0, most=0.1
    )


def add_held_plug(spec: mujoco.MjSpec, equipment: Equipment) -> Plug:
    """Fix a plug between the jaws, and move the tool point to its nose."""
    kind = equipment.connector.male
    tool = equipment.robot.gripper.tool
    held = tool @ Pose((kind.bar, 0, 0), site.HALF_TURN)
    plug = equipment.connector.add_plug(spec, PLUG, "male", PALM, held.position, held.attitude)
    spec.site(TOOL).pos = tool.apply((kind.bar - kind.nose, 0, 0))

    # Buoyancy is the share of the plug's weight that the displaced water makes up for.
    body = spec.body(PLUG)
    displaced_mass = kind.hydrodynamics.density * kind.hydrodynamics.volume
    body.gravcomp = displaced_mass / body.mass
    return plug


class LooseGrip:
    """Lets a held plug rock about its handle, and seats it differently in each episode."""

    def __init__(self, spec: mujoco.MjSpec, equipment: Equipment) -> None:
        kind = equipment.connector.male
        self._bar = Pose((kind.bar, 0, 0))
        inertia = kind.mass * (kind.bar - kind.nose) ** 2
        spec.body(PLUG).add_joint(
            name=_PLAY,
            type=mujoco.mjtJoint.mjJNT_BALL,
            pos=self._bar.position,
            limited=mujoco.mjtLimited.mjLIMITED_TRUE,
            range=(0, 1),
            solimp_limit=_STOP_SOLIMP,
            armature=_ARMATURE * inertia,
            damping=_DAMPING * inertia,
        )

    def bind(self, worlds: Worlds) -> None:
        self._random = worlds.random
        body = worlds.model.body(PLUG)
        self._nominal_handle = Pose(body.pos.copy(), body.quat.copy()) @ self._bar
        self._position = worlds.model_field("body_pos")[:, body.id]
        self._attitude = worlds.model_field("body_quat")[:, body.id]
        joint = worlds.model.joint(_PLAY)
        self._play = worlds.model_field("jnt_range")[:, joint.id, 1]
        self._rocked = worlds.field("qpos")[:, joint.qposadr[0] : joint.qposadr[0] + 4]

        # The plug's weight turns it about this axis of its own, when the tool is level.
        tool = Pose(worlds.model.site(TOOL).pos, worlds.model.site(TOOL).quat)
        down = rotations.unrotate(body.quat, rotations.rotate(tool.attitude, -site.Z_AXIS))
        sinks = 1 if worlds.model.body_gravcomp[body.id] <= 1 else -1
        moment = sinks * rotations.cross(body.ipos - self._bar.position, down)
        self._sag_axis: Floats = moment / max(float(np.linalg.norm(moment)), 1e-12)

    def randomise(self, ids: Ints, grip: Any) -> None:
        """Seat the plugs of some worlds. `grip` is the task's `episode.grip`."""
        misfit = random_misfit(self._random, ids, grip.offset[ids], grip.turn[ids])
        plug = self._nominal_handle @ misfit @ self._bar.inverse()
        self._position[ids] = plug.position
        self._attitude[ids] = plug.attitude
        self._play[ids] = grip.play[ids]
        # It hangs on its stop, or else the wrist's sensor would be zeroed without its moment.
        sag = np.outer(grip.play[ids] + _INTO_STOP, self._sag_axis)
        self._rocked[ids] = rotations.from_rotvec(sag)
