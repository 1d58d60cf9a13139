import copy
import pickle
import shutil

import mujoco
import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.physics import mating
from fieldgym.physics.mating.connectors import PLUGS
from fieldgym.robots.connectors import connector_files, load_connector
from fieldgym.sim.specs import ASSETS

LEAST = """
format = 1
shape = "round"
diameter = 0.04
length = 0.08
clearance = 0.001
chamfer = 0.004
key = true
mating_force = 80
"""


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def compiled_bytes(source):
    spec = mujoco.MjSpec()
    spec.worldbody.add_body(name="hand")
    parts = [
        source.add_socket(spec, "socket", "female", pos=(0, 1, 0)),
        source.add_socket(spec, "receptacle", "male", "hand"),
        source.add_plug(spec, "male", "male", quat=(0, 1, 0, 0)),
        source.add_plug(spec, "female", "female", "hand"),
    ]
    model = spec.compile()
    buffer = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, buffer)
    return parts, buffer.tobytes()


def test_dave_is_what_add_plug_and_add_socket_give():
    dave = load_connector("dave")
    assert compiled_bytes(dave) == compiled_bytes(mating)
    spec = mujoco.MjSpec()
    dave.set_options(spec)
    assert spec.to_xml() == mujoco.MjSpec().to_xml()
    for gender, plug in PLUGS.items():
        kind = dave.kind(gender)
        assert (kind.nose, kind.bar, kind.seat, kind.hydrodynamics) == plug


def test_the_least_that_a_user_writes(tmp_path):
    connector = load_connector(write(tmp_path / "plug.toml", LEAST))
    assert connector.name == "plug"
    assert (connector.latch.mating_force, connector.latch.unmating_force) == (80, 80)
    assert connector.latch.dwell == 0
    assert connector.timestep == 0.01
    assert connector.male.radius == 0.02
    assert connector.male.travel == pytest.approx(0.084)
    assert connector.male.accepted_offset == pytest.approx(0.005)


@pytest.mark.parametrize(("clearance", "timestep"), [(0.002, 0.01), (5e-4, 0.005), (3e-4, 0.0025)])
def test_a_tighter_fit_asks_for_a_shorter_step(tmp_path, clearance, timestep):
    path = write(tmp_path / "a.toml", f'base = "wetmate"\nclearance = {clearance}')
    assert load_connector(path).timestep == timestep


def test_bases_are_relative_to_the_file_that_names_them(tmp_path, monkeypatch):
    first = write(tmp_path / "lab" / "first.toml", 'base = "light"\n[handle]\nwidth = 0.09')
    second = write(
        tmp_path / "lab" / "second.toml",
        'base = "first.toml"\nshape = "rectangular"\nwidth = 0.05\nheight = 0.03\n'
        "[latch]\ndwell = 0.5",
    )
    monkeypatch.chdir(tmp_path)
    connector = load_connector("lab/second.toml")
    handle = connector.description.handle
    assert (handle.width, handle.thickness) == (0.09, 0.019)
    assert (connector.latch.mating_force, connector.latch.dwell) == (25, 0.5)
    assert connector_files(second) == [second, first]
    assert connector_files("light") == connector_files("dave") == []


def test_a_users_mjcf_is_among_the_files(tmp_path):
    plug = shutil.copy(ASSETS / "mjcf/subsea/male_plug.xml", tmp_path / "mine.xml")
    path = write(tmp_path / "a.toml", 'base = "dave"\n[male]\nplug = "mine.xml"')
    assert connector_files(path) == [path, plug]
    plug.write_text(plug.read_text().replace('mass="4.5"', 'mass="3"'))
    assert load_connector(path).male.mass == 3
    for text, message in (
        ('<mujoco><include file="x.xml"/></mujoco>', "<include> names another file"),
        ("<mujoco/>", "needs a body 'connector'"),
        ("<mujoco", "mine.xml: not valid XML: unclosed token"),
    ):
        plug.write_text(text)
        with pytest.raises(InputError, match=message):
            load_connector(path)


@pytest.mark.parametrize("name", ["dave", "wetmate"])
def test_a_connector_can_be_copied(name):
    connector = load_connector(name)
    for twin in (copy.deepcopy(connector), pickle.loads(pickle.dumps(connector))):
        assert twin == connector
        assert compiled_bytes(twin) == compiled_bytes(connector)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("diameter = 0.04", "shape is missing"),
        ('shape = "rund"', "unknown shape 'rund'. Did you mean 'round'"),
        ('shape = "round"\nlength = 0.1', "diameter is missing"),
        (LEAST + "width = 0.04", "unknown key 'width'"),
        (LEAST + "clearence = 0.001", "Did you mean 'clearance'"),
        (LEAST.replace("0.04", "40"), "diameter must be at most 0.5, got 40"),
        (LEAST.replace("0.04", "[0.03, 0.04]"), "diameter"),
        (LEAST.replace("0.001", "0.01"), "clearance must be at most 0.005 m"),
        (LEAST.replace("true", '"yes"'), "key must be true or false"),
        (LEAST.replace("format = 1", "format = 2"), "Upgrade fieldgym"),
        (LEAST + "funnel = 0.001", "too flat to slide on"),
        (LEAST + "[latch]\nmating_force = 5", "give mating_force at the top"),
        (LEAST + "[latch]\ndwell = [0, 1]", "dwell"),
        (LEAST + "[handle]\nthickness = 0", r"\[handle\]: thickness must be at least"),
        ('base = "wetmat"', "base: unknown connector 'wetmat'. Did you mean 'wetmate'"),
        ('base = "bad.toml"', "base leads in a circle"),
        ('base = "gone.toml"', "base: .*gone.toml"),
        ("base = 3", "base: a connector is a name or a file's path"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    with pytest.raises(InputError, match=f"bad.toml: .*{message}"):
        load_connector(write(tmp_path / "bad.toml", text))


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(InputError, match="Known: dave, light, wetmate"):
        load_connector("subconn")
