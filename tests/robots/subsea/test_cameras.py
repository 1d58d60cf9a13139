"""A robot's cameras, from its file to pictures."""

import mujoco
import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.robots.subsea import Rig, load_robot
from fieldgym.sim.specs import load_mjcf


@pytest.mark.parametrize("name", ["rexrov", "bluerov2"])
def test_a_shipped_robot_sees_its_gripper_and_the_seabed_by_its_own_lamps(name):
    robot = load_robot(name)
    spec = load_mjcf("subsea/seabed.xml")
    rig = Rig(spec, robot)
    wrist, pilot = (robot.camera(each, water="II", surface=1000) for each in ("wrist", "pilot"))
    parts = (*rig.parts, wrist, pilot)
    for part in parts:
        part.attach(spec)
    worlds = bind(mujoco.MjData(spec.compile()), *parts)
    rig.place(worlds.all, np.array([[-6, 0, 1.5, 1, 0, 0, 0]]), robot.ready[None])
    worlds.forward()

    close = wrist.frames()
    assert close.colour.shape == (1, 64, 64, 3)
    geoms = close.segmentation[close.segmentation >= 0]
    bodies = {wrist.model.body(body).name for body in wrist.model.geom_bodyid[geoms]}
    assert bodies & set(robot.gripper.bodies)
    wide = pilot.frames()
    assert wide.colour.shape == (1, 64, 96, 3)
    assert wide.colour[wide.segmentation == pilot.model.geom("seabed").id].mean() > 20


def test_a_table_without_a_position_describes_the_models_camera():
    robot = load_robot("rexrov")
    table = {"fovy": 30, "resolution": [32, 24], "noise": 5, "lamps": [{"light": "wrist_lamp"}]}
    changed = robot.changed({"cameras": {"wrist": table}})
    before, after = (each.spec().camera("wrist") for each in (robot, changed))
    assert (before.fovy, after.fovy) == (48, 30)
    np.testing.assert_array_equal(before.pos, after.pos)
    config = changed.camera("wrist", water="air", surface=0).config
    assert (config.resolution, config.noise, config.lamps[0].light) == ((32, 24), 5, "wrist_lamp")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"wirst": {"noise": 1}}, "Did you mean 'wrist'.*needs a position"),
        ({"wrist": {"direction": [0, 1, 0]}}, "go with a position"),
        ({"wrist": {"lamps": [{"light": "torch"}]}}, r"\[cameras.wrist\]: unknown light 'torch'"),
        ({"wrist": {"resolution": [0, 64]}}, "resolution must be at least 1"),
    ],
)
def test_mistakes_in_a_table_are_named(table, message):
    with pytest.raises(InputError, match=message):
        load_robot("rexrov").changed({"cameras": table})
