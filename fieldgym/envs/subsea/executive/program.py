"""Each world's plan as numbers, so that snapshots and worker processes carry it."""

import enum
from collections.abc import Mapping, Sequence

import numpy as np

from fieldgym.envs.subsea.executive.knowledge import NONE
from fieldgym.envs.subsea.planning.steps import MAX_STEPS, VERBS, Step
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.sim.arrays import Ints
from fieldgym.sim.worlds import Worlds

#: A step's verb. `END` follows the last step.
GOTO, GRASP, MATE, RELEASE, UNMATE, STOW, END = range(len(VERBS) + 1)

_CODES = "program.codes"
_VERB, _PLUG, _SOCKET, _RETRIES, _REGRASPS, _POLICY, _CODE_SIZE = range(7)


class Skill(enum.IntEnum):
    """What the policy is asked to do now. A step takes one or several."""

    TRAVEL = 0  # follow the route to a place above a plug or before a socket
    GRASP = 1  # go down on to the bar, and shut the jaws
    INSERT = 2  # find the socket, and push until it locks
    PULL = 3  # pull the plug out along its axis
    SET_DOWN = 4  # lower the plug until it stands
    RELEASE = 5  # open the jaws, and back away
    BACK_OFF = 6  # withdraw with the plug
    REST = 7


class Program:
    """The steps of each world. Each attribute is an array over (worlds, steps).

    Attributes:
        verb, plug, socket: indices, or `NONE`.
        retries: further tries before it gives up.
        regrasps: whether it takes a new grip between two tries.
        policy: the step's number, from 1, if it names a policy, and else 0.
        time_limit: s for one try, or infinite.
        position: (worlds, steps, 3), m, of a `goto` that has one.
        heading: rad, likewise.
    """

    def __init__(self, worlds: Worlds, worksite: Worksite) -> None:
        self._worksite = worksite
        rows = MAX_STEPS + 1
        self._codes = worlds.array(_CODES, (rows, _CODE_SIZE), np.int64, (END, NONE, NONE, 0, 0, 0))
        self.verb = self._codes[..., _VERB]
        self.plug = self._codes[..., _PLUG]
        self.socket = self._codes[..., _SOCKET]
        self.retries = self._codes[..., _RETRIES]
        self.regrasps = self._codes[..., _REGRASPS]
        self.policy = self._codes[..., _POLICY]
        self.time_limit = worlds.array("program.time_limit", (rows,), fill=np.inf)
        self.position = worlds.array("program.position", (rows, 3))
        self.heading = worlds.array("program.heading", (rows,))

    def load(self, world: int, steps: Sequence[Step], retries: int, retry: str) -> None:
        """Give a world its rehearsed steps. The last two arguments are for those that name none."""
        plugs = {name: number for number, name in enumerate(self._worksite.plug_names)}
        sockets = {name: number for number, name in enumerate(self._worksite.socket_names)}
        for row, step in enumerate(steps):
            self._codes[world, row] = (
                VERBS.index(step.do),
                plugs.get(step.plug or step.near, NONE),
                sockets.get(step.socket or step.near, NONE),
                retries if step.retries is None else step.retries,
                step.do == "mate" and (step.retry or retry) == "regrasp",
                row + 1 if step.policy else 0,
            )
            self.time_limit[world, row] = step.time_limit or np.inf
            self.position[world, row] = step.position or (0, 0, 0)
            self.heading[world, row] = step.heading

    def in_words(self, world: int, step: int) -> str:
        """One step of a world, such as "mate male in socket"."""
        return _in_words(self._codes[world, step], self._worksite)


def step_names(saved: Mapping[str, np.ndarray], worksite: Worksite) -> list[str]:
    """The steps of one world in words, from the arrays of its snapshot."""
    (codes,) = saved[f"own.{_CODES}"]
    steps = codes[codes[:, _VERB] != END]
    return [_in_words(row, worksite) for row in steps]


def _in_words(codes: Ints, worksite: Worksite) -> str:
    verb, plug, socket = codes[[_VERB, _PLUG, _SOCKET]]
    if verb == END:
        return "done"
    plug_name = "" if plug == NONE else worksite.plug_names[plug]
    socket_name = "" if socket == NONE else worksite.socket_names[socket]
    link = {MATE: "in", UNMATE: "from"}.get(verb)
    words = [plug_name, link, socket_name] if link else [plug_name or socket_name]
    return " ".join(filter(None, [VERBS[verb], *words]))
