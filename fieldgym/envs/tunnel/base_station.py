"""The base station's side of a report: judging it, and what the reply tells the reporter."""

import math

import numpy as np

from fieldgym.envs.tunnel.columns import X, Y
from fieldgym.envs.tunnel.knowledge import (
    REFUSED,
    SCORED,
    WEIGHT,
    KnowledgeArrays,
    is_pending,
    note_packet,
)
from fieldgym.envs.tunnel.rules import ATTEMPTS, TOLERANCE
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.kernels import helper, kernel

#: The base station's records: the ledger of reports (worlds, attempts, 3), the attempts used
#: (worlds,), and which artifacts are scored (worlds, kinds).
Books = tuple[Floats, Ints, Bools]

# The columns of a report in the ledger.
_KIND, _REPORTED_X, _REPORTED_Y = range(3)
REPORT_SIZE = 3


@kernel
def judge(
    rssi: Floats, finds: Floats, artifacts: Floats, rules: Floats, books: Books, judged: Bools
) -> Bools:
    """Score the reports that reached the base station. An exact repeat is free.

    Args:
        rssi: (worlds, sender, receiver) of the reports. The base station is the last radio.
        finds: (worlds, robots, kinds, 5), of which a report holds the pending ones.
        artifacts: (worlds, kinds, 2), their true positions in tiles.
        rules: (worlds, 4).
        books: updated.
        judged: (worlds, robots, kinds), all false; set for each find that gets a verdict.

    Returns:
        (worlds, sender, receiver), to whom the base station replies.
    """
    ledger, spent, scored = books
    worlds, robots, kinds = judged.shape
    base = robots
    replying = np.zeros(rssi.shape, np.bool_)
    for world in range(worlds):
        for robot in range(robots):
            if not rssi[world, robot, base] > -np.inf:
                continue
            replying[world, base, robot] = True
            for kind in range(kinds):
                find = finds[world, robot, kind]
                if not is_pending(find):
                    continue
                if _is_repeat(ledger[world, : spent[world]], kind, find):
                    judged[world, robot, kind] = True
                elif spent[world] < rules[world, ATTEMPTS]:
                    judged[world, robot, kind] = True
                    report = ledger[world, spent[world]]
                    report[_KIND] = kind
                    report[_REPORTED_X] = find[X]
                    report[_REPORTED_Y] = find[Y]
                    spent[world] += 1
                    artifact = artifacts[world, kind]
                    miss = math.hypot(find[X] - artifact[X], find[Y] - artifact[Y])
                    scored[world, kind] |= miss < rules[world, TOLERANCE]
    return replying


@helper
def _is_repeat(reports: Floats, kind: int, find: Floats) -> bool:
    for report in reports:
        same_place = report[_REPORTED_X] == find[X] and report[_REPORTED_Y] == find[Y]
        if same_place and report[_KIND] == kind:
            return True
    return False


@kernel
def take_replies(
    knowledge: KnowledgeArrays,
    rssi: Floats,
    relayed: Bools,
    judged: Bools,
    books: Books,
    steps: Ints,
) -> None:
    """Tell each robot whose reply arrived the verdicts on its report, and the attempts used.

    Args:
        knowledge: updated.
        rssi, relayed: (worlds, sender, receiver) of the replies.
        judged, books: as `judge` left them.
        steps: (worlds,), the present step.
    """
    _, finds, contacts, known_spent = knowledge
    _, spent, scored = books
    worlds, robots, kinds = judged.shape
    base = robots
    for world in range(worlds):
        for robot in range(robots):
            power_dbm = rssi[world, base, robot]
            if power_dbm == -np.inf:
                continue
            contact = contacts[world, robot, base]
            note_packet(contact, steps[world], power_dbm, relayed[world, base, robot])
            known_spent[world, robot] = spent[world]
            for kind in range(kinds):
                if not judged[world, robot, kind]:
                    continue
                find = finds[world, robot, kind]
                if scored[world, kind]:
                    find[SCORED] = 1.0
                else:
                    find[REFUSED] = find[WEIGHT]
