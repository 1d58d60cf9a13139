import copy
import math
import tracemalloc

import pytest

from fieldgym import InputError, comms
from fieldgym.comms import BROADCAST, MULTICAST, Broker, Client, Link, Radio, RangeOnly


class Net:
    """Radios a, b and c a metre apart on a perfect link, each of which keeps what it gets."""

    def __init__(self, link=None, **radio):
        self.places = {name: (x, 0) for x, name in enumerate("abc")}
        self.broker = Broker(self.places, link or Link(RangeOnly()), Radio(**radio))
        self.a, self.b, self.c = clients = [Client(self.broker, name) for name in self.places]
        self.got = {name: [] for name in self.places}
        for client in clients:
            client.bind(self.got[client.address].append)

    def run(self, steps=1):
        for _ in range(steps):
            self.broker.step()
        return {name: [each.data for each in got] for name, got in self.got.items() if got}


def test_packets_go_to_an_address_to_everyone_else_or_to_the_group_in_order():
    net, group = Net(), []
    net.c.bind(group.append, multicast=True)
    net.a.send(b"1", "b")
    net.c.send(b"2", BROADCAST)
    net.a.send(b"3", MULTICAST)
    net.a.send(b"", "b")
    net.a.send(b"5", "b", port=7)
    assert net.run() == {"a": [b"2"], "b": [b"1", b"2", b""]}
    assert group == [comms.Datagram("a", MULTICAST, 4100, b"3", 27.0, 0.0, 0.1)]
    assert net.broker.counts == {"forwarded": 4, "unbound": 1}


def test_a_port_can_decline_broadcasts():
    net, reports = Net(), []
    net.b.bind(reports.append, 5000, broadcasts=False)
    net.a.send(b"chatter", BROADCAST, 5000)
    net.a.send(b"report", "b", 5000)
    net.run()
    assert [each.data for each in reports] == [b"report"]


def test_a_broadcast_is_charged_once_and_the_charge_expires_after_exactly_a_second():
    net = Net(capacity_bps=800)
    for _ in range(21):
        net.a.send(bytes(100))
        net.run()
    assert [each.received for each in net.got["b"]] == pytest.approx([0.1, 1.1, 2.1])
    assert len(net.got["c"]) == 3


def test_a_packet_that_goes_nowhere_is_charged_to_its_sender_only():
    net = Net(capacity_bps=800)
    net.places["b"] = (51, 0)
    net.a.send(bytes(100), "b")
    net.run()
    net.places["b"] = (1, 0)
    net.a.send(b"a", "b")
    net.c.send(b"c", "b")
    assert net.run() == {"b": [b"c"]}


def test_a_receivers_own_capacity_goes_to_the_earliest_sender():
    net = Net()
    net.b.radio = {"capacity_bps": 16}
    for client in (net.c, net.a):
        client.send(client.address.encode() * 2)
    assert net.run() == {"a": [b"cc"], "b": [b"cc"], "c": [b"aa"]}


def test_a_queue_holds_its_bound_and_nothing_overtakes():
    net = Net(capacity_bps=32, queue=2)
    for data in (b"111", b"too large", b"222", b"3", b"4"):
        net.a.send(data, "b")
    assert net.run(30) == {"b": [b"111", b"222", b"3"]}
    assert [each.received for each in net.got["b"]] == pytest.approx([0.1, 1.1, 1.1])


def test_beacons_follow_simulated_time_and_a_new_period():
    net, times = Net(), set()
    net.a.start_beacons()
    for step in range(40):
        if step == 25:
            net.a.start_beacons(0.5)
        net.run()
        times.add(round(net.b.neighbours["a"].time, 6))
    assert sorted(times) == [0.1, 1.1, 2.1, 2.6, 3.1, 3.6]
    net.a.stop_beacons()
    assert (net.run(20), net.c.neighbours, net.a.neighbours) == (
        {},
        {"a": (pytest.approx(3.6), 27.0)},
        {},
    )


def test_a_relayed_packet_has_no_rssi_and_makes_no_neighbour():
    net = Net(Link(lambda sender, receiver: (-50, 0, receiver.address == "c")))
    net.a.send(b"x")
    net.run()
    assert (net.got["b"][0].rssi, net.got["c"][0].rssi, net.c.neighbours) == (-50, None, {})


def test_the_link_model_can_be_a_plain_function():
    def last_only(clock, stations, packets):
        return [comms.Delivery(packet, packet.receivers[-1], -1.0) for packet in packets]

    net = Net(last_only)
    net.a.send(b"x")
    assert net.run() == {"c": [b"x"]}


def test_a_radio_without_a_position_or_a_client_stalls_nobody():
    net = Net()
    del net.places["c"]
    net.c.send(b"c")
    net.a.send(b"a")
    assert net.run() == {"b": [b"a"]}
    net.a.send(b"again", "b")
    net.b.close()
    assert net.run() == {"b": [b"a"]}
    Client(net.broker, "b").bind(len)
    with pytest.raises(InputError, match="closed"):
        net.b.send(b"x")


def test_a_reset_clears_everything_and_a_copy_continues_alike():
    net = Net(Link(lambda *_: (-84, 10), seed=5), capacity_bps=8e4, queue=9)

    def traffic(net):
        net.got["b"].clear()
        for _ in range(15):
            net.a.send(bytes(1000), "b")
            net.run()
        return list(net.got["b"])

    first = traffic(net)
    twin = copy.deepcopy(net.broker)
    assert 0 < len(first) < 15
    for broker in (twin, net.broker):
        for _ in range(10):
            broker.clients["a"].send(bytes(100), "c")
            broker.step()
    assert twin.clients["c"].neighbours == net.c.neighbours != {}
    net.broker.reset(seed=5)
    assert (net.b.neighbours, traffic(net)) == ({}, first)


def test_memory_is_flat():
    net = Net()
    net.b.bind(len, 1)
    used = []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(2000):
            net.a.send(bytes(100), "b", 1)
            net.broker.step()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[1] - used[0] < 2000


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda net: net.a.send(bytes(1501), "b"), "1501 bytes is over the limit of 1500"),
        (lambda net: net.a.send("text", "b"), "encode"),
        (lambda net: net.a.send(b"", "B"), "unknown address 'B'. Did you mean 'b'"),
        (lambda net: net.a.send(b"", "a"), "itself"),
        (lambda net: net.a.send(b"", "b", port=-1), "port"),
        (lambda net: net.a.bind(len), "already"),
        (lambda net: net.a.start_beacons(0), "period"),
        (lambda net: Client(net.broker, "a"), "taken"),
        (lambda net: Client(net.broker, BROADCAST), "other than"),
        (lambda net: Broker({}, dt=0), "dt"),
        (lambda net: (net.places.update(b=(math.nan, 0)), net.run()), "position of b"),
        (
            lambda net: (
                setattr(net.broker, "link", Link(lambda *_: -50)),
                net.a.send(b""),
                net.run(),
            ),
            "RF model",
        ),
    ],
)
def test_a_mistake_gets_a_clear_answer(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(Net())


class OwnLink:
    """A user's link model, which inherits nothing."""

    def __init__(self):
        self.seeds = []

    def __call__(self, clock, stations, packets):
        return []

    def reset(self, seed):
        self.seeds.append(seed)


class Proxy:
    def __init__(self, link):
        self.link = link

    def __call__(self, *arguments):
        return self.link(*arguments)

    def __getattr__(self, name):
        return getattr(self.link, name)


def test_a_users_link_is_reset_if_it_can_be_even_behind_a_proxy():
    link = OwnLink()
    Broker({}, link).reset(1)
    Broker({}, Proxy(link)).reset(2)
    Broker({}, Proxy(link.__call__)).reset(3)
    Broker({}, link.__call__).reset(4)
    assert link.seeds == [1, 2]
