"""Each known fault of SubT's own stack, shown to be absent."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from fieldgym import comms
from fieldgym.envs.tunnel import columns, network
from fieldgym.envs.tunnel.config import TunnelConfig
from fieldgym.envs.tunnel.knowledge import SCORED, WEIGHT, Knowledge
from fieldgym.envs.tunnel.mission import Mission
from fieldgym.validate import Check, holds
from fieldgym.validate.comms.radio import BASE, TUNNEL, TUNNEL_02, power, with_relays

_STRIDE = 0.25  # m between the places of a walk
_SCATTER = 9.0  # m on each axis, by which a place may miss its tile's centre
# At ten steps a second, so many packets of so many bytes in each step make 3 Mbit/s.
_FLOOD_PACKETS = 30
_FLOOD_BYTES = 1250
_FLOOD_STEPS = 100
_REPORT_STEPS = 20


def checks() -> Iterator[Check]:
    yield from _signals()
    yield from _relays()
    for senders in (1, 3):
        yield _saturation(senders)
    yield _neighbours()
    yield from _reports()


def _signals() -> Iterator[Check]:
    rf = with_relays()
    yield Check("no infinite signal: power at range 0", power(rf, BASE, BASE), -20, 0, "dBm")

    # Along the entrance, across three tile borders, then through the wall and far into the rock.
    along_tunnel = [(x, 0.0) for x in np.arange(-8, 60, _STRIDE)]
    into_rock = [(60.0, y) for y in np.arange(0, 19, _STRIDE)]
    dead = sum(power(rf, BASE, place) == -math.inf for place in along_tunnel + into_rock)
    yield Check("no dead link at a tile border: places without one", dead, 0, 0)


def _relays() -> Iterator[Check]:
    centres = list(TUNNEL_02.centres.values())
    chain = (7, 9, 15)
    reached = []
    for length in range(len(chain) + 1):
        rf = with_relays(*chain[:length])
        powers = [power(rf, BASE, centre) for centre in centres]
        reached.append(sum(each > TUNNEL.radio.noise_floor_dbm for each in powers))
    yield holds(f"relays extend reach along a chain: tiles {reached}", all(np.diff(reached) > 0))

    rf = with_relays(7, 8, 12, 14)
    misses = np.random.default_rng(0).uniform(-_SCATTER, _SCATTER, (len(centres), 3))
    pairs = itertools.combinations(np.add(centres, misses).tolist(), 2)
    differing = sum(power(rf, a, b) != power(rf, b, a) for a, b in pairs)
    yield Check("links are symmetric: pairs that differ", differing, 0, 0)


def _row_of_radios(count: int) -> tuple[comms.Broker, list[comms.Client]]:
    """Radios a metre apart, which lose a packet only for want of capacity."""
    places = {f"radio_{number}": (number, 0) for number in range(count)}
    broker = comms.Broker(places, comms.Link(comms.RangeOnly()), TUNNEL.radio)
    return broker, [comms.Client(broker, address) for address in places]


def _saturation(senders: int) -> Check:
    broker, (sink, *sources) = _row_of_radios(senders + 1)
    received: list[comms.Datagram] = []
    sink.bind(received.append)
    for _ in range(_FLOOD_STEPS):
        for source in sources:
            for _ in range(_FLOOD_PACKETS):
                source.send(bytes(_FLOOD_BYTES), sink.address)
        broker.step()
    megabits = 8e-6 * sum(len(datagram.data) for datagram in received)
    name = f"throughput saturates: {3 * senders} Mbit/s offered by {senders}"
    return Check(name, megabits / broker.time, 1.0, 1e-9, "Mbit/s")


def _neighbours() -> Check:
    broker, clients = _row_of_radios(4)
    for client in clients:
        client.start_beacons()
    broker.step()
    everyone = set(broker.clients)
    right = all(set(client.neighbours) == everyone - {client.address} for client in clients)
    return holds("no robot is its own neighbour, and all others are", right)


def _reports() -> Iterator[Check]:
    """Two robots beside the base station, of which one holds a correct find."""
    robots = 2
    worlds = comms.Arrays()
    config = TunnelConfig(robots=robots)
    mission = Mission(worlds, config)
    known = Knowledge.of(worlds, robots)
    networks = np.zeros((1, network.TILES), np.uint8)
    networks[0, network.BASE] = network.EAST
    no_edges = np.full((1, network.TILES, network.TILES), np.inf)
    mission.start(worlds.all, config, networks, no_edges)

    artifacts = np.ones((*mission.scored.shape, 2))
    known.finds[0, 0, 0, [columns.X, columns.Y, WEIGHT]] = 1.0
    motion = np.zeros((1, robots, columns.MOTION_SIZE))
    poses = np.zeros((1, robots, columns.POSE_SIZE))
    steps = np.zeros(1, np.int64)

    def attempts_used_after(choice: int) -> int:
        choices = np.zeros((1, robots, columns.CHOICES), bool)
        choices[..., choice] = True
        for _ in range(_REPORT_STEPS):
            steps[0] += 1
            mission.exchange(steps, choices, motion, poses, artifacts, known)
        return int(mission.spent[0])

    used = attempts_used_after(columns.SHARING)
    yield Check("a broadcast is never read as a report: attempts used", used, 0, 0)
    used = attempts_used_after(columns.REPORTING)
    yield Check("a report and its repeat by a teammate: attempts used", used, 1, 0)
    yield holds("both learn that it was scored", bool(known.finds[0, :, 0, SCORED].all()))
