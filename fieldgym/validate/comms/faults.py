"""Each known fault of SubT's own stack, shown to be absent."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from fieldgym import comms
from fieldgym.envs.tunnel.config import TunnelConfig
from fieldgym.envs.tunnel.knowledge import SCORED, Knowledge
from fieldgym.envs.tunnel.mission import REPORTING, SHARING, Mission
from fieldgym.envs.tunnel.network import BASE as BASE_TILE
from fieldgym.envs.tunnel.network import EAST, TILES
from fieldgym.validate import Check, holds
from fieldgym.validate.comms.radio import BASE, TUNNEL, TUNNEL_02, power, with_relays


def checks() -> Iterator[Check]:
    rf, centres = with_relays(), TUNNEL_02.centres
    yield Check("no infinite signal: power at range 0", power(rf, BASE, BASE), -20, 0, "dBm")
    # Along the entrance, across three tile borders, and then through the wall and far into the rock.
    walk = [(x, 0.0) for x in np.arange(-8, 60, 0.25)] + [(60.0, y) for y in np.arange(0, 19, 0.25)]
    dead = sum(power(rf, BASE, place) == -math.inf for place in walk)
    yield Check("no dead link at a tile border: places without one", dead, 0, 0)

    chain = (7, 9, 15)
    reached = [
        sum(power(with_relays(*chain[:n]), BASE, at) > -90 for at in centres.values())
        for n in range(4)
    ]
    yield holds(f"relays extend reach along a chain: tiles {reached}", all(np.diff(reached) > 0))

    rf, random = with_relays(7, 8, 12, 14), np.random.default_rng(0)
    places = [np.add(centre, random.uniform(-9, 9, 3)).tolist() for centre in centres.values()]
    differ = sum(power(rf, a, b) != power(rf, b, a) for a, b in itertools.combinations(places, 2))
    yield Check("links are symmetric: pairs that differ", differ, 0, 0)
    yield from _traffic()
    yield from _reports()


def _traffic() -> Iterator[Check]:
    for senders in (1, 3):
        places = {f"radio_{number}": (number, 0) for number in range(senders + 1)}
        broker = comms.Broker(places, comms.Link(comms.RangeOnly()), TUNNEL.radio)
        sink, *clients = (comms.Client(broker, address) for address in places)
        got: list[comms.Datagram] = []
        sink.bind(got.append)
        for _ in range(100):
            for client, _ in itertools.product(clients, range(30)):
                client.send(bytes(1250), sink.address)
            broker.step()
        rate = 8e-6 * sum(len(each.data) for each in got) / broker.time
        yield Check(
            f"throughput saturates: {3 * senders} Mbit/s offered by {senders}",
            rate,
            1.0,
            1e-9,
            "Mbit/s",
        )

    broker.reset()
    for client in broker.clients.values():
        client.start_beacons()
    broker.step()
    heard = [
        set(client.neighbours) == set(places) - {client.address}
        for client in broker.clients.values()
    ]
    yield holds("no robot is its own neighbour, and all others are", all(heard))


def _reports() -> Iterator[Check]:
    """Two robots beside the base station, of which one holds a correct find."""
    worlds, config = comms.Arrays(), TunnelConfig(robots=2)
    mission, known = Mission(worlds, config), Knowledge.of(worlds, 2)
    networks = np.where(np.arange(TILES) == BASE_TILE, EAST, 0)[None]
    mission.start(worlds.all, config, networks, np.full((1, TILES, TILES), np.inf))
    artifacts, steps = np.ones((*mission.scored.shape, 2)), np.zeros(1, np.int64)
    known.finds[0, 0, 0, :3] = 1.0
    spent = []
    for kind in (SHARING, REPORTING):
        for _ in range(20):
            steps += 1
            choices = np.tile(np.arange(3) == kind, (1, 2, 1))
            mission.exchange(
                steps, choices, np.zeros((1, 2, 6)), np.zeros((1, 2, 3)), artifacts, known
            )
        spent.append(int(mission.spent[0]))
    yield Check("a broadcast is never read as a report: attempts used", spent[0], 0, 0)
    yield Check("a report and its repeat by a teammate: attempts used", spent[1], 1, 0)
    yield holds("both learn that it was scored", known.finds[0, :, 0, SCORED].all())
