"""Bags as a real robot's recorder leaves them."""

import shutil
import sqlite3
import warnings
from pathlib import Path

import numpy as np
import pytest
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from fieldgym.cli import run
from fieldgym.io.errors import InputError, InputWarning
from fieldgym.logs.bags import messages, reading
from fieldgym.logs.real import read_log
from fieldgym.sim import rotations

START = 1_700_000_000 * 10**9  # ns
TIMES = np.arange(400) / 20
DELAY = 30_000_000  # ns from a stamp to the recorder
RC_OUT = "mavros_msgs/msg/RCOut"
BAROMETER = "my_msgs/msg/Barometer"
STORE = get_typestore(Stores.ROS2_HUMBLE)
STORE.register(get_types_from_msg("std_msgs/Header header\nuint16[] channels", RC_OUT))
STORE.register(get_types_from_msg("int8 OK=1\nstd_msgs/Header header\nfloat32 cm", BAROMETER))

pytestmark = pytest.mark.filterwarnings("error::fieldgym.io.errors.InputWarning")


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dive(robot, frames=("odom", "base_link"), times=TIMES):
    """Each message's topic, time and content."""
    for t in times:
        time = START + round(t * 1e9)
        attitude = rotations.from_rpy((0.01 * t, -0.02, 0.1 * t))
        pose = np.array([t, 2 * t, -5, *attitude])
        odometry = messages.odometry(time, *frames, pose, np.array([0.1, 0.2, 0.3, 0, 0, 0]))
        yield "/odom", time, odometry
        imu = messages.imu(time, "imu", attitude, np.array([0, 0, 0.1]), np.array([0, 0, 9.8]))
        yield "/imu/data", time, imu
        names = [f"alpha/{name}" for name in reversed(robot.arm.joints)]
        joints = messages.joint_state(time, names, robot.ready[::-1] + t / 1000, np.empty(0))
        yield "/joint_states", time, joints
        pulses = np.array([1100, 1900, *[1500] * 6, 0, 0], np.uint16)
        yield "/mavros/rc/out", time, STORE.types[RC_OUT](imu.header, pulses)
        yield "/bar30", time, STORE.types[BAROMETER](imu.header, 500 + t)


def as_mcap(path, content, compression=CompressionType.ZSTD, **options):
    with open(path, "wb") as file:
        writer = McapWriter(file, compression=compression, **options)
        writer.start("ros2")
        channels = {}
        for topic, time, message in content:
            kind = message.__msgtype__
            if topic not in channels:
                definition = STORE.generate_msgdef(kind, ros_version=2)[0].encode()
                schema = writer.register_schema(kind, "ros2msg", definition)
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            payload = bytes(STORE.serialize_cdr(message, kind))
            writer.add_message(channels[topic], time + DELAY, payload, time)
        writer.finish()
    return Path(path)


def as_sqlite(path, content, mode=CompressionMode.NONE):
    writer = Writer(path, version=8)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for topic, time, message in content:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
            writer.write(connections[topic], time + DELAY, STORE.serialize_cdr(message, kind))
    return next(Path(path).glob("*.db3*"))


def read(path, robot, **table):
    return read_log(path, robot.changed({"log": table}) if table else robot).signals


KINDS = {
    "mcap zstd": lambda content: as_mcap("dive.mcap", content),
    "mcap lz4": lambda content: as_mcap("dive.mcap", content, CompressionType.LZ4),
    "mcap plain": lambda content: as_mcap("dive.mcap", content, CompressionType.NONE),
    "mcap unchunked": lambda content: as_mcap("dive.mcap", content, use_chunking=False),
    "sqlite3": lambda content: as_sqlite("dive", content),
    "packed messages": lambda content: as_sqlite("dive", content, CompressionMode.MESSAGE),
    "packed file": lambda content: as_sqlite("dive", content, CompressionMode.FILE),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_bag_gives_its_signals_and_when_cut_short_what_is_whole(kind, robot):
    file = KINDS[kind](dive(robot))
    depth = {"column": "/bar30.cm", "unit": "cm"}
    whole = read(file.parent, robot, columns={"depth": depth})
    assert whole["x"].times == pytest.approx(TIMES)
    expected = {
        "y": 2 * TIMES,
        "yaw": 0.1 * TIMES,
        "pitch": -0.02,
        "v": 0.2,
        "gyro_z": 0.1,  # the odometry's spin is all zeros
        "acc_z": 9.8,
        "depth": 5 + TIMES / 100,
        robot.arm.joints[0]: robot.ready[0] + TIMES / 1000,
        "thruster1": -1,
        "thruster2": 1,
        "thruster8": 0,
    }
    for name, values in expected.items():
        assert whole[name].values == pytest.approx(np.broadcast_to(values, 400), abs=1e-6)

    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2])
    with pytest.warns(InputWarning, match="is cut short or damaged. Its first .* are whole"):
        part = read(file, robot)["x"].values
    assert 100 < len(part) < 400
    assert part == pytest.approx(TIMES[: len(part)])
    assert file.read_bytes() == content[: len(content) // 2]


def test_a_split_bag_of_humble_without_its_description(robot):
    Path("dive").mkdir()
    for number, times in zip((2, 10), np.split(TIMES[:40], 2), strict=True):
        file = shutil.copy(as_sqlite(f"{number}", dive(robot, times=times)), f"dive/d_{number}.db3")
        with sqlite3.connect(file) as database:
            database.execute("DROP TABLE message_definitions")
    assert read("dive", robot)["thruster2"].times == pytest.approx(TIMES[:40])
    with pytest.raises(InputError, match="/bar30 is of the type my_msgs/msg/Barometer, whose"):
        read("dive", robot, columns={"depth": "/bar30.cm"})


def test_topics_are_chosen_in_the_robot_file(robot, capsys):
    content = list(dive(robot, times=TIMES[:20]))
    for topic, time, message in content[:]:
        if topic == "/odom":
            content += [("/qualisys", time, message), ("/volts", time, messages.number(15))]
            content += [(f"/motor{n}/cmd", time, messages.number(n / 10)) for n in range(8)]
    as_mcap("dive.mcap", content)
    with pytest.raises(InputError, match='both /odom and /qualisys .* odometry = "/odom"'):
        read("dive.mcap", robot)

    Path("mine.toml").write_text(
        'format = 1\nbase = "bluerov2"\n[log]\nignore = ["/mavros/rc/out"]\n'
        '[log.topics]\nmocap = "/qualisys"\nthrusters = "/motor*/cmd"\n'
    )
    with pytest.warns(InputWarning, match=r"did not use /volts\. "):
        assert run(["replay", "dive.mcap", "--robot", "mine.toml"]) == 0
    assert "mocap_yaw" in capsys.readouterr().out and Path("dive-replay.png").exists()

    topics = {"odometry": "", "mocap": "qualisys", "thrusters": "/motor*/cmd"}
    with warnings.catch_warnings(action="ignore"):
        signals = read("dive.mcap", robot, topics=topics)
    assert "x" not in signals
    assert signals["mocap_yaw"].values == pytest.approx(signals["yaw"].values)
    assert signals["thruster4"].values == pytest.approx(0.3)


def test_frames_with_z_down_are_turned(robot):
    as_mcap("down.mcap", dive(robot, ("odom_ned", "base_link_frd"), TIMES[:20]))
    signals = read("down.mcap", robot)
    values = [signals[name].values[0] for name in ("z", "pitch", "u", "v", "acc_z")]
    assert values == pytest.approx([5, 0.02, 0.1, -0.2, 9.8])
    as_mcap("mixed.mcap", dive(robot, ("odom_ned", "base_link"), TIMES[:20]))
    with pytest.raises(InputError, match="mixed.mcap: .* only one is named as having z down"):
        read("mixed.mcap", robot)


def test_stamps_of_another_clock_give_way_to_the_recorders(robot):
    content = list(dive(robot, times=TIMES[:20]))
    for topic, _, message in content:
        if topic == "/odom":
            message.header.stamp.sec -= 3600
    with pytest.warns(InputWarning, match="the stamps of /odom are 3.6e.03 s behind"):
        signals = read(as_mcap("dive.mcap", content), robot)
    assert signals["x"].times == pytest.approx(TIMES[:20] + DELAY / 1e9)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"topics": {"imu": "/imu/dat"}}, "Did you mean '/imu/data'"),
        ({"topics": {"imu": "/odom"}}, "/odom is a nav_msgs/msg/Odometry, and imu takes"),
        ({"topics": {"odom": "/odom"}}, "Did you mean 'odometry'"),
        ({"topics": {"imu": "", "odometry": ""}}, "has no Odometry or Imu topic"),
        ({"columns": {"depth": "/bar30.mm"}}, "unknown field 'mm'"),
        ({"columns": {"depth": "/bar30.header"}}, "not a number"),
    ],
)
def test_a_wrong_mapping_is_named(table, cause, robot):
    with pytest.raises(InputError, match=cause):
        read(as_mcap("dive.mcap", dive(robot, times=TIMES[:5])), robot, **table)


def test_what_is_no_bag_or_too_large_is_refused(robot, monkeypatch):
    Path("empty").mkdir()
    Path("text.mcap").write_text("t,roll\n0,0\n")
    Path("blank.db3").touch()
    Path("old.bag").write_text("#ROSBAG V2.0\n")
    with sqlite3.connect("other.db3") as database:
        database.execute("CREATE TABLE things (a)")
    causes = {
        "empty": "has no .mcap or .db3 file",
        "text.mcap": "neither an MCAP nor a sqlite3 file",
        "blank.db3": "before its first message",
        "old.bag": "rosbags-convert",
        "other.db3": "has no topics and messages",
        "gone.mcap": "no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read(name, robot)

    as_mcap("dive.mcap", dive(robot, times=TIMES[:20]))
    for limit in ("LARGEST_KEPT", "LARGEST_UNPACKED", "LARGEST"):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="the limit of"):
            patch.setattr(reading, limit, 1000)
            read("dive.mcap", robot)
