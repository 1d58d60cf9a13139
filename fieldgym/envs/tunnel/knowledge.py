"""What each robot knows: its map, its finds and its teammates, from its own sensors and its radio only."""

import math
from typing import Any, NamedTuple

import numpy as np

from fieldgym.comms.memory import Memory
from fieldgym.envs.tunnel.config import ARTIFACTS
from fieldgym.envs.tunnel.network import BASE, TILES
from fieldgym.sim.kernels import helper, kernel

#: The bits of a tile in a map, above its exits.
SEARCHED, RELAY = 16, 32
#: The columns of a find. WEIGHT is the inverse variance of X and Y; REFUSED is the weight at which the base
#: station last refused it; SCORED is 1 once the base station is known to have credited it.
X, Y, WEIGHT, REFUSED, SCORED = range(5)
#: The columns of a contact, after X and Y: the step of the last packet or -1, and its dBm.
HEARD, RSSI = 2, 3


class Knowledge(NamedTuple):
    """Arrays of (worlds, robots, ...), with lengths in tiles.

    Attributes:
        maps: for each tile, the exits seen, SEARCHED and RELAY.
        finds: a row for each type of artifact.
        contacts: a row for each teammate, and a last one for the base station.
        spent: the attempts that the team is known to have used.
    """

    maps: np.ndarray
    finds: np.ndarray
    contacts: np.ndarray
    spent: np.ndarray

    @classmethod
    def of(cls, worlds: Memory, robots: int) -> "Knowledge":
        first_map = np.where(np.arange(TILES) == BASE, SEARCHED | RELAY, 0)
        return cls(
            worlds.array("maps", (robots, TILES), np.uint8, first_map),
            worlds.array("finds", (robots, len(ARTIFACTS), 5)),
            worlds.array("contacts", (robots, robots + 1, 4), fill=(0, 0, -1, -math.inf)),
            worlds.array("spent", (robots,), np.int64),
        )

    def arrays(self) -> tuple[np.ndarray, ...]:
        """A plain tuple, which a kernel takes far faster than a named one."""
        return tuple(self)


@helper
def is_pending(find: Any) -> bool:
    """Whether a find has a position that the base station is not known to have judged."""
    return find[WEIGHT] > find[REFUSED] and not find[SCORED]


@kernel
def hear(knowledge: Any, rssi: Any, relayed: Any, positions: Any, steps: Any) -> None:
    """Take in the broadcasts that arrived: teammates' knowledge, and the base station's beacons."""
    maps, finds, contacts, spent = knowledge
    robots = maps.shape[1]
    for w in range(len(maps)):
        # Packets hold what their senders knew before any arrived, so news travels one hop in a step.
        sent_maps, sent_finds, sent_spent = maps[w].copy(), finds[w].copy(), spent[w].copy()
        for sender in range(robots + 1):
            for r in range(robots):
                if rssi[w, sender, r] == -np.inf:
                    continue
                contacts[w, r, sender, HEARD] = steps[w]
                contacts[w, r, sender, RSSI] = (
                    -np.inf if relayed[w, sender, r] else rssi[w, sender, r]
                )
                if sender == robots:
                    continue
                for axis in (X, Y):
                    contacts[w, r, sender, axis] = positions[w, sender, axis]
                spent[w, r] = max(spent[w, r], sent_spent[sender])
                for tile in range(TILES):
                    maps[w, r, tile] |= sent_maps[sender, tile]
                for kind in range(finds.shape[2]):
                    # Estimates may share sightings, so the better one is taken and they are never averaged.
                    if sent_finds[sender, kind, WEIGHT] > finds[w, r, kind, WEIGHT]:
                        for column in (X, Y, WEIGHT):
                            finds[w, r, kind, column] = sent_finds[sender, kind, column]
                    for column in (REFUSED, SCORED):
                        finds[w, r, kind, column] = max(
                            finds[w, r, kind, column], sent_finds[sender, kind, column]
                        )
