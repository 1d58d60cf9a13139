"""Mission files: TOML lists of steps for the scripted subsea agent, checked before they run."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal

from fieldgym.envs.subsea import goals
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import PathLike
from fieldgym.io.toml import read_toml

FORMAT = 1
_SECONDS_PER_STEP = 30.0  # of the time limit, unless the environment or the mission sets its own

# The keys that each verb takes.
_KEYS = {
    "goto": ("position", "heading", "near"),
    "grasp": ("plug",),
    "mate": ("plug", "socket"),
    "release": ("plug",),
    "unmate": ("plug", "socket"),
    "stow": ("plug",),
}


@dataclasses.dataclass(frozen=True)
class Step(Config):
    """One `[[step]]` of a mission file."""

    do: Literal["goto", "grasp", "mate", "release", "unmate", "stow"] = setting()
    plug: str = setting("", "the plug; after a grasp it may be left out")
    socket: str = setting("", "the socket")
    near: str = setting("", "a plug or socket to hover in front of")
    position: tuple[float, float, float] | None = setting(
        None, "m, of the vehicle at the site", least=-40, most=40
    )
    heading: float = setting(0.0, "rad away from facing the panel", least=-3, most=3)


@dataclasses.dataclass(frozen=True)
class Mission:
    """A mission that can be done.

    Attributes:
        steps: each with its plug named, even where the file left it out.
        goals: the plugs and places by which the environment will judge them.
        time_limit: s.
    """

    steps: tuple[Step, ...]
    goals: tuple[tuple[str, str], ...]
    time_limit: float


def read_mission(path: PathLike, config: JobConfig) -> Mission:
    """Read a mission file and rehearse it.

    Args:
        path: the TOML file.
        config: the settings of the environment in which it is to run.

    Raises:
        InputError: with the file and the step, if it cannot be read or cannot be done.
    """
    table = read_toml(path, FORMAT)
    try:
        return _mission(table, config)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _mission(table: Mapping[str, Any], config: JobConfig) -> Mission:
    for key in table:
        if key not in ("step", "time_limit"):
            raise unknown("key", key, ("step", "time_limit", "format"))
    rows = table.get("step")
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise InputError(
            'a mission needs steps, each under [[step]], such as do = "grasp" and plug = "male"'
        )

    rehearsal = _Rehearsal(config)
    for number, row in enumerate(rows, 1):
        try:
            rehearsal.take(_step(row))
        except InputError as error:
            raise InputError(f"step {number}: {error}") from None
    steps = rehearsal.finish()
    if config.goals not in ((), tuple(rehearsal.goals)):
        raise InputError(
            "the environment already has other `goals`: make one without them for this mission"
        )

    # A time limit that the user has set beats the file's.
    time_limit = config.time_limit
    if time_limit == type(config)().time_limit:
        time_limit = table.get("time_limit", max(time_limit, _SECONDS_PER_STEP * len(steps)))
    checked = config.merged({"goals": rehearsal.goals, "time_limit": time_limit})
    return Mission(steps, checked.goals, checked.time_limit)


def _step(row: Mapping[str, object]) -> Step:
    values = dict(row)
    verb = values.get("do")
    if isinstance(verb, str):
        # "Go to" and "go-to" mean "goto".
        values["do"] = "".join(filter(str.isalpha, verb.lower()))
    step = Step.from_dict(values)
    for key in row:
        if key not in ("do", *_KEYS[step.do]):
            raise InputError(f"{step.do} takes {', '.join(_KEYS[step.do])}, and not {key}")
    return step


class _Rehearsal:
    """Follows where each plug would be, to refuse what cannot be done."""

    def __init__(self, config: JobConfig) -> None:
        self._config = config
        self._held = ""  # the plug in the gripper
        self._sockets = dict(config.mated)  # the socket of each plug that is in one
        self._steps: list[Step] = []
        self.goals: list[tuple[str, str]] = []

    def take(self, step: Step) -> None:
        """Go through one more step."""
        self._check_names(step)
        if step.do not in ("goto", "grasp"):
            if not self._held or step.plug not in ("", self._held):
                plug = f"{step.plug} plug" if step.plug else "plug"
                raise InputError(f"cannot {step.do}: grasp the {plug} first")
            step = step.merged({"plug": self._held})
        rehearse = {
            "goto": self._goto,
            "grasp": self._grasp,
            "mate": self._mate,
            "release": self._release,
            "unmate": self._unmate,
            "stow": self._stow,
        }
        rehearse[step.do](step)
        self._steps.append(step)

    def _check_names(self, step: Step) -> None:
        plugs = self._config.plugs
        sockets = self._config.sockets
        if step.plug and step.plug not in plugs:
            raise unknown("plug", step.plug, plugs)
        if step.socket and step.socket not in sockets:
            raise unknown("socket", step.socket, sockets)
        if step.near and step.near not in (*plugs, *sockets):
            raise unknown("plug or socket", step.near, (*plugs, *sockets))

    def finish(self) -> tuple[Step, ...]:
        """All the steps, with a release after a last mate."""
        if not self.goals:
            raise InputError(
                "the mission mates, unmates and stows nothing, so it could never succeed"
            )
        if self._held in self._sockets:
            self.take(Step("release"))
        return tuple(self._steps)

    def _goto(self, step: Step) -> None:
        if (step.position is None) == (not step.near):
            raise InputError("goto needs either position = [x, y, z] or near = a plug or socket")
        if self._held in self._sockets:
            raise InputError(
                "cannot fly off while holding a mated plug: release or unmate it first"
            )

    def _grasp(self, step: Step) -> None:
        if not step.plug:
            raise InputError(f"grasp needs a plug: {', '.join(self._config.plugs)}")
        if self._held:
            raise InputError(
                f"the gripper still holds the {self._held} plug: release or stow it first"
            )
        self._held = step.plug

    def _mate(self, step: Step) -> None:
        if not step.socket:
            raise InputError(f"mate needs a socket: {', '.join(self._config.sockets)}")
        goals.check_goal(step.plug, step.socket, self._config.plugs, self._config.sockets)
        self._require_loose(step)
        self._sockets[step.plug] = step.socket
        self.goals.append((step.plug, step.socket))

    def _release(self, step: Step) -> None:
        if step.plug not in self._sockets:
            raise InputError(f"the {step.plug} plug would fall: mate or stow it instead")
        self._held = ""

    def _unmate(self, step: Step) -> None:
        socket = self._sockets.pop(step.plug, None)
        if socket is None or step.socket not in ("", socket):
            raise InputError(f"the {step.plug} plug is not in {step.socket or 'a socket'}")
        self.goals.append((step.plug, goals.CLEAR))

    def _stow(self, step: Step) -> None:
        self._require_loose(step)
        self._held = ""
        self.goals.append((step.plug, goals.SHELF))

    def _require_loose(self, step: Step) -> None:
        if step.plug in self._sockets:
            raise InputError(
                f"the {step.plug} plug is in {self._sockets[step.plug]}: unmate it first"
            )
