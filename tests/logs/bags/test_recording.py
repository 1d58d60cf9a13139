"""`eval --record`, read back with the `mcap` packages, which share no code with the writer."""

import collections
import json
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from scipy.spatial.transform import RigidTransform, Rotation

from fieldgym.cli import run
from fieldgym.envs.core.registry import entries
from fieldgym.logs.bags import recording
from fieldgym.logs.real import read_logs
from fieldgym.robots.subsea import load_robot

SUBSEA = [entry.name for entry in entries() if entry.name.startswith("Plug")]
ONE = ["--episodes", "1", "--threads", "1"]


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, topics=None):
    """The type of each topic, and its messages."""
    with open(path, "rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        summary = reader.get_summary()
        kinds = {c.topic: summary.schemas[c.schema_id].name for c in summary.channels.values()}
        messages = collections.defaultdict(list)
        for _, channel, _, message in reader.iter_decoded_messages(topics):
            messages[channel.topic].append(message)
    return kinds, messages


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def rigid(position, attitude):
    return RigidTransform.from_components(
        xyz(position), Rotation.from_quat([*xyz(attitude), attitude.w])
    )


def pose_of(odometry):
    return rigid(odometry.pose.pose.position, odometry.pose.pose.orientation)


def in_map(tree, frame):
    if frame == "map":
        return RigidTransform.identity()
    (link,) = [each for each in tree.transforms if each.child_frame_id == frame]
    own = rigid(link.transform.translation, link.transform.rotation)
    return in_map(tree, link.header.frame_id) * own


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def test_an_insertion_keeps_to_ros_conventions(capsys):
    line = ["eval", "PlugInsert-v1", "--policy", "scripted", "--difficulty", "easy", *ONE]
    assert run([*line, "--json", "--record", "run.mcap"]) == 0
    summary = json.loads(capsys.readouterr().out)
    kinds, topics = read("run.mcap")
    assert [path.name for path in Path().iterdir()] == ["run.mcap"]
    expected = {
        "/tf": "tf2_msgs/msg/TFMessage",
        "/joint_states": "sensor_msgs/msg/JointState",
        "/model/rov/odometry": "nav_msgs/msg/Odometry",
        "/model/rov/imu": "sensor_msgs/msg/Imu",
        "/model/rov/wrench": "geometry_msgs/msg/WrenchStamped",
        "/model/rov/joint/thruster8_joint/cmd_thrust": "std_msgs/msg/Float64",
        "/plug/appliedForce": "geometry_msgs/msg/Vector3Stamped",
    }
    assert kinds.items() >= expected.items()
    assert json.loads(topics["/fieldgym/episode"][0].data)["outcome"] == "success"

    truth = topics["/model/rov/ground_truth"]
    assert seconds(truth[-1]) - seconds(truth[0]) == pytest.approx(summary["metrics"]["seconds"])
    poses = RigidTransform.concatenate([pose_of(each) for each in truth])
    in_body = np.array([xyz(each.twist.twist.linear) for each in truth])
    travelled = poses.rotation[1:].apply(in_body[1:]).sum(axis=0) * 0.02
    assert travelled == pytest.approx(poses.translation[-1] - poses.translation[0], abs=2e-3)
    felt = np.mean([xyz(each.linear_acceleration) for each in topics["/model/rov/imu"]], axis=0)
    assert felt == pytest.approx([0, 0, 9.8], abs=0.8)  # with the sensor's bias

    # The odometry is the robot's estimate, and the tree leads to the truth.
    tree = topics["/tf"][-1]
    estimate = pose_of(topics["/model/rov/odometry"][-1])
    assert 1e-4 < np.linalg.norm(estimate.translation - poses.translation[-1]) < 0.5
    assert in_map(tree, "base_link").as_matrix() == pytest.approx(poses[-1].as_matrix())
    plug_in_socket = in_map(tree, "socket").inv() * in_map(tree, "plug")
    assert np.abs(plug_in_socket.translation[1:]).max() < 0.003
    tool_in_camera = in_map(tree, "wrist_optical").inv() * in_map(tree, "tool")
    assert tool_in_camera.translation[2] > np.abs(tool_in_camera.translation[:2]).max()

    # The socket pushes the plug back along its +x, and so the tool back along its -x.
    applied = topics["/plug/appliedForce"]
    assert applied[0].header.frame_id == "plug" and seconds(applied[0]) > seconds(truth[0]) + 1
    assert max(each.vector.x for each in applied) > 70
    assert min(each.wrench.force.x for each in topics["/model/rov/wrench"]) < -70


@pytest.mark.parametrize("id", SUBSEA)
def test_every_subsea_task_is_recorded_and_read_back(id):
    line = ["eval", id, "--policy", "random", "--episodes", "3", "--threads", "1"]
    line += ["--set", "time_limit=0.3", "--record", "run.mcap", "--record-episodes", "2"]
    assert run(line) == 0
    kinds, topics = read("run.mcap", ["/tf"])
    assert any(topic.endswith("/appliedForce") for topic in kinds)
    tree = topics["/tf"][0]
    assert all(in_map(tree, link.child_frame_id) is not None for link in tree.transforms)

    logs = read_logs("run.mcap", load_robot("rexrov"))
    assert [log.duration for log in logs] == pytest.approx([0.32, 0.32])  # with the lead-in
    assert logs[1].signals.keys() >= {"roll", "u", "acc_z", "arm_roll", "thruster8"}


def test_the_bag_is_of_the_evaluated_episode_even_of_a_random_policy(capsys):
    line = ["eval", "PlugInsert-v0", "--policy", "random", "--episodes", "3", "--threads", "1"]
    played = []

    class Watched(recording.Environment):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            played.append(self)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recording, "Environment", Watched)
        line += ["--set", "time_limit=0.5", "--set", "latency=[0,0.2]", "--record", "run.mcap"]
        patch.setattr("fieldgym.evaluation.report._typical_episodes", lambda evaluation: {})
        assert run([*line, "--report", "report"]) == 0
    header, *_, last = (row.split(",") for row in Path("report/episodes.csv").read_text().split())
    evaluated = float(last[header.index("lateral_error")])
    assert played[0].engine.task.metrics()["lateral_error"][0] == evaluated

    replay = ["replay", "run.mcap", "--robot", "rexrov", "--json", "--episode"]
    assert [run([*replay, number]) for number in "23"] == [0, 2]
    assert "has 3 episode(s), counted from 0, and no 3" in capsys.readouterr().err


def test_images_are_added_when_asked(monkeypatch):
    monkeypatch.setattr(recording, "_IMAGE_SIZE", (40, 30))
    line = ["eval", "PlugInsert-v1", "--policy", "idle", *ONE, "--set", "time_limit=0.1"]
    line += ["--set", "observation=vision", "--record", "run.mcap"]
    assert run(line) == 0
    assert "sensor_msgs/msg/Image" not in read("run.mcap", [])[0].values()
    assert run([*line, "--record-images", "--overwrite"]) == 0

    kinds, topics = read("run.mcap")
    for topic in (topic for topic, kind in kinds.items() if kind == "sensor_msgs/msg/Image"):
        picture = topics[topic][0]
        lens = topics[f"{topic.rpartition('/')[0]}/camera_info"][0]
        assert (picture.width, picture.header.frame_id) == (lens.width, lens.header.frame_id)
        assert len(picture.data) == picture.height * picture.step and len(set(picture.data)) > 9
    assert topics["/model/rov/wrist/image"][0].encoding == "rgb8"
    depth = np.frombuffer(topics["/model/rov/wrist/depth"][0].data, "<f4")
    assert 0.1 < np.median(depth) <= 2


def test_a_bag_replays_and_a_fit_recovers_a_changed_robot(capsys):
    shipped = load_robot("bluerov2").description.hull.buoyancy_centre
    centre = np.add(shipped, (0.004, -0.003, 0)).tolist()
    Path("real.toml").write_text(
        f'format = 1\nbase = "bluerov2"\n[hull]\nbuoyancy_centre = {centre}\n'
    )
    # Still water, an empty gripper and no contact, as `replay` assumes.
    line = ["eval", "PlugMission-v0", "--policy", "scripted", "--difficulty", "easy", *ONE]
    line += [
        "--robot",
        "real.toml",
        "--connector",
        "light",
        "--set",
        "time_limit=4",
        "--set",
        "variation=0",
    ]
    assert run([*line, "--record", "run.mcap"]) == 0

    def errors(robot):
        capsys.readouterr()
        assert run(["replay", "run.mcap", "--robot", robot, "--density", "1028", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["rms"]

    right = errors("real.toml")
    assert max(right["roll"], right["pitch"], right["yaw"]) < np.radians(0.5)
    assert max(right["x"], right["y"], right["z"]) < 0.01
    assert errors("bluerov2")["pitch"] > np.radians(3)

    fit = ["fit", "run.mcap", "--robot", "bluerov2", "--density", "1028", "--out", "fitted.toml"]
    assert run([*fit, "--parameters", "buoyancy_centre.x,buoyancy_centre.y"]) == 0
    fitted = load_robot("fitted.toml").description.hull.buoyancy_centre
    assert fitted == pytest.approx(centre, abs=2e-4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("EVTrack-v0 --record run.mcap", "topics of a subsea robot, and EVTrack-v0 has none"),
        ("PlugInsert-v0 --record run.db3", "must end in .mcap"),
        ("PlugInsert-v0 --record kept.mcap", "add --overwrite"),
        ("PlugInsert-v0 --record-images", "give --record"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(arguments, cause, capsys):
    Path("kept.mcap").write_text("mine")
    assert run(["eval", *arguments.split(), "--policy", "idle"]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_an_interrupted_recording_leaves_nothing(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(recording.Probe, "publish_state", interrupt)
    line = ["eval", "PlugInsert-v0", "--policy", "idle", *ONE, "--set", "time_limit=0.1"]
    assert run([*line, "--record", "run.mcap"]) == 130
    assert not list(Path().iterdir())
