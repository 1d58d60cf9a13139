"""URDF files, as ROS packages have them: finding their meshes, and keeping what MuJoCo drops."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco

from fieldgym.io.errors import InputError
from fieldgym.io.meshes import SUFFIXES, read_mesh
from fieldgym.robots.subsea.xml_files import check_asset, check_count

if TYPE_CHECKING:
    from trimesh import Trimesh

_MESH_FORMATS = (*SUFFIXES, ".ply", ".off", ".glb")
_PACKAGE = "package://"
# Keep every link and visual, and mend the inertias that exporters often leave impossible or zero.
_COMPILER = {
    "fusestatic": "false",
    "discardvisual": "false",
    "balanceinertia": "true",
    "boundmass": "0.001",
    "boundinertia": "1e-7",
}


def mesh_files(robot: Element, path: Path) -> list[Path]:
    """The meshes that `to_spec` reads."""
    return [_find(robot, mesh, path) for mesh in _meshes(robot, path)]


def to_spec(robot: Element, path: Path) -> mujoco.MjSpec:
    """A spec that holds its meshes' vertices itself, as MuJoCo reads few of their formats."""
    sources: dict[Path, str] = {}
    for mesh in _meshes(robot, path):
        file = _find(robot, mesh, path)
        mesh.set("filename", sources.setdefault(file, f"mesh{len(sources)}_.stl"))
    for extension in robot.findall("mujoco"):
        robot.remove(extension)
    ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", _COMPILER)

    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    files = {stand_in: file for file, stand_in in sources.items()}
    for asset in spec.meshes:
        _fill(asset, files[asset.file])
    return spec


def joint_speeds(robot: Element) -> dict[str, float]:
    """The `velocity` limit of each joint that has one."""
    speeds = {}
    for joint in robot.findall("joint"):
        for limit in joint.findall("limit"):
            try:
                speed = float(limit.get("velocity", 0))
            except ValueError:
                continue
            if 0 < speed < math.inf:
                speeds[joint.get("name", "")] = speed
    return speeds


def mimics(robot: Element) -> list[str]:
    """The joints that copy another."""
    copying = [joint for joint in robot.findall("joint") if joint.find("mimic") is not None]
    return [joint.get("name", "") for joint in copying]


def _meshes(robot: Element, path: Path) -> Iterator[Element]:
    """The mesh elements. Visuals in other formats, such as COLLADA, are removed from the tree."""
    if any("xacro" in element.tag for element in robot.iter()):
        raise InputError(f"{path}: is a xacro file: expand it first, with `xacro FILE > arm.urdf`")
    check_count(len(robot.findall(".//mesh")), path)
    for link in robot.findall("link"):
        for shape in [*link.findall("visual"), *link.findall("collision")]:
            for mesh in shape.findall("geometry/mesh"):
                name = mesh.get("filename", "")
                if name.lower().endswith(_MESH_FORMATS):
                    yield mesh
                elif shape.tag == "visual":
                    link.remove(shape)
                    break
                else:
                    raise InputError(
                        f"{path}: link {link.get('name')!r} collides as {name!r}: convert that "
                        f"mesh to one of {', '.join(_MESH_FORMATS)}"
                    )


def _find(robot: Element, mesh: Element, path: Path) -> Path:
    name = mesh.get("filename", "").replace("\\", "/")
    if name.startswith(_PACKAGE):
        package, _, inside = name.removeprefix(_PACKAGE).partition("/")
        places = [folder / inside for folder in _package_folders(package, path)]
    else:
        places = [path.parent / name.removeprefix("file://")]
    if "://" in name:  # a URL may spell a space as %20
        places += [Path(unquote(str(place))) for place in places]
    for compiler in robot.findall("mujoco/compiler[@meshdir]"):
        places.append(path.parent / compiler.attrib["meshdir"] / Path(name).name)

    file = next((place for place in places if os.path.isfile(place)), None)
    if file is None and name.startswith(_PACKAGE):
        # Where the package is there and only the mesh is missing, name the mesh.
        in_package = [place for place in places if package in place.parts]
        file = next((place for place in in_package if os.path.isdir(place.parent)), None)
        if file is None:
            raise InputError(
                f"{path}: cannot find {name}: keep the URDF in or beside that package's folder, "
                "or add the folder that holds the package to ROS_PACKAGE_PATH"
            )
    file = Path(os.path.abspath(file or places[0]))
    check_asset(file, path)
    return file


def _package_folders(package: str, urdf: Path) -> list[Path]:
    """Where a ROS package may be: around the URDF, or on ROS's own paths."""
    folders = [parent / package for parent in urdf.parents]
    for prefix in filter(None, os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep)):
        folders += [Path(prefix) / package, Path(prefix).parent / package]
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        folders.append(Path(prefix) / "share" / package)
    # A downloaded package's folder often has another name, such as "arm_description-main".
    return [*folders, urdf.parent, urdf.parent.parent]


def _fill(asset: mujoco.MjsMesh, file: Path) -> None:
    mesh = read_mesh(file) if file.suffix.lower() in SUFFIXES else _other_mesh(file)
    mesh.merge_vertices()  # an exporter may round a shared corner in two ways
    asset.file = ""
    asset.uservert = mesh.vertices.ravel().tolist()
    asset.userface = mesh.faces.ravel().tolist()
    if not mesh.is_volume:
        asset.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL


def _other_mesh(file: Path) -> "Trimesh":
    import trimesh

    try:
        mesh = trimesh.load_mesh(file)
    except Exception as error:  # each of trimesh's readers fails in its own way
        raise InputError(f"{file}: not a readable mesh: {str(error)[:200]}") from None
    if len(mesh.faces) == 0:
        raise InputError(f"{file}: not a readable mesh: it has no faces")
    return mesh
