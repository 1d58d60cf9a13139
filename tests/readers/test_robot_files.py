"""The models, meshes and logs of a user's robot, as their tools and mishaps leave them."""

import pytest

from fieldgym import InputError
from fieldgym.io.meshes import read_mesh
from fieldgym.logs.real import read_log
from fieldgym.robots.connectors import load_connector
from fieldgym.robots.subsea import load_robot

from .reader_files import BINARY_STL, MJCF, OBJ, ROBOT_LOG, STL, URDF, read

CYLINDER = '<cylinder radius="0.03" length="0.25"/>'
MESHES = {
    "padded.stl": BINARY_STL + b"\0\0",
    "commas.STL": STL.replace(".", ",").encode("utf-16"),
    "marked.obj": OBJ.encode("utf-8-sig"),
}


def urdf_with(folder, mesh):
    return read(folder, "arm.urdf", URDF.replace(CYLINDER, f'<mesh filename="{mesh}"/>'))


@pytest.mark.parametrize("name", MESHES)
def test_a_urdfs_mesh_is_read_as_a_scan_is(tmp_path, name):
    (tmp_path / "clean é.stl").write_bytes(BINARY_STL)
    (tmp_path / name).write_bytes(MESHES[name])
    assert urdf_with(tmp_path, name) == urdf_with(tmp_path, (tmp_path / "clean é.stl").as_uri())


@pytest.mark.parametrize("name", MESHES)
def test_a_meshs_triangles_are_counted_in_each_form(tmp_path, name):
    (tmp_path / name).write_bytes(MESHES[name])
    assert len(read_mesh(tmp_path / name, most_triangles=4).faces) == 4
    with pytest.raises(InputError, match="limit of 3 triangles"):
        read_mesh(tmp_path / name, most_triangles=3)


def test_an_included_file_may_have_a_windows_path_and_must_be_utf_8(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/arm.xml").write_text(MJCF)
    main = '<mujoco><include file="parts\\arm.xml"/></mujoco>'
    assert read(tmp_path, "arm.xml", main) == read(tmp_path, "arm.xml", MJCF)
    (tmp_path / "parts/arm.xml").write_text(MJCF, "utf-16")
    with pytest.raises(InputError, match="arm.xml: save the files that it includes as UTF-8"):
        read(tmp_path, "arm.xml", main)


def test_a_windows_path_in_toml_is_explained(tmp_path):
    with pytest.raises(InputError, match="Write its path with forward slashes"):
        read(tmp_path, "robot.toml", "base = 'fleet\\mine.toml'")


@pytest.mark.parametrize(
    ("inside", "limit"),
    [
        ("<body/>" * 100_000, "1,000 bodies"),
        ('<replicate count="900"><replicate count="900"><body/></replicate></replicate>', "bodies"),
        ('<geom size="1"/>' * 20_000, "20,000 elements"),
    ],
    ids=["bodies", "copies", "elements"],
)
def test_a_model_is_counted_before_mujoco_gets_it(tmp_path, inside, limit):
    with pytest.raises(InputError, match=f"arm.xml: has more than the limit of .*{limit}"):
        read(tmp_path, "arm.xml", f"<mujoco><worldbody>{inside}</worldbody></mujoco>")
    (tmp_path / "plug.toml").write_text('base = "dave"\nmale.plug = "arm.xml"')
    with pytest.raises(InputError, match=f"arm.xml: has more than the limit of .*{limit}"):
        load_connector(tmp_path / "plug.toml")


@pytest.mark.parametrize("stump", ["1", "1.5,-", "1.5,1.2,1.8,15"])
def test_a_row_in_which_the_logger_was_killed_is_left_out(tmp_path, stump):
    expected = read(tmp_path, "dive.csv", ROBOT_LOG)
    with pytest.warns(UserWarning, match="line 8: left out the last row"):
        assert read(tmp_path, "dive.csv", ROBOT_LOG + stump) == expected


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_headers_of_rostopic_echo_are_known(tmp_path):
    rows = [f"{1_700_000_000_000_000_000 + k * 10**8},{k},0.25,{k}" for k in range(3)]
    header = "%time,field.header.seq,field.angular_velocity.z,field.data"
    (tmp_path / "imu.csv").write_text("\n".join([header, *rows]))
    robot = load_robot("bluerov2").changed({"log.columns.depth": "field.data"})
    log = read_log(tmp_path / "imu.csv", robot)
    assert log.signals["gyro_z"].values.tolist() == [0.25] * 3
    assert log.signals["depth"].values.tolist() == [0, 1, 2]
    assert log.duration == pytest.approx(0.2, abs=1e-6)


def test_a_bag_is_looked_for_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "dive.mcap").write_text("no bag at all, but found")
    with pytest.raises(InputError, match="neither an MCAP nor a sqlite3 file"):
        read_log("~/dive.mcap", load_robot("bluerov2"))
