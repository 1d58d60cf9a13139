"""What the subsea tasks share: the site, the ROV, the latch, latency, pose estimates and the reward's form."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome, Task
from fieldgym.envs.subsea import display, site
from fieldgym.envs.subsea.config import MAX_LATENCY, PRESETS, SubseaConfig
from fieldgym.envs.subsea.rov import JOINTS, Rov
from fieldgym.physics.mating import Mating, Socket, add_socket
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.robots import rexrov
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.specs import load_mjcf
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Scene

ConfigT = TypeVar("ConfigT", bound=SubseaConfig)

#: Within this distance (m) the "near" channels resolve an offset finely; beyond it they saturate.
NEAR = 0.03


class SubseaTask(Task[ConfigT]):
    presets = PRESETS
    fog = True
    observation_camera = "wrist"
    reward_terms = {
        "success": "`reward.success`, once",
        "failure": "minus `reward.failure`, once",
        "progress": "the change in a potential that rises as the job advances",
        "time": "minus `reward.time` per second",
        "force": "a cost on contact force beyond half of `force_limit`",
        "roughness": "a cost on the squared change in the action",
    }

    mating: Mating
    gauge: ImpactGauge

    def potential(self) -> np.ndarray:
        """A measure of how far each world's job has come, from the true state."""
        raise NotImplementedError

    def socket_in_play(self) -> np.ndarray:
        """The index of the socket that each world is working on."""
        return np.zeros(self.worlds.count, int)

    def build_site(
        self, sockets: Mapping[str, tuple[str, Any]]
    ) -> tuple[mujoco.MjSpec, list[Socket]]:
        spec = load_mjcf("subsea/scene.xml")
        added = [
            add_socket(
                spec,
                name,
                gender,
                "panel",
                position,
                site.SOCKET_ATTITUDE,
                self.config.latch_of(name),
            )
            for name, (gender, position) in sockets.items()
        ]
        self.socket_poses = np.array(
            [[*position, *site.SOCKET_ATTITUDE] for _, position in sockets.values()]
        )
        self.rov = Rov(spec)
        self.parts += self.rov.parts
        return spec, added

    def arm_channels(self) -> Sequence[Channel]:
        if self.config.control == "joint":
            return [Channel("joint_speed", 6, "shares of the top speeds of " + ", ".join(JOINTS))]
        return [
            Channel(
                "tool_velocity", 3, "shares of 0.1 m/s relative to the vehicle, in the tool frame"
            ),
            Channel("tool_spin", 3, "shares of 0.2 rad/s about the tool point, in the tool frame"),
        ]

    def setup(self) -> None:
        worlds, size = self.worlds, sum(channel.size for channel in self.action_channels())
        self.rov.bind(worlds)
        self.commands = worlds.array(
            "commands", (int(MAX_LATENCY / self.dt) + 2, size)
        )  # the newest first
        self._potential, self._gain = worlds.array("potential"), worlds.array("gain")
        self._friction = worlds.model_field("geom_friction")

    def vary(self, ids: np.ndarray) -> np.ndarray:
        """Draw the current, masses, friction and mating force. Returns the factor on each body's mass.

        A body's displacement scales with its mass, as if the vehicle had been trimmed for the dive.
        """
        worlds, config = self.worlds, self.config
        self.rov.stir(ids, config.sea)
        factors = 1 + worlds.random.uniform(
            ids, -config.variation, config.variation, (worlds.model.nbody + 2,)
        )
        masses = factors[:, :-2]
        worlds.model_field("body_mass")[ids] *= masses
        worlds.model_field("body_inertia")[ids] *= masses[..., None]
        if config.variation:
            worlds.set_const(ids)
        self._friction[ids] *= factors[:, -1, None, None]
        for socket in self.mating.sockets:
            self.mating.configure(config.latch_of(socket.body), ids, socket.body)
        self.mating.setting("mating_force")[ids] *= factors[:, -2, None]
        self.mating.reset(ids)
        self.rov.water.volume[ids] = (
            rexrov.HYDRODYNAMICS.volume * masses[:, worlds.model.body("rov").id]
        )
        self.rov.water.reset(ids)
        return masses

    def draw_bias(self, ids: np.ndarray) -> np.ndarray:
        """An episode's error in one pose estimate: an offset and a rotation vector."""
        random, sensing = self.worlds.random, self.config.sensing
        return np.hstack(
            [random.in_ball(ids, sensing.position_bias), random.in_ball(ids, sensing.angle_bias)]
        )

    def estimate(self, ids: np.ndarray, pose: np.ndarray, bias: np.ndarray) -> np.ndarray:
        """Poses (worlds, things, 7) with their biases and fresh noise."""
        sensing, noise = self.episode.sensing, self.worlds.random.normal(ids, bias.shape[1:])
        poses = np.empty((*bias.shape[:2], 7))
        poses[...] = pose
        return _blur(
            poses,
            np.ascontiguousarray(bias),
            noise,
            sensing.position_noise[ids],
            sensing.angle_noise[ids],
        )

    def begin_step(self, action: np.ndarray) -> np.ndarray:
        """Send an action, and return the one that arrives now. A latency between two steps blends their actions."""
        self.mating.peak_force[...] = 0.0
        self.commands[:, 1:] = self.commands[:, :-1]
        self.commands[:, 0] = action
        steps, rows = self.episode.latency / self.dt, self.worlds.all
        whole = steps.astype(int)
        newer, older = self.commands[rows, whole], self.commands[rows, whole + 1]
        return newer + (older - newer) * (steps - whole)[:, None]

    def drive_arm(self, action: np.ndarray) -> None:
        if self.config.control == "joint":
            self.rov.arm.drive_joints(action)
        else:
            self.rov.arm.drive_tool(action * site.TOOL_SPEED)

    def sense(self, ids: np.ndarray) -> None:
        if self.config.sensing.force:
            self.rov.read_wrist(
                ids,
                self.worlds.random.normal(ids, (6,)) * self.episode.sensing.force_noise[ids, None],
            )
        potential = self.potential()[ids]
        self._gain[ids], self._potential[ids] = potential - self._potential[ids], potential

    def outcome(self, success: np.ndarray, failures: dict[str, np.ndarray]) -> Outcome:
        weights, limit = self.episode.reward, self.episode.force_limit
        failures["rammed"] = self.gauge.peak > limit
        failed = functools.reduce(np.logical_or, failures.values())
        change = self.commands[:, 0] - self.commands[:, 1]
        shaping = {
            "failure": -weights.failure * failed,
            "progress": weights.progress * self._gain,
            "time": weights.time * -self.dt,
            "force": weights.force * np.minimum(limit / 2 - self.gauge.force, 0) * self.dt,
            "roughness": weights.roughness * (change * change).sum(axis=1) * -self.dt,
        }
        if self.config.reward.kind == "sparse":
            shaping = dict.fromkeys(shaping, np.zeros(len(failed)))
        return Outcome(
            {"success": weights.success * (success & ~failed), **shaping}, success, failures
        )

    def signals(self) -> Mapping[str, np.ndarray]:
        rows, socket = self.worlds.all, self.socket_in_play()
        return {
            "applied force, N": self.mating.peak_force[rows, socket],
            "contact force, N": self.gauge.force,
            "latch: 0 free / 1 joined / 2 fixed": self.mating.state[rows, socket],
        }

    def decorate(self, world: int, scene: Scene) -> None:
        display.add_marine_snow(
            scene, self.rov.current.velocity[world], self.steps[world] * self.dt
        )

    def insets(self) -> Mapping[str, tuple[float, float, float, float]]:
        return {"wrist": display.WRIST_BOX}

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        socket, current = int(self.socket_in_play()[world]), self.rov.current.velocity[world]
        display.draw_latch(
            overlay, self.mating, world, socket, history, float(rotations.length(current))
        )


@k.kernel
def _blur(poses: Any, bias: Any, noise: Any, position_noise: Any, angle_noise: Any) -> Any:
    for i in range(len(poses)):
        for n in range(poses.shape[1]):
            shift = k.add(k.vec(bias[i, n], 0), k.scale(k.vec(noise[i, n], 0), position_noise[i]))
            turn = k.from_rotvec(
                k.add(k.vec(bias[i, n], 3), k.scale(k.vec(noise[i, n], 3), angle_noise[i]))
            )
            k.put(
                poses[i, n],
                0,
                k.add(k.vec(poses[i, n], 0), shift) + k.multiply(turn, k.quat(poses[i, n], 3)),
            )
    return poses
