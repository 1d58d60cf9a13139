"""The contract on the second shipped robot. The other files run it on the default one."""

import warnings

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import make as make_team
from pettingzoo.test import parallel_api_test

from fieldgym import testing
from fieldgym.envs.core.registry import DIFFICULTIES, entries
from fieldgym.train import evaluate

SMALL = {"robot": "bluerov2", "connector": "light"}
# PlugPanel-v1's random missions take in the jobs of these two, which are of the same class.
COVERED = ("PlugMission-v1", "PlugExtract-v1")
SUBSEA = [
    entry
    for entry in entries()
    if entry.id.startswith("fieldgym/Plug") and entry.name not in COVERED
]


@pytest.fixture(params=SUBSEA, ids=lambda entry: entry.name)
def entry(request, monkeypatch):
    """An id whose every difficulty has the small robot, since a check takes nothing but an id."""
    task = request.param.task_class()
    presets = {level: {**task.presets.get(level, {}), **SMALL} for level in DIFFICULTIES}
    monkeypatch.setattr(task, "presets", presets)
    assert request.param.make_config().robot == "bluerov2"
    return request.param


@pytest.mark.parametrize("check", testing.CHECKS)
def test_contract(entry, check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check(entry.id)
    assert not list(tmp_path.iterdir()), "a log file appeared in the working directory"


def test_the_checkers_pass_without_warnings(entry):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".* is out of date")  # Gymnasium, of a -v0 beside a -v1
        if entry.team:
            parallel_api_test(make_team("parallel", entry.id, max_cycles=10), 10)
        else:
            check_env(gym.make(entry.id).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", ["PlugInsert-v0", "PlugTeam-v0"])
def test_chance_does_not_mate_a_held_plug(name):
    assert evaluate(name, "random", 4, config=SMALL, num_threads=1).success_rate == 0
