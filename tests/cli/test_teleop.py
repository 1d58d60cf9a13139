"""`teleop` and `view` in real windows under Xvfb, with key events from xdotool."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import gymnasium as gym
import numpy as np
import pytest

from fieldgym.agents.teleop import pilot_class
from fieldgym.cli import run
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.viewing.inputs import Inputs

DECISION_STEPS = 5  # the stand-in for a person looks at the screen twice a second
PATIENCE = 120  # s, for a cold Numba cache on a busy machine


@pytest.fixture(scope="module")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    pytest.importorskip("pygame")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-noreset",
        "-screen",
        "0",
        "1320x560x24",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


@contextlib.contextmanager
def started(environment, *arguments):
    command = [sys.executable, "-m", "fieldgym", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


class Desk:
    """The keyboard in front of a teleop window."""

    def __init__(self, environment, process):
        self.environment, self.process, self.window = environment, process, "0"
        self.window = self._until(lambda: self.send("search", "--pid", str(process.pid)).split())[0]
        self.wait_for("press a control")
        self.send("windowfocus", "--sync", self.window)

    def send(self, *words):
        return subprocess.run(
            ["xdotool", *words], env=self.environment, capture_output=True, text=True
        ).stdout

    def title(self):
        return self.send("getwindowname", self.window)

    def wait_for(self, text):
        self._until(lambda: text in self.title())

    def run_for(self, seconds):
        """Wait by the simulation's clock, which the title shows."""

        def now():
            return float(re.search(r"([\d.]+) s", self.title())[1])

        end = now() + seconds
        self._until(lambda: now() >= end)

    def quit(self):
        self.send("key", "Escape")
        output = self.process.communicate(timeout=PATIENCE)[0]
        assert self.process.returncode == 0
        return output

    def _until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.title()
            time.sleep(0.25)
        return found


class Operator:
    """Rules in place of a person. They see the panel and the latch's badge, and press keys."""

    def __init__(self):
        self.lift, self.wait, self.placed_for, self.closing = 5, 0, None, False

    def keys(self, hints, latch):
        rows = {
            label: (float(re.sub(r"[^-\d.]", "", hint.text) or 0), hint.key)
            for label, hint in hints.items()
        }
        tool, rov = (
            [row for label, row in rows.items() if label.startswith(part)]
            for part in ("tool", "ROV")
        )
        holding = not rov or hints["jaws open, close"].text == "holding"
        push, depth = rows["slowly, while held"][0], tool[0][0] * (-1 if tool[0][1] == "s" else 1)
        aside, askew = max(tool[1][0], tool[2][0]), max(size for size, _ in tool[3:])
        if latch == 2:
            return ["z"] if holding or rows["jaws open, close"][0] < 24 else ["s"]
        if latch == 1:
            return ["w", "shift"] if push < 70 else []
        if rov and (flying := self._fly(rov, holding)) is not None:
            return flying
        self.closing |= not holding and depth < 0.5 and aside < 1.2
        if self.closing and not holding:
            return ["x"]
        lined_up = aside < 2 and askew < 4
        fast = aside > 5 or askew > 8 or (depth > 16 and lined_up)
        keys = [key for size, key in tool[1:3] if size > (3 if fast else 0.7)]
        keys += [key for size, key in tool[3:] if size > (4 if fast else 2)]
        if (lined_up and push < 15) or depth > (16 if aside < 5 and askew < 8 else 35):
            keys.append("w")
        elif depth < 15 and aside > 3:
            keys.append("s")
        return keys + ["shift"] * (not fast)

    def _fly(self, rov, holding):
        if self.placed_for != holding:
            if holding and self.lift:
                self.lift -= 1
                return ["page up"]
            if max(rov[0][0], rov[1][0]) > 0.3:
                turning = [key for size, key in rov[3:] if size > 10]
                return [key for size, key in rov[:2] if size > 0.2] + turning + ["h"] * holding
            if rov[2][0] > 0.5:
                return [rov[2][1]]
            self.placed_for, self.wait = holding, 4
        self.wait -= 1
        return [] if self.wait >= 0 else None


def operated(id, seed):
    """The keys that the operator held at each decision, and the last step."""
    entry = lookup(id)
    engine = Engine(entry, entry.make_config(time_limit=120))
    pilot, operator, step, sequence = (
        pilot_class(entry)(engine),
        Operator(),
        engine.reset(seed=seed),
        [],
    )
    while not engine.ended[0]:
        hints = pilot.hints(step.observation)
        if engine.task.steps[0] % DECISION_STEPS == 0:
            sequence.append(operator.keys(hints, engine.task.mating.state[0, 0]))
        step = engine.step(pilot.act(Inputs(dict.fromkeys(sequence[-1], 1.0)), step.observation))
    return sequence, step


def test_the_panel_and_the_keys_are_enough_for_the_plug_mission():
    assert any(operated("PlugMission-v0", seed)[1].info["is_success"][0] for seed in range(3))


def test_a_recorded_key_sequence_mates_the_plug(display, tmp_path):
    minari = pytest.importorskip("minari")
    sequence, last = operated("PlugInsert-v0", 0)
    with started(
        display, "teleop", "PlugInsert-v0", "--size", "96x54", "--record", tmp_path / "set"
    ) as process:
        desk, words = Desk(display, process), ["key", "p"]
        for keys in sequence:  # in single steps, so that the machine's speed does not matter
            words += [word for key in keys for word in ("keydown", key)]
            words += [
                "key",
                "--delay",
                "24",
                *["period"] * DECISION_STEPS,
            ]  # any quicker passes for auto-repeat
            words += [word for key in keys for word in ("keyup", key)]
        desk.send(*words)
        desk.wait_for("success")
        desk.send("key", "Return", "key", "Tab", "key", "period")  # an episode that is abandoned
        desk.wait_for("seed 1 | 0.1 s")
        assert "seed 0: success" in desk.quit()
    (episode,) = minari.load_dataset(str(tmp_path / "set"))
    assert episode.infos["is_success"][-1]
    np.testing.assert_array_equal(episode.observations[-1], last.observation[0])


def test_held_keys_drive_and_steer_the_car_in_real_time(display, tmp_path):
    minari = pytest.importorskip("minari")
    arguments = ("--size", "96x54", "--set", "time_limit=4", "--record", tmp_path / "set")
    with started(display, "teleop", "EVTrack-v0", *arguments) as process:
        desk = Desk(display, process)
        desk.send("keydown", "w", "keydown", "d")
        desk.run_for(0.8)
        desk.send("keyup", "d")
        desk.wait_for("Enter for the next")
        desk.send("keyup", "w")
        desk.quit()
    dataset = minari.load_dataset(str(tmp_path / "set"))
    env, (pedal, steering) = dataset.recover_environment(), dataset[0].actions.T
    assert (pedal == 0.5).all() and steering.max() > 0.3 and steering.min() == steering[-1] == 0
    env.reset(seed=0)
    motion = env.unwrapped.engine.task.motion[0]
    heading = motion[2]
    for action in dataset[0].actions:
        env.step(action)
    assert motion[3] > 2 and np.sin(motion[2] - heading) < -0.01  # moving, and turned to the right


def test_a_virtual_gamepad_is_read_with_left_and_up_positive(display):
    script = """
import ctypes, pathlib, re
from fieldgym.viewing.inputs import Control
from fieldgym.viewing.window import Window
window = Window((96, 54), [Control("any", ("w",), "A")])
sdl = ctypes.CDLL(re.search(r"/\\S*/libSDL2-2\\S*", pathlib.Path("/proc/self/maps").read_text())[0])
sdl.SDL_SetHint(b"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", b"1")
sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
assert window.gamepad.read() == {}
number = sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)
device = ctypes.c_void_p(sdl.SDL_JoystickOpen(number))
window.gamepad.read()
for axis, value in enumerate((-32768, 0, 0, 16384, -32768, 32767)):
    sdl.SDL_JoystickSetVirtualAxis(device, axis, ctypes.c_int16(value))
for button in (4, 10, 11, 14):
    sdl.SDL_JoystickSetVirtualButton(device, button, 1)
assert ("return", True) in list(window.events())
state = {name: round(value, 2) for name, value in window.gamepad.read().items() if value}
assert state == dict(left_x=1, right_y=-0.5, rt=1, back=1, rb=1, dpad_y=1, dpad_x=-1), state
window.draw(None, "title", ("status", (0, 0, 0)), (), {})
sdl.SDL_JoystickDetachVirtual(number)
list(window.events())
assert window.gamepad.read() == {}
"""
    result = subprocess.run(
        [sys.executable, "-c", script], env=display, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def test_view_plays_the_episode_of_the_seed(display):
    arguments = ("--policy", "idle", "--episodes", 1, "--seed", 7, "--set", "time_limit=0.3")
    with started(display, "view", "TunnelSearch-v0", *arguments) as process:
        assert process.communicate(timeout=PATIENCE)[0].endswith("seed 7: timeout after 0.3 s\n")
        assert process.returncode == 0


def test_the_web_viewer_serves_the_model_on_loopback_only(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        arguments = [
            "view",
            "PlugInsert-v0",
            "--policy",
            "idle",
            "--set",
            "time_limit=1",
            "--web",
            "--port",
            str(port),
        ]
        assert run(arguments) == 2 and f"cannot listen on port {port}" in capsys.readouterr().err
    with started(os.environ, *arguments) as process:
        assert any("timeout" in line for line in process.stdout)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"<html" in opener.open(f"http://127.0.0.1:{port}/").read().lower()
        if sys.platform == "linux":
            with open("/proc/net/tcp") as table:
                assert (
                    f"0100007F:{port:04X} 00000000:0000 0A" in table.read()
                )  # listening on 127.0.0.1
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_both_point_to_the_web_viewer(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    for arguments in (["teleop", "PlugInsert-v0"], ["view", "PlugInsert-v0", "--policy", "idle"]):
        assert run(arguments) == 2 and "--web" in capsys.readouterr().err


def test_the_human_mode_shows_every_step_smoothly_and_in_order():
    class Viewer:
        def show(self, scene, view, readings):
            shown.append((float(readings["time, s"]) + scene.time_offset, scene.qpos[0]))

        def is_running(self):
            return True

    env, shown = gym.make("fieldgym/EVLaneChange-v0", render_mode="human").unwrapped, []
    env.screen.viewer = Viewer()
    env.reset(seed=0)
    for _ in range(3):
        env.step(np.zeros(2))
    times, places = np.array(shown).T
    assert (np.diff(places) >= -1e-9).all() and times[-1] > 2 * env.dt
    speed = env.engine.task.motion[0, 3]
    np.testing.assert_allclose(places - places[0], speed * times, atol=0.1 + 0.05 * speed)
