import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym.cli import _options as options
from fieldgym.envs.core.registry import lookup

NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-1000, 1000)


@pytest.mark.parametrize("text", ["0,0.3", "(0, 0.3)", "[0,0.3]", " 0 , 3e-1 "])
def test_a_range_and_a_pair_are_written_in_any_of_three_ways(text):
    settings = [f"latency={text}", f"sea.speed={text}"]
    config = options.task_config(lookup("PlugInsert-v0"), "standard", None, settings)
    assert config.ranges() == {"latency": (0, 0.3)} and config.sea.speed == (0, 0.3)


@given(NUMBERS, NUMBERS, NUMBERS)
def test_numbers_are_read_as_python_prints_them(low, high, other):
    assert options.parse_value(f"{low},{high}") == [low, high]
    assert options.parse_list(f"{(low, high)}, {other},{[low, high]}") == [
        [low, high],
        other,
        [low, high],
    ]


def test_other_values_are_toml_or_text():
    listed = """a.csv,"b,c",True,false,2026-01-02,['d', 'e'],{x = 1, y = 2},o'clock"""
    expected = ["a.csv", "b,c", True, False, "2026-01-02", ["d", "e"], {"x": 1, "y": 2}, "o'clock"]
    assert options.parse_list(listed) == expected
    assert options.parse_value("0,05") == "0,05"  # a decimal comma, which the setting refuses


@pytest.mark.parametrize(
    "name", ["bluerov2", "my robot.toml", r"C:\rov\a.toml", "7", "true", "1,2"]
)
def test_the_name_of_a_robot_stays_text(name):
    texts = options.with_robot(["latency=0.1"], name, name)
    assert options.assignments(texts) == {"latency": 0.1, "robot": name, "connector": name}


@pytest.mark.parametrize(
    ("text", "is_ambiguous"), [("1,5", True), ("[1,5]", False), ("1, 5", False), ("1,5.5", False)]
)
def test_what_may_be_a_decimal_comma_is_shown_to_be_a_range(recwarn, text, is_ambiguous):
    config = options.task_config(lookup("PlugInsert-v0"), "standard", None, [f"time_limit={text}"])
    assert config.ranges()["time_limit"].low == 1
    remarks = [each for each in recwarn if "a range from 1 to 5. Write 1.5" in str(each.message)]
    assert len(remarks) == is_ambiguous
