"""Everything that goes over the air: shared knowledge, beacons, reports and replies."""

import functools

import numpy as np

from fieldgym.comms import BatchLink, BatchRF, PathLoss, Signal, TileMaps, Visibility
from fieldgym.comms.memory import Memory
from fieldgym.envs.tunnel import base_station
from fieldgym.envs.tunnel.breadcrumbs import Breadcrumbs
from fieldgym.envs.tunnel.columns import DROPPING, REPORTING, SHARING, X, Y
from fieldgym.envs.tunnel.config import ARTIFACTS, MOST_ATTEMPTS, TunnelConfig
from fieldgym.envs.tunnel.knowledge import Knowledge, hear, is_pending
from fieldgym.envs.tunnel.network import CENTRES, TILES
from fieldgym.envs.tunnel.rules import BEACON_STEPS, RELAY_DELAY_STEPS, RULES, rules_of
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.kernels import kernel

# SubT's beacon has 5 bytes. The other sizes are what their content would take, and are assumed.
BEACON_BYTES = 5
SHARE_BYTES = 128
REPORT_BYTES = 80
REPLY_BYTES = 16

_PERFECT_DBM = -20.0  # the signal everywhere, with `link="perfect"`

# Most episodes start with the settings of the one before, and checking settings is slow.
_shrunk = functools.lru_cache(maxsize=16)(PathLoss.shrunk)

_SHARES, _REPORTS, _BEACONS = range(3)
_PACKET_KINDS = 3

# The `carried`, `reloaded` and `next_relay` of `Breadcrumbs`.
_CrumbState = tuple[Ints, Ints, Ints]


class Mission:
    """The team's radios and the base station, which is the last radio. Positions are in tiles.

    Attributes:
        maps: each world's tiles and relays, in simulated metres.
        breadcrumbs: those carried and those dropped.
        scored: (worlds, kinds), whether the base station has credited each artifact.
        spent: (worlds,), the attempts used.
        packets: (worlds, robots), how many each robot sent in this step.
    """

    def __init__(self, worlds: Memory, config: TunnelConfig) -> None:
        radios = config.robots + 1
        self.maps = TileMaps(worlds, TILES)
        visibility = Visibility(self.maps, _shrunk(config.path_loss, config.shrink))
        self._rf = BatchRF(worlds, visibility, [config.radio] * radios)
        self.breadcrumbs = Breadcrumbs(worlds, config, self.maps)
        self.scored = worlds.array("scored", (len(ARTIFACTS),), bool)
        self.spent = worlds.array("attempts_spent", dtype=np.int64)
        self.packets = worlds.array("packets", (config.robots,))
        ledger = worlds.array("ledger", (MOST_ATTEMPTS, base_station.REPORT_SIZE))
        self._books = (ledger, self.spent, self.scored)
        self._link = BatchLink(worlds, [config.radio] * radios, config.dt)
        self._rules = worlds.array("rules", (RULES,))
        self._tile = config.tile
        self._pairs = (worlds.count, radios, radios)

        self._fixed_signal = None
        if config.link != "real":
            mean = _PERFECT_DBM if config.link == "perfect" else -np.inf
            self._fixed_signal = Signal(
                np.full(self._pairs, mean), np.zeros(self._pairs), np.zeros(self._pairs, bool)
            )

    def start(self, ids: Ints, config: TunnelConfig, networks: Ints, weights: Floats) -> None:
        """Begin an episode in some worlds.

        Args:
            ids: their indices.
            config: their settings.
            networks: (worlds, tiles).
            weights: (ids, tiles, tiles), the visibility weight of each edge.
        """
        is_tunnel = networks[ids, :, None] > 0
        centres = np.where(is_tunnel, CENTRES * self._tile, np.inf)
        self.maps.set_graph(ids, centres, weights)
        self.breadcrumbs.carried[ids] = config.breadcrumbs
        self._rules[ids] = rules_of(config)
        radios = [config.radio] * (config.robots + 1)
        self._rf.tune(ids, _shrunk(config.path_loss, config.shrink), radios)
        self._link.tune(ids, radios)

    def signal(self, motion: Floats) -> Signal:
        """The signals between all radios, for the rovers' true motion (worlds, robots, 6)."""
        if self._fixed_signal is not None:
            return self._fixed_signal
        return self._rf.signal(_radio_positions(motion, self._tile))

    def exchange(
        self,
        steps: Ints,
        choices: Bools,
        motion: Floats,
        poses: Floats,
        artifacts: Floats,
        known: Knowledge,
    ) -> None:
        """Run one step of the radio, in all worlds.

        Args:
            steps: (worlds,), the present step.
            choices: (worlds, robots, 3), which robots are SHARING, REPORTING and DROPPING.
            motion: (worlds, robots, 6), the rovers' true motion.
            poses: (worlds, robots, 3), where each believes that it is.
            artifacts: (worlds, kinds, 2), their true positions.
            known: what the robots send, and what takes in all that arrives.
        """
        link = self._link
        crumbs = self.breadcrumbs
        crumb_state = (crumbs.carried, crumbs.reloaded, crumbs.next_relay)
        addressed = np.zeros((_PACKET_KINDS, *self._pairs), bool)
        any_shares, any_reports, any_beacons, any_crumbs = _address(
            steps, choices, known.finds, self._rules, crumb_state, addressed, self.packets
        )
        if any_crumbs:
            delays = self._rules[:, RELAY_DELAY_STEPS]
            crumbs.drop(steps, choices[..., DROPPING], motion, delays, known)
            crumbs.wake(steps)
        link.advance()
        if not (any_shares or any_reports or any_beacons):
            return

        signal = self.signal(motion)
        # Reports travel apart from broadcasts, so that the base cannot take one for the other.
        if any_reports:
            self._report(steps, addressed[_REPORTS], signal, artifacts, known)
        if any_shares:
            rssi = link.transmit(addressed[_SHARES], SHARE_BYTES, signal)
            hear(known.arrays(), rssi, signal.relayed, poses, steps)
        if any_beacons:
            rssi = link.transmit(addressed[_BEACONS], BEACON_BYTES, signal)
            hear(known.arrays(), rssi, signal.relayed, poses, steps)

    def _report(
        self, steps: Ints, addressed: Bools, signal: Signal, artifacts: Floats, known: Knowledge
    ) -> None:
        """Send the reports, judge those that arrive, and send the replies."""
        books = self._books
        reports = self._link.transmit(addressed, REPORT_BYTES, signal)
        judged = np.zeros(known.finds.shape[:-1], bool)
        replying = base_station.judge(reports, known.finds, artifacts, self._rules, books, judged)
        replies = self._link.transmit(replying, REPLY_BYTES, signal)
        base_station.take_replies(known.arrays(), replies, signal.relayed, judged, books, steps)


@kernel
def _radio_positions(motion: Floats, tile: float) -> Floats:
    """(worlds, radios, 3) in metres: the robots, and then the base station at the origin."""
    worlds, robots, _ = motion.shape
    positions = np.zeros((worlds, robots + 1, 3))
    for world in range(worlds):
        for robot in range(robots):
            positions[world, robot, X] = motion[world, robot, X] * tile
            positions[world, robot, Y] = motion[world, robot, Y] * tile
    return positions


@kernel
def _address(
    steps: Ints,
    choices: Bools,
    finds: Floats,
    rules: Floats,
    crumb_state: _CrumbState,
    addressed: Bools,
    packets: Floats,
) -> tuple[bool, bool, bool, bool]:
    """Write who sends each kind of packet to whom, and how many packets each robot sends.

    Returns:
        Whether any world has a share, a report, a beacon, and a breadcrumb to drop or to wake.
        The caller skips what none has.
    """
    carried, reloaded, next_relay = crumb_state
    worlds, robots = packets.shape
    base = robots
    any_shares = any_reports = any_beacons = any_crumbs = False
    for world in range(worlds):
        step = steps[world]
        beacon_is_due = (step - 1) % int(rules[world, BEACON_STEPS]) == 0
        any_beacons |= beacon_is_due
        any_crumbs |= next_relay[world] == step
        for robot in range(robots):
            shares = choices[world, robot, SHARING]
            reports = False
            for find in finds[world, robot]:
                reports |= choices[world, robot, REPORTING] and is_pending(find)
            can_drop = carried[world, robot] > 0 and reloaded[world, robot] <= step

            for teammate in range(robots):
                addressed[_SHARES, world, robot, teammate] = shares
            addressed[_REPORTS, world, robot, base] = reports
            addressed[_BEACONS, world, base, robot] = beacon_is_due
            packets[world, robot] = shares + reports
            any_shares |= shares
            any_reports |= reports
            any_crumbs |= can_drop and choices[world, robot, DROPPING]
    return any_shares, any_reports, any_beacons, any_crumbs
