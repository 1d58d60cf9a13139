"""Connectors from a user's own meshes. These are turned about z, in millimetres."""

import math
import sys

import numpy as np
import pytest
import trimesh

from fieldgym import InputError
from fieldgym.robots.connectors import connector_files, load_connector
from fieldgym.validate.subsea.connectors import Pusher

pytest.importorskip("coacd")

# (radius, z). The bore is 21.5 mm in radius behind a chamfer of 6 mm, and its floor 40 mm deep.
SOCKET = [(0, 0), (32, 0), (32, 50), (27.5, 50), (21.5, 40), (21.5, 10), (0, 10)]
PLUG = [(0, 200), (20, 200), (20, 270), (0, 270)]
FILE = """
shape = "mesh"
plug = "plug.stl"
socket = "socket.obj"
unit = "mm"
axis = "z"
length = 0.04
clearance = 0.0015
chamfer = 0.006
"""


def turned(profile):
    mesh = trimesh.creation.revolve(np.array(profile, float), sections=20)
    return mesh.apply_translation((100, -50, 0))


@pytest.fixture
def folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "connector-cache"))
    turned(SOCKET).export(tmp_path / "socket.obj")
    turned(PLUG).export(tmp_path / "plug.stl")
    (tmp_path / "mine.toml").write_text(FILE)
    return tmp_path


def test_two_meshes_make_a_connector_that_mates(folder, monkeypatch):
    connector = load_connector(folder / "mine.toml")
    kind = connector.male
    assert (kind.seat, kind.mouth, kind.radius) == pytest.approx((0.01, 0.05, 0.02), abs=8e-4)
    assert 0.0007 < kind.clearance < 0.0016
    assert kind.accepted_roll == math.pi
    names = [file.name for file in connector_files(folder / "mine.toml")]
    assert names == ["mine.toml", "plug.stl", "socket.obj"]

    pusher = Pusher(connector, connector.timestep)
    insertion = pusher.insert(offset=(0.004, -0.003), rpy=(1.0, 0.04, 0))
    assert insertion.seconds < math.inf
    assert insertion.deepest < 0.00075
    assert pusher.insert(offset=(0.02, 0)).seconds == math.inf

    monkeypatch.setitem(sys.modules, "coacd", None)  # the pieces now come from the cache
    assert load_connector(folder / "mine.toml") == connector


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('unit = "mm"', "", "plug.stl: read in m, the mesh is 70 m across. Set unit"),
        ("length = 0.04", "length = 0.045", r"not open: the plug stops after 0.0(39|40)"),
        ("length = 0.04", "length = 0.03", "nothing stops the plug"),
        ("length = 0.04", "length = 0.06", "along z the socket measures 0.05 m"),
        ("plug.stl", "gone.stl", "gone.stl"),
    ],
)
def test_a_file_that_misstates_its_meshes_is_refused(folder, old, new, message):
    (folder / "mine.toml").write_text(FILE.replace(old, new))
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        load_connector(folder / "mine.toml")


@pytest.mark.parametrize(
    ("radius", "message"), [(23, "the bore is not open"), (12, "m of play in its bore")]
)
def test_a_plug_that_does_not_fit_is_refused(folder, radius, message):
    turned([(0, 0), (radius, 0), (radius, 70), (0, 70)]).export(folder / "plug.stl")
    with pytest.raises(InputError, match=message):
        load_connector(folder / "mine.toml")


def test_a_bore_that_the_cutting_closed_is_refused(folder):
    (folder / "mine.toml").write_text(FILE + "tolerance = 0.01")
    with pytest.raises(InputError, match="not open.*state a smaller tolerance"):
        load_connector(folder / "mine.toml")


def test_an_open_surface_is_refused(folder):
    mesh = turned(PLUG)
    trimesh.Trimesh(mesh.vertices, mesh.faces[1:]).export(folder / "plug.stl")
    with pytest.raises(InputError, match="plug.stl: the surface is not closed"):
        load_connector(folder / "mine.toml")


def test_meshes_may_point_along_a_negative_axis_and_be_inside_out(folder):
    for name, profile in (("plug.stl", PLUG), ("socket.obj", SOCKET)):
        mesh = turned(profile)
        x, y, z = mesh.vertices.T
        mirrored = np.column_stack([x, -z, -y])
        trimesh.Trimesh(mirrored, mesh.faces).export(folder / name)
    (folder / "mine.toml").write_text(FILE.replace('"z"', '"-y"'))
    kind = load_connector(folder / "mine.toml").male
    assert (kind.seat, kind.mouth) == pytest.approx((0.01, 0.05), abs=8e-4)
