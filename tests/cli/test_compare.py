import csv
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from fieldgym.benchmark.results import Results
from fieldgym.benchmark.suite import results_path
from fieldgym.benchmark.training import training_of
from fieldgym.cli import run
from fieldgym.envs.core.registry import lookup
from fieldgym.train import evaluate, make_vec_env
from fieldgym.train.run import Run

ID = "EVLaneChange-v0"
QUICK = ["--episodes", "6", "--difficulty", "hard", "--threads", "1"]
RL = "--steps 256 --tune ppo.worlds=4 --tune ppo.batch_size=64 --tune ppo.n_epochs=1"
CLONE = (
    "--from-policy scripted --steps 0 --tune curriculum.start='' --tune clone.rounds=3 "
    "--tune clone.teacher_rounds=1 --tune clone.samples=400 --tune clone.worlds=8 "
    "--tune clone.updates=5"
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    for name, choices in {
        "ppo-0": f"{RL} --seed 0",
        "ppo-1": f"{RL} --seed 1",
        "clone": CLONE,
    }.items():
        out = ["--out", str(folder / name), "--threads", "1"]
        assert run(["train", ID, *choices.split(), *out]) == 0
    return folder


@pytest.fixture(autouse=True)
def with_runs(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path / "runs")
    monkeypatch.chdir(tmp_path)


def compare(*arguments):
    return run(["compare", ID, *arguments, *QUICK])


def lines(folder="out"):
    with open(f"{folder}/table.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def own(folder="out"):
    return {line["policy"]: line for line in lines(folder) if line["role"] == "yours"}


def test_runs_stand_beside_the_baselines_and_seeds_share_a_row(capsys):
    assert compare("runs/ppo-0", "runs/ppo-1/", "runs/clone", "--out", "out") == 0
    assert {"random", "scripted", "learned"} <= {line["role"] for line in lines()}
    assert {line["episodes"] for line in lines()} == {"6"}
    rows = own()
    assert {name: (row["seeds"], float(row["steps"])) for name, row in rows.items()} == {
        "runs/ppo-*": ("2", 256),
        "runs/clone": ("1", 1200),
    }
    assert all(float(row["minutes"]) >= 0 for row in rows.values())
    assert "| runs/ppo-* " in capsys.readouterr().out
    assert r"| runs/ppo-\* " in Path("out/table.md").read_text("utf-8")
    assert Image.open("out/plot.png").width > 1000  # two panels
    assert Path("out/plot.pdf").read_bytes().startswith(b"%PDF")


def test_the_episodes_are_those_of_the_baselines_and_of_eval():
    assert compare("mine=scripted", "--out", "out") == 0
    (mine,) = Results.load(Path("out/results.json")).results
    published = next(
        each
        for each in Results.load(results_path(lookup(ID))).results
        if (each.name, each.difficulty) == ("scripted", "hard")
    )
    episodes = evaluate(ID, "scripted", 6, difficulty="hard", num_threads=1).episodes
    assert mine.won == published.won[:6] == "".join(str(int(one.succeeded)) for one in episodes)
    assert set(mine.won) == {"0", "1"}
    assert mine.first_seed == published.first_seed == str(episodes[0].seed)


def test_a_learning_curve_counts_cloning_and_leaves_out_the_teachers_rounds():
    Path("runs/clone/cloning/rounds.csv").write_text(
        "teacher_share,episodes,successes,loss\n1,10,10,0.3\n0,10,2,0.2\n0,10,7,0.1\n"
    )
    Path("runs/ppo-0/progress.csv").write_text(
        "steps,seconds,episodes,success_rate,mean_return,curriculum_level\n"
        "128,30,4,0.25,1,0.5\n256,90,4,0.75,1,1\n"
    )
    training = training_of([Run(Path("runs/clone")), Run(Path("runs/ppo-0"))])
    assert training.curve == [
        (400, 0.2, False),
        (800, 0.7, False),
        (1328, 0.25, True),
        (1456, 0.75, False),
    ]
    assert (training.steps, training.minutes) == (1456, None)
    assert training_of([Run(Path("runs/ppo-0"))]).minutes == 1.5


def test_earlier_results_come_back_without_their_runs():
    assert compare("PPO=runs/ppo-*", "--out", "first") == 0
    shutil.rmtree("runs")
    assert compare("first/results.json", "first/results.json", "--out", "out") == 0
    assert lines("out") == lines("first")


def test_settings_of_ones_own_are_shown(capsys):
    assert compare("scripted", "--set", "car=bolt", "--out", "out") == 0
    assert own()["scripted"]["settings"] == "car=bolt"
    assert "solved another problem" in capsys.readouterr().out


def test_a_folder_may_have_an_equals_sign_in_its_name():
    Path("runs/ppo-0").rename("runs/lr=0.1")
    assert compare("runs/lr=0.1", "PPO (a=1)=runs/lr=0.1", "b=2=idle", "--out", "out") == 0
    assert list(own()) == ["runs/lr=0.1", "PPO (a=1)", "b=2"]


def test_a_colleagues_rows_join_ours_only_with_a_warning():
    assert compare("PPO=runs/ppo-0", "--out", "ours") == 0
    assert compare("PPO=runs/ppo-1", "--out", "theirs") == 0
    with pytest.warns(UserWarning, match="adds seeds to the row PPO"):
        assert compare("ours/results.json", "theirs/results.json") == 0
    assert compare("ours/results.json", "Bo=theirs/results.json", "--out", "out") == 0
    assert list(own()) == ["PPO", "Bo: PPO"]


def test_a_run_that_has_gone_on_replaces_its_earlier_result():
    assert compare("runs/ppo-0", "--out", "first") == 0
    assert run(["train", ID, "--out", "runs/ppo-0", "--resume", "--steps", "512"]) == 0
    assert compare("first/results.json", "runs/ppo-0", "--out", "out") == 0
    assert (own()["runs/ppo-0"]["seeds"], own()["runs/ppo-0"]["steps"]) == ("1", "512")


def test_results_that_are_not_shown_are_kept():
    assert run(["compare", ID, "runs/ppo-0", "--episodes", "8", "--out", "out"]) == 0
    before = Results.load(Path("out/results.json")).results
    assert compare("out/results.json", "idle", "--out", "out", "--overwrite") == 0
    assert Results.load(Path("out/results.json")).results[:2] == before


def test_a_policy_that_fails_is_named_and_what_was_finished_is_kept(monkeypatch, capsys):
    Path("broken.py").write_text("def act(observation):\n    return [float('nan'), 0.0]\n")
    monkeypatch.syspath_prepend(".")
    assert compare("runs/ppo-0", "broken:act", "--out", "out") == 2
    assert "fieldgym: broken:act: " in capsys.readouterr().err
    assert compare("out/unfinished.json", "--out", "out") == 0
    assert list(own()) == ["runs/ppo-0"]


def test_doubtful_runs_are_warned_of_and_still_measured():
    Path("runs/ppo-0/progress.csv").write_bytes(b"steps,seconds\n12")
    shutil.rmtree(max(Path("runs/ppo-1/checkpoints").glob("0*")))
    assert compare("--out", "runs/table") == 0
    with pytest.warns(UserWarning) as warned:
        assert compare("all=runs/*", "--out", "out") == 0
    text = "\n".join(str(each.message) for each in warned)
    assert "runs/ppo-0: is shown without its training" in text
    assert "runs/ppo-1: is unfinished, at 0 of 256 steps" in text
    assert "runs/table: is a comparison, and is left out" in text
    assert "all: its runs differ in more than their seeds" in text
    assert own()["all"]["seeds"] == "3"


def test_models_that_share_their_statistics_are_warned_of():
    Path("logs").mkdir()
    venv = VecNormalize(make_vec_env(ID, 2))
    for seed in range(2):
        PPO("MlpPolicy", venv, n_steps=4, batch_size=8, seed=seed).learn(8).save(f"logs/{seed}")
    venv.save("logs/vecnormalize.pkl")
    with pytest.warns(UserWarning, match="logs/0.zip, logs/1.zip: are given the same VecNorm"):
        assert compare("SB3=logs/*.zip", "--out", "out") == 0
    assert own()["SB3"]["seeds"] == "2"


def test_a_score_is_set_against_the_oracle_with_the_same_settings():
    command = "compare EVEcoDrive-v0 --set point_mass=true --episodes 6 --difficulty standard"
    assert run([*command.split(), "cruise", "--out", "alone"]) == 0
    assert own("alone")["cruise"]["above_oracle"] == ""
    assert run([*command.split(), "cruise", "oracle", "--out", "out"]) == 0
    assert 0.05 < float(own()["cruise"]["above_oracle"]) < 0.4


def test_a_name_stays_text():
    assert compare(r"+a|b <i>$\frac$ 5% & _x_ [y]=idle", "--out", "out") == 0
    markdown = Path("out/table.md").read_text("utf-8")
    assert r"+a\|b &lt;i&gt;&#36;\\frac&#36; 5% &amp; \_x\_ \[y\]" in markdown
    assert (
        r"+a\textbar{}b \textless{}i\textgreater{}\$\textbackslash{}frac\$ 5\% \& \_x\_ {[}y{]}"
    ) in Path("out/table.tex").read_text("utf-8")
    assert next(iter(own())).startswith("'+a|b")


def test_an_earlier_comparison_is_replaced_only_when_asked(capsys):
    assert compare("--out", "out") == 0
    before = Path("out/table.csv").read_bytes()
    assert compare("idle", "--out", "out") == 2
    assert "add --overwrite" in capsys.readouterr().err
    assert Path("out/table.csv").read_bytes() == before
    assert compare("idle", "--out", "out", "--overwrite") == 0
    assert list(own()) == ["idle"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"{ID} runs/sac-*", "nothing matches runs/sac-*"),
        (f"{ID} =runs/ppo-0", "POLICY or NAME=POLICY"),
        (f"{ID} a=runs/ppo-0 a=runs/ppo-0/policy.npz", "one policy, not two seeds"),
        (f"{ID} a=runs/ppo-0/checkpoints/*", "checkpoints of one run are not seeds"),
        (f"{ID} runs", "not a run folder"),
        (f"{ID} idle --difficulty easy", "standard, hard"),
        (f"{ID} --set car=bolt", "name at least one"),
        (f"{ID} idle --vec-normalize none", "is for a .zip file"),
        ("EVTrack-v0 runs/ppo-0", "is a run of fieldgym/EVLaneChange-v0"),
        ("PlugInsert-v0 --difficulty hard", "has no published baselines at hard"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(arguments, cause, capsys):
    assert run(["compare", *arguments.split(), "--out", "out"]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (["format"], 2, "Upgrade fieldgym"),
        (["task"], "fieldgym/EVTrack-v0", "has results of fieldgym/EVTrack-v0"),
        (["conditions", "hard", "settings", "time_limit"], 1, "the task has changed since"),
        (["conditions"], {}, "no conditions for 'hard'"),
        (["results", 0, "won"], "10x1", "zeros and ones"),
        (["results", 0, "scores"], [1.0], "one score for each episode"),
        (["results", 0, "training", "minutes"], float("nan"), "out of range"),
        (["results", 0, "first_seed"], "7", "not of the benchmark's episodes"),
        (["results", 0, "training", "curve"], [["many"]], "curve.steps must be a whole number"),
    ],
)
def test_results_that_do_not_fit_are_refused(keys, value, cause, capsys):
    assert compare("runs/ppo-0", "--out", "first") == 0
    content = json.loads(Path("first/results.json").read_text("utf-8"))
    place = content
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = value
    Path("edited.json").write_text(json.dumps(content))
    assert compare("edited.json") == 2
    assert cause in capsys.readouterr().err
