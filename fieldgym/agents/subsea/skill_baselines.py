"""The baselines of the -v1 mission tasks: the scripted skills, with less or more to go by."""

from typing import cast

import numpy as np

from fieldgym.agents.subsea.insertion.blind import OnEstimatedLoads
from fieldgym.agents.subsea.insertion.feeling import Admittance
from fieldgym.agents.subsea.observer import LoadObserver
from fieldgym.agents.subsea.skills import Seen, SkillPolicy
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.envs.subsea.rov import seen_from
from fieldgym.envs.subsea.supervised.task import SupervisedJob
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

# The oracle's retreat from a plug that has locked. Pushes are in shares of the skills' pull.
_HARMLESS_PUSH = 0.25
_RETREAT_SPEED = 0.032  # m/s for a whole share beyond that


class Simple(SkillPolicy):
    """Inserts with a law that has no memory of its contacts."""

    insertion = "coupled"


class Blind(SkillPolicy):
    """Feels by the joints' lag behind their commands, and never reads `force` or `torque`.

    The executive knows a landing only by the wrist's sensor, so without that no `stow` ends.
    """

    insertion = OnEstimatedLoads

    def setup(self) -> None:
        super().setup()
        self._observer = LoadObserver(self._engine, 0.0, self.memory)
        self._travels = np.array([[plug.kind.travel] for plug in self._worksite.plugs])

    def perceive(self, observation: Floats) -> Seen:
        seen = self.named(observation)
        skill = seen["skill"].argmax(axis=1)[:, None]
        depth = seen["target_position"][:, :1]
        gaps = {
            Skill.TRAVEL: np.inf,
            Skill.GRASP: depth - self.equipment.grasp.pad_length,
            Skill.INSERT: depth - self._travels[seen["plug"][:, 0].astype(int)],
        }
        gap = np.select([skill == each for each in gaps], list(gaps.values()), 0.0)
        return seen | self._observer.feel(seen, gap, seen["nose"])


class _ToldInsertion(Admittance):
    """The law and the gains of PlugInsert-v1's oracle, for an observation that is already true."""

    name = "oracle"


class Oracle(SkillPolicy):
    """Grasps and inserts by the true poses and velocities, which no robot has.

    It still goes where the executive sends it, and feels loads through the wrist's sensor.
    """

    insertion = _ToldInsertion
    sidesteps = False

    def setup(self) -> None:
        super().setup()
        model = cast(SupervisedJob, self._engine.blueprint).worlds.model
        # Columns of the true state, which is `qpos` and then `qvel`.
        self._hull_pose = model.joint(HULL).qposadr[0] + np.arange(7)
        self._hull_twist = model.nq + model.joint(HULL).dofadr[0] + np.arange(6)
        starts = [model.joint(name).qposadr for name in self._worksite.plug_names]
        self._plug_poses = np.array(starts) + np.arange(7)

    def perceive(self, observation: Floats) -> Seen:
        seen = self.named(observation)
        state = self._engine.true_state()
        index = seen["plug"][:, 0].astype(int)
        lengths = self._worksite.plug_lengths
        hull = Pose.from_array(state[:, self._hull_pose])
        on_hull = Pose.from_array(self._robot.chain.tool_pose(seen["joint_position"]))
        tool = hull @ on_hull
        plug = Pose.from_array(np.take_along_axis(state, self._plug_poses[index], axis=1))

        skill = seen["skill"].argmax(axis=1)
        bar = site.tool_frame(plug, lengths.bar[index])
        seat = self._seat_meant(tool.apply(seen["target_position"]), index)
        target = site.choose(skill == Skill.GRASP, bar, site.carrying(tool, plug, seat))
        position, rotation = seen_from(tool, target)
        is_aiming = np.isin(skill, (Skill.GRASP, Skill.INSERT))[:, None]
        nose = site.along_axis(plug, lengths.nose[index]).position
        return {
            **seen,
            **_motion(hull, state[:, self._hull_twist], tool),
            "target_position": np.where(is_aiming, position, seen["target_position"]),
            "target_rotation": np.where(is_aiming, rotation, seen["target_rotation"]),
            "nose": tool.locate(nose) * seen["held"],
        }

    def _release(self, seen: Seen, plug: Ints, yielding: Floats) -> tuple[Floats, Floats]:
        """It takes the push off faster, before a wave can add to it."""
        twist, jaws = super()._release(seen, plug, yielding)
        push = -seen["force"][:, :1] / self._pulls[plug]
        twist[:, :1] -= _RETREAT_SPEED * np.maximum(push - _HARMLESS_PUSH, 0)
        return twist, jaws

    def _seat_meant(self, target: Floats, plug: Ints) -> Pose:
        """Each row's plug as it would sit in the socket at which the executive aims the tool.

        Args:
            target: (rows, 3), m at the site, where it aims.
            plug: (rows,), indices.
        """
        sockets = self._worksite.socket_poses
        lengths = self._worksite.plug_lengths
        bars = site.along_axis(sockets, (lengths.seat + lengths.bar)[plug, None])
        nearest = rotations.length(bars.position - target[:, None]).argmin(axis=1)
        return site.along_axis(sockets[nearest], lengths.seat[plug])


def _motion(hull: Pose, twist: Floats, tool: Pose) -> dict[str, Floats]:
    """The channels that follow from the hull's (rows, 6) entries of `qvel`."""
    velocity, own_spin = np.hsplit(twist, 2)
    spin = rotations.rotate(hull.attitude, own_spin)
    carried = velocity + rotations.cross(spin, tool.position - hull.position)
    return {
        "vehicle_velocity": np.hstack([rotations.unrotate(hull.attitude, velocity), own_spin]),
        "drift": np.hstack([rotations.unrotate(tool.attitude, each) for each in (carried, spin)]),
    }
