"""Speed logs and schedules, as they are really made."""

import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.envs.vehicle.cycles import read_cycle

pytestmark = pytest.mark.filterwarnings("error")

MPH = 0.44704


def cycle_of(tmp_path, lines, speed_unit=None):
    text = lines if isinstance(lines, str) else "\n".join(lines)
    (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    return read_cycle(tmp_path / "log.csv", speed_unit)


@pytest.mark.parametrize("jump", [-86_400, 86_400, -17])
def test_the_clock_stands_in_for_a_counter_that_jumps(tmp_path, jump):
    rows = [
        f"2020-01-15 09:30:{t:02},{t + jump * (t > 16)},1,{min(2 * t, 20, 80 - 2 * t)},2"
        for t in range(41)
    ]
    cycle = cycle_of(tmp_path, ["timestamp,cycle_sec,timestep,speed_mph,accel_meters_ps", *rows])
    assert (cycle.duration, cycle.distance) == pytest.approx((40, 600 * MPH))


def test_a_logger_that_restarts_writes_its_header_and_counts_from_zero(tmp_path):
    with pytest.warns(UserWarning, match="line 6: time starts again"):
        cycle = cycle_of(tmp_path, "t,mps\n0,0\n1,2\n2,0\nt,mps\n0,0\n1,3\n2,0")
    assert cycle.times.tolist() == [0, 1, 2, 3, 4, 5]
    with pytest.warns(UserWarning, match="time starts again"):
        cycle = cycle_of(tmp_path, "t,mps\n0,9\n1,9\n2,9\n0,0\n1,1")
    assert cycle.times.tolist() == [0, 1, 2, 12, 17, 18, 19]  # it brakes to a stop in between


def test_dates_may_have_a_column_of_their_own(tmp_path):
    rows = ["31.01.2024;17:00:00;0", "31.01.2024;17:00:01;1", "31.01.2024;17:00:02;0"]
    cycle = cycle_of(tmp_path, ["Date;Time;Speed (m/s)", *rows, "01.02.2024;08:00:00;0"])
    assert cycle.times.tolist() == [0, 1, 2, 3, 8, 9]


@pytest.mark.parametrize(
    "header", ["\t\t\nseconds\tmph\t\t", "X.TXT\tA schedule\nTest Time, secs Target Speed, mph"]
)
def test_ten_samples_to_a_row(tmp_path, header):
    speeds = np.minimum(0.3 * np.minimum(np.arange(241), np.arange(241)[::-1]), 24)
    rows = [
        "\t".join(f"{cell:g}" for cell in (t, *speeds[10 * t : 10 * t + 10])) for t in range(25)
    ]
    cycle = cycle_of(tmp_path, [header, *rows])
    assert cycle.times == pytest.approx(np.arange(241) / 10)
    assert cycle.distance == pytest.approx(384 * MPH)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("Test Time, secs Target Speed, km/h", 2), ("Time (min) Speed (km/h)", 120), ("time km/h", 2)],
)
def test_an_unsplit_header_gives_each_column_its_own_unit(tmp_path, header, seconds):
    cycle = cycle_of(tmp_path, [header, "0\t0", "2\t36"])
    assert (cycle.duration, cycle.speeds[1]) == pytest.approx((seconds, 10))


@pytest.mark.parametrize("separator", [" ", ","])
def test_epas_header_over_rows_with_another_separator(tmp_path, separator):
    rows = [f"{second}{separator}{5 * second}" for second in range(3)]
    cycle = cycle_of(tmp_path, ["Test Time, secs Target Speed, mph", *rows])
    assert cycle.speeds == pytest.approx([0, 5 * MPH, 10 * MPH])


def test_a_time_of_day_beside_the_elapsed_time(tmp_path):
    cycle = cycle_of(tmp_path, "Time,Elapsed time (ms),mps\n9:00:00,0,0\n9:00:01,1400,1")
    assert cycle.duration == pytest.approx(1.4)


def test_blocks_side_by_side(tmp_path):
    cycle = cycle_of(tmp_path, "time,mps,,time,mps\n0,0,,3,6\n1,2,,4,8\n2,4")
    assert (cycle.times.tolist(), cycle.speeds.tolist()) == ([0, 1, 2, 3, 4], [0, 2, 4, 6, 8])


@pytest.mark.parametrize(
    ("name", "cell", "grade"),
    [
        ("Incline (%)", "2.5", 0.025),
        ("grade (‰)", "25", 0.025),
        ("slope_permille", "25", 0.025),
        ("grade", "0.5%", 0.005),
        ("grade (%)", "0.5 %", 0.005),
        ("Gradient", "-5‰", -0.005),
        ("Inclination", "3°", 0.0524078),
        ("road_grade_rad", "0.1", 0.1003347),
    ],
)
def test_grades(tmp_path, name, cell, grade):
    cycle = cycle_of(tmp_path, f"t,mps,{name}\n0,0,0\n1,1,{cell}")
    assert cycle.grades == pytest.approx([0, grade])


def test_optional_columns_may_be_partly_blank(tmp_path):
    cycle = cycle_of(tmp_path, "cycSecs,cycMps,cycGrade,cycRoadType\n0,0,0,0\n1,1,,\n2,2,,")
    assert cycle.grades.tolist() == [0, 0, 0]
    with pytest.warns(UserWarning, match="line 2: 3 row.* have no grade"):
        cycle = cycle_of(tmp_path, "t,mps,grade\n0,1,\n1,1,0.01\n2,1,nan\n4,1,0.04\n5,1,")
    assert cycle.grades == pytest.approx([0, 0.01, 0.02, 0.04, 0])


def test_rows_without_a_speed_and_rows_written_twice(tmp_path):
    with pytest.warns(UserWarning, match="line 3: skipped 1 row"):
        cycle = cycle_of(tmp_path, "t,speed (knots)\n0,0\n1,\n2,36\n2,36\n3,0")
    assert cycle.times.tolist() == [0, 2, 3]
    assert cycle.speeds[1] == pytest.approx(18.52)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,mps\n0,1,5\n1,2,5\n2,3,5", "line 2: has 3 cells.*decimal commas"),
        ("t\tmps\n0\t10\t0.01\n1\t11\t0.02\n2\t12\t0.01", "line 2: has 3 cells"),
        ("t\tmps\n0\t1\t1\t1\n1\t2\n2\t3\t3\t3\n3\t4\t4\t4", "line 3: column 3 is empty"),
        ("t,rpm,mps\n0,900,\n1,950,", "its column of speed, 'mps', is empty"),
        ("0,1,0\n1,2,0", "no column of time among its unnamed columns"),
        ("t,mps\n0,0\n1,1\n1,2\n2,3", "line 4: time stands still"),
        ("t,mps,grade (%)\n0,0,0\n1,1,5‰", "grade in both % and ‰"),
        ("t,mps,grade\n0,0,0.02\n1,1,5%", "line 2: the grade 0.02 has no unit"),
    ],
)
def test_what_could_mean_two_things_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        cycle_of(tmp_path, text)
