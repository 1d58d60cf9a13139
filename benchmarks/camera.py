"""PlugInsert through its wrist camera, by rays and by OpenGL. It rewrites docs/parts/cameras.md.

    python benchmarks/camera.py

Both give 64 x 64 pixels of colour at every step, under the scripted policy, with resets and the
physics included; rays give depth and segmentation too. Time is the process's CPU time, as software
OpenGL has threads of its own. The cases take turns, and each figure is a median over rounds.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import gymnasium as gym
import mujoco
import numpy as np
from pages import publish, table

import fieldgym
from fieldgym import agents
from fieldgym.envs.subsea.insert import PlugInsert
from fieldgym.robots.subsea import load_robot

ID = "fieldgym/PlugInsert-v0"
SEA_DEPTH = 30.0  # m


class WithCameras(PlugInsert):
    def build(self) -> mujoco.MjSpec:
        spec = super().build()
        robot = load_robot("rexrov")
        smooth = robot.changed({"cameras.wrist.supersampling": 2})
        self.plain = robot.camera("wrist", water="II", surface=SEA_DEPTH)
        self.smooth = smooth.camera("wrist", water="II", surface=SEA_DEPTH)
        self.parts += [self.plain, self.smooth]
        return spec


class Case:
    """Episodes that go on from round to round, with `look` called after each step."""

    def __init__(self, id: str, worlds: int, look: str = "", **options: int) -> None:
        self.envs = gym.make_vec(id, worlds, num_threads=1, **options)
        self.policy = agents.load("scripted", gym.make_vec(ID, worlds, num_threads=1))
        task = self.envs.unwrapped.engine.task
        self.look: Callable[[], object] = vars(task)[look].frames if look else lambda: None
        self.observation, _ = self.envs.reset(seed=0)
        self.steps_per_second(0.0)  # compiles, and opens OpenGL

    def steps_per_second(self, seconds: float) -> float:
        spent = 0.0
        steps = 0
        while spent <= seconds:
            has_image = isinstance(self.observation, dict)
            action = self.policy(self.observation["state"] if has_image else self.observation)
            started = time.process_time()
            self.observation, _, terminated, truncated, _ = self.envs.step(action)
            self.look()
            spent += time.process_time() - started
            steps += self.envs.num_envs
            self.policy.reset(np.flatnonzero(terminated | truncated))
        return steps / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=2.0, help="of CPU, a case and a round")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with_cameras = "benchmark/WithCameras-v0"
    fieldgym.register(with_cameras, WithCameras)
    opengl = "OpenGL, `pixels=64`, 4 worlds"
    cases = {
        opengl: Case(ID, 4, pixels=64),
        "Rays, 64 worlds": Case(with_cameras, 64, "plain"),
        "Rays, 4 worlds": Case(with_cameras, 4, "plain"),
        "Rays, 1 world": Case(with_cameras, 1, "plain"),
        "Rays, 64 worlds, `supersampling=2`": Case(with_cameras, 64, "smooth"),
        "No camera, 64 worlds": Case(ID, 64),
    }
    rates: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(arguments.rounds):
        for name, case in cases.items():
            rates[name].append(case.steps_per_second(arguments.seconds))

    medians = {name: statistics.median(each) for name, each in rates.items()}
    rows = [
        (name, f"{rate:,.0f}", f"{rate / medians[opengl]:.1f}") for name, rate in medians.items()
    ]
    header = ("Pictures", "Steps per CPU second", "Times OpenGL")
    publish("docs/parts/cameras.md", "camera", table(header, rows))


if __name__ == "__main__":
    main()
