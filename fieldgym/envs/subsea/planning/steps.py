"""The steps of a mission, and rehearsing them in thought to refuse an impossible order."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

from fieldgym.envs.subsea import goals
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError, blaming, unknown

VERBS = ("goto", "grasp", "mate", "release", "unmate", "stow")
MAX_STEPS = 64

# The keys that each verb takes, and those that all take.
_KEYS = {
    "goto": ("position", "heading", "near"),
    "grasp": ("plug",),
    "mate": ("plug", "socket", "retry"),
    "release": ("plug",),
    "unmate": ("plug", "socket"),
    "stow": ("plug",),
}
_COMMON_KEYS = ("time_limit", "retries", "policy", "made_for")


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
    time_limit: float | None = setting(None, "s that one try may take, flight included", above=0)
    retries: int | None = setting(None, "further tries before it gives up", least=0, most=20)
    retry: Literal["back_off", "regrasp"] | None = setting(None, "what it does between two tries")
    policy: str = setting("", "the policy for this step")
    made_for: str = setting("", "the id of that policy's task, if it is another")

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        tidied = dict(values)
        verb = values.get("do")
        if isinstance(verb, str):
            # "Go to" and "go-to" mean "goto".
            tidied["do"] = "".join(filter(str.isalpha, verb.lower()))
        step = super().from_dict(tidied)
        for key in step.given_keys():
            if key not in (*_KEYS[step.do], *_COMMON_KEYS):
                raise InputError(f"{step.do} takes {', '.join(_KEYS[step.do])}, and not {key}")
        if step.made_for and not step.policy:
            raise InputError("made_for says which task a policy is for: give the policy too")
        return step

    def given_keys(self) -> list[str]:
        """The keys beside `do` that differ from their defaults."""
        _, *optional = dataclasses.fields(self)
        return [field.name for field in optional if vars(self)[field.name] != field.default]

    @property
    def is_supervised(self) -> bool:
        """Whether it has a time limit, retries or a policy of its own."""
        return bool({"retry", *_COMMON_KEYS} & set(self.given_keys()))

    def __str__(self) -> str:
        if self.do == "goto":
            return f"goto {self.near or list(self.position or ())}"
        link = {"mate": "in", "unmate": "from"}.get(self.do)
        words = (
            (self.do, self.plug, link, self.socket)
            if link and self.socket
            else (self.do, self.plug)
        )
        return " ".join(filter(None, words))


class Plan(NamedTuple):
    """Steps in an order that can be done.

    Attributes:
        steps: each with its plug named, and with the socket that the plug is in or is for.
        goals: the plugs and places by which the environment judges them.
        mated: the socket of each plug that starts in one.
    """

    steps: tuple[Step, ...]
    goals: tuple[tuple[str, str], ...]
    mated: Mapping[str, str]


def rehearse(steps: Iterable[Step], worksite: Worksite) -> Plan:
    """Follow where each plug would be.

    Raises:
        InputError: with the number of the first step that cannot be done.
    """
    rehearsal = Rehearsal(worksite, worksite.mated)
    for number, step in enumerate(steps, 1):
        with blaming(f"step {number}"):
            rehearsal.take(step)
    return rehearsal.finish()


class Rehearsal:
    """A plan in the making.

    Args:
        worksite: where it is to run.
        mated: the socket of each plug that starts in one.

    Attributes:
        held: the plug that is now in the gripper, or "".
        sockets: the socket of each plug that is now in one.
    """

    def __init__(self, worksite: Worksite, mated: Mapping[str, str]) -> None:
        self._worksite = worksite
        self._mated = dict(mated)
        self._steps: list[Step] = []
        self._goals: list[tuple[str, str]] = []
        self.held = ""
        self.sockets = dict(mated)

    def take(self, step: Step) -> None:
        """Go through one more step."""
        self._check_names(step)
        if step.do not in ("goto", "grasp"):
            if not self.held or step.plug not in ("", self.held):
                plug = f"{step.plug} plug" if step.plug else "plug"
                raise InputError(f"cannot {step.do}: grasp the {plug} first")
            step = dataclasses.replace(step, plug=self.held)
        socket = step.socket or self.sockets.get(step.plug, "")
        rehearse_verb = {
            "goto": self._goto,
            "grasp": self._grasp,
            "mate": self._mate,
            "release": self._release,
            "unmate": self._unmate,
            "stow": self._stow,
        }
        rehearse_verb[step.do](step)
        self._steps.append(dataclasses.replace(step, socket=socket))

    def move(self, plug: str, place: str) -> None:
        """Take the steps that bring a plug to a socket, `goals.CLEAR` or `goals.SHELF`."""
        if self.held not in ("", plug):
            self.take(Step("release" if self.held in self.sockets else "stow"))
        if not self.held:
            self.take(Step("grasp", plug))
        if plug in self.sockets or place == goals.CLEAR:
            self.take(Step("unmate"))
        if place == goals.SHELF:
            self.take(Step("stow"))
        elif place != goals.CLEAR:
            self.take(Step("mate", socket=place))

    def finish(self) -> Plan:
        """The plan, with a release after a last mate."""
        if not self._goals:
            raise InputError(
                "the mission mates, unmates and stows nothing, so it could never succeed"
            )
        if self.held in self.sockets:
            self.take(Step("release"))
        if len(self._goals) > goals.MAX_GOALS or len(self._steps) > MAX_STEPS:
            raise InputError(
                f"a mission may have {MAX_STEPS} steps, of which {goals.MAX_GOALS} mate, unmate "
                f"or stow: got {len(self._steps)} and {len(self._goals)}"
            )
        return Plan(tuple(self._steps), tuple(self._goals), self._mated)

    def _check_names(self, step: Step) -> None:
        plugs = self._worksite.plug_names
        sockets = self._worksite.socket_names
        if step.plug and step.plug not in plugs:
            raise unknown("plug", step.plug, plugs)
        if step.socket and step.socket not in sockets:
            raise unknown("socket", step.socket, sockets)
        if step.near and step.near not in (*plugs, *sockets):
            raise unknown("plug or socket", step.near, (*plugs, *sockets))

    def _goto(self, step: Step) -> None:
        if (step.position is None) == (not step.near):
            raise InputError("goto needs either position = [x, y, z] or near = a plug or socket")
        if self.held in self.sockets:
            raise InputError(
                "cannot fly off while holding a mated plug: release or unmate it first"
            )

    def _grasp(self, step: Step) -> None:
        if not step.plug:
            raise InputError(f"grasp needs a plug: {', '.join(self._worksite.plug_names)}")
        if self.held:
            raise InputError(
                f"the gripper still holds the {self.held} plug: release or stow it first"
            )
        self.held = step.plug

    def _mate(self, step: Step) -> None:
        if not step.socket:
            raise InputError(f"mate needs a socket: {', '.join(self._worksite.socket_names)}")
        self._worksite.require_fit(step.plug, step.socket)
        self._require_loose(step)
        for other, socket in self.sockets.items():
            if socket == step.socket:
                raise InputError(f"the {other} plug is in {socket}: unmate it first")
        self.sockets[step.plug] = step.socket
        self._goals.append((step.plug, step.socket))

    def _release(self, step: Step) -> None:
        if step.plug not in self.sockets:
            raise InputError(f"the {step.plug} plug would fall: mate or stow it instead")
        self.held = ""

    def _unmate(self, step: Step) -> None:
        socket = self.sockets.pop(step.plug, None)
        if socket is None or step.socket not in ("", socket):
            raise InputError(f"the {step.plug} plug is not in {step.socket or 'a socket'}")
        self._goals.append((step.plug, goals.CLEAR))

    def _stow(self, step: Step) -> None:
        self._require_loose(step)
        if self._worksite.plug(step.plug).shelf is None:
            raise InputError(f"the {step.plug} plug has no place on a shelf: give it a home")
        self.held = ""
        self._goals.append((step.plug, goals.SHELF))

    def _require_loose(self, step: Step) -> None:
        if step.plug in self.sockets:
            raise InputError(
                f"the {step.plug} plug is in {self.sockets[step.plug]}: unmate it first"
            )
