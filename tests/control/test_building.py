"""What a controller is built from, and what it refuses."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.agents.loading import network_file
from fieldgym.control import Controller, JointState, MarkerFix, Odometry
from fieldgym.envs.core.registry import lookup

PAGE = Path(__file__).parents[2] / "docs" / "to-the-pool.md"
STILL = (0, 0, 0)


def tick(controller, time, marker=(0, 0, 0.6)):
    """Without a wrist sensor."""
    return controller.tick(
        time,
        JointState(time, controller.robot.ready, np.zeros(6)),
        None,
        Odometry(time, STILL, (1, 0, 0, 0), STILL, STILL),
        MarkerFix(time, marker, (0, 1, 0, 0)),
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"id": "PlugInsert-v0"}, "cannot run PlugInsert-v0. It runs policies of PlugInsert-v1"),
        ({"id": "EVTrack-v0"}, "cannot run EVTrack-v0"),
        ({"policy": network_file("pretrained", lookup("PlugTeam-v0"))}, "cannot run PlugTeam-v0"),
        ({"policy": "oracle"}, "reads the simulation's true state"),
        ({"policy": "runs/none"}, "no such file or folder"),
        ({"delay": 2}, "delay must be from 0 to 0.5 s"),
        ({"safety": {"fix_agee": 1}}, "fix_age"),
        ({"seat_in_marker": (0, 0, 0.1)}, "a pair of a position and a quaternion"),
        ({"seat_in_marker": (STILL, (2, 0, 0, 0))}, "not a unit quaternion"),
    ],
)
def test_a_refusal_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Controller(**{"policy": "idle", **arguments})


def test_a_policy_that_fails_stops_the_arm():
    action = np.ones(6)
    controller = Controller(lambda observation: action, config={"sensing.force": False})
    controller.start()
    assert tick(controller, 0.0).joint_velocity.any()
    action[0] = np.nan
    commands = tick(controller, 0.1)
    assert commands.reason == "the policy failed: the action is not finite"
    assert commands.state == "stopped" and not commands.joint_velocity.any()


def test_a_marker_may_lie_anywhere_and_each_start_finds_it_anew():
    blind = {"sensing.force": False}
    usual = Controller("idle", config=blind)
    position, attitude = usual.seat_in_marker
    moved = Controller("idle", config=blind, seat_in_marker=(position - (0.2, 0, 0), attitude))
    for controller, marker in [(usual, (0, 0.3, 1)), (usual, (0, 0, 0.6)), (moved, (0.2, 0, 0.6))]:
        controller.reset()
        controller.start()
        tick(controller, 0.0, marker)
    assert np.abs(usual.observation[0, 6:9]).max() < 1e-6  # socket_rotation: one fix cannot tell
    assert moved.observation == pytest.approx(usual.observation, abs=1e-6)


def test_the_manuals_node_runs_without_torch(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    code = code.replace('"runs/pool"', '"scripted", robot="bluerov2", connector="light"')
    forbid = "import sys; sys.modules['torch'] = None\n"
    result = subprocess.run(
        [sys.executable, "-c", forbid + code], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "running" in result.stdout
