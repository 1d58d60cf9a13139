import struct

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from fieldgym.envs.tactile.scans import load_scan
from fieldgym.io.errors import InputError
from fieldgym.io.meshes import read_mesh

OUTLINE = [(0, 0), (0.08, 0), (0.08, 0.04), (0, 0.04)]
ELL = [(0.02, 0.02), (0.02, 0.08), (0, 0.08), (0, 0), (0.08, 0), (0.08, 0.02)]


def prism(outline=OUTLINE, scale=1.0, turn=0.5):
    """3 cm tall, turned, and off the origin."""
    count = len(outline)
    flat = np.array([complex(*point) for point in outline]) * np.exp(1j * turn) + 0.1
    vertices = scale * np.array([(p.real, p.imag, z) for z in (0.005, 0.035) for p in flat])
    faces = [
        face
        for k in range(1, count - 1)
        for face in ((0, k + 1, k), (count, count + k, count + k + 1))
    ]
    for k, after in enumerate(np.roll(range(count), -1)):
        faces += [(k, after, count + after), (k, count + after, count + k)]
    return vertices, np.array(faces)


def obj(vertices, faces):
    lines = [f"v {x} {y} {z}" for x, y, z in vertices] + [
        "f " + " ".join(f"{k + 1}/1" for k in face) for face in faces
    ]
    return "\r\n".join(["mtllib textured.mtl", *lines]).encode()


def relative_obj(vertices, faces):
    """Each triangle after its own vertices, as exporters that write piece by piece do."""
    lines = []
    for face in faces:
        lines += [f"v {x} {y} {z}" for x, y, z in vertices[face]]
        lines += ["vn 0 0 1", "f -3//-1 -2//-1 -1//-1"]
    return "\n".join(lines).encode()


def binary_stl(vertices, faces):
    triangles = b"".join(
        struct.pack("<12fH", 0, 0, 0, *vertices[face].ravel(), 0) for face in faces
    )
    return b"solid, though binary".ljust(80) + struct.pack("<I", len(faces)) + triangles


def text_stl(vertices, faces):
    loops = ("".join(f"vertex {x} {y} {z}\n" for x, y, z in vertices[face]) for face in faces)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid a\n{facets}endsolid\n".encode()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("file", "write"),
    [
        ("061_foam_brick/google_16k/nontextured.stl", binary_stl),
        ("061_foam_brick/tsdf/textured.obj", obj),
        ("061_foam_brick.STL", text_stl),
    ],
)
def test_a_scan_is_found_and_recentred(tmp_path, file, write):
    path = save(tmp_path / file, write(*prism()))
    for scan in (load_scan(tmp_path, "061_foam_brick"), load_scan(path)):
        np.testing.assert_allclose(
            scan.bounds(), [(-0.04, -0.02, 0), (0.04, 0.02, 0.03)], atol=3e-4
        )
        assert scan.mass == 0.028 and sum(piece.solid for piece in scan.pieces) == 1


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a.obj", obj(*prism()).replace(b"\nf 1", b"\n  f 1")),
        ("a.obj", obj(*prism()).replace(b" ", b"\t").upper()),
        ("a.obj", obj(*prism()).replace(b"\r", b" # checked\r")),
        ("a.obj", obj(*prism()).replace(b".", b",")),
        ("a.obj", relative_obj(*prism())),
        ("a.stl", binary_stl(*prism()) + bytes(16)),
    ],
    ids=["indented", "tabs and capitals", "comments", "decimal commas", "relative", "padded"],
)
def test_no_triangle_is_lost_however_the_file_was_written(tmp_path, file, content):
    mesh = read_mesh(save(tmp_path / file, content))
    assert len(mesh.faces) == 12
    assert mesh.volume == pytest.approx(0.08 * 0.04 * 0.03, rel=1e-5)


def test_millimetres_are_noticed(tmp_path):
    path = save(tmp_path / "part.obj", obj(*prism(scale=1000)))
    with pytest.raises(InputError, match="probably in millimetres"):
        load_scan(path)
    assert load_scan(path, unit="mm").mass == pytest.approx(500 * 0.08 * 0.04 * 0.03)


def test_a_concave_scan_keeps_its_hollow(tmp_path, monkeypatch):
    pytest.importorskip("coacd")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = save(tmp_path / "ell.obj", obj(*prism(ELL, turn=0)))
    for scan in (load_scan(path), load_scan(path)):
        points = scan.surface_points(200)
        tops = points[points[:, 2] > 0.029]
        assert len(tops) > 20 and np.abs(tops[:, :2]).max(axis=1).min() > 0.015
    assert len(list(tmp_path.glob("fieldgym/*.npz"))) == 1


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.obj", b"v 0 0 0\nv 1 0\n", "not a valid OBJ file"),
        ("a.obj", b"v 0 0 0\nf 1 2 3\n", "not a valid OBJ file"),
        ("a.obj", obj(*prism()) + b"\nf 1 2", "a face needs three or more vertices"),
        ("a.obj", obj(*prism()) + b"\nf 0 1 2", "a face needs .* counted from 1"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf -1 -2 -4\n" * 2, "a face .* not among the 3"),
        ("a.obj", b"", "holds no triangles"),
        ("a.obj", b"v 0 0 0\nv .1 0 0\nv 0 .1 0\nf 1 2 3", "the mesh is flat"),
        (
            "a.stl",
            binary_stl(*prism())[:300],
            "the header promises 12 triangles, and the file holds 4",
        ),
        ("a.stl", text_stl(*prism())[:-9], "holds no triangles. Is it cut short"),
        ("a.ply", b"ply", "a mesh must be an STL or OBJ"),
    ],
)
def test_a_malformed_mesh_is_named_with_the_cause(tmp_path, file, content, message):
    with pytest.raises(InputError, match=f"{file}: {message}"):
        load_scan(save(tmp_path / file, content))


@pytest.mark.parametrize("task", ["HapticExplore", "TactileGrasp"])
def test_the_tasks_take_scans(tmp_path, task):
    for name, scale in (("small", 0.7), ("large", 1.0)):
        save(tmp_path / f"{name}.stl", binary_stl(*prism(scale=scale)))
    env = gym.make(f"fieldgym/{task}-v0", scans=tmp_path, objects=["small", "large"])
    env.reset(seed=0)
    for _ in range(10):
        *_, terminated, _, _ = env.step(np.zeros(env.action_space.shape))
    assert (
        not terminated and (env.unwrapped.model.geom_type == mujoco.mjtGeom.mjGEOM_MESH).sum() >= 2
    )
    with pytest.raises(InputError, match="Did you mean 'large'"):
        gym.make(f"fieldgym/{task}-v0", scans=tmp_path, objects=["larg"])
