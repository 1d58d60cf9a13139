"""Every task with other robots and connectors: what follows from them, and what is refused."""

import dataclasses
import itertools
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.agents.teleop import pilot_class
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError
from fieldgym.physics.mating import LatchConfig
from fieldgym.train import evaluate
from fieldgym.viewing.inputs import Inputs

EXAMPLES = Path(__file__).parents[3] / "examples/own_robot"
SMALL = {"robot": "bluerov2", "connector": "light"}
ON_AXIS = {"offset": 0, "angle": 0, "distance": (0.1, 0.1)}
INSERT = lookup("PlugInsert-v0")

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def make(name, worlds=1, **keywords):
    factory = fieldgym.make_team_vec if name == "PlugTeam-v0" else gym.make_vec
    return factory(f"fieldgym/{name}", num_envs=worlds, num_threads=1, **keywords)


def write(folder, name, text):
    path = folder / name
    path.write_text(f"format = 1\n{text}\n", encoding="utf-8")
    return str(path)


def chain_robot(folder, axes, link=0.2):
    """RexROV with an arm of capsules. An axis is a letter, and a capital is a slide."""
    bodies = ""
    for number, axis in enumerate(axes):
        direction = " ".join(str(int(axis.lower() == each)) for each in "xyz")
        kind = 'type="slide" range="-0.1 0.1"' if axis.isupper() else 'range="-150 150"'
        bodies += (
            f'<body name="link{number}" pos="0 0 {link}">'
            f'<joint name="q{number}" axis="{direction}" {kind} actuatorfrcrange="-300 300"/>'
            f'<geom type="capsule" size="0.02" fromto="0 0 0 0 0 {link}" density="1200"/>'
        )
    end = f'<site name="end" pos="0 0 {link}"/>' + "</body>" * len(axes)
    model = f"<mujoco><worldbody><body>{bodies}{end}</body></worldbody></mujoco>"
    (folder / "arm.xml").write_text(model, encoding="utf-8")
    return write(folder, "robot.toml", 'base = "rexrov"\n[arm]\nmodel = "arm.xml"\nflange = "end"')


def test_a_connector_brings_its_latch_and_its_limit():
    config = INSERT.make_config(connector="light")
    assert (config.latch.mating_force, config.latch.dwell, config.force_limit) == (25, 0, 100)
    assert INSERT.make_config(connector="wetmate").force_limit == 200
    assert config.merged({"connector": "dave"}) == INSERT.make_config()
    assert lookup("PlugPanel-v0").make_config(**SMALL).receptacle_latch == config.latch
    assert lookup("PlugPanel-v0").make_config(robot="bluerov2").latch.unmating_force == 125


@pytest.mark.parametrize("force", [50, (20, 30)], ids=["DAVE's default", "a range"])
def test_a_given_setting_holds_in_any_order(force):
    layers = [{"connector": "light"}, {"latch.mating_force": force}, {"force_limit": 200}]
    for order in itertools.permutations(layers):
        config = INSERT.make_config("hard")
        for layer in order:
            config = pickle.loads(pickle.dumps(config.merged(layer)))
        assert (config.latch.mating_force, config.force_limit) == (force, 200)
        assert config.latch.unmating_force == 30


def test_a_constructed_config_follows_its_connector_too():
    constructed = dataclasses.replace(INSERT.make_config(), connector="light", force_limit=70)
    config = INSERT.make_config(config=constructed)
    assert (config.latch.mating_force, config.force_limit) == (25, 70)
    whole = INSERT.make_config(config={"latch": LatchConfig()}, connector="light")
    assert whole.latch == LatchConfig()


def test_a_tight_stiff_deep_connector_sets_the_step_the_limit_and_the_start(tmp_path):
    text = 'base = "wetmate"\nclearance = 0.0005\nlength = 0.3\nmating_force = 400'
    env = make("PlugInsert-v0", connector=write(tmp_path, "deep.toml", text), start=ON_AXIS)
    _, info = env.reset(seed=0)
    assert (env.engine.config.timestep, env.engine.config.force_limit) == (0.005, 1000)
    assert info["depth_error"][0] == pytest.approx(0.314, abs=1e-3)  # at the mouth


@pytest.mark.parametrize(
    "name", ["PlugInsert-v0", "PlugTeam-v0", "PlugMission-v0", "PlugExtract-v0", "PlugPanel-v0"]
)
def test_the_scripted_policy_does_each_job_with_the_small_robot(name):
    assert evaluate(name, "scripted", 2, config=SMALL, num_threads=1).success_rate == 1


@pytest.mark.parametrize(
    "shape",
    [
        'shape = "round"\ndiameter = 0.04',
        'shape = "rectangular"\nwidth = 0.05\nheight = 0.03',
    ],
)
def test_the_scripted_policy_mates_a_users_connector(tmp_path, shape):
    text = f"{shape}\nlength = 0.08\nchamfer = 0.004\nkey = true\nmating_force = 80"
    connector = write(tmp_path, "plug.toml", text)
    result = evaluate(
        "PlugInsert-v0", "scripted", 4, config={"connector": connector}, num_threads=1
    )
    assert result.success_rate == 1


@pytest.mark.parametrize("axes", ["zyyzZ", "zyzyZzyz"])
def test_channels_and_keys_follow_the_arm_and_the_tool_obeys_alike(tmp_path, axes):
    robot = chain_robot(tmp_path, axes)
    by_joint = make("PlugMission-v0", robot=robot, control="joint")
    observation, _ = by_joint.reset(seed=0)
    joints = by_joint.engine.observations.slices["joint_position"]
    assert joints.stop - joints.start == len(axes) == by_joint.action_space.shape[1] - 5
    pilot = pilot_class(by_joint.engine.entry)(by_joint.engine)
    keys = [control.keys[0] for control in pilot.controls if control.label.startswith("q")]
    actions = [pilot.act(Inputs({key: 1.0}, {}), observation)[0, : len(axes)] for key in keys]
    np.testing.assert_array_equal(actions, np.eye(len(axes)))
    assert pilot.hints(observation)["q4"].text.endswith(" mm")

    env = make("PlugInsert-v0", robot=robot, difficulty="easy", start={"angle": 0})
    _, before = env.reset(seed=0)
    for _ in range(20):
        *_, after = env.step(np.array([[0.5, 0, 0, 0, 0, 0]]))
    assert before["depth_error"] - after["depth_error"] == pytest.approx(0.1, abs=0.02)
    assert after["lateral_error"] == pytest.approx(before["lateral_error"], abs=0.02)


def test_a_short_arm_starts_nearer_and_is_parked_within_reach():
    config = {"robot": str(EXAMPLES / "mine.toml"), "connector": "light"}
    env = make("PlugInsert-v0", config=config)
    assert env.engine.config.start.distance == pytest.approx((0.162, 0.405))
    result = evaluate("PlugInsert-v0", "scripted", 8, config=config, num_threads=1)
    assert result.success_rate >= 7 / 8


@pytest.mark.parametrize(
    ("text", "connector", "sentence"),
    [
        ("[hull]\nmass = 30", "light", "sinks"),
        ("[hull]\nbuoyancy_centre = [0, 0, -0.1]", "light", "capsizes"),
        ("[arm]\nwhole_body = false", "light", "cannot reach"),
        ("", "wetmate", "cannot push hard enough: the job takes 80 N"),
    ],
)
def test_a_hopeless_robot_is_told_why(tmp_path, text, connector, sentence):
    robot = write(tmp_path, "bad.toml", f'base = "bluerov2"\n{text}')
    with pytest.warns(UserWarning) as caught:
        make("PlugInsert-v0", robot=robot, connector=connector)
    assert any(f"Robot bad {sentence}" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("name", ["PlugInsert-v0", "PlugExtract-v0"])
def test_a_handle_that_is_too_thick_is_named(tmp_path, name):
    connector = write(tmp_path, "thick.toml", 'base = "light"\n[handle]\nthickness = 0.09')
    with pytest.warns(UserWarning, match="cannot grip the handle: it is 90 mm"):
        make(name, robot="bluerov2", connector=connector)


def test_policies_and_snapshots_are_tied_to_their_equipment():
    env = make("PlugInsert-v0", **SMALL)
    command = "fieldgym train PlugInsert-v0 --robot bluerov2 --connector light"
    with pytest.raises(InputError, match=command):
        agents.load("pretrained", env)
    other = make("PlugInsert-v0", connector="light")
    other.reset(seed=0)
    with pytest.raises(InputError, match="robot"):
        env.set_state(other.get_state())


def test_taxels_fit_a_small_pad():
    env = make("PlugMission-v0", tactile="force", **SMALL)
    taxels = env.engine.observations.slices["taxels"]
    assert taxels.stop - taxels.start == 2 * 4 * 6  # pads of 24 by 36 mm


@pytest.mark.parametrize("sensor", [True, False])
def test_the_peaks_are_those_of_a_known_load_with_or_without_the_sensor(sensor):
    env = make("PlugInsert-v0", difficulty="easy", sensing={"force": sensor})
    env.reset(seed=0)
    task = env.engine.task
    plug = task.worlds.model.body("plug")
    tool = task.rov.tool[0]
    sideways = tool.apply((0, 1, 0)) - tool.position
    load = task.worlds.field("xfrc_applied")[0, plug.id, :3]
    for newtons in (*np.linspace(0, 30, 30), *np.linspace(30, 0, 30)):
        load[...] = newtons * sideways
        *_, info = env.step(np.zeros((1, 6)))
    lever = plug.ipos[0] - task.kind.nose
    assert info["peak_side_force"][0] == pytest.approx(30, rel=0.1)
    assert info["peak_torque"][0] == pytest.approx(30 * lever, rel=0.1)
    _, info = env.reset(seed=0)
    assert info["peak_side_force"][0] == info["peak_torque"][0] == 0
