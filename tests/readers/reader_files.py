"""A small clean file for every reader, and the means to read a changed one."""

import dataclasses
import functools
import io
import json
import struct
import zipfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fieldgym import Snapshot, comms
from fieldgym.agents.network import Network
from fieldgym.agents.subsea.mission import read_mission
from fieldgym.comms.scenario import read_centres
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.vehicle.cycles import read_cycle
from fieldgym.envs.vehicle.eco.files import read_route
from fieldgym.envs.vehicle.tracks import read_track
from fieldgym.io.meshes import read_mesh
from fieldgym.logs.real import read_log
from fieldgym.physics.mating import read_sdf
from fieldgym.physics.skin import read_positions
from fieldgym.physics.vehicle import load_car
from fieldgym.robots.connectors import load_connector
from fieldgym.robots.subsea import load_robot
from fieldgym.robots.subsea.models import read_model
from fieldgym.sim.specs import ASSETS
from fieldgym.train.recipe import Recipe
from fieldgym.validate.comms.cases import from_file

CONFIG = """format = 1
control = "joint"
time_limit = 12.5

[sea]
speed = [0.1, 0.4]

[latch]
dwell = 1.5
"""
RECIPE = 'algorithm = "ppo"\nlayers = [64, 32]\n\n[ppo]\nsteps = 20000\nlearning_rate = 0.0005\n'
MISSION = """time_limit = 200.5
[[step]]
do = "goto"
position = [4.5, 0, 1.5]
[[step]]
do = "grasp"
plug = "female"
[[step]]
do = "mate"
socket = "receptacle3"
"""
RADIO = "[radio]\nnoise_floor_dbm = -85.5\n\n[path_loss]\nexponent = 2.25\n"
CYCLE = "time_s,speed_kmh,grade\n0,0,0\n1,3.6,0.01\n2,9.5,0.02\n3,14.25,-0.01\n4,7.2,0\n5,0,0\n"
GPS_LOG = "timestamp,latitude,longitude,speed_mph\n" + "".join(
    f"2024-01-31 13:05:{10 + second},48.137{second},-11.575{second},{2.5 * second}\n"
    for second in range(6)
)
TRACK = "x_m,y_m,w_tr_right_m,w_tr_left_m\n" + "".join(
    f"{80 * np.cos(angle):.2f},{50 * np.sin(angle):.2f},5.5,6.25\n"
    for angle in np.arange(12) * np.pi / 6
)
GPX_POINT = (
    '<trkpt lat="{:.6f}" lon="{:.6f}"><ele>500.5</ele>'
    "<time>2024-01-31T13:05:{:02}Z</time></trkpt>\n"
)
GPX = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1"><trk><trkseg>\n'
    + "".join(
        GPX_POINT.format(
            48 + np.sin(k * np.pi / 6) / 2000, 11 + np.cos(k * np.pi / 6) / 1000, 3 * k
        )
        for k in range(12)
    )
    + "</trkseg></trk></gpx>\n"
)
CENTRES = "id,x,y,z\n0,0,0,0\n1,20.5,0,-1.25\n2,20.5,-20.25,0\n"
CASES = (
    "model,tx_power_dbm,noise_floor_dbm,l0_db,exponent,fading_var_db2,max_range_m,"
    "scaling_factor,range_per_hop_m,"
    "cost_to_exponent,cost_max,range_m,visibility_cost,relays,bytes,"
    "rx_mean_dbm,ber_at_mean,p_deliver_at_mean,p_deliver_faded\n"
    "range,20,-90,40,2.5,10,80,1,2,0.2,15,12.5,0,0,200,20,0,1,1\n"
    "log_normal,20,-90,40,2.5,10,80,1,2,0.2,15,10,0,0,200,-45,0,1,1\n"
    "visibility,20,-90,40,2.5,10,80,1,2,0.2,15,10,5,0,200,-55,0,1,1\n"
)
POSITIONS = """name pad
spatial_sampling taxel
taxel2Repr ( 1 1 -2 1 )
[calibration]
0.0 0.0 0.0 0.0 0.0 0.0
0.01 -0.02 0.0 0.0 0.0 0.5
0.02 0.0 0.0 0.0 0.0 1.0
0.03 0.0 0.0 0.0 1.0 0.0
"""
BOTTLE = (
    "((1 4 6 4) (0.1 0.0 0.0) (0.0 0.0 -4.0) (0.0 0.0 0.0) (0.0 0.0 0.0) (0.0 0.0 1.0) "
    "(99 102) 20.0)\n"
)
DOT = """/* Three tiles */
graph {
  0 [label="0::base", pos="0,0"];
  1 [label="1::bend", pos="20.5,0"];
  2 [label="2::end"];
  0 -- 1 [label=1];
  1 -- 2 [label=2.5];
}
"""
SDF = """<?xml version="1.0" encoding="UTF-8"?>
<sdf version="1.6">
  <model name="panel">
    <plugin name="mating" filename="libplugAndSocketPlugin.so">
      <rollAlignmentTolerance>0.25</rollAlignmentTolerance>
      <matingForce>35.5</matingForce>
      <plugLink>tip</plugLink>
    </plugin>
  </model>
</sdf>
"""
ROBOT = """base = "bluerov2"
[hull]
buoyancy_centre = [0.007, 0, 0.02]
[log]
density = 1025.5
[log.columns]
depth = { column = "bar30", unit = "cm" }
"""
CONNECTOR = 'base = "light"\nshape = "rectangular"\nwidth = 0.045\nheight = 0.03\n'
URDF = """<?xml version="1.0" encoding="UTF-8"?>
<robot name="arm">
  <link name="foot"/>
  <joint name="slew" type="revolute">
    <parent link="foot"/><child link="boom"/><origin xyz="0 0 0.04"/><axis xyz="0 0 1"/>
    <limit lower="-2.5" upper="2.5" effort="15" velocity="0.8"/>
  </joint>
  <link name="boom">
    <collision><geometry><cylinder radius="0.03" length="0.25"/></geometry></collision>
  </link>
</robot>
"""
MJCF = """<?xml version="1.0" encoding="UTF-8"?>
<mujoco>
  <worldbody>
    <body name="boom" pos="0 0 0.04">
      <joint name="slew" range="-150 150"/><geom type="capsule" size="0.03 0.125"/>
    </body>
  </worldbody>
</mujoco>
"""
ROBOT_LOG = "t,roll_deg,depth_m," + ",".join(f"pwm{number}" for number in range(1, 9)) + "\n"
ROBOT_LOG += "".join(f"{k / 4},{k / 2 - 1},{1.25 + k / 8}{8 * ',1540'}\n" for k in range(6))
ROUTE = """distance_m,elevation_m,speed_limit_kmh,light_cycle_s,light_green_s
0,112.5,30,,
200,114.25,50,60,32
450,109,,,
"""
HILLS = "x_m,y_m,z_m\n" + "".join(
    f"{80 * np.cos(angle):.2f},{50 * np.sin(angle):.2f},{3 * np.sin(angle):.2f}\n"
    for angle in np.arange(12) * np.pi / 6
)
CORNERS = np.array([(0, 0, 0), (0.125, 0, 0), (0, 0.25, 0), (0, 0, -0.5)])
FACES = np.array([(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)])
OBJ = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS) + "".join(
    f"f {a} {b} {c}\n" for a, b, c in FACES + 1
)
FACET = "facet normal 0 0 0\nouter loop\n" + 3 * "vertex {} {} {}\n" + "endloop\nendfacet\n"
STL = (
    "solid part\n"
    + "".join(FACET.format(*each.flat) for each in CORNERS[FACES])
    + "endsolid part\n"
)
BINARY_STL = struct.pack("<80xI", 4) + b"".join(
    struct.pack("<12x9f2x", *each.flat) for each in CORNERS[FACES]
)

ABOUT = {
    "task": "fieldgym/PlugInsert-v0",
    "observations": [["a", 3]],
    "actions": [["b", 2]],
    "settings": {},
}
POLICY_HEADER = {
    "kind": "policy",
    "format": 1,
    "clip": 10.0,
    "activations": ["tanh"],
    "about": ABOUT,
}
POLICY = {
    "mean": np.zeros(3),
    "std": np.ones(3),
    "weight_0": np.ones((3, 2), "f4"),
    "bias_0": np.zeros(2, "f4"),
}
SNAPSHOT_HEADER = {
    "kind": "snapshot",
    "format": 1,
    "task": "fieldgym/PlugInsert-v0",
    "settings": {},
}
SNAPSHOT = {"state": np.zeros((1, 5)), "own.steps": np.zeros(1, int)}


def archive(header, arrays, method=zipfile.ZIP_DEFLATED):
    """An `.npz` file. An array that is `None` is left out, and bytes go in as they are."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as zipped:
        for name, values in {
            "header": header if isinstance(header, str) else json.dumps(header),
            **arrays,
        }.items():
            if values is not None:
                with zipped.open(f"{name}.npy", "w") as file:
                    file.write(values) if isinstance(values, bytes) else np.save(file, values)
    return content.getvalue()


def policy(arrays=(), **header):
    return archive(POLICY_HEADER | header, POLICY | dict(arrays))


def snapshot(arrays=(), **header):
    return archive(SNAPSHOT_HEADER | header, SNAPSHOT | dict(arrays))


@functools.cache
def config_of(id):
    return lookup(id).make_config()


def triangles(path):
    mesh = read_mesh(path)
    return mesh.vertices, mesh.faces


def taxels(path):
    file = read_positions(path)
    return file.name, file.rows, file.groups, file.taxels


def robot(path):
    loaded = load_robot(path)
    return loaded.description.hull, loaded.table("log")


def connector(path):
    return load_connector(path).description


def model(path):
    compiled = read_model(path).compile()
    return compiled.body_mass, compiled.body_pos, compiled.jnt_range, compiled.geom_size


def signals(path):
    found = read_log(path, load_robot("bluerov2")).signals
    return {name: (signal.times, signal.values) for name, signal in found.items()}


def hills(path):
    return read_track(path, elevation=True).heights


class Reader(NamedTuple):
    read: Callable
    clean: str | bytes
    megabytes: int


READERS = {
    "config.toml": Reader(lambda path: config_of("PlugInsert-v0").merged(path), CONFIG, 1),
    "recipe.toml": Reader(Recipe().merged, RECIPE, 1),
    "mission.toml": Reader(lambda path: read_mission(path, config_of("PlugPanel-v0")), MISSION, 1),
    "car.toml": Reader(load_car, (ASSETS / "cars/leaf.toml").read_text(), 1),
    "robot.toml": Reader(robot, ROBOT, 1),
    "connector.toml": Reader(connector, CONNECTOR, 1),
    "arm.urdf": Reader(model, URDF, 10),
    "arm.xml": Reader(model, MJCF, 10),
    "dive.csv": Reader(signals, ROBOT_LOG, 32),
    "route.csv": Reader(read_route, ROUTE, 32),
    "hills.csv": Reader(hills, HILLS, 32),
    "radio.toml": Reader(lambda path: comms.preset("finals").merged(path), RADIO, 1),
    "cycle.csv": Reader(read_cycle, CYCLE, 32),
    "gps.csv": Reader(read_cycle, GPS_LOG, 32),
    "drive.gpx": Reader(read_cycle, GPX, 32),
    "lap.gpx": Reader(read_track, GPX, 32),
    "track.csv": Reader(read_track, TRACK, 32),
    "centres.csv": Reader(read_centres, CENTRES, 32),
    "cases.csv": Reader(
        lambda path: [dataclasses.astuple(check)[1:] for check in from_file(path)], CASES, 32
    ),
    "positions.txt": Reader(taxels, POSITIONS, 8),
    "graph.dot": Reader(comms.TileGraph.load, DOT, 4),
    "panel.sdf": Reader(read_sdf, SDF, 8),
    "scan.obj": Reader(triangles, OBJ, 256),
    "text.stl": Reader(triangles, STL, 256),
    "binary.stl": Reader(triangles, BINARY_STL, 256),
    "policy.npz": Reader(Network.load, policy(), 256),
    "snapshot.npz": Reader(Snapshot.load, snapshot(), 2048),
}
TEXTS = [name for name, reader in READERS.items() if isinstance(reader.clean, str)]
TABLES = [name for name in READERS if name.endswith(".csv")]


def plain(value):
    """A result as lists and dicts, which can be compared."""
    if dataclasses.is_dataclass(value):
        return plain(
            {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        )
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return plain(READERS[name].read(folder / name))
