"""The cost of the radio: per send attempt, in memory, and as a share of a TunnelSearch step.

It prints JSON, and takes about two minutes, most of them in tracing memory.
"""

import json
import time
import tracemalloc
from typing import Any

import numpy as np

import fieldgym
from fieldgym import agents, comms

RADIO_COUNTS = (10, 100)
EXTENT = 300.0  # m, the side of the cube in which the radios stand
PAYLOAD = bytes(64)
TIMED_RUNS = 5
ATTEMPTS_PER_RUN = 20_000
WARM_UP_PACKETS = 10_000
TRACED_PACKETS = 1_000_000
WARM_UP_STEPS = 400  # summed over the worlds; they load the kernels


class Network:
    """Radios at random places, each of which listens."""

    def __init__(self, radios: int) -> None:
        generator = np.random.default_rng(0)
        places = {
            f"radio_{number}": generator.uniform(0, EXTENT, 3).tolist() for number in range(radios)
        }
        preset = comms.preset("tunnel")
        self.link = comms.Link(comms.LogNormal(preset.path_loss))
        self.broker = comms.Broker(places, self.link, preset.radio)
        self.clients = [comms.Client(self.broker, address) for address in places]
        for client in self.clients:
            client.bind(len)

    def send(self, steps: int, broadcast: bool = False) -> None:
        """At each step, every radio sends one packet: to all, or to the radio before it."""
        for _ in range(steps):
            for number, client in enumerate(self.clients):
                address = comms.BROADCAST if broadcast else self.clients[number - 1].address
                client.send(PAYLOAD, address)
            self.broker.step()


def microseconds_per_attempt(radios: int, broadcast: bool) -> float:
    """The best of several runs."""
    network = Network(radios)
    receivers = radios - 1 if broadcast else 1
    steps = ATTEMPTS_PER_RUN // (radios * receivers)
    costs = []
    for _ in range(TIMED_RUNS):
        attempts_before = network.link.counts["attempts"]
        started = time.process_time()
        network.send(steps, broadcast)
        seconds = time.process_time() - started
        attempts = network.link.counts["attempts"] - attempts_before
        costs.append(1e6 * seconds / attempts)
    return round(min(costs), 2)


def bytes_gained(radios: int) -> int:
    """How much memory grows over `TRACED_PACKETS` packets."""
    network = Network(radios)
    tracemalloc.start()
    network.send(WARM_UP_PACKETS // radios)
    before, _ = tracemalloc.get_traced_memory()
    network.send(TRACED_PACKETS // radios)
    after, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return after - before


def radio_share(worlds: int, steps: int) -> float:
    """The radio's share of the time in `step`, under the scripted team.

    It covers signals, routes, packets, merging, judging and breadcrumbs.
    """
    env = fieldgym.make_team_vec("TunnelSearch-v0", worlds, num_threads=1)
    policy = agents.load("scripted", env)
    observation, _ = env.reset(seed=0)
    for _ in range(WARM_UP_STEPS // worlds):
        observation, *_ = env.step(policy(observation))

    task: Any = env.engine.task
    exchange = task.mission.exchange
    radio_seconds = 0.0

    def timed_exchange(*arguments: Any) -> None:
        nonlocal radio_seconds
        started = time.process_time()
        exchange(*arguments)
        radio_seconds += time.process_time() - started

    task.mission.exchange = timed_exchange
    step_seconds = 0.0
    for _ in range(steps):
        action = policy(observation)
        started = time.process_time()
        observation, *_ = env.step(action)
        step_seconds += time.process_time() - started
    return round(radio_seconds / step_seconds, 3)


def main() -> None:
    costs = {}
    for kind in ("unicast", "broadcast"):
        for radios in RADIO_COUNTS:
            cost = microseconds_per_attempt(radios, broadcast=kind == "broadcast")
            costs[f"{kind}, {radios} radios"] = cost
    growth = {f"{radios} radios": bytes_gained(radios) for radios in RADIO_COUNTS}
    shares = {
        "1 world": radio_share(worlds=1, steps=3000),
        "256 worlds": radio_share(worlds=256, steps=300),
    }
    results = {
        "us_per_attempt": costs,
        "bytes_gained_over_1M_packets": growth,
        "radio_share_of_a_step": shares,
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
