"""Everything that goes over the air: shared knowledge, beacons, reports and replies, and the breadcrumbs."""

import math
from typing import Any

import numpy as np

from fieldgym.comms import BatchLink, Signal, TileMaps, Visibility
from fieldgym.comms.memory import Memory
from fieldgym.envs.tunnel.config import (
    ARTIFACTS,
    MOST_ATTEMPTS,
    MOST_BREADCRUMBS,
    TILE,
    TunnelConfig,
)
from fieldgym.envs.tunnel.knowledge import (
    HEARD,
    REFUSED,
    RELAY,
    RSSI,
    SCORED,
    WEIGHT,
    Knowledge,
    X,
    Y,
    hear,
    is_pending,
)
from fieldgym.envs.tunnel.network import CENTRES, TILES
from fieldgym.sim.kernels import helper, kernel

#: Payloads in bytes. SubT's beacon has 5; the others are what their content would take, and are assumed.
BEACON, SHARE, REPORT, REPLY = 5, 128, 80, 16
SHARING, REPORTING, DROPPING = range(3)

_RELOAD = 1.0  # s between two breadcrumbs of one robot
_PERFECT_DBM = -20.0


class Mission:
    """The team's radios and the base station, which is the last radio. Positions are in tiles.

    Attributes:
        scored: for each artifact, whether the base station has credited it.
        spent: attempts used.
        crumbs: (worlds, robots, breadcrumbs, 3), each one's x, y and the step from which it relays, or -1.
        carried: breadcrumbs that each robot has left.
        packets: how many each robot sent in this step.
    """

    def __init__(self, worlds: Memory, config: TunnelConfig) -> None:
        robots, self._tile, self._dt = config.robots, config.tile, config.dt
        self.maps = TileMaps(worlds, TILES)
        self.rf = Visibility(self.maps, config.path_loss.shrunk(config.shrink))
        self.scored = worlds.array("scored", (len(ARTIFACTS),), bool)
        self.spent = worlds.array("attempts_spent", dtype=np.int64)
        self.crumbs = worlds.array("crumbs", (robots, MOST_BREADCRUMBS, 3), fill=(0, 0, -1))
        self.carried = worlds.array("crumbs_carried", (robots,), np.int64)
        self.packets = worlds.array("packets", (robots,))
        self._link = BatchLink(worlds, [config.radio] * (robots + 1), config.dt)
        self._ledger = worlds.array("ledger", (MOST_ATTEMPTS, 3))
        self._reloaded = worlds.array("reloaded", (robots,), np.int64)
        self._next_relay = worlds.array("next_relay", dtype=np.int64, fill=-1)
        self._rules = worlds.array("rules", (4,))
        self._pairs = pairs = (worlds.count, robots + 1, robots + 1)
        mean = _PERFECT_DBM if config.link == "perfect" else -np.inf
        fixed = Signal(np.full(pairs, mean), np.zeros(pairs), np.zeros(pairs, bool))
        self._fixed_signal = None if config.link == "real" else fixed

    def start(
        self, ids: np.ndarray, config: TunnelConfig, networks: np.ndarray, weights: np.ndarray
    ) -> None:
        self.maps.set_graph(
            ids, np.where(networks[ids, :, None] > 0, CENTRES * self._tile, np.inf), weights
        )
        self.carried[ids] = config.breadcrumbs
        beacon_steps = max(round(config.beacon_period / self._dt), 1)
        delay_steps = min(math.ceil(config.breadcrumb_delay / self._dt - 1e-9), 2**40)
        self._rules[ids] = config.tolerance / TILE, config.attempts, beacon_steps, delay_steps

    def signal(self, positions: np.ndarray) -> Signal:
        """The signals between all radios, for robots at these true positions."""
        if self._fixed_signal is not None:
            return self._fixed_signal
        return self.rf.batch(self._link.radios, _in_metres(positions, self._tile))

    def exchange(
        self,
        steps: np.ndarray,
        choices: np.ndarray,
        positions: np.ndarray,
        estimates: np.ndarray,
        artifacts: np.ndarray,
        known: Knowledge,
    ) -> None:
        """Run one step of the radio. `choices` says which robots are SHARING, REPORTING and DROPPING."""
        link, knowledge = self._link, known.arrays()
        addressed = np.zeros((3, *self._pairs), bool)
        robots = (self.carried, self._reloaded, self.packets, self._next_relay)
        shares, reports, beacons, crumbs = _address(
            steps, choices, known.finds, self._rules, robots, addressed
        )
        if crumbs:
            self._drop(steps, choices, positions, known)
            self._wake_relays(steps)
        link.advance()
        if not (shares or reports or beacons):
            return
        signal = self.signal(positions)
        # Reports travel apart from broadcasts, so that the base station cannot take one for the other.
        if reports:
            heard = link.transmit(addressed[1], REPORT, signal)
            judged = np.zeros(known.finds.shape[:3], bool)
            replying = _judge(heard, known.finds, artifacts, self._rules, self._books(), judged)
            replies = link.transmit(replying, REPLY, signal)
            _take_replies(knowledge, replies, signal.relayed, judged, self._books(), steps)
        if shares:
            hear(
                knowledge,
                link.transmit(addressed[0], SHARE, signal),
                signal.relayed,
                estimates,
                steps,
            )
        if beacons:
            hear(
                knowledge,
                link.transmit(addressed[2], BEACON, signal),
                signal.relayed,
                estimates,
                steps,
            )

    def _books(self) -> tuple[np.ndarray, ...]:
        return self._ledger, self.spent, self.scored

    def _drop(
        self, steps: np.ndarray, choices: np.ndarray, positions: np.ndarray, known: Knowledge
    ) -> None:
        ready = choices[..., DROPPING] & (self.carried > 0) & (self._reloaded <= steps[:, None])
        for world, robot in zip(*np.nonzero(ready), strict=True):
            place = positions[world, robot, :2]
            self.carried[world, robot] -= 1
            self.crumbs[world, robot, self.carried[world, robot]] = (
                *place,
                steps[world] + self._rules[world, 3],
            )
            self._reloaded[world, robot] = steps[world] + round(_RELOAD / self._dt)
            known.maps[world, robot, self.maps.tile_at(world, place * self._tile)] |= RELAY
            self._schedule(world, steps[world])

    def _wake_relays(self, steps: np.ndarray) -> None:
        for world in (self._next_relay == steps).nonzero()[0]:
            crumbs = self.crumbs[world]
            for place in crumbs[crumbs[..., 2] == steps[world], :2]:
                self.maps.add_relay(world, place * self._tile)
            self._schedule(world, steps[world] + 1)

    def _schedule(self, world: int, earliest: int) -> None:
        due = self.crumbs[world, :, :, 2]
        self._next_relay[world] = min(due[due >= earliest], default=-1)


@kernel
def _in_metres(positions: Any, tile: float) -> Any:
    """Where all radios stand: the robots, then the base station at the origin."""
    places = np.zeros((len(positions), positions.shape[1] + 1, 3))
    for w in range(len(positions)):
        for r in range(positions.shape[1]):
            places[w, r, 0], places[w, r, 1] = positions[w, r, 0] * tile, positions[w, r, 1] * tile
    return places


@kernel
def _address(steps: Any, choices: Any, finds: Any, rules: Any, robots: Any, addressed: Any) -> Any:
    """Who sends to whom, for shares, reports and beacons; and whether any are due, or a breadcrumb is."""
    carried, reloaded, packets, next_relay = robots
    base = choices.shape[1]
    shares = reports = beacons = crumbs = False
    for w in range(len(steps)):
        beacon = (steps[w] - 1) % int(rules[w, 2]) == 0
        crumbs |= next_relay[w] == steps[w]
        for r in range(base):
            share, report = choices[w, r, SHARING], False
            for find in finds[w, r]:
                report |= choices[w, r, REPORTING] and is_pending(find)
            for other in range(base):
                addressed[0, w, r, other] = share
            addressed[1, w, r, base], addressed[2, w, base, r] = report, beacon
            packets[w, r] = share + report
            shares, reports, beacons = shares or share, reports or report, beacons or beacon
            crumbs |= choices[w, r, DROPPING] and carried[w, r] > 0 and reloaded[w, r] <= steps[w]
    return shares, reports, beacons, crumbs


@helper
def _is_repeat(ledger: Any, count: int, kind: int, find: Any) -> bool:
    for entry in range(count):
        if ledger[entry, 0] == kind and ledger[entry, 1] == find[X] and ledger[entry, 2] == find[Y]:
            return True
    return False


@kernel
def _judge(heard: Any, finds: Any, artifacts: Any, rules: Any, books: Any, judged: Any) -> Any:
    """Score the reports that reached the base station, and address its replies. An exact repeat is free."""
    ledger, spent, scored = books
    base = finds.shape[1]
    replying = np.zeros(heard.shape, np.bool_)
    for w in range(len(finds)):
        for r in range(base):
            replying[w, base, r] = heard[w, r, base] > -np.inf
            for kind in range(finds.shape[2]):
                find = finds[w, r, kind]
                if not (replying[w, base, r] and is_pending(find)):
                    continue
                if _is_repeat(ledger[w], spent[w], kind, find):
                    judged[w, r, kind] = True
                elif spent[w] < rules[w, 1]:
                    entry, judged[w, r, kind] = ledger[w, spent[w]], True
                    entry[0], entry[1], entry[2] = kind, find[X], find[Y]
                    spent[w] += 1
                    miss = math.hypot(
                        find[X] - artifacts[w, kind, 0], find[Y] - artifacts[w, kind, 1]
                    )
                    scored[w, kind] |= miss < rules[w, 0]
    return replying


@kernel
def _take_replies(
    knowledge: Any, replies: Any, relayed: Any, judged: Any, books: Any, steps: Any
) -> None:
    _, finds, contacts, known_spent = knowledge
    _, spent, scored = books
    base = finds.shape[1]
    for w in range(len(finds)):
        for r in range(base):
            if replies[w, base, r] == -np.inf:
                continue
            contacts[w, r, base, HEARD], known_spent[w, r] = steps[w], spent[w]
            contacts[w, r, base, RSSI] = -np.inf if relayed[w, base, r] else replies[w, base, r]
            for kind in range(finds.shape[2]):
                if judged[w, r, kind] and scored[w, kind]:
                    finds[w, r, kind, SCORED] = 1.0
                elif judged[w, r, kind]:
                    finds[w, r, kind, REFUSED] = finds[w, r, kind, WEIGHT]
