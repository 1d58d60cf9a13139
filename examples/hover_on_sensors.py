"""A BlueROV2 hovers on its own navigation under waves, and tracks a marker from its wrist."""

import mujoco
import numpy as np

from fieldgym.physics import bind
from fieldgym.physics.marine.waves import WaveConfig
from fieldgym.robots.subsea import Rig, load_robot
from fieldgym.sim.pose import Pose

robot = load_robot("bluerov2")
hull = Pose((0, 0, 2))
marker = (hull @ robot.tool_pose(robot.ready)).apply((0.4, 0, 0))

spec = mujoco.MjSpec()
spec.option.timestep = 0.01
spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))  # for the DVL's beams
spec.worldbody.add_site(name="marker", pos=marker, zaxis=(-1, 0, 0))  # it faces the robot

sea = WaveConfig.of_sea_state(4, water_depth=25)
rig = Rig(spec, robot, sensors=True, targets=["marker"], waves=sea)
worlds = bind(mujoco.MjData(spec.compile()), *rig.parts)
rig.place(worlds.all, hull.to_array()[None], robot.ready[None])

for seconds in range(5, 25, 5):
    worlds.step(500)
    off_station = np.linalg.norm(rig.pose[0, :3] - hull.position)
    water_speed = np.linalg.norm(rig.flow.velocity[0])
    print(
        f"{seconds:2} s: {1000 * off_station:2.0f} mm off station in {water_speed:.2f} m/s; "
        f"DVL lock {rig.navigation.dvl.locked[0]}; wrist {rig.wrist.force[0].round(1)} N; "
        f"marker {-rig.tracker.in_camera.position[0, 0, 2]:.3f} m ahead, "
        f"{rig.tracker.age[0, 0]:.2f} s ago"
    )
