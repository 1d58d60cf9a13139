"""Every reader: an ordinary file gives the clean file's result, and any other an InputError that names the file."""

import dataclasses
import functools
import io
import json
import pickle
import random
import re
import struct
import zipfile
from collections.abc import Callable
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import InputError, Snapshot, agents, comms
from fieldgym.agents.haptic_explore import CLASSIFIER
from fieldgym.agents.mission import read_mission
from fieldgym.agents.network import Network
from fieldgym.comms.scenario import read_centres
from fieldgym.envs.registry import entries, lookup
from fieldgym.envs.tactile.meshes import read_mesh
from fieldgym.envs.vehicle.cycles import read_cycle
from fieldgym.envs.vehicle.tracks import read_track
from fieldgym.files import MEGABYTE
from fieldgym.physics.mating import read_sdf
from fieldgym.physics.skin import from_bottle, read_positions
from fieldgym.physics.vehicle import load_car
from fieldgym.sim.specs import ASSETS
from fieldgym.train.recipe import Recipe, default_recipe
from fieldgym.validate.comms.cases import from_file

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CONFIG = 'format = 1\ncontrol = "joint"\ntime_limit = 12.5\n\n[sea]\nspeed = [0.1, 0.4]\n\n[latch]\ndwell = 1.5\n'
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
    f"2024-01-31 13:05:{10 + second},48.137{second},-11.575{second},{2.5 * second}\n" for second in range(6)
)
TRACK = "x_m,y_m,w_tr_right_m,w_tr_left_m\n" + "".join(
    f"{80 * np.cos(angle):.2f},{50 * np.sin(angle):.2f},5.5,6.25\n" for angle in np.arange(12) * np.pi / 6
)
CENTRES = "id,x,y,z\n0,0,0,0\n1,20.5,0,-1.25\n2,20.5,-20.25,0\n"
CASES = (
    "model,tx_power_dbm,noise_floor_dbm,l0_db,exponent,fading_var_db2,max_range_m,scaling_factor,range_per_hop_m,"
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
BOTTLE = "((1 4 6 4) (0.1 0.0 0.0) (0.0 0.0 -4.0) (0.0 0.0 0.0) (0.0 0.0 0.0) (0.0 0.0 1.0) (99 102) 20.0)\n"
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
CORNERS = np.array([(0, 0, 0), (0.125, 0, 0), (0, 0.25, 0), (0, 0, -0.5)])
FACES = np.array([(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)])
OBJ = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS) + "".join(f"f {a} {b} {c}\n" for a, b, c in FACES + 1)
FACET = "facet normal 0 0 0\nouter loop\n" + 3 * "vertex {} {} {}\n" + "endloop\nendfacet\n"
STL = "solid part\n" + "".join(FACET.format(*each.flat) for each in CORNERS[FACES]) + "endsolid part\n"
BINARY_STL = struct.pack("<80xI", 4) + b"".join(struct.pack("<12x9f2x", *each.flat) for each in CORNERS[FACES])

ABOUT = {"task": "fieldgym/PlugInsert-v0", "observations": [["a", 3]], "actions": [["b", 2]], "settings": {}}
POLICY_HEADER = {"kind": "policy", "format": 1, "clip": 10.0, "activations": ["tanh"], "about": ABOUT}
POLICY = {"mean": np.zeros(3), "std": np.ones(3), "weight_0": np.ones((3, 2), "f4"), "bias_0": np.zeros(2, "f4")}
SNAPSHOT_HEADER = {"kind": "snapshot", "format": 1, "task": "fieldgym/PlugInsert-v0", "settings": {}}
SNAPSHOT = {"state": np.zeros((1, 5)), "own.steps": np.zeros(1, int)}


def archive(header, arrays, method=zipfile.ZIP_DEFLATED):
    """An `.npz` file. An array that is `None` is left out, and bytes go in as they are."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as zipped:
        for name, values in {"header": header if isinstance(header, str) else json.dumps(header), **arrays}.items():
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


class Reader(NamedTuple):
    read: Callable
    clean: str | bytes
    megabytes: int


READERS = {
    "config.toml": Reader(lambda path: config_of("PlugInsert-v0").merged(path), CONFIG, 1),
    "recipe.toml": Reader(Recipe().merged, RECIPE, 1),
    "mission.toml": Reader(lambda path: read_mission(path, config_of("PlugPanel-v0")), MISSION, 1),
    "car.toml": Reader(load_car, (ASSETS / "cars/leaf.toml").read_text(), 1),
    "radio.toml": Reader(lambda path: comms.preset("finals").merged(path), RADIO, 1),
    "cycle.csv": Reader(read_cycle, CYCLE, 32),
    "gps.csv": Reader(read_cycle, GPS_LOG, 32),
    "track.csv": Reader(read_track, TRACK, 32),
    "centres.csv": Reader(read_centres, CENTRES, 32),
    "cases.csv": Reader(lambda path: [dataclasses.astuple(check)[1:] for check in from_file(path)], CASES, 32),
    "positions.txt": Reader(read_positions, POSITIONS, 8),
    "graph.dot": Reader(comms.TileGraph.load, DOT, 4),
    "panel.sdf": Reader(read_sdf, SDF, 8),
    "scan.obj": Reader(read_mesh, OBJ, 256),
    "text.stl": Reader(read_mesh, STL, 256),
    "binary.stl": Reader(read_mesh, BINARY_STL, 256),
    "policy.npz": Reader(Network.load, policy(), 256),
    "snapshot.npz": Reader(Snapshot.load, snapshot(), 2048),
}
TEXTS = [name for name, reader in READERS.items() if isinstance(reader.clean, str)]
TABLES = [name for name in READERS if name.endswith(".csv")]


def plain(value):
    """A result as lists and dicts, which can be compared."""
    if dataclasses.is_dataclass(value):
        return plain({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return plain(READERS[name].read(folder / name))


ODD_WORDS = [
    *(b"nan", b"inf", b"-inf", b"1e999", b"1e308", b"-1e308", b"1e200", b"1e-320", b"1e30", b"9" * 5000, b"0", b"-1"),
    *(b"", b"true", b'"x"', b"[]", b"{}", b"[[1]]", b"null", b"1,5", b"2024-01-31", "²".encode(), "٣".encode()),
]


def mutated(content, draw):
    at, lines = draw.randrange(len(content) + 1), content.split(b"\n")
    words = list(re.finditer(rb'"[^"\n]*"|-?\d[\d.]*|\[[^\[\]\n]*\]|\{\}', content))
    match draw.randrange(9):
        case 0 | 1:
            return content[:at] + draw.randbytes(1) + content[at + 1 :]
        case 2:
            return content[:at]
        case 3:
            return b"\n".join(draw.sample(lines, len(lines)))
        case 4:
            return b"\n".join(line for line in lines for _ in range(draw.choice([0, 1, 1, 1, 1, 2])))
        case 5:
            return content[:at] + bytes([draw.choice(b'[({<"\\,; \n.#')]) * draw.choice([1, 3000]) + content[at:]
    start, end = draw.choice(words).span() if words else (at, at)
    return content[:start] + draw.choice(ODD_WORDS) + content[end:]


def damaged(name, draw):
    """A reader's file with a fault or two. Most of an archive's lie inside it, where no checksum finds them."""
    content = READERS[name].clean
    if name.endswith(".npz") and draw.random() < 0.7:
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            arrays = {each.removesuffix(".npy"): zipped.read(each) for each in zipped.namelist()}
        header = np.load(io.BytesIO(arrays.pop("header"))).item()
        if draw.random() < 0.5:
            return archive(mutated(header.encode(), draw).decode("latin-1"), arrays)
        key = draw.choice(list(arrays))
        return archive(header, arrays | {key: mutated(arrays[key], draw)})
    content = mutated(content.encode() if isinstance(content, str) else content, draw)
    return mutated(content, draw) if draw.random() < 0.3 else content


def saved_as(encoding, newline="\n"):
    return lambda text: text.replace("\n", newline).encode(encoding)


def cells(change):
    return lambda text: "".join(change(line.split(",")) + "\n" for line in text.splitlines())


TEXT_FORMS = {
    "Notepad": saved_as("utf-8-sig", "\r\n"),
    "PowerShell": saved_as("utf-16", "\r\n"),
    "UTF-16 without a mark": saved_as("utf-16-be"),
    "UTF-32": saved_as("utf-32"),
    "old Mac": saved_as("utf-8", "\r"),
    "two marks": lambda text: ("\ufeff" + text).encode("utf-8-sig"),
    "no last line end": str.rstrip,
    "blank lines and trailing spaces": lambda text: text.replace("\n", "  \n\n"),
    "pasted from a web page": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "DOS end of file": lambda text: text + "\x1a",
}
TABLE_FORMS = {
    "German Excel": lambda text: ("sep=;\n" + text.replace(",", ";").replace(".", ",") + ";;\n").encode("cp1252"),
    "Unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "quoted": cells(lambda row: ",".join(f'"{cell}"' for cell in row)),
    "reversed columns": cells(lambda row: ", ".join(reversed(row))),
    "empty columns": cells(lambda row: "," + ",".join(row) + ",,"),
    "a title": lambda text: "Messung März\n\n" + text,
    "capitals": str.upper,
    "typeset minus": lambda text: text.replace(",-", ",\N{MINUS SIGN}"),
    "notes over two lines": cells(lambda row: ",".join(row) + ',"checked,\nby ""AB"""'),
    "stray quotes": cells(lambda row: ",".join(row) + ',"note'),
}


@pytest.mark.parametrize("name", TEXTS)
def test_an_ordinary_file_gives_the_clean_files_result(tmp_path, name):
    text = READERS[name].clean
    expected = read(tmp_path, name, text)
    for form, change in (TEXT_FORMS | TABLE_FORMS if name in TABLES else TEXT_FORMS).items():
        assert read(tmp_path, name, change(text)) == expected, form


@pytest.mark.parametrize("header", ["time_s,speed_kmh,grade\ns,km/h,-", '"time\n(s)","speed\n(km/h)",grade'])
def test_units_may_stand_below_the_names(tmp_path, header):
    content = CYCLE.replace("time_s,speed_kmh,grade", header)
    assert read(tmp_path, "cycle.csv", content) == read(tmp_path, "cycle.csv", CYCLE)


def test_the_three_forms_of_a_mesh_agree(tmp_path):
    first, *others = (read(tmp_path, name, READERS[name].clean) for name in ("scan.obj", "text.stl", "binary.stl"))
    assert others == [first, first]


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_named(tmp_path, name):
    read(tmp_path, name, READERS[name].clean)
    draw = random.Random(name)
    for _ in range(200):
        try:
            read(tmp_path, name, damaged(name, draw))
        except InputError as error:
            assert str(error).startswith(str(tmp_path / name)) and len(str(error)) < 1500


def test_damaged_bottle_text_is_read_or_placed():
    draw = random.Random(0)
    for _ in range(500):
        try:
            from_bottle(mutated(BOTTLE.encode(), draw).decode("latin-1"))
        except InputError as error:
            assert "from character" in str(error)


@pytest.mark.parametrize("name", READERS)
def test_what_is_no_file_of_the_kind_is_refused(tmp_path, name):
    reader, path = READERS[name], tmp_path / name

    def refused(cause):
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            reader.read(path)

    refused("cannot be read")
    path.mkdir()
    refused("cannot be read")
    path.rmdir()
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    refused("(not a text file|not a fieldgym|cut short)")
    with path.open("wb") as file:
        file.truncate(reader.megabytes * MEGABYTE + 1)
    refused(f"larger than the limit of {reader.megabytes} MB")


def promising(shape):
    """The start of an `.npy` file, without its numbers."""
    content = io.BytesIO()
    np.lib.format.write_array_header_1_0(content, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return content.getvalue()


def with_unpacked_size(content, size):
    """An archive whose directory gives another size for its last array."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
REFUSALS = [
    *((name, "format = 2\nnew = 1\n", "has format 2.*Upgrade") for name in READERS if name.endswith(".toml")),
    ("config.toml", "a." * 400_000 + "a = 1", "nested too deeply"),
    ("config.toml", "[" + '"a" . ' * 100_000 + "a]", "nested too deeply"),
    ("config.toml", "control = " + "[" * 100 + "]" * 100, "nested too deeply"),
    ("config.toml", "a = " + "{a = " * 100_000, "nested too deeply"),
    ("config.toml", "a = [" + "1," * 10_001 + "]", "limit of 10,000 values"),
    ("config.toml", "time_limit = 0x" + "f" * 9000, "over 64 bits"),
    ("config.toml", "time_limit = 1,5\n", "line 1.*time_limit = 1,5. Write a decimal point"),
    ("config.toml", "control = “joint”\n", "Use straight quotes"),
    ("config.toml", "control = joint\n", "Put text in quotes"),
    ("config.toml", 'cycle = "C:\\Users\\me\\log.csv"\n', "Windows path in single quotes"),
    ("car.toml", 'base = "leaf"\nbody.wheelbase = 1e200', "wheelbase must be between"),
    ("cycle.csv", "1\n" * 1_000_001, "limit of 1,000,000 lines"),
    ("cycle.csv", "time,speed\n1" + " " * 200_000 + "1", "line 2: longer than the limit"),
    ("cycle.csv", "a," * 20_000 + "\n" + "1,1\n" * 1000, "limit of 16,000,000 cells"),
    ("cycle.csv", "time,speed_mps\n-1e308,1\n1e308,2\n", "line 2: column 'time' holds '-1e308'"),
    ("cycle.csv", "time;speed_mps\n0;1,5\n1;2.25\n", "line 3: .*other numbers have the decimal mark ','"),
    ("cycle.csv", archive("", {}), "save it as CSV"),
    ("positions.txt", "0 0 0 0 0 1\n" * 100_001, "limit of 100,000 lines"),
    ("graph.dot", "graph {" + "{" * 100_000, "expected a tile's number"),
    ("graph.dot", "graph {" + '"\\' * 100_000, "expected a tile's number"),
    ("panel.sdf", f'<!DOCTYPE sdf [<!ENTITY e0 "x">{ENTITIES}]><sdf>&e9;</sdf>', "entity is not allowed"),
    ("panel.sdf", '<!DOCTYPE sdf [<!ENTITY e SYSTEM "other.sdf">]><sdf>&e;</sdf>', "entity is not allowed"),
    ("panel.sdf", "<a>" * 500_000 + "</a>" * 500_000, "nested too deeply"),
    ("panel.sdf", "<?xml" * 500_000, "not valid XML"),
    ("scan.obj", "v 0 0 0\nf" + (" 1" * 40_000 + "\\\n") * 51 + " 1", "limit of 2,000,000 triangles"),
    ("scan.obj", OBJ.replace("0.125", "1e308"), "line 2: a vertex needs three finite numbers"),
    ("binary.stl", BINARY_STL[:-1], "promises 4 triangles"),
    ("policy.npz", policy({"new": np.array(["x"])}, format=2), "has format 2.*Upgrade"),
    ("policy.npz", snapshot(), "holds a snapshot, not a policy"),
    ("policy.npz", policy({"mean": np.array([{}], object)}), "allow_pickle"),
    ("policy.npz", pickle.dumps(POLICY), "not a fieldgym policy"),
    ("policy.npz", with_unpacked_size(policy(), 300 * MEGABYTE), "unpacks to over 256 MB"),
    ("policy.npz", with_unpacked_size(policy({"x": np.zeros(MEGABYTE)}), 200), "damaged"),
    ("policy.npz", policy({"x": promising((10**15,))}), "damaged"),
    ("policy.npz", policy({str(number): b"" for number in range(2000)}), "2,000 arrays"),
    ("policy.npz", archive(POLICY_HEADER, POLICY, zipfile.ZIP_BZIP2), "not compressed as NumPy does it"),
    ("policy.npz", archive("[" * 100_000, POLICY), "damaged"),
    ("policy.npz", policy(about=json.loads("[" * 100 + "]" * 100)), "nested too deeply"),
    ("policy.npz", policy({"bias_0": None}), "it has no 'bias_0'"),
    ("policy.npz", policy({"std": np.ones((3, 1))}), "do not lead from 3 inputs to 2 outputs"),
    ("policy.npz", policy({"std": np.zeros(3)}), "must be above 0"),
    ("policy.npz", policy({"bias_0": np.array([0, np.inf])}), "not all finite"),
    ("policy.npz", policy({"mean": np.array(["a", "b", "c"])}), "mean.npy has the type"),
    ("policy.npz", policy(activations=["gelu"]), "unknown activation"),
    ("snapshot.npz", snapshot(format=2), "has format 2.*Upgrade"),
    ("snapshot.npz", snapshot({"state": np.array([{}], object)}), "allow_pickle"),
    ("snapshot.npz", snapshot({"state": b"text"}), "damaged"),
    ("snapshot.npz", snapshot({"own.steps": np.zeros(2)}), "own.steps lacks a row for each world"),
    ("snapshot.npz", snapshot(settings=3), "incomplete"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSALS, ids=[f"{each[0]} {each[2]}" for each in REFUSALS])
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, name, content)


def test_a_windows_path_that_toml_has_unescaped_is_explained():
    with pytest.raises(InputError, match="Windows path in single quotes"):
        read_track("C:\tracks\ring.csv")


def test_what_is_shipped_and_saved_loads_without_pickle(tmp_path, monkeypatch):
    env = gym.make("fieldgym/PlugInsert-v0").unwrapped
    observation, _ = env.reset(seed=0)
    env.get_state().save(tmp_path / "start.npz")
    with monkeypatch.context() as patch:
        for name in ("load", "loads", "Unpickler"):
            patch.delattr(pickle, name)
        for path in CLASSIFIER.parent.iterdir():
            Network.load(path)
        for entry in entries():
            default_recipe(entry, "hard")
        for path in (ASSETS / "cars").iterdir():
            load_car(path)
        policy, state = agents.load("pretrained", env), Snapshot.load(tmp_path / "start.npz")
    assert (policy(env.set_state(state)) == policy(observation)).all()


@pytest.mark.parametrize(
    ("make", "keyword", "meant"),
    [
        (gym.make, "dificulty", "difficulty"),
        (gym.make, "time_limt", "time_limit"),
        (gym.make, "dwell", "latch.dwell"),
        (gym.make_vec, "autoreset_mod", "autoreset_mode"),
    ],
)
def test_a_mistyped_keyword_gets_a_suggestion(make, keyword, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        make("fieldgym/PlugInsert-v0", **{keyword: 1})
