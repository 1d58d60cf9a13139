"""What the executive tells the policy, as the values of the observation's channels."""

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.base import NEAR
from fieldgym.envs.subsea.executive.knowledge import NONE
from fieldgym.envs.subsea.executive.program import END, GRASP, MATE, Skill
from fieldgym.envs.subsea.executive.route import Aim, capped
from fieldgym.envs.subsea.executive.senses import Senses
from fieldgym.envs.subsea.executive.sequencer import Executive
from fieldgym.envs.subsea.job_channels import FAIRLY_NEAR
from fieldgym.envs.subsea.rov import seen_from
from fieldgym.envs.subsea.supervised.channels import ROUTE_AHEAD
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Worlds

_SIZES = {
    "target_position": 3,
    "target_rotation": 3,
    "route": 4,
    "fix_age": 1,
    "drift": 6,
    "locked": 1,
    "nose": 3,
}


class Briefing:
    """Keeps what follows from a step's senses until it is observed."""

    def __init__(self, worlds: Worlds, executive: Executive, worksite: Worksite) -> None:
        self._worlds = worlds.all
        self._executive = executive
        self._noses = np.outer(worksite.plug_lengths.nose, (1, 0, 0))
        self._kept = {
            name: worlds.array(f"briefing.{name}", (size,)) for name, size in _SIZES.items()
        }

    def update(self, ids: Ints, now: Floats, senses: Senses, aim: Aim) -> None:
        """In some worlds, whose episodes are (len(ids),) s old. The rest is of all worlds."""
        errands = self._executive.errands
        knowledge = self._executive.knowledge
        position, rotation = seen_from(senses.tool, aim.tool)
        holds = knowledge.held != NONE
        values = {
            "target_position": position,
            "target_rotation": rotation,
            "route": np.hstack([capped(aim.flight[:, :3], ROUTE_AHEAD), aim.flight[:, 3:]]),
            "drift": np.hstack(site.tool_drift(senses.hull, senses.twist, senses.tool)),
            "locked": (senses.locked[self._worlds, errands.socket] & (errands.socket != NONE))[
                :, None
            ],
            "nose": knowledge.in_hand.apply(self._noses[knowledge.held]) * holds[:, None],
        }
        for name, value in values.items():
            self._kept[name][ids] = value[ids]

        verb = errands.verb[ids]
        thing = np.where(
            verb == MATE, knowledge.plug_count + errands.socket[ids], errands.plug[ids]
        )
        age = now - knowledge.belief.seen_at[ids, thing]
        self._kept["fix_age"][ids, 0] = age * ((verb == MATE) | (verb == GRASP))

    def observe(self) -> dict[str, np.ndarray]:
        """For each channel, (worlds, size)."""
        executive = self._executive
        errands = executive.errands
        position = self._kept["target_position"]
        verb = executive.program.verb[self._worlds, executive.step]
        return {
            **self._kept,
            "step": verb[:, None] == np.arange(END),
            "skill": errands.skill[:, None] == np.arange(len(Skill)),
            "skill_time": executive.skill_time,
            "target_near": np.tanh(np.hstack([position / NEAR, position / FAIRLY_NEAR])),
            "held": executive.knowledge.held != NONE,
            "plug": executive.plug_at_hand,
            "own_policy": executive.step_policy,
        }
