"""What no reader takes, pickles included, and what each says of it."""

import io
import json
import pickle
import struct
import zipfile

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import InputError, Snapshot, agents
from fieldgym.agents.network import Network
from fieldgym.agents.tactile.explore import CLASSIFIER
from fieldgym.envs.core.registry import entries
from fieldgym.envs.vehicle.tracks import read_track
from fieldgym.io.text import MEGABYTE
from fieldgym.physics.vehicle import load_car
from fieldgym.sim.specs import ASSETS
from fieldgym.train.recipe import default_recipe

from .reader_files import (
    BINARY_STL,
    OBJ,
    POLICY,
    POLICY_HEADER,
    READERS,
    TABLES,
    TEXTS,
    archive,
    policy,
    read,
    snapshot,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("name", READERS)
def test_what_is_no_file_of_the_kind_is_refused(tmp_path, name):
    reader, path = READERS[name], tmp_path / name

    def refused(cause):
        with pytest.raises(InputError, match=f"{name}:? .*{cause}"):
            reader.read(path)

    refused("cannot be read")
    path.mkdir()
    refused("(cannot be read|is a folder)")
    path.rmdir()
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    refused("(not a text file|not a fieldgym|cut short)")
    with path.open("wb") as file:
        file.truncate(reader.megabytes * MEGABYTE + 1)
    refused(f"larger than the limit of {reader.megabytes} MB")


@pytest.mark.parametrize("name", [name for name in TEXTS if name not in TABLES])
def test_only_a_table_may_have_lost_its_end_to_zeros(tmp_path, name):
    for content in (READERS[name].clean + "\0" * 512, "\0" * 512):
        with pytest.raises(InputError, match=name):
            read(tmp_path, name, content)


def promising(shape):
    """The start of an `.npy` file, without its numbers."""
    content = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        content, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return content.getvalue()


def with_unpacked_size(content, size):
    """An archive whose directory gives another size for its last array."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


SQUARE = "0,0,{0}\n200,0,{0}\n200,200,{0}\n0,200,{0}\n"
ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
REFUSALS = [
    *(
        (name, "format = 2\nnew = 1\n", "has format 2.*Upgrade")
        for name in READERS
        if name.endswith(".toml")
    ),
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
    (
        "cycle.csv",
        "time;speed_mps\n0;1,5\n1;2.25\n",
        "line 3: .*other numbers have the decimal mark ','",
    ),
    ("cycle.csv", "t,mps\n0,1\n1,2\n".encode("utf-16-le"), "save it as UTF-8"),
    ("drive.gpx", f'<!DOCTYPE gpx [<!ENTITY e0 "x">{ENTITIES}]><gpx/>', "entity is not allowed"),
    ("cycle.csv", "time,mps,grade,slope\n0,1,0,0\n1,2,0,0\n", "several columns of grade"),
    ("track.csv", "x,y,road_width_ft\n" + SQUARE.format(9), "cannot tell which width"),
    ("track.csv", "x,y,width\n" + SQUARE.format(""), "column 3 gives no width"),
    (
        "drive.gpx",
        '<gpx><rte><rtept lat="45" lon="7"/><rtept lat="95" lon="7"/></rte></gpx>',
        "point 2 is not on Earth",
    ),
    ("drive.gpx", "<gpx><trk>", "not valid GPX"),
    ("drive.gpx", "<kml/>", "needs a track or a route"),
    ("cycle.csv", archive("", {}), "save it as CSV"),
    ("positions.txt", "0 0 0 0 0 1\n" * 100_001, "limit of 100,000 lines"),
    ("graph.dot", "graph {" + "{" * 100_000, "limit of 100,000 words"),
    ("graph.dot", "graph {" + '"\\' * 100_000, "not valid DOT"),
    (
        "panel.sdf",
        f'<!DOCTYPE sdf [<!ENTITY e0 "x">{ENTITIES}]><sdf>&e9;</sdf>',
        "entity is not allowed",
    ),
    (
        "panel.sdf",
        '<!DOCTYPE sdf [<!ENTITY e SYSTEM "other.sdf">]><sdf>&e;</sdf>',
        "entity is not allowed",
    ),
    ("panel.sdf", "<a>" * 500_000 + "</a>" * 500_000, "nested too deeply"),
    ("panel.sdf", "<?xml" * 500_000, "not valid XML"),
    (
        "scan.obj",
        "v 0 0 0\nf" + (" 1" * 40_000 + "\\\n") * 51 + " 1",
        "limit of 2,000,000 triangles",
    ),
    ("scan.obj", OBJ.replace("0.125", "1e308"), "every vertex needs three finite numbers"),
    ("binary.stl", BINARY_STL[:-1], "promises 4 triangles"),
    ("policy.npz", policy({"new": np.array(["x"])}, format=3), "has format 3.*Upgrade"),
    ("policy.npz", snapshot(), "holds a snapshot, not a policy"),
    ("policy.npz", policy({"mean": np.array([{}], object)}), "allow_pickle"),
    ("policy.npz", pickle.dumps(POLICY), "not a fieldgym policy"),
    ("policy.npz", with_unpacked_size(policy(), 300 * MEGABYTE), "unpacks to over 256 MB"),
    ("policy.npz", with_unpacked_size(policy({"x": np.zeros(MEGABYTE)}), 200), "damaged"),
    ("policy.npz", policy({"x": promising((10**15,))}), "damaged"),
    ("policy.npz", policy({str(number): b"" for number in range(2000)}), "2,000 arrays"),
    (
        "policy.npz",
        archive(POLICY_HEADER, POLICY, zipfile.ZIP_BZIP2),
        "not compressed as NumPy does it",
    ),
    ("policy.npz", archive("[" * 100_000, POLICY), "damaged"),
    ("policy.npz", policy(about=json.loads("[" * 100 + "]" * 100)), "nested too deeply"),
    ("policy.npz", policy({"bias_0": None}), "it has no 'bias_0'"),
    ("policy.npz", policy({"std": np.ones((3, 1))}), "do not lead from 3 inputs to 2 outputs"),
    ("policy.npz", policy({"std": np.zeros(3)}), "must be above 0"),
    ("policy.npz", policy({"bias_0": np.array([0, np.inf])}), "not all finite"),
    ("policy.npz", policy({"mean": np.array(["a", "b", "c"])}), "mean.npy has the type"),
    ("policy.npz", policy(activations=["gelu"]), "unknown activation"),
    ("snapshot.npz", snapshot(format=99), "has format 99.*Upgrade"),
    ("snapshot.npz", snapshot({"state": np.array([{}], object)}), "allow_pickle"),
    ("snapshot.npz", snapshot({"state": b"text"}), "damaged"),
    ("snapshot.npz", snapshot({"own.steps": np.zeros(2)}), "own.steps lacks a row for each world"),
    ("snapshot.npz", snapshot(settings=3), "incomplete"),
]


@pytest.mark.parametrize(
    ("name", "content", "cause"), REFUSALS, ids=[f"{each[0]} {each[2]}" for each in REFUSALS]
)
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
