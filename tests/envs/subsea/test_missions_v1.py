"""The -v1 mission tasks: their executive, their files, and the policies of their steps."""

import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import InputError, agents
from fieldgym.agents.network import Network, interface
from fieldgym.agents.subsea.lent_insertion import Borrowing, LentInsertion
from fieldgym.cli import run
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.train import evaluate

OWN_PANEL = Path(__file__).parents[3] / "examples" / "missions" / "own_panel.toml"
FETCH = '{do="grasp", plug="male"}, {do="mate", socket="socket", %s}'
NEAR_START = {"start.distance": (2, 2), "start.bearing": 0, "start.heading": 0}


@pytest.fixture
def write(tmp_path):
    def written(text):
        (tmp_path / "mission.toml").write_text(text, encoding="utf-8")
        return str(tmp_path / "mission.toml")

    return written


def make(id, mission="", **keywords):
    return gym.make(f"fieldgym/{id}", mission=mission, **keywords).unwrapped


def play_until(env, policy, observation, condition):
    """The observation at which the condition on its channels first holds."""
    while not condition({name: observation[at] for name, at in env.observation_slices.items()}):
        observation, _, terminated, truncated, info = env.step(policy(observation))
        assert not (terminated or truncated), info
    return observation


def constant_network(path, env, action):
    """A policy file for an environment, which always gives one action."""
    size = env.observation_space.shape[0]
    about = {**interface(env.engine), "settings": {}}
    weights = [np.zeros((size, len(action)), np.float32)]
    network = Network(
        np.zeros(size), np.ones(size), 10, weights, [np.array(action)], ["linear"], about
    )
    network.save(path)


@pytest.mark.parametrize("equipment", [{}, {"robot": "bluerov2", "connector": "light"}])
def test_the_scripted_policy_extracts_in_waves(equipment):
    assert (
        evaluate("PlugExtract-v1", "scripted", 3, config=equipment, num_threads=1).success_rate == 1
    )


def test_the_pretrained_policy_runs_a_mission_that_it_never_trained_on(write):
    steps = (
        '{do="goto", position=[3.5, 1, 3]}, {do="grasp", plug="male"}, {do="unmate"}, {do="stow"}'
    )
    config = {"mission": write(f"step = [{steps}]")}
    assert (
        evaluate("PlugExtract-v1", "pretrained", 2, config=config, num_threads=1).success_rate == 1
    )


def test_a_mission_runs_at_the_users_own_panel():
    config = {"mission": str(OWN_PANEL)}
    (episode,) = evaluate("PlugPanel-v1", "scripted", 1, 0, "easy", config).episodes
    assert (episode.outcome, episode.metrics["goals_reached"]) == ("success", 3)
    assert list(dict.fromkeys(span.name for span in episode.timeline)) == [
        "grasp jumper",
        "unmate jumper from data",
        "mate jumper in power",
        "release jumper",
        "grasp spare",
        "mate spare in data",
        "release spare",
    ]
    ends = [span.end for span in episode.timeline]
    assert [span.begin for span in episode.timeline] == [0, *ends[:-1]]
    assert ends[-1] == pytest.approx(episode.seconds)


def test_a_step_that_keeps_failing_regrasps_and_then_gives_up_safely(write):
    keys = 'time_limit=22, retries=1, retry="regrasp", policy="idle", made_for="PlugInsert-v1"'
    env = make("PlugMission-v1", write(f"time_limit=300\nstep=[{FETCH % keys}]"), difficulty="easy")
    policy = agents.load("scripted", env)
    observation, info = env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        observation, _, terminated, truncated, info = env.step(policy(observation))

    task = env.engine.task
    spans = task.timeline(env.get_state().arrays)
    one_try = ["grasp", "insert", "back_off", "set_down", "release"]
    assert [span.skill for span in spans if span.skill != "travel"] == [*one_try, *one_try, "rest"]
    assert [span.trouble for span in spans if span.trouble] == ["too_slow", "too_slow"]
    assert (info["failure_gave_up"], info["retries"], info["failure_dropped"]) == (True, 1, False)
    plug = task.plugs.poses[:, 0]
    assert task.worksite.stands_on_shelf(plug, task.plugs.lengths.nose, 0.005).all()
    assert np.linalg.norm(task.rov.tool.position - plug.position) > 0.3


def test_a_missed_grasp_is_noticed_and_tried_again():
    env = make("PlugMission-v1", difficulty="easy", config=NEAR_START)
    task = env.engine.task
    policy = agents.load("scripted", env)
    observation, _ = env.reset(seed=0)
    task.bias[0, 0, 2] = 0.09  # the plug is seen too high
    observation = play_until(env, policy, observation, lambda seen: seen["skill"][Skill.RELEASE])
    task.bias[:] = 0
    play_until(env, policy, observation, lambda seen: seen["held"][0])
    assert [span.trouble for span in task.timeline(env.get_state().arrays) if span.trouble] == [
        "missed"
    ]
    assert task.plugs.held[0, 0]


def test_a_trained_insertion_gets_its_own_tasks_view_and_only_the_insertion(write, tmp_path):
    turn = [0, 0, 0, 0, 0, 0.5]
    constant_network(tmp_path / "mine.npz", gym.make("fieldgym/PlugInsert-v1").unwrapped, turn)
    mission = write(f"step = [{FETCH % 'policy = `mine.npz`'}]".replace("`", '"'))
    env = make("PlugMission-v1", mission, difficulty="easy", config=NEAR_START)
    task = env.engine.task
    policy = agents.load("scripted", env)
    observation, _ = env.reset(seed=0)
    observation = play_until(env, policy, observation, lambda seen: seen["skill"][Skill.INSERT])

    kind = task.worksite.plugs[0].kind
    nose = site.tool_frame(task.plugs.poses[:, 0], kind.nose)
    seat = site.tool_frame(task.socket_poses, kind.seat + kind.nose)
    shown = []
    spy = LentInsertion(
        env.engine, lambda batch: shown.append(batch) or np.zeros((1, 6)), task.worksite.plugs[0]
    )
    spy.take_over(policy.named(observation[None]), np.array([True]), np.zeros((1, 11)))
    np.testing.assert_allclose(shown[-1].ravel()[:3], nose.locate(seat.position)[0], atol=0.035)

    # The policy turns the plug about its nose, which the jaws' point must swing round.
    action = policy(observation)
    length = kind.bar - kind.nose
    np.testing.assert_allclose(action, [0, -length, 0, *turn[3:], 0, 0, 0, 0, -1], atol=0.02)


def test_a_clone_ignores_the_channels_that_it_is_to_and_runs_in_the_other_missions(tmp_path):
    tiny = ["rounds=1", "samples=8", "worlds=2", "updates=1"]
    tuning = [word for each in tiny for word in ("--tune", f"clone.{each}")]
    folder = tmp_path / "run"
    assert run(["train", "PlugExtract-v1", "--out", str(folder), "--threads", "1", *tuning]) == 0
    env = make("PlugPanel-v1")
    policy = agents.load(folder, env)
    assert isinstance(policy, Borrowing)

    observation, _ = env.reset(seed=0)
    changes = {}
    for name in ("joint_position", "target_position"):
        changed = observation.copy()
        changed[env.observation_slices[name]] += 1
        changes[name] = np.abs(policy(changed) - policy(observation)).max()
    assert changes["joint_position"] < 1e-7 and changes["target_position"] > 1e-4


def test_a_policy_of_the_task_itself_takes_its_whole_step(write, tmp_path):
    constant_network(tmp_path / "mine.npz", make("PlugMission-v1"), [0.25] * 11)
    steps = '{do="goto", near="male", policy="mine.npz"}, ' + FETCH % "retries=0"
    env = make("PlugMission-v1", write(f"step = [{steps}]"))
    assert (agents.load("idle", env)(env.reset(seed=0)[0]) == 0.25).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('policy="os:getcwd"', "unknown policy 'os:getcwd'"),
        ('policy="pretrained", made_for="PlugInsert-v0"', "is a policy for fieldgym/PlugInsert-v0"),
        ('policy="runs/none"', "unknown policy 'runs/none'"),
    ],
)
def test_a_steps_policy_is_checked_before_the_mission_runs(write, keys, message):
    env = make("PlugMission-v1", write(f"step = [{FETCH % keys}]"))
    with pytest.raises(InputError, match=rf"step 2 \(mate male in socket\): .*{message}"):
        agents.load("scripted", env)


@pytest.mark.parametrize(
    ("old", "new", "settings", "message"),
    [
        ("", "", {"robot": "bluerov2"}, r"step 2 \(unmate jumper from data\): .*cannot push hard"),
        ("[0, 0.4, 1.9]", "[0, 0.4, 0.3]", {}, r"step 3 \(mate jumper in power\): .*in 'seabed'"),
        ("[0.3, -1.3, 0.7]", "[0.45, -0.3, 1.2]", {}, r"step 1 \(grasp jumper\): .*in 'pipe'"),
        ("[0.1, 0, 0.8]", "[0.1, -3.4, 1.6]", {}, "step 3 .*lead is 3.5 m long"),
        ('"power"\npos', '"power"\nconnector = "light"\npos', {}, "step 3: .*does not fit power"),
        ("home = [0.4, -2.2]", "home = [4, 4]", {}, "plug spare: no shelf lies under"),
        ('"spare"', '"palm"', {}, "'palm' is the name of a part of the robot"),
        ('"pipe"', '"wall"', {}, "two things are called 'wall'"),
        ("roll = 0.3", "roll = 30", {}, "socket 2: roll must be"),
        ("retries = 3", "retrys = 3", {}, "step 3: unknown key 'retrys'"),
        ("", "", {"goals": [("spare", "power")]}, "has steps of its own"),
    ],
)
def test_an_impossible_mission_is_refused_with_its_step(write, old, new, settings, message):
    text = OWN_PANEL.read_text(encoding="utf-8")
    assert old in text
    with pytest.raises(InputError, match=f"mission.toml.*{message}"):
        make("PlugPanel-v1", write(text.replace(old, new)), **settings)


def test_each_socket_has_the_latch_and_each_plug_the_limits_of_its_connector(write):
    panel = OWN_PANEL.read_text(encoding="utf-8").partition("[[step]]")[0]
    panel = panel.replace("roll = 0.3", 'connector = "light"')
    panel = panel.replace("reel = [0.1, 0, 0.8]", "home = [0.2, -2.0]")
    env = make("PlugPanel-v1", write(panel), variation=0)
    task = env.engine.task
    limits = set()
    for seed in range(8):
        env.reset(seed=seed)
        limits.add(round(task.config.limits.side_force / task.realism.damage.frailty[0, 0]))
    assert task.mating.setting("mating_force")[0].tolist() == [80, 25]
    assert limits == {72, 31}
    assert env.observation_space == make("PlugPanel-v1").observation_space


def test_random_missions_differ_and_have_as_many_moves_as_asked():
    env = gym.make_vec("fieldgym/PlugPanel-v1", 1, moves=(3, 3), num_threads=1)
    task = env.engine.task
    task.worlds.random.seed(np.array([0]), np.array([0]))
    plans = [task.planner.plan(task.config, task.worlds.random, 0) for _ in range(100)]
    assert len({plan.steps for plan in plans}) > 50
    assert {step.do for plan in plans for step in plan.steps} == {
        *("goto", "grasp", "mate", "release", "unmate", "stow")
    }
    assert {sum(place != "clear" for _, place in plan.goals) for plan in plans} == {3}
    assert task.config.time_limit == 630


def test_v0_says_what_needs_v1(write):
    env = gym.make("fieldgym/PlugMission-v0")
    with pytest.raises(InputError, match="a panel of your own needs a -v1 task"):
        agents.load(OWN_PANEL, env)
    with pytest.raises(InputError, match="step 2: .*need a -v1 task"):
        agents.load(write(f"step = [{FETCH % 'retries = 1'}]"), env)


def test_eval_reports_where_and_why_a_mission_fails(write, tmp_path, capsys):
    mission = write('step = [{do="grasp", plug="male", time_limit=0.4, retries=1}, {do="unmate"}]')
    arguments = ["PlugExtract-v1", "--mission", mission, "--policy", "idle", "--episodes", "2"]
    assert run(["eval", *arguments, "--json", "--report", str(tmp_path / "report")]) == 0
    summary = json.loads(capsys.readouterr().out)
    place = {"step": "grasp male", "skill": "travel"}
    assert summary["failures_by_step"] == [{**place, "cause": "gave_up: not_seen", "times": 2}]
    assert summary["setbacks"] == [{**place, "cause": "not_seen", "times": 4}]
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert len(re.findall('<i class="skill0 broken"', page)) == 4
    assert len((tmp_path / "report" / "timelines.csv").read_text().splitlines()) == 1 + 2 * 3

    assert run(["eval", "PlugExtract-v0", *arguments[1:]]) == 2
    assert "PlugExtract-v1" in capsys.readouterr().err


def test_a_searching_robot_is_not_moved_by_another_worlds_change_of_skill(write):
    grasp = '{do="grasp", plug="male", time_limit=6, retries=3}'
    mission = write(f'step = [{grasp}, {{do="mate", socket="socket"}}]')
    config = {**NEAR_START, "sea.turbidity": 9}  # too turbid to see the plug

    def first_world(head_start):
        """Its observations, beside a world that runs out of time so many steps later."""
        envs = gym.make_vec("fieldgym/PlugPanel-v1", 2, mission=mission, config=config)
        policy = agents.load("scripted", envs)
        observation, _ = envs.reset(seed=0)
        seen = []
        for step in range(100):
            if step == head_start:
                observation, _ = envs.reset(options={"reset_mask": np.array([False, True])})
            observation, _, _, _, info = envs.step(policy(observation))
            seen.append(observation[0])
        assert info["retries"].tolist() == [1, 1]
        return np.array(seen)

    np.testing.assert_array_equal(first_world(head_start=0), first_world(head_start=30))
