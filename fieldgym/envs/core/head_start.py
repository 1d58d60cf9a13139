"""The first states of the episodes to come, made in bulk before they are needed.

Starting a few worlds costs a millisecond or two of Python, and starting a hundred costs little
more. In a large batch some world ends at nearly every step, so that millisecond is paid at nearly
every step. But a world's next seed follows from its last, so its next start is known already.
"""

from collections.abc import Callable

import numpy as np

from fieldgym.envs.core.seeds import successors
from fieldgym.sim.arrays import Ints
from fieldgym.sim.batch import BatchWorlds

#: With fewer worlds, too few starts are made together to pay for copying them.
FEWEST_WORLDS = 8


class HeadStart:
    """Keeps one start in stock for each world.

    Args:
        worlds: the batch.
        episode_seed: (N,), live: the seed of each world's episode.
    """

    def __init__(self, worlds: BatchWorlds, episode_seed: Ints) -> None:
        self._worlds = worlds
        self._episode_seed = episode_seed
        self._stock: dict[str, np.ndarray] = {}
        self._stocked_seed = np.full(worlds.count, -1)

    def forget(self) -> None:
        """Drop the stock, as after a change to what a start depends on."""
        self._stocked_seed[:] = -1

    def take(self, ids: Ints, seeds: Ints, start: Callable[[Ints, Ints], None]) -> bool:
        """Start these worlds from stock. Returns false, and does nothing, if it cannot.

        Args:
            ids: the worlds.
            seeds: (len(ids),), of their new episodes.
            start: writes the first state of some worlds, given their ids and their seeds.
        """
        if not np.array_equal(self._stocked_seed[ids], seeds):
            upcoming = successors(self._episode_seed)
            is_most = 2 * len(ids) > self._worlds.count  # and so in bulk already
            if is_most or not np.array_equal(upcoming[ids], seeds):
                return False
            self._restock(upcoming, start)
            if not np.array_equal(self._stocked_seed[ids], seeds):
                return False
        self._worlds.load({name: rows[ids] for name, rows in self._stock.items()}, ids)
        return True

    def _restock(self, upcoming: Ints, start: Callable[[Ints, Ints], None]) -> None:
        """Start every running world that has nothing in stock, and put it back as it was."""
        worlds = self._worlds
        wanted = np.flatnonzero((self._stocked_seed != upcoming) & (self._episode_seed >= 0))
        running = worlds.save(wanted)
        try:
            start(wanted, upcoming[wanted])
            started = worlds.save(wanted)
        finally:
            worlds.load(running, wanted)
        if started.keys() != self._stock.keys():
            self.forget()
            self._stock = worlds.save(worlds.all)
        for name, rows in started.items():
            self._stock[name][wanted] = rows
        self._stocked_seed[wanted] = upcoming[wanted]
