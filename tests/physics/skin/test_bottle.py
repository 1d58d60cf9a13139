import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym.io.errors import InputError
from fieldgym.physics.skin import SkinContact, from_bottle, to_bottle

LINE = (
    "((1 4 6 4) (0.1 0.0 0.0) (0.0 0.0 -4.0) (0.0 0.0 0.0) (0.0 0.0 0.0) (0.0 0.0 1.0) "
    "(99 102) 20.0)"
)

floats = st.floats(allow_nan=False, allow_infinity=False)
ids = st.integers(0, 2**31 - 1)
contacts = st.builds(
    SkinContact,
    *[ids] * 4,
    *[st.tuples(floats, floats, floats)] * 5,
    st.lists(ids).map(tuple),
    floats,
)


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.lists(contacts, max_size=3))
def test_any_list_round_trips(message):
    assert from_bottle(to_bottle(message) + "\r\n") == message


def test_whole_floats_are_written_as_floats_and_nothing_as_an_empty_line():
    zero = (0, 0, 0)
    assert (
        to_bottle(
            [SkinContact(1, 4, 6, 4, (0.1, 0, 0), (0, 0, -4), zero, zero, (0, 0, 1), (99, 102), 20)]
        )
        == LINE
    )
    assert to_bottle([]) == ""


def test_yarps_own_digits_are_read():
    assert from_bottle(LINE.replace("0.1", "0.100000000000000005551")) == from_bottle(LINE)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"({LINE})", "no parentheses around the whole list"),
        (f"{LINE} {LINE[:-1]}", "contact 2, from character"),
        (LINE.replace(" -4.0", ""), "force must be 3"),
        (LINE.replace("102", "1.5"), "whole numbers"),
        (LINE.replace("6 4", "6"), "contactId bodyPart"),
    ],
)
def test_malformed_text_is_named(line, message):
    with pytest.raises(InputError, match=message):
        from_bottle(line)
