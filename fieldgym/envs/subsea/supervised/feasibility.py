"""Whether a robot can do a step at a site: its grip, its strength, its room, and the lead."""

import math
from collections.abc import Callable, Iterator

import mujoco
import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import STRAIGHT_DOWN, Equipment
from fieldgym.envs.subsea.executive.route import Route
from fieldgym.envs.subsea.planning.steps import Step
from fieldgym.envs.subsea.plugs import most_pull
from fieldgym.envs.subsea.supervised.config import SupervisedConfig
from fieldgym.envs.subsea.worksite import PANEL, Worksite
from fieldgym.physics.mating import LatchConfig
from fieldgym.robots.subsea import concerns
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

_OVERLAP = 0.002  # m by which shapes may enter each other without being in the way
_OUT_OF_THE_WAY = 1000.0  # m above the site, where the plugs are put


class Feasibility:
    """Looks at one step at a time, with the robot where the executive would take it.

    Args:
        model: the task's.
        worksite: its scene.
        equipment: has its robot.
        route: has the robot's postures and headings.
        latch_of: gives the settings of a socket's latch, by the socket's name.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        worksite: Worksite,
        equipment: Equipment,
        route: Route,
        latch_of: Callable[[str], LatchConfig],
    ) -> None:
        self._model = model
        self._worksite = worksite
        self._robot = equipment.robot
        self._route = route
        self._latch_of = latch_of

    def hindrances(self, step: Step, config: SupervisedConfig) -> Iterator[str]:
        """A sentence for each reason why a rehearsed step cannot be done."""
        if step.plug:
            yield from self._weaknesses(step, config)
            yield from self._short_lead(step, config)
        yield from self.crowding(step)

    def crowding(self, step: Step) -> Iterator[str]:
        """A sentence if the robot would be inside something, at the step's work or just before."""
        route = self._route
        if step.position is not None:
            level = site.level_attitude(np.array([step.heading]))[0]
            stations = [(Pose(step.position, level), route.open_water)]
        elif step.near:
            return
        else:
            place, plug = self._plug_at_work(step)
            kind = self._worksite.plug(step.plug).kind
            hover = route.hover + (kind.travel if step.socket else 0.0)
            level = site.level_attitude(route.headings[[place]])[0]
            reach = rotations.rotate(level, route.tools.position[place])
            tools = [site.along_axis(plug, kind.bar + out).position for out in (0.0, hover)]
            stations = [(Pose(tool - reach, level), place) for tool in tools]

        for hull, place in stations:
            clash = self._clash(hull, route.postures[place])
            if clash:
                yield f"robot {self._robot.name} has no room there: {clash}"
                return

    def _plug_at_work(self, step: Step) -> tuple[int, Pose]:
        """The step's place as `Route` counts them, and its plug's pose there."""
        worksite = self._worksite
        plug = worksite.plug(step.plug)
        if not step.socket:
            return len(worksite.sockets) + worksite.plug_names.index(step.plug), plug.home
        seated = site.along_axis(worksite.socket(step.socket).pose, plug.kind.seat)
        return worksite.socket_names.index(step.socket), seated

    def _weaknesses(self, step: Step, config: SupervisedConfig) -> Iterator[str]:
        pitch = STRAIGHT_DOWN
        force = 0.0
        if step.socket:
            pitch = self._worksite.socket(step.socket).elevation
            latch = self._latch_of(step.socket)
            force = {"mate": latch.mating_force, "unmate": latch.unmating_force}.get(step.do, 0.0)
        bar = self._worksite.plug(step.plug).kind.bar_thickness
        for sentence in concerns(self._robot, force, bar, pitch):
            # The others tell of what is awkward, and the task warns of them.
            if " cannot " in sentence and " unless " not in sentence:
                yield sentence

        grip = most_pull(self._model, self._robot)
        if force > grip:
            yield f"it takes {force:g} N, and the plug slips from the jaws at about {grip:.0f} N"
        if step.do == "mate" and force >= config.force_limit:
            yield f"it takes {force:g} N, and force_limit is {config.force_limit:g} N"

    def _short_lead(self, step: Step, config: SupervisedConfig) -> Iterator[str]:
        plug = self._worksite.plug(step.plug)
        _, pose = self._plug_at_work(step)
        needed = math.dist(pose.apply(plug.kind.gland), plug.reel)
        if needed > config.lead.length:
            yield (
                f"the {plug.name} plug's lead is {config.lead.length:g} m long (lead.length), and "
                f"its reel is {needed:.2f} m from there"
            )

    def _clash(self, hull: Pose, posture: Floats) -> str:
        """What the robot would be deepest in, in words, or ""."""
        model = self._model
        data = mujoco.MjData(model)
        data.joint(HULL).qpos = hull.to_array()
        for name, position in zip(self._robot.arm.joints, posture, strict=True):
            data.joint(name).qpos = position
        for number, name in enumerate(self._worksite.plug_names):
            data.joint(name).qpos[2] = _OUT_OF_THE_WAY + number
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)

        vehicle = model.body(HULL).id
        for contact in np.argsort(data.contact.dist):
            geoms = data.contact.geom[contact]
            is_robots = model.body_rootid[model.geom_bodyid[geoms]] == vehicle
            if data.contact.dist[contact] < -_OVERLAP and is_robots.sum() == 1:
                (own,), (other,) = geoms[is_robots], geoms[~is_robots]
                part = "hull" if model.geom_bodyid[own] == vehicle else "arm"
                name = model.geom(other).name or model.body(model.geom_bodyid[other]).name
                return f"its {part} would be in {name.removeprefix(f'{PANEL}/')!r}"
        return ""
