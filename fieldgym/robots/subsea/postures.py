"""Finding a posture in which an arm points its tool a given way, and can work from there."""

import copy
from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.physics.marine.chain import SLIDES, Chain
from fieldgym.robots.subsea import shapes
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

#: rad within which a posture counts as pointing the tool as asked.
ALIGNED = 2e-3

_GUESSES = 1500
_SHORTLIST = 200  # of those, for which the room to work is found
_FINALISTS = 40  # of those, which are checked for collisions
_DECIMALS = 6  # of a found posture, so that every processor agrees on it

# The room that work needs around the wrist: along the tool and across it as shares of the reach,
# and rad about each axis.
_TRAVEL = (0.22, 0.1, 0.1)
_TURN = 0.3
_TILTS = ((0, np.pi / 4, 0), (0, -np.pi / 4, 0))  # and to tilt the tool for the next job
_REACHED = 1e-3  # m and rad

# Each merit of a posture is full at these values.
_AMPLE_LEAD = 0.45  # share of the reach by which the tool leads the hull
_AMPLE_MARGIN = 0.12  # share of a joint's range, of up to a turn, that is left to its limit
_AMPLE_CONDITION = 0.2  # the Jacobian's least singular value, with lengths in reaches
_ROOM_WEIGHT = 4.0  # where each other merit has 1


def aimed(pitch: float) -> Floats:
    """The attitude of a tool that points `pitch` rad below ahead, with its y axis to the left."""
    return rotations.from_rpy((0, pitch, 0))


class Workspace:
    """What an arm can reach from its vehicle.

    Args:
        model: The robot alone, with its hull at the origin.
        chain: Its arm, from the hull's frame to the tool.
        mount: (3,), where the arm's base is on the hull.
    """

    def __init__(self, model: mujoco.MjModel, chain: Chain, mount: Floats) -> None:
        self._model = model
        self._chain = chain
        self._mount = mount
        self._slides = chain.rows[:-1, SLIDES] != 0
        low, high = chain.range.T
        middle = (low + high) / 2
        self._span = np.where(self._slides, high - low, np.minimum(high - low, 2 * np.pi))
        shares = np.random.default_rng(0).uniform(-0.5, 0.5, (_GUESSES, len(middle)))
        self._guesses = middle + shares * self._span

    def freedoms(self) -> int:
        """In how many independent ways the arm can move its tool, of six."""
        return int(np.linalg.matrix_rank(self._chain.jacobian(self._guesses[:8]), 1e-6).max())

    def reach(self) -> float:
        """The most m from the mount to the tool."""
        from scipy.optimize import minimize

        def nearness(posture: Floats) -> float:
            return -float(self._distances(posture[None])[0])

        furthest = self._guesses[self._distances(self._guesses).argmax()]
        return -float(minimize(nearness, furthest, bounds=self._chain.range).fun)

    def wrist_to_tool(self) -> float:
        """m back along the tool's axis to where the last joint that swings the tool passes it."""
        jacobian = self._chain.jacobian(self._guesses[:1])[0]
        for velocity, axis in (np.split(twist, 2) for twist in jacobian[::-1]):
            swing = np.cross(axis, (1, 0, 0))  # the tool's velocity for each m of lever
            if swing @ swing > 1e-4:
                return round(max(float(velocity @ swing / (swing @ swing)), 0.0), _DECIMALS)
        return 0.0

    def misalignment(self, postures: Floats, pitch: float) -> Floats:
        """(rows,), rad between the tool's attitude and the one `aimed` at this pitch."""
        tool = Pose.from_array(self._chain.tool_pose(postures))
        turn = tool.relative_to(Pose(attitude=aimed(pitch))).attitude
        return rotations.length(rotations.to_rotvec(turn))

    def lead(self, postures: Floats, pitch: float) -> Floats:
        """(rows,), m by which the tool is beyond the whole hull, in the direction of its work."""
        direction = rotations.rotate(aimed(pitch), (1.0, 0.0, 0.0))
        low, high = shapes.hull_box(self._model, HULL)
        foremost = np.maximum(low * direction, high * direction).sum()
        return Pose.from_array(self._chain.tool_pose(postures)).position @ direction - foremost

    def search(self, pitch: float, efforts: Floats, assisted: bool) -> Floats:
        """The best posture that points the tool at this pitch, or the nearest to doing so.

        Args:
            pitch: rad below straight ahead.
            efforts: (joints,), the most that each can give.
            assisted: Whether the vehicle carries the tool, so that the arm needs no room to.
        """
        target = np.tile(Pose(attitude=aimed(pitch)).to_array(), (_GUESSES, 1))
        postures = self._guesses
        for _ in range(2):
            postures = self._chain.solve(target, postures, attitude_only=True)
        errors = self.misalignment(postures, pitch)
        postures = postures[errors < errors.min() + ALIGNED / 2]

        reach = self.reach()
        merit = self._merit(postures, pitch, efforts, reach)
        best = np.argsort(-merit, kind="stable")[:_SHORTLIST]
        postures, merit = postures[best], merit[best]
        around = postures[:, None]
        room = np.ones(around.shape[:2], bool)
        if not assisted:
            around, room = self._work_around(postures, reach)

        finalists = np.argsort(-merit - _ROOM_WEIGHT * room.mean(axis=1), kind="stable")
        collisions = _Collisions(self._model, self._chain)
        scores = {}
        for number in finalists:
            if collisions.any(postures[number]):
                continue
            clear = [not collisions.any(posture) for posture in around[number]]
            scores[number] = merit[number] + _ROOM_WEIGHT * np.mean(room[number] & clear)
            if len(scores) == _FINALISTS:
                break
        winner = max(scores, key=scores.__getitem__, default=finalists[0])
        return np.clip(postures[winner].round(_DECIMALS), *self._chain.range.T)

    def collides(self, posture: Floats) -> bool:
        """Whether the arm is in the hull, or in itself."""
        return _Collisions(self._model, self._chain).any(posture)

    def _distances(self, postures: Floats) -> Floats:
        tool = Pose.from_array(self._chain.tool_pose(postures))
        return rotations.length(tool.position - self._mount)

    def _merit(self, postures: Floats, pitch: float, efforts: Floats, reach: float) -> Floats:
        """A sum of four, each at most 1: lead, margin to the limits, conditioning and strength."""
        lead = self.lead(postures, pitch) / (_AMPLE_LEAD * reach)
        low, high = self._chain.range.T
        margins = np.minimum(postures - low, high - postures) / (_AMPLE_MARGIN * self._span)

        jacobians = self._chain.jacobian(postures)
        push = 1 / (np.abs(jacobians[:, :, 0]) / efforts).max(axis=1).clip(1e-9)
        jacobians[:, ~self._slides, :3] /= reach
        condition = np.linalg.svd(jacobians, compute_uv=False)[:, -1] / _AMPLE_CONDITION

        strength = push / np.quantile(push, 0.75)
        merits = np.minimum([lead, margins.min(axis=1), condition, strength], 1)
        return merits.sum(axis=0) - _ROOM_WEIGHT * (lead < 0)

    def _work_around(self, postures: Floats, reach: float) -> tuple[Floats, Bools]:
        """Postures (rows, 10, joints) for the ends of the room, and which of them get there."""
        shifts = np.vstack([shapes.CORNERS * _TRAVEL * reach, np.zeros_like(_TILTS)])
        corner_turns = np.roll(shapes.CORNERS, 1, axis=1) * _TURN
        turns = rotations.from_rotvec(np.vstack([corner_turns, _TILTS]))
        back = (self.wrist_to_tool(), 0, 0)
        wrists = Pose.from_array(self._chain.tool_pose(postures)[:, None]).shifted(
            np.negative(back)
        )
        targets = (wrists @ Pose(shifts, turns)).shifted(back).to_array().reshape(-1, 7)

        solved = self._chain.solve(targets, np.repeat(postures, len(shifts), axis=0))
        miss = Pose.from_array(self._chain.tool_pose(solved)).relative_to(Pose.from_array(targets))
        error = rotations.length(miss.position) + rotations.length(
            rotations.to_rotvec(miss.attitude)
        )
        shape = (len(postures), len(shifts))
        return solved.reshape(*shape, -1), (error < _REACHED).reshape(shape)


class _Collisions:
    """Contacts of the arm with the hull, and between links that are three joints or more apart."""

    def __init__(self, model: mujoco.MjModel, chain: Chain) -> None:
        self._model = copy.copy(model)
        self._model.geom_contype[:] |= self._model.geom_conaffinity
        self._model.body_contype[:] |= self._model.body_conaffinity
        self._data = mujoco.MjData(self._model)
        self._addresses = model.jnt_qposadr[chain.joints]
        self._depths = _joints_before(model, chain.joints.tolist())[model.geom_bodyid]

    def any(self, posture: Floats) -> bool:
        self._data.qpos[self._addresses] = posture
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)
        first, second = self._depths[self._data.contact.geom].T
        return bool((np.abs(first - second) >= 3).any())


def _joints_before(model: mujoco.MjModel, joints: Sequence[int]) -> Floats:
    """(nbody,), how many of these joints move each body."""
    counts = np.bincount(model.jnt_bodyid[joints], minlength=model.nbody).astype(float)
    for body in range(1, model.nbody):
        counts[body] += counts[model.body_parentid[body]]
    return counts
