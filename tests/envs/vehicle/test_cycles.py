from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.envs.vehicle import cycles
from fieldgym.envs.vehicle.cycles import read_cycle
from fieldgym.sim.streams import Streams
from fieldgym.train import evaluate

SAMPLES = Path(__file__).parents[3].parent / "shared/samples/vehicle"


def saved(tmp_path, text):
    (tmp_path / "cycle.csv").write_text(text)
    return tmp_path / "cycle.csv"


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample files")
@pytest.mark.parametrize(
    ("name", "seconds", "km", "top"),
    [
        ("udds.csv", 1369, 11.990, 91.25),
        ("uddscol.txt", 1369, 11.990, 91.25),
        ("hwfet.csv", 765, 16.507, 96.40),
        ("us06col.txt", 600, 12.888, 129.23),
        ("wltc_3b.csv", 1800, 23.266, 131.30),
    ],
)
def test_samples(name, seconds, km, top):
    cycle = read_cycle(SAMPLES / name)
    assert (cycle.duration, cycle.distance / 1e3, 3.6 * cycle.speeds.max()) == pytest.approx(
        (seconds, km, top), abs=6e-3
    )


@pytest.mark.parametrize(
    ("text", "speed", "grade"),
    [
        ('X.TXT\tA schedule\n"Test Time, secs Target Speed, mph"\t\n0\t0\n2\t10', 4.4704, 0),
        ("X.TXT\nTest Time, secs\tTarget Speed, mph\n0\t0\n2\t10", 4.4704, 0),
        ("cycSecs,cycMps,cycGrade,cycRoadType\n0,0,0,0\n2,10,0.02,0", 10, 0.02),
        ("t,speed_limit_mph,speed_accuracy_mps,speed_kmh\n0,30,1,0\n2,30,1,36", 10, 0),
        ("time_seconds,speed_meters_per_second\n5,0\n7,10", 10, 0),
        ("Time (ms);Speed (km/h);Grade (%)\n0;0;0\n2000;36;2,5", 10, 0.025),
        (
            "timestamp,cycle_sec,timestep,speed_mph\n"
            "2007-04-09 08:35:06,0,1,0\n2007-04-09 08:35:08,2,2,10",
            4.4704,
            0,
        ),
        ("timestamp,speed_mps\n2024-01-31T23:59:59Z,0\n2024-02-01T00:00:01Z,10", 10, 0),
        ("timestamp,speed_mps\n31/01/2024 23:59:59,0\n01/02/2024 00:00:01,10", 10, 0),
    ],
)
@pytest.mark.filterwarnings("ignore:.*did not use.*speed_limit")
def test_formats(tmp_path, text, speed, grade):
    cycle = read_cycle(saved(tmp_path, text))
    assert (cycle.duration, cycle.speeds[1], cycle.grades[1]) == pytest.approx((2, speed, grade))


def test_a_speed_unit_is_never_guessed(tmp_path):
    for text in ("time,speed\n0,0\n1,36\n", "0\t0\n1\t36\n"):
        with pytest.raises(InputError, match="does not say the unit of speed.*speed_unit"):
            read_cycle(saved(tmp_path, text))
        assert read_cycle(saved(tmp_path, text), "km/h").speeds[1] == pytest.approx(10)
    with pytest.raises(InputError, match="in mph, but speed_unit is 'm/s'"):
        read_cycle(saved(tmp_path, "time,mph\n0,0\n1,3\n"), "m/s")


def test_hours_between_trips_become_a_short_stop(tmp_path):
    cycle = read_cycle(saved(tmp_path, "t,mps\n0,0\n1,1\n2,2\n9000,3\n9001,3\n9002,2\n"))
    assert cycle.times.tolist() == [0, 1, 2, 5, 10, 14, 15, 16]
    assert cycle.speeds.tolist() == [0, 1, 2, 0, 0, 3, 3, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,mph\n0,0\n2,1\n1,2\n", "line 4: time runs backwards, from 2 to 1"),
        ("time,mph\n0,0\n", "at least two rows"),
        ("time,mph\n0,0\n1,-3\n", "line 3: the speed is -1.341"),
        ("time,mph,grade\n0,0,0\n1,3,4\n", "line 3: the grade is 4.*grade_percent"),
        ("time,rpm,load\n0,0,0\n1,3,4\n", "no column of speed"),
        ("timestamp,mph\n45000.50000,0\n45000.50001,3\n", "hardly seconds"),
        ("timestamp,mph\n01/02/2024 23:59:59,0\n02/02/2024 00:00:01,3\n", "day or the month first"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_cycle(saved(tmp_path, text))


def test_generated_schedules_are_long_with_stops_and_a_highway():
    ids, random = np.arange(300), Streams(np.zeros((300, 2), np.uint64))
    random.seed(ids, ids)
    tables, ends = np.zeros((300, 1000, 2)), np.zeros(300)
    cycles.generate(random.state, ids, 300.0, 33.0, 1.6, 0.03, tables, ends)
    speeds = tables[..., 0]
    assert ends.min() >= 300 and not speeds[ids, ends.astype(int)].any()
    assert speeds.max(axis=1).min() > 90 / 3.6 and np.abs(np.diff(speeds)).max() <= 1.6
    assert ((speeds[:, :-1] > 0) & (speeds[:, 1:] == 0)).sum(axis=1).min() >= 2


def test_the_tolerance_is_two_mph_after_a_second_of_shift(tmp_path):
    env = gym.make("fieldgym/EVDriveCycle-v0", cycle=saved(tmp_path, "t,mps\n0,0\n2,0\n12,10\n"))
    env.reset(seed=0)
    steps, ended = 0, False
    while not ended:
        _, _, ended, _, info = env.step([0.0])
        steps += 1
    assert info["failure_too_slow"] and steps == 20  # the first step after 2 + 1 + 0.894 s


def test_a_files_grade_costs_its_potential_energy(tmp_path):
    def consumption(grade):
        path = saved(tmp_path, f"t,mps,grade\n0,15,{grade}\n20,15,{grade}\n")
        result = evaluate("EVDriveCycle-v0", "scripted", 1, config={"cycle": path}).summary()
        assert result["success_rate"] == 1
        return result["metrics"]["battery_wh_per_km"]

    lift = 1660 * 9.81 * 0.05 / 3.6
    assert lift < consumption(0.05) - consumption(0) < lift / 0.88
