import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from scipy import stats

from fieldgym.cli import run
from fieldgym.envs.core import registry
from fieldgym.io.errors import InputError
from fieldgym.sweeps import table
from fieldgym.sweeps.jobs import Job, run_job
from fieldgym.train import evaluate

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")

TESTS = Path(__file__).parents[1]
TASK = "own_task:Crane-v0"
SWEEP = [
    "sweep",
    TASK,
    "--policy",
    "mortal:act",
    "--grid",
    "time_limit=2,3,8",
    "--seeds",
    "2",
    "--episodes",
    "8",
]

# A policy whose worker is killed in the middle of a job if it finds the fuse.
MORTAL = """
import os, signal
calls = 0
def act(rows):
    global calls
    calls += 1
    if calls == 10 and os.path.exists({fuse!r}):
        try:
            os.remove({fuse!r})
            os.kill(os.getpid(), signal.SIGKILL)
        except FileNotFoundError:
            pass
    return (-0.8 * rows[:, 0] + 0.8 * rows[:, 1] - 0.8 * rows[:, 2] + 0.1 * rows[:, 3])[:, None]
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    shutil.copy(TESTS.parent / "examples" / "own_task.py", tmp_path)
    (tmp_path / "mortal.py").write_text(MORTAL.format(fuse=str(tmp_path / "fuse")))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    yield
    for name in ("own_task", "mortal"):
        sys.modules.pop(name, None)


@pytest.fixture
def ran(monkeypatch):
    """Jobs run in this process, and are listed."""
    jobs = []

    def here(wanted, workers):
        jobs.extend(wanted)
        return ((job, run_job(job)) for job in wanted)

    monkeypatch.setattr("fieldgym.sweeps.workers.run_here", here)
    return jobs


def rows(folder):
    return list(csv.DictReader(Path(folder, "table.csv").read_text().splitlines()))


@pytest.mark.skipif(sys.platform != "linux", reason="Ray's clusters are for Linux")
def test_ray_and_this_machine_give_one_table_although_workers_are_killed():
    pytest.importorskip("ray")
    Path("fuse").touch()
    assert run([*SWEEP, "--workers", "1", "--out", "here"]) == 0 and not Path("fuse").exists()
    Path("fuse").touch()
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:  # short, for Ray's sockets
        quiet = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "disabled",
        }
        environment, pipe = os.environ | quiet | {"RAY_TMPDIR": scratch}, subprocess.PIPE
        command = [sys.executable, TESTS / "sweeps" / "ray_cluster.py"]
        with subprocess.Popen(
            command, env=environment, cwd=scratch, stdin=pipe, stdout=pipe, text=True
        ) as cluster:
            address = cluster.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            command = [sys.executable, "-m", "fieldgym", *SWEEP, "--ray", address, "--out", "there"]
            subprocess.run(command, env=environment, check=True, timeout=300)
    assert not Path("fuse").exists() and rows("there") == rows("here")
    rates = [
        evaluate(TASK, "mortal:act", 8, seed, config={"time_limit": 3}).success_rate
        for seed in (0, 1)
    ]
    assert float(rows("here")[1]["success_rate"]) == sum(rates) / 2
    assert [row["success_rate"] for row in rows("here")[::2]] == ["0.0", "1.0"]


def test_a_restarted_sweep_runs_only_what_is_missing_or_changed(ran):
    assert run(SWEEP) == 0 and len(ran) == 6
    before = rows("sweeps/Crane-v0")
    shutil.rmtree(Path("sweeps/Crane-v0/jobs", ran[2].name))
    assert run(SWEEP) == 0 and ran[6:] == [ran[2]] and rows("sweeps/Crane-v0") == before
    with open("mortal.py", "a") as file:
        file.write("# changed\n")
    assert (
        run(SWEEP) == 0
        and len(ran) == 13
        and Path("sweeps/Crane-v0/plot.png").stat().st_size > 5000
    )


@pytest.mark.parametrize(
    ("pattern", "change", "words"),
    [
        ("sweep.json", {"task": "Other-v0"}, "describes a sweep of Other-v0"),
        ("sweep.json", None, "is missing: restore it"),
        ("jobs/*/result.json", {"success_rate": 2}, "to run that job again"),
        ("jobs/*/result.json", {"episodes": 5}, "it must have 1 episodes"),
        ("jobs/*/result.json", {"config": {"time_limit": 99}}, "was run with time_limit = 99"),
    ],
)
def test_a_folder_that_disagrees_with_the_sweep_is_refused(pattern, change, words, ran, capsys):
    line = ["sweep", TASK, "--policy", "idle", "--seeds", "1", "--episodes", "1", "--out", "out"]
    assert run(line) == 0
    (path,) = Path("out").glob(pattern)
    if change is None:
        path.unlink()
    else:
        path.write_text(json.dumps(json.loads(path.read_text()) | change))

    assert run(line) == 2
    assert words in capsys.readouterr().err
    assert len(ran) == 1


def test_a_worker_refuses_the_job_of_another_version():
    job = Job("seed0-0", TASK, "standard", {}, "idle", None, 0, 1, version="0.0.1")
    with pytest.raises(InputError, match="not 0.0.1: install one version on all"):
        run_job(job)


def test_training_jobs_bring_their_runs_back(ran):
    pytest.importorskip("stable_baselines3")
    training = [
        "--train",
        "--grid=recipe.activation=tanh,relu",
        "--steps=64",
        "--tune=ppo.worlds=2",
    ]
    small = ["--seeds=1", "--episodes=2"]
    assert run(["sweep", TASK, *training, *small, "--metric=return", "--out=s"]) == 0
    for job, row in zip(ran, rows("s"), strict=True):
        again = evaluate(TASK, f"s/jobs/{job.name}", 2).summary()["metrics"]["return"]
        assert float(row["return"]) == pytest.approx(again, rel=1e-5)
    assert run(["sweep", TASK, f"--policy=s/jobs/{job.name}", *small, "--out=e"]) == 0
    shutil.rmtree("s")  # the job carries its policy
    assert run_job(ran[-1]) and rows("e")[0]["return"] == row["return"]


def test_one_number_stands_for_a_range(ran):
    arguments = [
        "--grid",
        "sea.speed=0.3,[0,0.1]",
        "--set",
        "time_limit=0.1",
        "--seeds",
        "1",
        "--episodes",
        "1",
    ]
    assert run(["sweep", "PlugInsert-v0", "--policy", "idle", *arguments]) == 0
    assert [job.config["sea"]["speed"] for job in ran] == [(0.3, 0.3), (0, 0.1)]


def test_users_text_stays_text_in_the_table_and_the_plot(ran, monkeypatch):
    pytest.importorskip("stable_baselines3")
    from matplotlib.figure import Figure

    assert run(["train", TASK, "--steps=0", "--tune=ppo.worlds=1", "--out=run"]) == 0
    names = ["=1+1.npz", "+a.npz", "-a.npz", "@a.npz", r"$\x$.npz"]
    for name in names:
        shutil.copy("run/policy.npz", name)
    figures = []
    save = Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda *args: (figures.append(args[0]), save(*args)))
    small = ["--seeds=1", "--episodes=1", "--set=time_limit=0.2", "--out=s"]
    grids = [f"--grid=policy={','.join(names)}", "--grid=distance=1,1.5"]

    assert run(["sweep", TASK, *grids, *small]) == 0
    assert [row["policy"] for row in rows("s")[::2]] == [*(f"'{n}" for n in names[:4]), names[4]]
    assert all(float(row["return"]) < 0 for row in rows("s"))
    assert figures[0].axes[0].get_xticklabels()[-1].get_text() == r"\$\x\$.npz"
    assert run(["sweep", TASK, *reversed(grids), *small]) == 0  # in the legend
    assert run(["sweep", TASK, f"--policy={names[-1]}", *small]) == 0  # in the title


def test_negative_values_of_the_grid_stay_numbers(tmp_path):
    result = {"episodes": 1, "success_rate": 1.0, "metrics": {}}
    point = {"bias": -0.5, "span": [-1, 2], "flag": True}
    table.write_table(tmp_path / "table.csv", [table.Row(point, [result], False)])
    assert [rows(tmp_path)[0][key] for key in point] == ["-0.5", "[-1, 2]", "true"]


def test_intervals_agree_with_scipy():
    two_seeds = table.Row({}, [{"metrics": {"return": value}} for value in (1, 3)], False)
    half_width = 12.706  # Student's table, for one degree of freedom
    assert two_seeds.estimate("return") == pytest.approx((2, 2 - half_width, 2 + half_width), 1e-4)
    rates = [0.4, 0.5, 0.66]
    results = [{"episodes": 100, "success_rate": rate} for rate in rates]
    pooled = stats.binomtest(156, 300).proportion_ci(method="wilson")
    assert table.Row({}, results, False).estimate("success_rate")[1:] == pytest.approx(
        tuple(pooled), rel=1e-4
    )
    spread = stats.t.interval(0.95, 2, 0.52, stats.sem(rates))
    assert table.Row({}, results, True).estimate("success_rate")[1:] == pytest.approx(
        spread, rel=1e-3
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give one of"),
        (["--policy", "idle", "--grid", "distanse=1,2"], "Did you mean 'distance'"),
        (["--policy", "idle", "--grid", "distance=1,9"], "at most 1.8"),
        (["--policy", "idle", "--grid", "distance"], "KEY=A,B,C"),
        (["--policy", "idle", "--steps", "5"], "go with --train"),
        (["--policy", "idle", "--metric", "retrun"], "Did you mean 'return'"),
        (["--policy", "idle", "--out", "."], "holds no sweep"),
        (["--grid", "policy=idle,scriptd"], "Did you mean 'scripted'"),
    ],
)
def test_mistakes_are_found_before_any_job_runs(arguments, words, ran, capsys):
    assert run(["sweep", TASK, *arguments]) == 2 and words in capsys.readouterr().err and not ran


def test_an_unreachable_cluster_and_a_missing_extra_get_a_message(capsys, monkeypatch):
    pytest.importorskip("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        arguments = [*SWEEP, "--ray", f"127.0.0.1:{closed.getsockname()[1]}"]
        assert run(arguments) == 2 and "no Ray cluster answers" in capsys.readouterr().err
        monkeypatch.setitem(sys.modules, "ray", None)
        assert run(arguments) == 2 and "needs the `ray` extra" in capsys.readouterr().err
