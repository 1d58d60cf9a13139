"""The shipped robots with the sensors of their files, alone and in a task."""

import dataclasses

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import fieldgym
import fieldgym.testing
from fieldgym import Channel, Outcome, Task, TaskConfig, setting
from fieldgym.envs.core import registry
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.current import CurrentConfig
from fieldgym.physics.marine.waves import WaveConfig
from fieldgym.robots.subsea import Rig, load_robot
from fieldgym.sim.pose import Pose
from fieldgym.validate.sensors.bench import batch, record, rms

HULL = Pose((0, 0, 3))
SCENE = """<mujoco><worldbody><light pos="0 0 9"/><geom type="plane" size="9 9 1"/>
  <camera name="side" pos="0 -1.5 3" xyaxes="1 0 0 0 0 1"/>
</worldbody></mujoco>"""


def fitted(robot, waves):
    spec = mujoco.MjSpec.from_string(SCENE)
    ahead = (HULL @ robot.tool_pose(robot.ready)).apply((0.5, 0, 0))
    spec.worldbody.add_site(name="marker", pos=ahead, zaxis=(-1, 0, 0))
    return spec, Rig(spec, robot, sensors=True, targets=["marker"], waves=waves)


def place(rig, ids):
    rig.place(ids, np.tile(HULL.to_array(), (len(ids), 1)), np.tile(rig.robot.ready, (len(ids), 1)))


@pytest.mark.parametrize(("name", "most"), [("rexrov", 0.15), ("bluerov2", 0.06)])
def test_a_robot_holds_station_on_its_own_navigation_in_waves(name, most):
    spec, rig = fitted(load_robot(name), WaveConfig.of_sea_state(4))
    worlds = batch(spec, 4, 0.01, *rig.parts)
    rig.current.configure(CurrentConfig(speed=0.2, heading=1))
    place(rig, worlds.all)
    assert rig.navigation.dvl.locked.all()
    assert np.abs(rig.wrist.true_load).max() < 1

    def read():
        water = rig.flow.velocity - rig.current.velocity
        return np.column_stack([rig.pose[:, :3] - HULL.position, water, rig.tracker.valid])

    offsets, water, seen = np.split(record(worlds, read, 40, 0.5, moving=True), [3, 6], axis=2)
    assert rms(water) > 0.05
    assert np.abs(offsets).max() < most
    assert seen.mean() > 0.9
    assert rms(worlds.field("xfrc_applied")[:, worlds.model.body("palm").id]) > 1e-3

    # It is the estimate that is held: without lock that stays, and the vehicle leaves.
    rig.navigation.dvl.configure(rig.robot.sensors.dvl.merged({"max_altitude": 1}))
    worlds.step(2000)
    strayed = rms(rig.pose[:, :2])
    assert strayed > most
    assert rms(rig.navigation.pose[:, :2]) < strayed / 4


def test_a_file_sets_its_sensors_and_its_mistakes_are_named(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('format = 1\nbase = "bluerov2"\n[sensors.dvl]\nrate = 4\n')
    assert load_robot(path).sensors == load_robot("bluerov2").sensors.merged({"dvl.rate": 4})
    for table, message in (
        ("[sensors.dvl]\nrate = -4", r"mine.toml: in \[sensors\]: in \[dvl\]: rate must be above"),
        ("[sensors.dlv]\nrate = 4", "Did you mean 'dvl'"),
        ('[sensors.tracker]\ncamera = "wirst"', "Did you mean 'wrist'"),
    ):
        path.write_text(f'format = 1\nbase = "bluerov2"\n{table}\n')
        with pytest.raises(InputError, match=message):
            load_robot(path)


@dataclasses.dataclass(frozen=True)
class HoverConfig(TaskConfig):
    waves: WaveConfig = setting(WaveConfig.of_sea_state(3))
    delay: float = setting(0.15, "s, of the tracker", least=0)
    outage_rate: float = setting(0.01, "of the DVL, per s", least=0)


class Hover(Task[HoverConfig]):
    config_class = HoverConfig
    presets = {"hard": {"waves.height": (1, 3), "delay": (0.1, 0.4), "outage_rate": (0.5, 2)}}
    reward_terms = {"distance": "minus the m from the start"}

    def build(self):
        spec, self.rig = fitted(load_robot("bluerov2"), self.config.waves)
        self.parts += self.rig.parts
        return spec

    def observation_channels(self):
        return [Channel("senses", 28, "all readings", bound=500)]

    def action_channels(self):
        return [Channel("velocity", 4, "of the station")]

    def start(self, ids):
        rig = self.rig
        sensors = rig.robot.sensors
        rig.waves.configure(self.config.waves, ids)
        rig.navigation.configure(sensors.merged({"dvl.outage_rate": self.config.outage_rate}), ids)
        rig.tracker.configure(sensors.tracker.merged({"delay": self.config.delay}), ids)
        place(rig, ids)

    def act(self, action):
        self.rig.autopilot.velocity[:] = action * self.rig.robot.vehicle_speeds

    def judge(self):
        distance = np.abs(self.rig.pose[:, :3] - HULL.position).sum(axis=1)
        return Outcome({"distance": -distance}, success=distance > 50)

    def observe(self):
        rig = self.rig
        navigation = (rig.navigation.pose, rig.navigation.twist, rig.navigation.dvl.locked)
        tracker = (rig.tracker.in_world.position[:, 0], rig.tracker.valid, rig.tracker.age)
        wrist = (rig.wrist.force, rig.wrist.torque)
        return {"senses": np.column_stack([*navigation, *tracker, *wrist, rig.navigation.imu.gyro])}

    def view(self, world, scene):
        return "side"


@pytest.fixture
def hover(monkeypatch):
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    fieldgym.register("tests/Hover-v0", Hover)
    yield "tests/Hover-v0"
    del gym.registry["tests/Hover-v0"]


@pytest.mark.parametrize("check", fieldgym.testing.CHECKS)
def test_a_task_with_every_sensor_meets_the_contract(check, hover):
    check(hover)
