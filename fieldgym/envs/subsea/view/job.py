"""What the mission tasks' pictures add: a camera that follows, the leads, the goal and the pads."""

import itertools
from typing import cast

import numpy as np

from fieldgym.envs.core.view import History
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.envs.subsea.job import PlugJob
from fieldgym.envs.subsea.pads import TAXELS_ACROSS, Pads
from fieldgym.envs.subsea.supervised.task import SupervisedJob
from fieldgym.envs.subsea.view.base import SubseaView
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose
from fieldgym.viewing.overlay import AMBER, BLUE, GREY, Overlay
from fieldgym.viewing.scene import Orbit, Scene

_GOAL_BOX = (16, 106, 266, 30)
_LONGEST_STEP = 26  # characters

_PADS_BOX = (794, 190, 150, 180)
_BRIGHTEST_FORCE = 60.0  # N
_BRIGHTEST_SPIKES = 4.0
_UNLIT = np.array([44, 58, 70])


class JobView(SubseaView[PlugJob]):
    """The view of PlugMission, PlugExtract and PlugPanel."""

    def camera(self, world: int, scene: Scene) -> Orbit:
        """From the side, and further off the further the vehicle is from the panel."""
        if not self.suits_wide_shot():
            return self._close_shot(scene)
        x, y, z = Pose.from_array(scene.qpos[self.task.rov.qpos_slice]).position
        centre = (0.75 * x - 0.35, y + 0.5, z - 0.65)
        return Orbit(centre, 3.3 + 0.35 * x, azimuth=86, elevation=-11)

    def _close_shot(self, scene: Scene) -> Orbit:
        """It follows the vehicle, with room ahead and below for what the arm works on."""
        span = self.span()
        centre = self.front(scene) + span * np.array([-0.16, 0, -0.22])
        return Orbit(centre, 1.35 * span, azimuth=102, elevation=-13)

    def decorate(self, world: int, scene: Scene) -> None:
        super().decorate(world, scene)
        for lead in self.task.plugs.leads:
            radius = lead.config.diameter / 2
            color = (*self.task.worksite.plug(lead.body).kind.colour, 1)
            for start, end in itertools.pairwise(lead.curve(world, scene.qpos)):
                scene.line(start, end, radius, color)

    def annotate(self, world: int, overlay: Overlay, history: History) -> None:
        super().annotate(world, overlay, history)
        task = self.task
        job, stage = self.status(world)
        overlay.panel(_GOAL_BOX)
        overlay.text((26, 121), job, 13)
        overlay.text((272, 121), stage, 13, AMBER, "rm", bold=True)
        if task.pads:
            _draw_pads(task.pads, world, overlay)

    def status(self, world: int) -> tuple[str, str]:
        """What a world is to do, and how far it is with that."""
        task = self.task
        plug, place = task.present_goal(world)
        return f"{plug} plug → {place}", task.stages[task.stage[world]]


class SupervisedJobView(JobView):
    """The view of their -v1, which names the executive's step and skill."""

    def camera(self, world: int, scene: Scene) -> Orbit:
        """From the vehicle's side, whichever way it faces, on the space in which its arm works."""
        task = cast(SupervisedJob, self.task)
        hull = Pose.from_array(scene.qpos[task.rov.qpos_slice])
        centre = hull.apply(task.executive.route.tools.position.mean(axis=0))
        _, _, yaw = np.degrees(rotations.to_rpy(hull.attitude))
        return Orbit(centre, 1.35 * self.span(), azimuth=yaw - 72, elevation=-15)

    def status(self, world: int) -> tuple[str, str]:
        executive = cast(SupervisedJob, self.task).executive
        step = executive.step[world]
        words = executive.program.in_words(world, step)
        if len(words) > _LONGEST_STEP:
            words = words[: _LONGEST_STEP - 1] + "…"
        number = "" if executive.is_done[world] else f"{step + 1}. "
        return number + words, Skill(executive.errands.skill[world]).name.lower()


def _draw_pads(pads: Pads, world: int, overlay: Overlay) -> None:
    """Both pads as the agent observes them, with their tips at the bottom."""
    seen = {name: values[world] for name, values in pads.observe().items()}
    overlay.panel(_PADS_BOX)
    if "taxels" in seen:
        overlay.text((804, 204), "Taxel force", 13, bold=True)
        amounts = seen["taxels"]
        brightness = amounts / _BRIGHTEST_FORCE
        colors = np.array(AMBER)
        unit = " N"
    else:
        overlay.text((804, 204), "Spikes", 13, bold=True)
        overlay.text((910, 204), "on", 12, AMBER, "rm")
        overlay.text((934, 204), "off", 12, BLUE, "rm")
        amounts = seen["spikes_on"] + seen["spikes_off"]
        brightness = amounts / _BRIGHTEST_SPIKES
        rising = seen["spikes_on"] >= seen["spikes_off"]
        colors = np.where(rising[:, None], AMBER, BLUE)
        unit = ""

    glow = np.sqrt(np.minimum(brightness, 1))[:, None]
    shades = (_UNLIT + (colors - _UNLIT) * glow).astype(int)
    for pad, side in enumerate(("left", "right")):
        taxels = pads.skin.slices[pad]
        left = 804 + 70 * pad
        overlay.text((left + 30, 228), side, 12, GREY, "mm")
        overlay.text((left + 30, 354), f"{amounts[taxels].sum():.0f}{unit}", 12, anchor="mm")
        for number, shade in enumerate(shades[taxels].tolist()):
            row, column = divmod(number, TAXELS_ACROSS)
            overlay.dot((left + 7.5 + 15 * column, 250 + 16 * row), 6.5, tuple(shade))
