"""A task of your own. From this folder: `fieldgym eval own_task:Crane-v0 --policy scripted`."""

import dataclasses

import mujoco
import numpy as np

import fieldgym
from fieldgym import Channel, Outcome, Task, TaskConfig, agents, setting

RAIL_END = 2.0  # m from the middle
MODEL = """<mujoco><default><geom contype="0" conaffinity="0"/></default><worldbody>
  <light pos="0 -2 3" dir="0 2 -3"/><camera name="front" pos="0 -3.4 -0.4" xyaxes="1 0 0 0 0 1"/>
  <geom type="box" size="2 .02 .02" pos="0 0 .08"/>
  <body mocap="true"><geom type="box" size=".12 .12 .01" pos="0 0 -1.15" rgba=".3 .9 .5 1"/></body>
  <body name="trolley">
    <joint name="rail" type="slide" axis="1 0 0"/>
    <geom type="box" size=".12 .08 .05" mass="5" rgba="1 .75 .2 1"/>
    <body name="load">
      <joint name="swing" axis="0 -1 0"/>
      <geom type="capsule" fromto="0 0 0 0 0 -1" size=".006" mass="0"/>
      <geom size=".09" pos="0 0 -1" mass="2" rgba=".3 .7 1 1"/>
    </body>
  </body>
</worldbody><actuator><motor joint="rail" gear="30"/></actuator></mujoco>"""


@dataclasses.dataclass(frozen=True)
class CraneConfig(TaskConfig):
    time_limit: float = setting(8.0, "s, after which an episode is truncated", above=0)
    distance: float = setting(1.0, "m, the most from the start to the mark", above=0, most=1.8)
    tolerance: float = setting(0.05, "m, rad and their rates, within which it is at rest", above=0)


class Crane(Task[CraneConfig]):
    """A gantry crane carries a hanging load to a mark, and stops its swing."""

    config_class = CraneConfig
    presets = {"easy": {"tolerance": 0.1}, "hard": {"distance": 1.8, "tolerance": 0.02}}
    reward_terms = {"error": "minus the error, per second", "ending": "10 at rest, -20 if derailed"}
    failure_causes = {"derailed": "the trolley ran off the rail"}

    def build(self) -> mujoco.MjSpec:
        return mujoco.MjSpec.from_string(MODEL)

    def observation_channels(self) -> list[Channel]:
        offset = Channel("offset", 2, "m from the mark, and rad of swing", bound=10)
        return [offset, Channel("speed", 2, "their rates", bound=20)]

    def action_channels(self) -> list[Channel]:
        return [Channel("force", 1, "share of 30 N on the trolley")]

    def setup(self) -> None:
        # Live views of the simulation. Every array has the worlds on its first axis.
        self.qpos = self.worlds.field("qpos")  # (worlds, 2): the trolley's place, and the swing
        self.qvel = self.worlds.field("qvel")
        self.ctrl = self.worlds.field("ctrl")
        self.mark = self.worlds.field("mocap_pos")[:, 0, 0]  # (worlds,), m along the rail

    def start(self, ids: np.ndarray) -> None:
        side = 2 * self.worlds.random.integers(ids, 2) - 1
        self.mark[ids] = side * self.config.distance * self.worlds.random.uniform(ids, 0.5, 1.0)

    def act(self, action: np.ndarray) -> None:
        self.ctrl[:] = action

    def judge(self) -> Outcome:
        offset = np.abs(self.observe()["offset"]).max(axis=1)
        speed = np.abs(self.qvel).max(axis=1)
        arrived = np.maximum(offset, speed) < self.episode.tolerance
        derailed = np.abs(self.qpos[:, 0]) > RAIL_END
        error = offset + 0.2 * speed
        rewards = {"error": -error * self.dt, "ending": 10.0 * arrived - 20.0 * derailed}
        return Outcome(rewards, success=arrived, failures={"derailed": derailed})

    def observe(self) -> dict[str, np.ndarray]:
        place, swing = self.qpos.T
        return {"offset": np.column_stack([place - self.mark, swing]), "speed": self.qvel}


class Damper(agents.Policy):
    """Drives to the mark, and moves the trolley under the load to calm its swing."""

    def act(self, observation: np.ndarray) -> np.ndarray:
        offset, swing, speed, swing_speed = observation.T
        force = -0.8 * offset - 0.8 * speed + 0.8 * swing + 0.1 * swing_speed
        return force[:, None]


fieldgym.register("mine/Crane-v0", Crane, scripted=Damper, summary="Carry a hanging load to a mark")

if __name__ == "__main__":
    import fieldgym.testing
    import fieldgym.train

    for check in fieldgym.testing.CHECKS:
        check("mine/Crane-v0")
    success = fieldgym.train.evaluate("mine/Crane-v0", "scripted", episodes=64).success_rate
    print(f"The contract holds, and the scripted policy succeeds in {success:.0%} of episodes.")
