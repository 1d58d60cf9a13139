"""PlugInsert: mate a plug that is already in the gripper, from a vehicle that holds station in a current."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import rov, site
from fieldgym.envs.subsea.base import NEAR, SubseaTask
from fieldgym.envs.subsea.config import SubseaConfig
from fieldgym.io.config import Config, setting
from fieldgym.physics.mating import Mating, State, add_plug
from fieldgym.physics.mating.connectors import PLUGS
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations

_PLUG = PLUGS["male"]
_FREE, _FIXED = (
    int(State.FREE),
    int(State.FIXED),
)  # NumPy compares with an enum several times slower
_GRIP_ANGLE = 0.127  # rad, at which the pads lie on the bar
_REACH = site.WRIST_TO_GRIP + _PLUG.bar - _PLUG.nose  # m from the wrist to the plug's nose
# The vehicle's station puts the arm in this posture half way in. Every start and its seat are then within reach.
_POSTURE = np.array([0.0, 0.7, -0.65, 0.0, math.pi / 4 - 0.05, math.pi / 2])
_FACING_PANEL = site.HALF_TURN


@dataclasses.dataclass(frozen=True)
class StartConfig(Config):
    distance: tuple[float, float] = setting(
        (0.2, 0.5), "m along the axis from the seat", least=0.1, most=0.55
    )
    offset: float = setting(0.15, "m, the most off the axis", least=0, most=0.2)
    angle: float = setting(0.3, "rad, the most in each of roll, pitch and yaw", least=0, most=0.4)


@dataclasses.dataclass(frozen=True)
class PlugInsertConfig(SubseaConfig):
    start: StartConfig = setting(StartConfig())


class PlugInsert(SubseaTask[PlugInsertConfig]):
    """The tool point is the centre of the plug's nose. The tool frame has x forward along the plug, and z up."""

    config_class: ClassVar[type[PlugInsertConfig]] = PlugInsertConfig
    failure_causes = {
        "rammed": "the plug, arm or vehicle pressed on the panel with more than `force_limit`"
    }
    stages = ("approach", "dwell", "joined", "fixed")

    def build(self) -> mujoco.MjSpec:
        spec, sockets = self.build_site(site.LONE_SOCKET)
        spec.delete(spec.body("shelf"))
        tool = spec.site("tool")
        held = rotations.multiply(rotations.from_rpy((-math.pi / 2, 0, 0)), site.HALF_TURN)
        plug = add_plug(spec, "plug", "male", "palm", (tool.pos[0] + _PLUG.bar, 0, 0), held)
        spec.body("plug").gravcomp = (
            _PLUG.hydrodynamics.density * _PLUG.hydrodynamics.volume / spec.body("plug").mass
        )
        tool.pos[0] += _PLUG.bar - _PLUG.nose
        for joint in (spec.joint("left_finger"), spec.joint("right_finger")):
            _weld_finger(spec, joint)
        self.mating, self.gauge = Mating(sockets, [plug]), ImpactGauge("impact", ["rov"], "panel")
        self.parts += [self.mating, self.gauge]
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        return (
            Channel(
                "socket_position",
                3,
                "m to where the nose sits when mated, as estimated, in the tool frame",
                3,
            ),
            Channel("socket_near", 3, f"tanh of that over {NEAR} m"),
            Channel(
                "socket_rotation",
                3,
                "rad, the estimated turn that aligns the plug, as a rotation vector",
                3.2,
            ),
            *rov.CHANNELS,
            Channel("joined", 1, "1 once the socket has captured the plug"),
            Channel("last_action", 6, "the action before this observation"),
        )

    def action_channels(self) -> Sequence[Channel]:
        return self.arm_channels()

    def setup(self) -> None:
        super().setup()
        self._in_socket = self.mating.relative_pose("socket", "plug")
        self._seat = site.tool_frame(self.socket_poses, _PLUG.seat + _PLUG.nose)
        self._wrist_at_posture = _wrist(self.rov.arm.tool_pose(_POSTURE[None]))
        self._bias, self._estimate = (
            self.worlds.array("bias", (1, 6)),
            self.worlds.array("estimate", (7,)),
        )
        self._stage = self.worlds.array("stage", dtype=np.int64)

    def start(self, ids: np.ndarray) -> None:
        random, start, arm = self.worlds.random, self.config.start, self.rov.arm
        self.vary(ids)
        self._bias[ids, 0] = self.draw_bias(ids)
        offset = np.column_stack(
            [
                _PLUG.seat + random.uniform(ids, *start.distance),
                random.in_ball(ids, start.offset, 2),
            ]
        )
        turn = rotations.from_rpy(random.uniform(ids, -start.angle, start.angle, (3,)))
        position = self.socket_poses[0, :3] + rotations.rotate(site.SOCKET_ATTITUDE, offset)
        tool = site.tool_frame(
            np.hstack([position, rotations.multiply(site.SOCKET_ATTITUDE, turn)]), _PLUG.nose
        )

        base = (_wrist(tool) + _wrist(self._seat)) / 2 - rotations.rotate(
            _FACING_PANEL, self._wrist_at_posture
        )
        attitude = rotations.multiply(rotations.conjugate(_FACING_PANEL), tool[:, 3:])
        joints = arm.solve(
            np.hstack([rotations.unrotate(_FACING_PANEL, tool[:, :3] - base), attitude]), _POSTURE
        )
        vehicle = tool[:, :3] - rotations.rotate(
            _FACING_PANEL, site.ARM_BASE + arm.tool_pose(joints)[:, :3]
        )
        self.rov.settle(ids, np.hstack([vehicle, np.tile(_FACING_PANEL, (len(ids), 1))]), joints)

    def act(self, action: np.ndarray) -> None:
        self.drive_arm(self.begin_step(action))

    def sense(self, ids: np.ndarray) -> None:
        super().sense(ids)
        self._estimate[ids] = self.estimate(ids, self._seat, self._bias[ids])[:, 0]
        stage = self.mating.state[ids, 0] + (self.mating.capture_progress()[ids, 0] > 0)
        self._stage[ids] = np.maximum(self._stage[ids], stage)

    def observe(self) -> Mapping[str, np.ndarray]:
        position, rotation = self.rov.relative_to_tool(self._estimate)
        return self.rov.observe() | {
            "socket_position": position,
            "socket_near": np.tanh(position / NEAR),
            "socket_rotation": rotation,
            "joined": self.mating.state[:, 0] != _FREE,
            "last_action": self.commands[:, 0],
        }

    def judge(self) -> Outcome:
        return self.outcome(self.mating.state[:, 0] == _FIXED, {})

    def potential(self) -> np.ndarray:
        depth, lateral, angle = self._errors()
        pushed = self.mating.mean_force[:, 0] / np.maximum(
            self.mating.setting("mating_force")[:, 0], 1
        )
        locking = np.where(self.mating.state[:, 0] == _FIXED, 1.0, np.minimum(pushed, 1))
        approach = 6 * np.abs(depth) + 10 * lateral + 4 * angle + np.tanh(lateral / NEAR)
        return 2 * self.mating.capture_progress()[:, 0] + locking - approach

    def metrics(self) -> Mapping[str, np.ndarray]:
        depth, lateral, angle = self._errors()
        errors = {"depth_error": depth, "lateral_error": lateral, "angle_error": angle}
        return errors | {"peak_force": self.gauge.peak, "stage": self._stage}

    def true_state(self) -> np.ndarray:
        hidden = (
            self._in_socket,
            self._bias[:, 0],
            self.rov.current.velocity,
            self.mating.capture_progress(),
        )
        return np.hstack([super().true_state(), *hidden])

    def _errors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How far the plug is from its seat, its nose from the axis, and its attitude from the socket's."""
        return _errors(self._in_socket, _PLUG.nose, _PLUG.seat)


@k.kernel
def _errors(pose: Any, nose: float, seat: float) -> Any:
    depth, lateral, angle = np.empty(len(pose)), np.empty(len(pose)), np.empty(len(pose))
    for i in range(len(pose)):
        q = k.quat(pose[i], 3)
        tip = k.add(k.vec(pose[i], 0), k.rotate(q, (nose, 0.0, 0.0)))
        depth[i], lateral[i], angle[i] = (
            pose[i, 0] - seat,
            math.hypot(tip[1], tip[2]),
            k.norm(k.to_rotvec(q)),
        )
    return depth, lateral, angle


def _wrist(tool: np.ndarray) -> np.ndarray:
    return tool[:, :3] - rotations.rotate(tool[:, 3:], (_REACH, 0.0, 0.0))


def _weld_finger(spec: mujoco.MjSpec, joint: mujoco.MjsJoint) -> None:
    """Fix a finger where it grips the bar."""
    finger = joint.parent
    finger.alt.euler = (
        finger.alt.euler[0],
        0,
        math.degrees(_GRIP_ANGLE) * (-1 if finger.alt.euler[0] else 1),
    )
    finger.alt.type = mujoco.mjtOrientation.mjORIENTATION_EULER
    for element in (spec.actuator("jaws"), spec.equality("jaws"), joint):
        if element is not None:
            spec.delete(element)
