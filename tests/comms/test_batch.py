import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym import InputError, comms

COUNT, STEPS = 4, 40


def script(seed, spread, chance):
    random = np.random.default_rng(seed)
    places = random.uniform(0, spread, (COUNT, 3)) + random.normal(
        0, 0.5, (STEPS, COUNT, 3)
    ).cumsum(axis=0)
    return places, random.random((STEPS, COUNT)) < chance


def by_packets(link, radios, places, sending):
    """Every delivery as (step, receiver, sender, step of sending), with its strength."""
    now, got = {}, {}
    broker = comms.Broker(now, link)
    clients = [comms.Client(broker, str(number), radio) for number, radio in enumerate(radios)]
    for number, client in enumerate(clients):
        client.bind(
            lambda d, b=number: got.update(
                {(broker.clock.tick - 1, b, int(d.source)): (d.data[0], d.rssi)}
            )
        )
    for step in range(STEPS):
        now.update({str(number): place for number, place in enumerate(places[step])})
        for number in np.flatnonzero(sending[step]):
            clients[number].send(bytes([step] * 32))
        broker.step()
    return got


def by_arrays(mailbox, medium, sending):
    """The same for the second of two worlds."""
    got = {}
    for step in range(STEPS):
        mailbox.exchange(step, [~sending[step], sending[step]], medium(step))
        for b, a in np.argwhere(mailbox.arrived[1]).tolist():
            got[step, b, a] = (mailbox.messages[1, b, a, 0], pytest.approx(mailbox.rssi[1, b, a]))
            assert mailbox.age[1, b, a] == pytest.approx(
                0.1 * (step - mailbox.messages[1, b, a, 0])
            )
    return got


@given(st.integers(1, 10**6), st.sampled_from([0, 3]))
def test_the_batch_and_the_packet_api_deliver_the_very_same_packets(seed, queue):
    # One sender queues, since the order in which several queues drain is the packet API's own.
    radios = [
        comms.Radio(capacity_bps=1600, queue=queue * (number == 0), extra_loss=0.1)
        for number in range(COUNT)
    ]
    rf, (places, sending) = comms.LogNormal(comms.PathLoss(max_range_m=0)), script(seed, 900, 0.9)
    mailbox = comms.Mailbox(comms.Arrays(2, seed - 1), radios, 1, 0.1, size=32)
    got = by_arrays(mailbox, lambda step: rf.batch(radios, [places[step]] * 2), sending)
    assert got and got == by_packets(comms.Link(rf, seed), radios, places, sending)


@given(st.integers(1, 10**6), st.booleans(), st.sampled_from([1000, 9000]))
def test_so_do_the_acoustic_ones(seed, half_duplex, bitrate):
    modem = comms.Modem(half_duplex=half_duplex, bitrate_bps=bitrate, max_range_m=500)
    places, sending = script(seed, 450, 0.3)
    mailbox = comms.AcousticMailbox(comms.Arrays(2, seed - 1), modem, COUNT, 1, 0.1, size=32)
    got = by_arrays(mailbox, lambda step: places[step], sending)
    assert got and got == by_packets(
        comms.AcousticLink(modem, seed), [None] * COUNT, places, sending
    )


def test_a_modem_takes_a_message_only_when_it_is_ready():
    mailbox = comms.AcousticMailbox(comms.Arrays(), comms.Modem(bitrate_bps=100), 2, 1, 0.1)
    offered, heard = [], []
    for step in range(30):
        offered += [step] * int(mailbox.ready[0, 0])
        mailbox.exchange(step, [True, False], [[0, 0], [20, 0]])
        heard += mailbox.messages[0, 1, 0, :1][mailbox.arrived[0, 1, :1]].tolist()
    assert heard == offered[: len(heard)] and heard[:6] == [0, 3, 6, 9, 12, 16]
    assert all(sender == 0 and outer >= inner for sender, _, outer, inner in mailbox.wavefronts(0))
    assert mailbox.wavefronts(0)


def test_transmit_follows_its_addresses_and_a_reset_clears_one_world():
    worlds = comms.Arrays(2)
    link = comms.BatchLink(worlds, [comms.Radio(capacity_bps=80)] * 3, 0.1)
    addressed = np.array([[1, 1, 0], [0, 0, 0], [1, 0, 0]], bool)
    arrived = link.transmit(addressed, 10, comms.Signal(0.0)) == 0
    np.testing.assert_array_equal(arrived, [addressed & ~np.eye(3, dtype=bool)] * 2)
    worlds.reset([1])
    assert (link.transmit(addressed, 10, comms.Signal(0.0)) == 0).sum(axis=(1, 2)).tolist() == [
        0,
        2,
    ]
    with pytest.raises(InputError, match=r"addressed must be numbers of shape \(2, 3, 3\)"):
        link.transmit(np.ones((2, 3)), 10, comms.Signal(0.0))
    with pytest.raises(InputError, match="over the limit"):
        comms.Mailbox(worlds, link.radios, 376, 0.1)


PLACES = [[0, 0], [30, 0], [0, 45]]


def radio_traffic(first, tuned=None):
    """(steps, worlds, receiver, sender) of power, where world 1 may be tuned to other settings."""
    radio, path_loss = first
    worlds = comms.Arrays(2)
    rf = comms.BatchRF(worlds, comms.LogNormal(path_loss), [radio] * 3)
    mailbox = comms.Mailbox(worlds, [radio] * 3, 4, 0.1)
    if tuned:
        radio, path_loss = tuned
        rf.tune(1, path_loss, [radio] * 3)
        mailbox.tune(1, [radio] * 3)
    rows = []
    for _ in range(30):
        mailbox.exchange(1.0, True, rf.signal([PLACES] * 2))
        rows.append(np.where(mailbox.arrived, mailbox.rssi, -np.inf))
    return np.array(rows)


def acoustic_traffic(first, tuned=None):
    mailbox = comms.AcousticMailbox(comms.Arrays(2), first, 2, 4, 0.1)
    if tuned:
        mailbox.tune(1, tuned)
    rows = []
    for _ in range(30):
        mailbox.exchange(1.0, True, PLACES[:2])
        rows.append(np.where(mailbox.arrived, mailbox.rssi, -np.inf))
    return np.array(rows)


@pytest.mark.parametrize(
    ("traffic", "first", "other"),
    [
        (
            radio_traffic,
            (comms.Radio(), comms.PathLoss()),
            (
                comms.Radio(capacity_bps=900, tx_power_dbm=9, antenna_gain_dbi=2, extra_loss=0.3),
                comms.PathLoss(exponent=2, fading_var_db2=4, scaling_factor=3),
            ),
        ),
        (
            acoustic_traffic,
            comms.Modem(),
            comms.Modem(source_power_w=1, frequency_khz=40, half_duplex=False, extra_loss=0.3),
        ),
    ],
)
def test_a_tuned_world_is_one_built_with_those_settings(traffic, first, other):
    mixed = traffic(first, tuned=other)
    untuned = traffic(first)
    np.testing.assert_array_equal(mixed[:, 0], untuned[:, 0])
    np.testing.assert_array_equal(mixed[:, 1], traffic(other)[:, 1])
    assert not np.array_equal(mixed[:, 1], untuned[:, 1])


def test_tuning_lasts_until_a_reset():
    worlds = comms.Arrays(2)
    radios = [comms.Radio()] * 3
    model = comms.LogNormal()
    rf = comms.BatchRF(worlds, model, radios)
    rf.tune([0, 1], comms.PathLoss(l0_db=47), radios)
    worlds.reset(0)
    usual = model.batch(radios, [PLACES]).mean[0]
    np.testing.assert_allclose(rf.signal([PLACES] * 2).mean, [usual, usual - 7])


def test_what_sizes_an_array_cannot_be_tuned():
    worlds = comms.Arrays(2)
    mailbox = comms.Mailbox(worlds, [comms.Radio()] * 2, 4, 0.1)
    with pytest.raises(InputError, match="queue sizes the mailbox"):
        mailbox.tune(0, [comms.Radio(queue=3)] * 2)
    with pytest.raises(InputError, match="each of the 2 radios, got 1"):
        mailbox.tune(0, [comms.Radio()])
    with pytest.raises(InputError, match="bitrate_bps"):
        comms.AcousticMailbox(worlds, comms.Modem(), 2, 4, 0.1).tune(0, comms.Modem(bitrate_bps=9))
