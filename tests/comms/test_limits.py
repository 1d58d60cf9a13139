import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym import InputError, comms

EXTREMES = st.sampled_from([5e-324, 1e-9, 1.0, 1e5, 1e30, -1e30])
RADIO = comms.Radio()


def changes(config):
    names = [leaf.name for leaf in config.leaves() if type(leaf.value) is float]
    return st.dictionaries(st.sampled_from(names), EXTREMES, max_size=2)


def acoustic(worlds=1, modems=2, width=2, dt=0.1, **modem):
    return comms.AcousticMailbox(comms.Arrays(worlds), comms.Modem(**modem), modems, width, dt)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: comms.Modem(bitrate_bps=1e-9), "bitrate_bps must be at least 1"),
        (lambda: acoustic(100, dt=1e-5, bitrate_bps=1e12, max_range_m=1e5), "lower bitrate_bps"),
        (lambda: acoustic(modems=10**6), "smaller team"),
        (lambda: acoustic(modems=0), "size of a team"),
        (lambda: acoustic(width=2.5), "width must be a whole number"),
        (lambda: acoustic(dt=1e308), "dt must be"),
        (lambda: comms.Arrays(10**12), "use fewer"),
        (lambda: comms.TileMaps(comms.Arrays(), 10**6), "fewer tiles"),
        (lambda: comms.BatchLink(comms.Arrays(10**4), [RADIO] * 4, 1e-5), "raise dt"),
        (lambda: comms.BatchLink(comms.Arrays(), [RADIO] * 10**5, 0.1), "fewer radios"),
        (lambda: comms.LogNormal().batch([RADIO] * 10**5, np.zeros((1, 10**5, 2))), "fewer radios"),
        (lambda: comms.Mailbox(comms.Arrays(), [], 2, 0.1), "size of a team"),
        (lambda: comms.Mailbox(comms.Arrays(), [RADIO], 10**12, 0.1, size=8), "smaller width"),
        (
            lambda: comms.Mailbox(comms.Arrays(1000), [comms.Radio(queue=10**5)] * 4, 8, 0.1),
            "lower the radios' queue",
        ),
        (lambda: comms.delivery_rate(-60, -1, 100, RADIO), "variance"),
    ],
)
def test_an_absurd_size_gets_a_message(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


@settings(derandomize=True, deadline=None, max_examples=150)
@given(changes(comms.Modem()))
def test_any_modem_is_refused_or_works(changed):
    try:
        modem = comms.Modem().merged(changed)
    except InputError:
        return
    mailbox = comms.AcousticMailbox(comms.Arrays(), modem, 2, 2, 0.1)
    for _ in range(3):
        mailbox.exchange(0.5, [True, False], [[0, 0], [10, 0]])
    assert not np.isnan(mailbox.rssi).any()
    assert 0 <= modem.delivery_rate(10, 8) <= 1


@settings(derandomize=True, deadline=None, max_examples=150)
@given(changes(RADIO), changes(comms.PathLoss()))
def test_any_radio_is_refused_or_works(radio_changes, path_changes):
    try:
        radios = [RADIO.merged(radio_changes)] * 2
        rf = comms.LogNormal(comms.PathLoss().merged(path_changes))
    except InputError:
        return
    signal = rf.batch(radios, [[[0, 0], [10, 0]]])
    mailbox = comms.Mailbox(comms.Arrays(), radios, 2, 0.1)
    mailbox.exchange(0.5, True, signal)
    assert not np.isnan(mailbox.rssi).any()
    share = comms.delivery_rate(signal.mean[0, 0, 1], signal.variance[0, 0, 1], 8, radios[0])
    assert 0 <= share <= 1
