"""Reading the parameters of DAVE's `<plugin>` blocks."""

import dataclasses
import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

import mujoco
from defusedxml import ElementTree

from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import MEGABYTE, PathLike, read_text
from fieldgym.physics.mating.latch import Mating
from fieldgym.physics.mating.settings import LatchConfig, Plug, Socket
from fieldgym.sim.specs import find

_LIMIT = 8 * MEGABYTE
_DEEPEST, _MOST_ELEMENTS = 100, 200_000
_NUMBERS = {
    "rollAlignmentTolerance": "roll_tolerance",
    "pitchAlignmentTolerance": "pitch_tolerance",
    "yawAlignmentTolerance": "yaw_tolerance",
    "matingForce": "mating_force",
    "unmatingForce": "unmating_force",
}
_NAMES = {
    "socketTubeLink": "socket",
    "sensorPlateLink": "plate",
    "sensorPlateName": "plate",  # as DAVE's wiki spells it
    "plugModel": "plug_model",
    "plugLink": "plug",
    "gripperLinkSubstring": "gripper",
    "linkForceTopic": "force_topic",
}
_ELEMENTS = {name.lower(): key for name, key in (_NUMBERS | _NAMES).items()}


@dataclasses.dataclass(frozen=True)
class PluginBlock:
    """One block, with DAVE's defaults for what it leaves out."""

    latch: LatchConfig
    socket: str = "socket"
    plate: str = "sensor_plate"
    plug_model: str = "plug"
    plug: str = "plug"
    gripper: str = "finger_tip"
    force_topic: str = ""

    def mating(self, spec: mujoco.MjSpec) -> Mating:
        """The part for a model whose bodies have this block's link names."""
        plug = (
            self.plug_model
            if spec.body(self.plug) is None and spec.body(self.plug_model)
            else self.plug
        )
        grippers = [
            body.name for body in spec.bodies if self.gripper in body.name and body.name != plug
        ]
        if not grippers and self.gripper != PluginBlock.gripper:
            raise unknown("gripperLinkSubstring", self.gripper, (body.name for body in spec.bodies))
        socket = Socket(find(spec, "body", self.socket).name, self.plate, self.latch)
        return Mating([socket], [Plug(find(spec, "body", plug).name)], grippers)


def read_sdf(path: PathLike) -> list[PluginBlock]:
    """Every mating plugin in an SDF or URDF file, or in a file of bare blocks, of up to 8 MB."""
    text = re.sub(r"<\?xml[^<>]*\?>", "", read_text(path, _LIMIT), count=1)
    if re.search("<!(DOCTYPE|ENTITY)", text):
        raise InputError(f"{path}: a document type or entity is not allowed: remove it")
    try:
        blocks = [_block(plugin) for plugin in _mating_plugins(_parsed(text))]
    except ParseError as error:
        raise InputError(f"{path}: not valid XML: {error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not blocks:
        raise InputError(f"{path}: has no <plugin> block of DAVE's plug and socket plugin")
    return blocks


def _parsed(text: str) -> Element:
    depth = 0
    events = ElementTree.iterparse(io.StringIO(f"<file>{text}</file>"), ("start", "end"))
    for count, (event, _) in enumerate(events):
        depth += 1 if event == "start" else -1
        if depth > _DEEPEST + 1:  # the wrapper is a level too
            raise InputError("nested too deeply")
        if count > 2 * _MOST_ELEMENTS:
            raise InputError(f"has more than the limit of {_MOST_ELEMENTS:,} elements")
    return events.root


def _mating_plugins(root: Element) -> Iterator[Element]:
    for element in root.iter():
        if _tag(element).lower() == "plugin":
            named = re.search("plug_?and_?socket", " ".join(element.attrib.values()), re.IGNORECASE)
            if named or any(_tag(child).lower() in _ELEMENTS for child in element):
                yield element


def _block(plugin: Element) -> PluginBlock:
    values: dict[str, str] = {}
    latch = LatchConfig()
    for child in plugin:
        tag, text = _tag(child), (child.text or "").strip()
        if (key := _ELEMENTS.get(tag.lower())) is None:
            raise unknown("element", tag, _NUMBERS | _NAMES)
        if not text or "${" in text or "$(" in text:
            raise InputError(
                f"<{tag}> needs a plain value, got {text!r}; run xacro on the file if it has macros"
            )
        if values.setdefault(key, text) != text:
            raise InputError(
                f"<{tag}> is {text!r}, but the block has already set it to {values[key]!r}"
            )
        if key in _NUMBERS.values():
            try:
                latch = latch.merged({key: _number(text)})
            except InputError as error:
                raise InputError(f"<{tag}>: {error}") from None
    return PluginBlock(
        latch, **{key: text for key, text in values.items() if key in _NAMES.values()}
    )


def _number(text: str) -> float:
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"the comma in {text!r} could mean thousands or decimals: write the number without it"
        )
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"{text!r:.40} is not a number") from None


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
