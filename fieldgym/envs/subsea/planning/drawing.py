"""Random missions, so that a policy learns the steps and not one order of them."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from fieldgym.envs.subsea import goals
from fieldgym.envs.subsea.planning.steps import Plan, Rehearsal, Step
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.sim.streams import Streams

_STARTS_MATED = 1 / 3  # the chance of each plug that has a home
_VISITS_FIRST = 0.2  # the chance of a `goto` before a move

OptionT = TypeVar("OptionT")


class _Dice:
    """One world's stream."""

    def __init__(self, random: Streams, world: int) -> None:
        self._random = random
        self._ids = np.array([world])

    def chance(self, probability: float) -> bool:
        return bool(self._random.uniform(self._ids)[0] < probability)

    def choice(self, options: Sequence[OptionT]) -> OptionT:
        return options[self._random.integers(self._ids, len(options))[0]]


def draw_plan(worksite: Worksite, moves: tuple[int, int], random: Streams, world: int) -> Plan:
    """Where the plugs start, and a few moves, each of one plug to another place.

    Args:
        worksite: the scene, in which some plug fits a socket.
        moves: the least and the most moves. Their number is drawn evenly.
        random: the worlds' streams.
        world: the one to draw from.
    """
    dice = _Dice(random, world)
    mated = worksite.mated
    for plug in worksite.plugs:
        free = _free_sockets(worksite, plug.name, mated)
        if free and not plug.socket and dice.chance(_STARTS_MATED):
            mated[plug.name] = dice.choice(free)

    rehearsal = Rehearsal(worksite, mated)
    least, most = moves
    for _ in range(dice.choice(range(least, most + 1))):
        options = _moves(worksite, rehearsal)
        if not options:  # each plug is in the only place that it has
            rehearsal.move(dice.choice(list(rehearsal.sockets)), goals.CLEAR)
            break
        if not rehearsal.held and dice.chance(_VISITS_FIRST):
            rehearsal.take(Step("goto", near=dice.choice(worksite.socket_names)))
        rehearsal.move(*dice.choice(options))
    return rehearsal.finish()


def _free_sockets(worksite: Worksite, plug: str, mated: dict[str, str]) -> list[str]:
    fitting = [socket.name for socket in worksite.sockets if worksite.plug(plug).fits(socket)]
    return [socket for socket in fitting if socket not in mated.values()]


def _moves(worksite: Worksite, rehearsal: Rehearsal) -> list[tuple[str, str]]:
    """Each plug with each place that it could go to next."""
    moves = []
    for plug in worksite.plugs:
        places = _free_sockets(worksite, plug.name, rehearsal.sockets)
        if plug.name in rehearsal.sockets and plug.shelf is not None:
            places.append(goals.SHELF)
        moves += [(plug.name, place) for place in places]
    return moves
