"""Reading a robot's log: names, units, axes, gaps and mistakes."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fieldgym import InputError
from fieldgym.io.errors import InputWarning
from fieldgym.logs.real import read_log

pytestmark = [
    pytest.mark.filterwarnings("error::fieldgym.io.errors.InputWarning"),
    pytest.mark.filterwarnings("ignore:.*(has neither readings|has no readings of)"),
]

TIMES = np.array([0, 0.1, 0.25, 0.3])
DEGREE = math.pi / 180


@pytest.fixture(scope="module")
def read(robot, save, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.csv"

    def read(columns, /, **table):
        save(path, {"t": TIMES, "depth": 2.0} | columns)
        return read_log(path, robot.changed({"log": table}) if table else robot).signals

    return read


@pytest.mark.parametrize(
    ("header", "reading", "quantity", "value"),
    [
        ("Roll (deg)", 30, "roll", 30 * DEGREE),
        ("pitch [°]", -30, "pitch", -30 * DEGREE),
        ("imuYaw_rad", 2, "yaw", 2),
        ("angular_velocity.y", 0.5, "gyro_y", 0.5),
        ("yaw rate (deg/s)", 90, "gyro_z", math.pi / 2),
        ("acc_z (g)", 1, "acc_z", 9.80665),
        ("Accel X (m/s²)", 2, "acc_x", 2),
        ("dvl_vx_mm_s", 250, "u", 0.25),
        ("w (m/s)", 0.2, "w", 0.2),
        ("pos_x_cm", 150, "x", 1.5),
        ("AXIS_E position (deg)", 180, "axis_e", math.pi),
        ("joint2", 1.5, "axis_d", 1.5),
        ("axis_a (mm)", 5, "axis_a", 0.005),
        ("thruster1", -0.5, "thruster1", -0.5),
        ("Thruster 2 (µs)", 1700, "thruster2", 0.5),
        ("pwm3", 1300, "thruster3", -0.5),
        ("pwm3", 0, "thruster3", 0),  # switched off
        ("motor_8 (%)", 25, "thruster8", 0.25),
        ("thruster_0", 1, "thruster1", 1),
        ("thruster4 (N)", 16.59, "thruster4", 0.5),  # a point of the curve
        ("thrust_5", -30.4, "thruster5", -1),
    ],
)
def test_a_column_is_known_by_its_name_and_unit(read, header, reading, quantity, value):
    signals = read({header: reading})
    assert set(signals) == {"depth", quantity}
    assert signals[quantity].values == pytest.approx([value] * 4)


def test_the_robots_file_maps_the_rest(read):
    signals = read(
        {"stamp_ms": 2000 * TIMES, "tilt": 10, "roll": 0.2, "base": 90, "left": 1700, "volts": 15},
        time="stamp_ms",
        ignore=["volts", "t"],
        angles="deg",
        columns={
            "pitch": "tilt",
            "axis_e": {"column": "base", "scale": -1, "offset": 3.07},
            "roll": {"unit": "rad"},
            "thruster2": {"column": "left", "scale": -1},
        },
    )
    values = {name: signal.values[0] for name, signal in signals.items()}
    assert values == pytest.approx(
        {
            "depth": 2,
            "pitch": 10 * DEGREE,
            "roll": 0.2,
            "axis_e": 3.07 - math.pi / 2,
            "thruster2": -0.5,
        }
    )
    assert signals["roll"].times == pytest.approx(2 * TIMES)


def test_newtons_are_what_was_asked_of_a_thruster_whatever_it_gives(robot, save, tmp_path):
    weak = robot.changed({"thrusters.scale": 0.5})
    path = save(tmp_path / "log.csv", {"t": TIMES, "depth": 2, "thruster1 (N)": 16.59})
    command = read_log(path, weak).signals["thruster1"].values[0]
    assert weak.thrust_curve.thrust(command) == pytest.approx(16.59 / 2)


@given(st.tuples(st.floats(-3, 3), st.floats(-1.4, 1.4), st.floats(-3, 3)))
def test_a_quaternion_becomes_roll_pitch_and_yaw(read, angles):
    parts = Rotation.from_euler("xyz", angles).as_quat()
    signals = read({f"orientation.{axis}": part for axis, part in zip("xyzw", parts, strict=True)})
    found = [signals[name].values[0] for name in ("roll", "pitch", "yaw")]
    assert found == pytest.approx(angles, abs=1e-6)


def test_axes_with_z_down_are_turned_over(read):
    turn = Rotation.from_euler("xyz", (0.1, 0.2, 0.3)).as_quat()
    columns = {"gyro_x": 1, "gyro_y": 1, "acc_z": -9.8, "w": 0.2, "z": 5}
    columns |= dict(zip(("qx", "qy", "qz", "qw"), turn, strict=True))
    values = {name: signal.values[0] for name, signal in read(columns, axes="frd").items()}
    angles = {"roll": 0.1, "pitch": -0.2, "yaw": -0.3}
    assert values == pytest.approx(
        {"gyro_x": 1, "gyro_y": -1, "acc_z": 9.8, "w": -0.2, "z": -5, "depth": 2} | angles
    )
    with pytest.warns(InputWarning, match="z pointed down"):
        read(columns)


def test_each_signal_keeps_its_own_times_and_a_heading_its_turns(read):
    signals = read({"t": TIMES + 1.7e3, "yaw": [3.1, np.nan, -3.1, np.nan], "u": np.nan})
    assert signals["yaw"].times == pytest.approx([0, 0.25])
    assert signals["yaw"].values == pytest.approx([3.1, 2 * math.pi - 3.1])
    assert "u" not in signals


def test_a_spreadsheets_file_reads_like_a_clean_one(robot, tmp_path):
    path = tmp_path / "sheet.csv"
    rows = ["Dive 7;;", "Time;Roll;T1", "ms;;", "0;1,5°;50%", ";;", "100;N/A;", "200;3°;-25%"]
    path.write_text("\r\n".join(rows), encoding="utf-8-sig")
    signals = read_log(path, robot).signals
    assert signals["roll"].times == pytest.approx([0, 0.2])
    assert signals["roll"].values == pytest.approx([1.5 * DEGREE, 3 * DEGREE])
    assert signals["thruster1"].values == pytest.approx([0.5, -0.25])


@pytest.mark.parametrize(
    ("columns", "table", "remark"),
    [
        ({"heading": 90}, {}, "did not use.*'heading'"),
        ({"thruster1": 0.5, "thruster9": 0.5}, {}, "did not use.*'thruster9'"),
        ({"thruster1": 0.5}, {}, "no readings of thruster2, .* are off"),
        ({}, {}, "neither readings of the arm"),
        ({"axis_d": -0.5}, {}, "'axis_d' runs from -0.5.*stops at its limit"),
        ({"t": [0, 0.1, 0.2, 9], "axis_d": 1}, {}, "gap of 8.8 s"),
        ({"t": [0, np.nan, 0.2, 0.3]}, {}, "line 3: left out 1 row"),
        ({}, {"columns": {"roll": "imu_r"}}, "no column 'imu_r'"),
    ],
)
def test_what_is_left_out_or_filled_in_is_named(read, columns, table, remark):
    with pytest.warns(InputWarning) as caught:
        read(columns, **table)
    assert any(re.search(remark, str(each.message)) for each in caught)


@pytest.mark.parametrize(
    ("columns", "table", "complaint"),
    [
        ({"roll": 12}, {}, r"log.csv: column 'roll' reaches 12.*'roll \(deg\)'"),
        ({"axis_e": 175}, {}, r"'axis_e \(deg\)'"),
        ({"axis_a": 5}, {}, r"'axis_a \(mm\)'"),
        ({"thruster1": 40}, {}, "neither a command.*nor a pulse width"),
        ({"thruster1 (us)": 0.5}, {}, "cannot be in the unit 'us'"),
        ({"imu_roll": 0, "att_roll": 0}, {}, "both 'imu_roll' and 'att_roll' may be roll"),
        ({"qx": 0, "qy": 0, "qz": 1}, {}, "not all four"),
        ({"qx": 2, "qy": 0, "qz": 1, "qw": 0}, {}, "length of 1"),
        ({"depth": np.nan, "axis_d": 1}, {}, "no readings of the vehicle's motion"),
        ({"depth": np.inf}, {}, "line 2: column 'depth'"),
        ({"t": [0, 0.2, 0.1, 0.3]}, {}, "line 4: time runs backwards"),
        ({"t": [0, 50, 100, 150]}, {}, "50 s apart.*time_ms"),
        ({"t": [0, 1, 2, 8000]}, {}, "over the limit of 7,200 s"),
        ({"t": TIMES / 10}, {}, "too short"),
        ({}, {"time": "clock"}, "needs a column 'clock'"),
        ({}, {"columns": {"rol": "a"}}, "Did you mean 'roll'"),
        ({"roll": 0}, {"columns": {"roll": {"unit": "m"}}}, "unknown unit 'm'"),
        ({"tilt (gon)": 0}, {"columns": {"roll": "tilt (gon)"}}, "unknown unit 'gon'"),
        ({}, {"columns": {"roll": 3}}, r"in \[log\].*must be text"),
        ({}, {"density": 1.025}, "density must be at least 500"),
        ({}, {"axis": "frd"}, "Did you mean 'axes'"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(read, columns, table, complaint):
    with pytest.raises(InputError, match=complaint):
        read(columns, **table)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0,1\n1,2\n", "needs a header"),
        ("roll,pitch\n0,0\n0,0\n", "needs a column of times"),
        ("t,roll\n0,0\n", "at least two rows"),
        ("t,roll\n0,0\n1,0\n2,0\n3,0\n0,0\n1,0\n", "line 6: its time starts again"),
    ],
)
def test_a_table_that_is_no_log_is_refused(robot, tmp_path, text, complaint):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_log(tmp_path / "log.csv", robot)
