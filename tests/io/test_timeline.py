"""Times as loggers and spreadsheets write them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.io.tables import read_table
from fieldgym.io.tables.timeline import read_timeline

pytestmark = pytest.mark.filterwarnings("error")


def timeline_of(folder, cells, name="time"):
    rows = [f"{cell};1" for cell in cells]
    (folder / "log.csv").write_text("\n".join([f"{name};value", *rows]), encoding="utf-8")
    return read_timeline(read_table(folder / "log.csv"), [0])


@pytest.mark.parametrize(
    ("first", "second", "seconds"),
    [
        ("23:59:59", "00:00:01", 2),
        ("23:50:00", "06:00:00", 22_200),
        ("12:59:59", "1:00:01", 2),
        ("11:59:59 AM", "12:00:01 PM", 2),
        ("11:59:59 p.m.", "12:00:01 a.m.", 2),
        ("9:59:59,5", "10:00:01,75", 2.25),
        ("13:05:59:500", "13:06:01:250", 1.75),
        ("13.05.59", "13.06.01", 2),
        ("59:59.5", "00:00.5", 1),
        ("1/31/2024 11:59:59 PM", "2/1/2024 12:00:01 AM", 2),
        ("31.01.24, 23:59:59", "01.02.24, 00:00:01", 2),
        ("31-Jan-2024 23:59:59.000", "01-Feb-2024 00:00:01.000", 2),
        ("Jan 31, 2024 11:59:59 PM", "Feb 1, 2024 12:00:01 AM", 2),
        ("Wed Jan 31 23:59:59 GMT+01:00 2024", "Thu Feb 01 00:00:01 GMT+01:00 2024", 2),
        ("2024-10-27T02:59:59+02:00", "2024-10-27T02:00:01+01:00", 2),
        ("20240131T235959Z", "20240201T000001Z", 2),
        ("2024/01/31 23:59:59 UTC", "2024/02/01 00:00:01 UTC", 2),
        ("1706706359000", "1706706361500", 2.5),
        ("1706706359000000000", "1706706361000000000", 2),
        ("45322.5458217593", "45322.5458449074", 2),
        ("0.5458217593", "0.5458333333", 1),
    ],
)
def test_forms_of_a_time(tmp_path, first, second, seconds):
    assert timeline_of(tmp_path, [first, second]).seconds == pytest.approx([0, seconds], abs=1e-6)


@pytest.mark.parametrize(
    ("cells", "name", "step"),
    [
        ([15, 16, -86383, -86382], "time", 1),
        ([86398, 86399, 0, 1], "time", 1),
        ([604798, 604799, 0, 1], "time", 1),
        ([65400, 65500, 64, 164], "time_ms", 0.1),
        ([130558, 130559, 130600, 130601], "time", 1),
        (["02:59:58", "02:59:59", "02:00:00", "02:00:01"], "time", 1),
        (["0:58", "0:59", "1:00", "1:01"], "time (mm:ss)", 1),
        (["0:58", "0:59", "1:00", "1:01"], "time (hh:mm)", 60),
        (["9:00:00", *["9:00:01"] * 4, *["9:00:02"] * 4, "9:00:03"], "time", 0.25),
        ([0, 0, 1, 1, 2, 2], "time", 0.5),
        (["1/31/2024 9:05"] * 7 + ["1/31/2024 9:06"] * 60 + ["1/31/2024 9:07"] * 3, "time", 1),
    ],
)
def test_a_steady_log_comes_out_steady(tmp_path, cells, name, step):
    timeline = timeline_of(tmp_path, cells, name)
    assert timeline.seconds == pytest.approx(step * np.arange(len(cells)))
    assert not timeline.restarts


def test_a_counter_that_starts_again(tmp_path):
    timeline = timeline_of(tmp_path, [0, 1, 2, 3, 0, 1])
    assert (timeline.seconds.tolist(), timeline.restarts) == ([0, 1, 2, 3, 4, 5], [4])


def test_two_parts_without_a_name_are_minutes_and_seconds_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="minutes and seconds"):
        assert timeline_of(tmp_path, ["0:59", "1:00"]).seconds.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([10, 11, 12, 1, 14], "line 5: time runs backwards, from 12 to 1"),
        ([0, 1, 2, 3, 2, 3], "line 6: time runs backwards"),
        (["9:00:05", "9:00:06", "9:00:01"], "line 4: time runs backwards"),
        (["9:00:05", "noon"], "line 3: cannot read the time 'noon'"),
        (["2024-01-31 9:00:05", "2024-13-31 9:00:06"], "line 3: cannot read the date"),
        (["9:05", "9:05", "9:06"], "minutes and seconds, or hours and minutes"),
    ],
)
def test_refusals(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        timeline_of(tmp_path, cells)


@given(st.integers(86_380, 86_399), st.lists(st.integers(1, 30), min_size=1, max_size=20))
def test_uneven_steps_survive_midnight(tmp_path_factory, start, steps):
    seconds = np.cumsum([0, *steps])
    cells = [f"{t // 3600 % 24}:{t // 60 % 60:02}:{t % 60:02}" for t in start + seconds]
    assert timeline_of(tmp_path_factory.mktemp("log"), cells).seconds.tolist() == seconds.tolist()
