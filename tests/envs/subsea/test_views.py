import gymnasium as gym
import mujoco
import numpy as np
import pytest

import fieldgym  # noqa: F401
from fieldgym.envs.subsea import markers
from fieldgym.envs.subsea.view.loads import draw_loads, loads_of
from fieldgym.viewing.overlay import GREEN, RED, Overlay
from fieldgym.viewing.scene import aim

ID = "fieldgym/PlugInsert-v1"
FAR_MOVED = {"placement": {"socket": 0.2, "vehicle": 0}}


def started(**keywords):
    env = gym.make(ID, render_mode="rgb_array", **keywords).unwrapped
    env.reset(seed=3)
    return env


@pytest.mark.parametrize(("robot", "connector"), [("rexrov", "wetmate"), ("bluerov2", "light")])
def test_the_close_up_has_a_clear_sight_of_the_nose_and_the_moved_marker(robot, connector):
    env = started(robot=robot, connector=connector, config=FAR_MOVED)
    model = env.engine.spec.compile()
    data = mujoco.MjData(model)
    scene = env.screen._scene(0)
    scene.pose(model, data)
    camera = mujoco.MjvCamera()
    aim(camera, model, env.screen.view.camera(0, scene))
    drawn = mujoco.MjvScene(model, 2000)
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, 0, drawn)
    lens = np.mean([eye.pos for eye in drawn.camera], axis=0, dtype=float)

    targets = {"plug": env.engine.task.rov.tool.position[0]}
    targets["socket"] = data.site(markers.marker_name("socket")).xpos
    for body, point in targets.items():
        ray = (point - lens) / np.linalg.norm(point - lens)
        assert np.linalg.norm(point - lens) < 1.3
        assert ray @ drawn.camera[0].forward > np.cos(np.radians(model.vis.global_.fovy / 2))
        hit = np.zeros(1, np.int32)
        mujoco.mj_ray(model, data, lens, ray, np.array([1, 1, 1, 0, 0, 0], np.uint8), 1, -1, hit)
        assert hit[0] < 0 or model.body(model.geom_bodyid[hit[0]]).name in (body, "panel")


def test_the_bars_show_the_loads_that_end_an_episode():
    env = started(config={"placement": {"socket": 0}, "start": {"offset": 0.2}})

    def has(color):
        overlay = Overlay(np.zeros((540, 960, 3), np.uint8))
        draw_loads(env.engine.task, 0, overlay, (0, 0, 400, 120))
        return (overlay.finish() == color).all(axis=2).any()

    assert not has(RED)
    was_green = False
    ended = False
    while not ended:
        *_, terminated, truncated, info = env.step(np.array([0.5, 0, 0, 0, 0, 0], np.float32))
        ended = terminated or truncated
        if not was_green and env.engine.task.gauge.force[0] > 10:
            was_green = has(GREEN)
    broken = [load.peak > load.limit for load in loads_of(env.engine.task, 0)]
    causes = ("side_load", "bent", "twisted", "rammed")
    assert broken == [info[f"failure_{cause}"] for cause in causes]
    assert was_green and has(RED)
