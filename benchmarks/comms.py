"""The cost of the radio: per send attempt, in memory, and as a share of a TunnelSearch step. Prints JSON.

It takes about two minutes, most of them in tracing memory.
"""

import json
import time
import tracemalloc
from typing import Any

import numpy as np

import fieldgym
from fieldgym import agents, comms


def traffic(radios: int) -> tuple[comms.Broker, comms.Link, list[comms.Client]]:
    subt, random = comms.preset("tunnel"), np.random.default_rng(0)
    places = {f"radio_{number}": random.uniform(0, 300, 3).tolist() for number in range(radios)}
    link = comms.Link(comms.LogNormal(subt.path_loss))
    broker = comms.Broker(places, link, subt.radio)
    clients = [comms.Client(broker, address) for address in places]
    for client in clients:
        client.bind(len)
    return broker, link, clients


def send(broker: comms.Broker, clients: list[comms.Client], steps: int, broadcast: bool) -> None:
    for _ in range(steps):
        for number, client in enumerate(clients):
            client.send(bytes(64), comms.BROADCAST if broadcast else clients[number - 1].address)
        broker.step()


def microseconds_per_attempt(radios: int, broadcast: bool) -> float:
    """The best of five runs of about 20,000 attempts."""
    broker, link, clients = traffic(radios)
    runs = []
    for _ in range(5):
        before, started = link.counts["attempts"], time.process_time()
        send(broker, clients, 20_000 // (radios * (radios - 1 if broadcast else 1)), broadcast)
        runs.append(1e6 * (time.process_time() - started) / (link.counts["attempts"] - before))
    return round(min(runs), 2)


def bytes_gained_over_a_million_packets(radios: int) -> int:
    broker, _, clients = traffic(radios)
    tracemalloc.start()
    send(broker, clients, 10_000 // radios, False)
    before = tracemalloc.get_traced_memory()[0]
    send(broker, clients, 1_000_000 // radios, False)
    gained = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    return gained


def radio_share(worlds: int, steps: int) -> float:
    """Of the time in `step` under the scripted team: signals, routes, packets, merging, judging and breadcrumbs."""
    env = fieldgym.make_team_vec("TunnelSearch-v0", worlds, num_threads=1)
    task: Any = env.engine.task
    policy, exchange, spent = (
        agents.load("scripted", env),
        task.mission.exchange,
        {"radio": 0.0, "step": 0.0},
    )

    def timed(*arguments: Any) -> None:
        started = time.process_time()
        exchange(*arguments)
        spent["radio"] += time.process_time() - started

    task.mission.exchange = timed
    observation, _ = env.reset(seed=0)
    for step in range(-400 // worlds, steps):  # the first steps load the kernels
        if step == 0:
            spent.update(radio=0.0, step=0.0)
        action, started = policy(observation), time.process_time()
        observation = env.step(action)[0]
        spent["step"] += time.process_time() - started
    return round(spent["radio"] / spent["step"], 3)


if __name__ == "__main__":
    results = {
        "us_per_attempt": {
            f"{kind}, {radios} radios": microseconds_per_attempt(radios, kind == "broadcast")
            for kind in ("unicast", "broadcast")
            for radios in (10, 100)
        },
        "bytes_gained_over_1M_packets": {
            f"{n} radios": bytes_gained_over_a_million_packets(n) for n in (10, 100)
        },
        "radio_share_of_a_step": {
            "1 world": radio_share(1, 3000),
            "256 worlds": radio_share(256, 300),
        },
    }
    print(json.dumps(results, indent=2))
