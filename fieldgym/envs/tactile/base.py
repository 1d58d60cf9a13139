"""What both tactile tasks share: the right arm at the table, its controls, and what it senses."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Task, TaskConfig
from fieldgym.envs.tactile.display import draw_skin, light_taxels
from fieldgym.envs.tactile.objects import RigidObject
from fieldgym.envs.tactile.reach import Reach, pose_of
from fieldgym.envs.tactile.scans import load_scan
from fieldgym.envs.tactile.ycb import ycb_object
from fieldgym.io.config import setting
from fieldgym.io.errors import InputError
from fieldgym.physics.skin import FINGERTIP, ICUB_READOUT, PALM, Events, Readout, Spread
from fieldgym.robots import icub
from fieldgym.sim import rotations
from fieldgym.sim.specs import add_contact_sensor
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Scene

#: What an action of 1 asks for: m/s and rad/s of the hand, and rad/s of a motor (the robot's 100 degrees/s).
HAND_SPEEDS = np.array([0.25, 0.25, 0.25, 1.0, 1.0, 1.0])
MOTOR_SPEED = float(np.radians(100))
#: The lowest and highest target pose of the hand: x, y, z, roll, pitch, yaw.
WORKSPACE = np.array([(-0.15, -0.09, 0.03, -0.5, -0.2, -0.5), (0.06, 0.09, 0.26, 0.5, 0.9, 0.5)])

_POSTURE = np.radians([-40, 50, 30, 60, 30, 0, 0])
_ARM = len(icub.ARM_JOINTS)
_JOINTS = _ARM + len(icub.FINGER_JOINTS)


@dataclasses.dataclass(frozen=True)
class HandConfig(TaskConfig):
    dt: float = setting(0.05, "s per agent step", above=0, fixed=True)
    tactile: Literal["force", "events", "none"] = setting(
        "force", "what the skin reports", fixed=True
    )
    objects: tuple[str, ...] = setting((), "the names of the objects", fixed=True)
    scans: str = setting("", "folder of scans to use in place of the built-in shapes", fixed=True)
    scan_unit: Literal["m", "cm", "mm"] = setting("m", "unit of the scans", fixed=True)
    encoder_noise: float = setting(
        0.025, "rad, standard deviation of each finger joint reading (assumed)", least=0
    )
    encoder_offset: float = setting(
        0.035, "rad, likewise of its offset, which lasts an episode (assumed)", least=0
    )
    skin_mode: Literal["conserve", "peak"] = setting(
        "conserve", "how taxels share a contact", fixed=True
    )
    fingertip: Spread = setting(FINGERTIP, fixed=True)
    palm: Spread = setting(PALM, fixed=True)
    readout: Readout = setting(ICUB_READOUT, fixed=True)
    events: Events = setting(Events(buffer=2048), fixed=True)

    def check(self) -> None:
        super().check()
        if not self.objects or len(set(self.objects)) < len(self.objects):
            raise InputError(
                f"objects must list one or more names, each once, got {list(self.objects)}"
            )


ConfigT = TypeVar("ConfigT", bound=HandConfig)


class HandTask(Task[ConfigT]):
    """The arm's 26 joints come first in `qpos`.

    Attributes:
        objects: the task's objects, and `chosen` the index of each world's.
        felt: (worlds, taxels) newtons, as far as the `tactile` setting lets the agent know them.
        encoder_errors: (worlds, joints) what the latest readings add to the true angles.
    """

    def build(self) -> mujoco.MjSpec:
        config = self.config
        self.objects: list[RigidObject] = [
            load_scan(config.scans, name, unit=config.scan_unit)
            if config.scans
            else ycb_object(name)
            for name in config.objects
        ]
        self.skin = icub.hand_skin(
            "right",
            config.fingertip,
            config.palm,
            mode=config.skin_mode,
            readout=config.readout,
            events=config.events,
        )
        self.parts.append(self.skin)
        spec = icub.table_scene(["right"])
        arm = ("subtree", "r_shoulder")
        add_contact_sensor(spec, "all_contacts", arm)
        add_contact_sensor(spec, "own_contacts", arm, arm)
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        taxels = len(self.skin.ids)
        touch = {
            "force": [Channel("taxels", taxels, "N on each taxel, in the order of their ids", 13)],
            "events": [
                Channel(
                    "spikes",
                    2 * taxels,
                    "on spikes of each taxel in the last step, then off spikes",
                    200,
                )
            ],
            "none": [],
        }
        return [
            Channel("time", 1, "s since the start", 1000),
            Channel(
                "joints",
                _JOINTS,
                "rad: the arm's 7 joints, then the fingers' 19, with encoder errors",
                3.2,
            ),
            Channel("joint_speeds", _JOINTS, "rad/s", 20),
            Channel(
                "hand", 6, "the palm's x, y, z (m), and roll, pitch, yaw from palm down (rad)", 3.2
            ),
            Channel("hand_target", 6, "the pose that the arm is sent to"),
            Channel("motor_targets", len(icub.MOTORS), "rad, for the nine motors", 4.8),
            *touch[self.config.tactile],
            Channel(
                "pads", 6, "N felt by the index, middle, ring, little finger, thumb and palm", 50
            ),
        ]

    def action_channels(self) -> Sequence[Channel]:
        return [
            Channel(
                "hand",
                6,
                "speed of the hand's target: 0.25 m/s along x, y, z; 1 rad/s of roll, pitch, yaw",
            ),
            Channel(
                "motors", len(icub.MOTORS), "speed of each motor's target, up to 100 degrees/s"
            ),
        ]

    def setup(self) -> None:
        worlds, model, taxels = self.worlds, self.worlds.model, len(self.skin.ids)
        self.qpos, self.qvel, self.ctrl = (
            worlds.field("qpos"),
            worlds.field("qvel"),
            worlds.field("ctrl"),
        )
        self.xpos, self.xquat = worlds.field("xpos"), worlds.field("xquat")
        self._all_contacts, self._own_contacts = (
            worlds.sensor("all_contacts"),
            worlds.sensor("own_contacts"),
        )
        self.chosen = worlds.array("chosen", dtype=np.int64)
        self.felt = worlds.array("felt", (taxels,))
        self.encoder_errors = worlds.array("encoder_errors", (_JOINTS,))
        self._offsets, self._speed_errors = (
            worlds.array("offsets", (_JOINTS,)),
            worlds.array("speed_errors", (_JOINTS,)),
        )
        self._filters = worlds.field("act")
        self._hand = model.body("r_hand").id
        self._reach = Reach(model, [f"r_{name}" for name in icub.ARM_JOINTS], _POSTURE)
        self._motor_limits = model.actuator_ctrlrange[_ARM:].T
        self._pad_starts = [where.start for where in self.skin.slices]
        self._target = worlds.array("target", (6,))
        self._spikes_before = worlds.array("spikes_before", (2, taxels), np.int64)

    def place_hand(self, ids: np.ndarray, poses: np.ndarray, motors: np.ndarray) -> None:
        """Start some worlds' arms at rest in these poses."""
        angles = self._reach.solve(np.tile(_POSTURE, (len(ids), 1)), poses, iterations=10)
        self._target[ids] = poses
        self._offsets[ids, _ARM:] = self.config.encoder_offset * self.worlds.random.normal(
            ids, (_JOINTS - _ARM,)
        )
        self.encoder_errors[ids] = self._offsets[ids]
        self.qpos[ids, :_ARM] = self.ctrl[ids, :_ARM] = self._filters[ids] = angles
        self.qpos[ids, _ARM:_JOINTS], self.ctrl[ids, _ARM:] = icub.finger_angles(motors), motors

    def act(self, action: np.ndarray) -> None:
        self._target[:] = np.clip(self._target + action[:, :6] * HAND_SPEEDS * self.dt, *WORKSPACE)
        self.ctrl[:, :_ARM] = self._reach.solve(self.ctrl[:, :_ARM], self._target)
        motors = self.ctrl[:, _ARM:] + action[:, 6 : 6 + len(icub.MOTORS)] * MOTOR_SPEED * self.dt
        self.ctrl[:, _ARM:] = np.clip(motors, *self._motor_limits)
        self._spikes_before[:, 0], self._spikes_before[:, 1] = self.skin.on, self.skin.off

    def sense(self, ids: np.ndarray) -> None:
        errors = self._offsets[ids]
        errors[:, _ARM:] += self.episode.encoder_noise[ids, None] * self.worlds.random.normal(
            ids, (_JOINTS - _ARM,)
        )
        self._speed_errors[ids] = (errors - self.encoder_errors[ids]) / self.dt
        self.encoder_errors[ids] = errors
        if self.config.tactile == "force":
            self.felt[ids] = self.skin.force[ids]
        elif self.config.tactile == "events":
            self.felt[ids] = (
                np.maximum(self.skin.on[ids] - self.skin.off[ids], 0)
                / self.config.events.spikes_per_newton()
            )

    def observe(self) -> dict[str, np.ndarray]:
        values = {
            "time": self.steps * self.dt,
            "joints": self.qpos[:, :_JOINTS] + self.encoder_errors,
            "joint_speeds": self.qvel[:, :_JOINTS] + self._speed_errors,
            "hand": pose_of(self.xpos[:, self._hand], self.xquat[:, self._hand]),
            "hand_target": self._target,
            "motor_targets": self.ctrl[:, _ARM:],
            "taxels": self.felt,
            "pads": np.add.reduceat(self.felt, self._pad_starts, axis=1),
        }
        if self.config.tactile == "events":
            values["spikes"] = np.stack([self.skin.on, self.skin.off], axis=1) - self._spikes_before
        return values

    def load(self) -> np.ndarray:
        """The net force of the surroundings on the arm. A finger that presses on the thumb adds nothing."""
        return self._own_contacts - self._all_contacts

    def random_yaw(self, ids: np.ndarray) -> np.ndarray:
        """Quaternions of upright objects."""
        return rotations.from_rotvec(
            self.worlds.random.uniform(ids, -np.pi, np.pi, (1,)) * (0, 0, 1)
        )

    def decorate(self, world: int, scene: Scene) -> None:
        light_taxels(scene, self.skin, world)

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        draw_skin(overlay, self.skin, world, float(self.steps[world] * self.dt))
