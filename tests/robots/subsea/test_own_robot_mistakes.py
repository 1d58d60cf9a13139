"""What a user is told of a mistake in a robot's files, or of a robot that cannot work."""

import mujoco
import pytest
import trimesh

from fieldgym import InputError
from fieldgym.robots.subsea import Rig, concerns, load_robot

from .own_files import MASS, SIX, write_robot, write_urdf


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({"hull.mass": 30}, "sinks: it is 165 N heavy"),
        ({"hull.mass": 16}, "sinks unless it spends 2"),
        ({"hull.volume": 0.04}, "floats up: it is 263 N light"),
        ({"hull.buoyancy_centre": [0, 0, -0.05]}, "capsizes"),
        ({"arm.mount": [-0.1, 0, 0.2], "arm.postures": []}, "cannot reach"),
        ({"arm.efforts": [10, 0.1, 10, 1]}, "cannot hold its arm up: axis_d"),
        ({"thrusters.scale": 0.3}, "cannot push hard enough: the job takes 25 N"),
        ({"thrusters.directions": [[1, 0, 0]] * 4 + [[0, 0, 1]] * 4}, "cannot drive sway"),
    ],
)
def test_a_robot_that_cannot_work_is_told_so(changes, sentence):
    robot = load_robot("bluerov2").changed(changes)
    assert sentence in " ".join(concerns(robot, force=25))


def test_a_bar_that_the_jaws_cannot_hold_is_named():
    robot = load_robot("bluerov2")
    assert "cannot grip the handle" in concerns(robot, bar=0.1)[0]
    with pytest.raises(InputError, match="opens 78 mm, and cannot hold a bar of 100 mm"):
        Rig(mujoco.MjSpec(), robot, shut_on=0.1)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[hul]\nmass = 1", "unknown key 'hul'. Did you mean 'hull'"),
        ("[hull]\nmas = 1", r"in \[hull\]: unknown key 'mas'"),
        ("hull = 3", r"hull must be a table"),
        ("[hull]\nmass = -1", "mass must be at least"),
        ("[hull]\nmass = nan", "mass must be a finite number"),
        ("[hull]\ninertia = [1, 1, 5]", "no real body"),
        ("[hull]\nsize = [2560, 1500, 1600]", "size must be at most 50"),
        ("[hull]\nvolume = 1838", "volume is 1838 m.3, .*A litre is"),
        ("[hull]\nballast = [1]", r"each written \[hull.ballast.NAME\]"),
        ("[hull.ballast.x]\nposition = [0, 0, 0]\nlift = -1e6", "displace"),
        ('[hull]\nmodel = "none.xml"', "none.xml: cannot be read"),
        ('[hull]\nbody = "rob"', "unknown body 'rob'"),
        ('[hull]\nbody = "world"', "a child of the world"),
        ("[thrusters]\npositions = [[0, 0, 0]]", "one position and one direction"),
        ("[thrusters]\ncurve = [[-1, -9], [1, 9]]", "pulse widths in µs"),
        ('[arm]\nmodel = "a.xml"', "a.xml: cannot be read"),
        ('[arm]\nmodel = 3\nflange = "a"', "must be text"),
        ('[arm]\nflange = "plam"', "unknown flange 'plam'. Did you mean 'palm'"),
        ("[arm]\nefforts = [1, 2]", "one entry for each of azimuth"),
        ("[arm]\npostures = [[0, 45, 0, 0, 0, 0]]", "shoulder at 45.*radians"),
        ("[arm.links.fore_arm]\nvolume = 0", "unknown link 'fore_arm'"),
        ('[gripper]\npads = ["a", "b"]', "unknown geom 'a'"),
        ("[gripper]\nopen = 30", "open must be within"),
        ("[cameras.c]\nposition = [0, 0, 0]\ndirection = [0, 0, 0]", "must not be zero"),
        ('preset = "fast"', "unknown preset 'fast'"),
        ("#" * 2**20, "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, complaint):
    with pytest.raises(InputError, match=f"mine.toml.*{complaint}"):
        load_robot(write_robot(tmp_path, text))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"joints": SIX[:3]}, "4 to 8 joints, but the chain to 'tool0' has 3: j1, j2, j3"),
        ({"joints": SIX + SIX[:3]}, "has 9"),
        ({"mesh": "package://other/a.stl"}, "cannot find package://other/a.stl.*ROS_PACKAGE_PATH"),
        ({"mesh": "package://my_arm/meshes/a.stl"}, "my_arm/meshes/a.stl, which does not exist"),
        ({"joints": [*SIX[:4], ("revolute", "0 1 0", 80)]}, "'tool0' is 80 m from.*millimetres"),
        ({"mesh": "gone.stl"}, "gone.stl, which does not exist"),
        ({"mesh": "link.dae"}, "convert that mesh"),
        ({"extra": "<link"}, "not valid XML"),
        ({"extra": '<x:if xmlns:x="http://ros.org/wiki/xacro"/>'}, "is a xacro file"),
        ({"extra": '<link name="link1"/>'}, "arm.urdf: .*repeated"),
        ({"extra": " " * 11 * 2**20}, "larger than the limit of 10 MB"),
    ],
)
def test_a_mistake_in_the_arm_is_named(tmp_path, options, complaint):
    with pytest.raises(InputError, match=complaint):
        load_robot(write_urdf(tmp_path, **options))


def test_a_mesh_in_millimetres_is_refused(tmp_path):
    path = write_urdf(tmp_path)
    trimesh.creation.box((60, 60, 1000)).export(tmp_path / "my_arm/meshes/link.stl")
    with pytest.raises(InputError, match="a shape of link 'link1' is 120 m long.*scale="):
        load_robot(path)


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ('lower="-2.5" upper="2.5"', 'lower="-150" upper="150"', "j1, j2, j3, j5, j6 by over two"),
        ('lower="-2.5" upper="2.5"', 'lower="-0.04" upper="0.04"', "j1, j2, j3, j5, j6 by under"),
        (f'mass value="{MASS}"', f'mass value="{1000 * MASS}"', "Its arm, of 1.2"),
    ],
)
def test_angles_or_masses_in_the_wrong_unit_get_a_sentence(tmp_path, right, wrong, complaint):
    path = write_urdf(tmp_path)
    urdf = tmp_path / "my_arm/urdf/arm.urdf"
    urdf.write_text(urdf.read_text().replace(right, wrong))
    assert complaint in concerns(load_robot(path))[0]


def test_a_circle_of_bases_is_spelt_out(tmp_path):
    write_robot(tmp_path, "", base="mine.toml", name="lab.toml")
    with pytest.raises(InputError, match="mine.toml -> lab.toml -> mine.toml"):
        load_robot(write_robot(tmp_path, "", base="lab.toml"))


def test_a_broken_mesh_is_named(tmp_path):
    path = write_urdf(tmp_path)
    (tmp_path / "my_arm/meshes/link.stl").write_bytes(b"version https://git-lfs.github.com/spec")
    with pytest.raises(InputError, match="link.stl: holds no triangles"):
        load_robot(path)


def test_a_wrong_name_or_base_is_named(tmp_path):
    with pytest.raises(InputError, match="unknown robot 'bluerov'. Did you mean 'bluerov2'"):
        load_robot("bluerov")
    with pytest.raises(InputError, match="a robot is a TOML file"):
        load_robot("arm.urdf")
    (tmp_path / "bare.toml").write_text("format = 1\n[thrusters]\nscale = 0.9")
    with pytest.raises(InputError, match='hull is missing.*base = "bluerov2"'):
        load_robot(tmp_path / "bare.toml")
    with pytest.raises(InputError, match="is its own base"):
        load_robot(write_robot(tmp_path, "", base="mine.toml"))
    with pytest.raises(InputError, match="mine.toml: base: unknown robot 'rex'"):
        load_robot(write_robot(tmp_path, "", base="rex"))
