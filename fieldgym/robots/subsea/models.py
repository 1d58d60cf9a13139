"""Reading MJCF and URDF models, and grafting one onto another."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path

import mujoco

from fieldgym.io.errors import InputError
from fieldgym.robots.model_xml import check_bodies, read_model_xml
from fieldgym.robots.subsea import urdf
from fieldgym.robots.subsea.xml_files import LARGEST_XML, check_asset, check_count


@dataclasses.dataclass(frozen=True)
class ModelFile:
    """A model as its file has it.

    Attributes:
        speeds: The joints' top speeds, where the format states them apart from actuators.
        mimics: Likewise, the joints that copy another.
    """

    path: Path
    spec: mujoco.MjSpec
    speeds: dict[str, float] = dataclasses.field(default_factory=dict)
    mimics: list[str] = dataclasses.field(default_factory=list)

    def compile(self) -> mujoco.MjModel:
        with blaming_model(self.path):
            return self.spec.compile()


@contextlib.contextmanager
def blaming_model(source: object) -> Iterator[None]:
    """Turn MuJoCo's complaint about a model into an error that names where it came from."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        complaint = " ".join(str(error).split()).removeprefix("Error: ")
        raise InputError(f"{source}: {complaint[:300]}") from None


def read_model(path: Path) -> ModelFile:
    """An MJCF or URDF file. Its spec names any other file by an absolute path."""
    text, root = read_model_xml(path, LARGEST_XML)
    with blaming_model(path):
        if root.tag == "robot":
            model = ModelFile(
                path, urdf.to_spec(root, path), urdf.joint_speeds(root), urdf.mimics(root)
            )
        else:
            model = ModelFile(path, _read_mjcf(path, text)[0])
    check_bodies(path, len(model.spec.bodies))
    model.spec.compiler.fusestatic = False
    model.spec.compiler.discardvisual = False
    for key in model.spec.keys:
        model.spec.delete(key)
    return model


def model_files(path: Path) -> list[Path]:
    """A model's file, and then those that it names."""
    text, root = read_model_xml(path, LARGEST_XML)
    if root.tag == "robot":
        return [path, *urdf.mesh_files(root, path)]
    with blaming_model(path):
        return _read_mjcf(path, text)[1]


def graft(
    spec: mujoco.MjSpec,
    frame: mujoco.MjsFrame,
    source: mujoco.MjSpec,
    body: mujoco.MjsBody,
    label: str,
) -> None:
    """Attach a body of `source`, which is used up, at a frame of `spec`, with the names it has.

    Only its assets and default classes, which two models often name alike, get `label` as a prefix.
    """
    # The receiver's options hold. MuJoCo would warn of each that the source has otherwise.
    source.option = spec.option
    source.visual = spec.visual
    source.memory = spec.memory
    prefix = f"{label}:"
    frame.attach_body(body, prefix, "")

    named = (spec.bodies, spec.joints, spec.geoms, spec.sites, spec.cameras, spec.lights)
    for elements in (*named, spec.actuators, spec.equalities, spec.sensors):
        for element in elements:
            if element.name.startswith(prefix):
                element.name = element.name.removeprefix(prefix)
    for actuator in spec.actuators:
        actuator.target = actuator.target.removeprefix(prefix)
    for camera_or_light in (*spec.cameras, *spec.lights):
        camera_or_light.targetbody = camera_or_light.targetbody.removeprefix(prefix)
    for equality in spec.equalities:
        equality.name1 = equality.name1.removeprefix(prefix)
        equality.name2 = equality.name2.removeprefix(prefix)
    for exclude in spec.excludes:
        exclude.bodyname1 = exclude.bodyname1.removeprefix(prefix)
        exclude.bodyname2 = exclude.bodyname2.removeprefix(prefix)
    for pair in spec.pairs:
        pair.geomname1 = pair.geomname1.removeprefix(prefix)
        pair.geomname2 = pair.geomname2.removeprefix(prefix)
    for sensor in spec.sensors:
        sensor.objname = sensor.objname.removeprefix(prefix)
        sensor.refname = sensor.refname.removeprefix(prefix)


def subtree(body: mujoco.MjsBody) -> list[mujoco.MjsBody]:
    """A body and all that it carries, parents first."""
    return [body, *body.find_all("body")]


def lineage(body: mujoco.MjsBody) -> list[mujoco.MjsBody]:
    """The bodies from a child of the world down to this one."""
    bodies = []
    while body.name != "world":
        bodies.append(body)
        body = body.parent
    return bodies[::-1]


def _read_mjcf(path: Path, text: str) -> tuple[mujoco.MjSpec, list[Path]]:
    files = _with_includes(path)
    spec = _parsed(path, text)
    for asset in (*spec.meshes, *spec.textures):
        if asset.file:
            is_mesh = isinstance(asset, mujoco.MjsMesh)
            folder = asset.compiler.meshdir if is_mesh else asset.compiler.texturedir
            name = Path(asset.file).name if spec.strippath else asset.file
            file = Path(os.path.abspath(path.parent / folder / name))
            check_asset(file, path)
            asset.name = asset.name or file.stem
            asset.file = str(file)
            files.append(file)
    check_count(len(files), path)
    spec.strippath = False
    return spec, files


def _parsed(path: Path, text: str) -> mujoco.MjSpec:
    """MuJoCo opens only UTF-8, and only the suffix .xml. So it gets a stand-in beside the file."""
    stand_in = f"{path}.decoded.xml"
    with mujoco.MjVfs() as files:
        files[stand_in] = text.encode()
        try:
            return mujoco.MjSpec.from_file(stand_in, vfs=files)
        except ValueError as error:
            if "XML_ERROR_" in str(error):  # every file has been parsed here already
                raise InputError(f"{path}: save the files that it includes as UTF-8") from None
            raise


def _with_includes(path: Path) -> list[Path]:
    """An MJCF file and those that it includes, each checked for its size."""
    files = [path]
    for file in files:
        root = read_model_xml(file, LARGEST_XML).root
        if file == path and root.tag != "mujoco":
            raise InputError(f"{path}: is neither MJCF nor URDF: its root is <{root.tag[:40]}>")
        for element in (*root.iter("include"), *root.iter("model")):
            name = element.get("file", "").replace("\\", "/")
            beside_main = path.parent / name
            included = beside_main if os.path.isfile(beside_main) else file.parent / name
            included = Path(os.path.abspath(included))
            if included not in files:
                files.append(included)
        check_count(len(files), path)
    return files
