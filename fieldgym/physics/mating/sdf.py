"""Reading the parameters of DAVE's `<plugin>` blocks."""

import dataclasses
import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

import mujoco
from defusedxml import ElementTree

from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.text import MEGABYTE, PathLike
from fieldgym.io.xml import read_xml_text
from fieldgym.physics.mating.latch import Mating
from fieldgym.physics.mating.settings import LatchConfig, Plug, Socket
from fieldgym.sim.specs import find

_LIMIT = 8 * MEGABYTE
_DEEPEST = 100  # levels of elements
_MOST_ELEMENTS = 200_000
_PLUGIN_NAME = re.compile("plug_?and_?socket", re.IGNORECASE)
# The plugin's elements: those that set a field of `LatchConfig`, and those that set a name.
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
_ELEMENTS = {**_NUMBERS, **_NAMES}
_KEY_OF_TAG = {tag.lower(): key for tag, key in _ELEMENTS.items()}


@dataclasses.dataclass(frozen=True)
class PluginBlock:
    """One block, with DAVE's defaults for what it leaves out.

    Attributes:
        latch: its tolerances and forces.
        socket: the link that is the socket's tube.
        plate: the link at its bottom, which senses the plug.
        plug_model: the model that holds the plug.
        plug: the plug's link.
        gripper: what the names of the gripper's links contain.
        force_topic: the ROS topic on which DAVE publishes the force.
    """

    latch: LatchConfig
    socket: str = "socket"
    plate: str = "sensor_plate"
    plug_model: str = "plug"
    plug: str = "plug"
    gripper: str = "finger_tip"
    force_topic: str = ""

    def mating(self, spec: mujoco.MjSpec) -> Mating:
        """The part for a model whose bodies have this block's link names."""
        plug = self.plug
        if spec.body(plug) is None and spec.body(self.plug_model):
            plug = self.plug_model
        bodies = [body.name for body in spec.bodies]
        grippers = [name for name in bodies if self.gripper in name and name != plug]
        if not grippers and self.gripper != PluginBlock.gripper:
            raise unknown("gripperLinkSubstring", self.gripper, bodies)
        socket = Socket(find(spec, "body", self.socket).name, self.plate, self.latch)
        return Mating([socket], [Plug(find(spec, "body", plug).name)], grippers)


def read_sdf(path: PathLike) -> list[PluginBlock]:
    """Every mating plugin in a file.

    Args:
        path: an SDF or URDF file, or a file of bare blocks, of up to 8 MB.
    """
    text = read_xml_text(path, _LIMIT)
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
    """The text's elements under one wrapper, since a file of bare blocks has several roots."""
    depth = 0
    events = ElementTree.iterparse(io.StringIO(f"<file>{text}</file>"), ("start", "end"))
    for count, (event, _) in enumerate(events):
        depth += 1 if event == "start" else -1
        if depth > _DEEPEST + 1:  # the wrapper is a level too
            raise InputError("nested too deeply")
        if count > 2 * _MOST_ELEMENTS:  # each has a start and an end
            raise InputError(f"has more than the limit of {_MOST_ELEMENTS:,} elements")
    return events.root


def _mating_plugins(root: Element) -> Iterator[Element]:
    for element in root.iter():
        if _tag(element).lower() != "plugin":
            continue
        has_the_name = _PLUGIN_NAME.search(" ".join(element.attrib.values()))
        has_its_elements = any(_tag(child).lower() in _KEY_OF_TAG for child in element)
        if has_the_name or has_its_elements:
            yield element


def _block(plugin: Element) -> PluginBlock:
    texts: dict[str, str] = {}
    latch = LatchConfig()
    for child in plugin:
        tag = _tag(child)
        key = _KEY_OF_TAG.get(tag.lower())
        if key is None:
            raise unknown("element", tag, _ELEMENTS)
        text = _plain_text(child)
        if texts.setdefault(key, text) != text:
            raise InputError(
                f"<{tag}> is {text!r}, but the block has already set it to {texts[key]!r}"
            )
        if key in _NUMBERS.values():
            with blaming(f"<{tag}>"):
                latch = latch.merged({key: _number(text)})
    names = {key: text for key, text in texts.items() if key in _NAMES.values()}
    return PluginBlock(latch, **names)


def _plain_text(element: Element) -> str:
    text = (element.text or "").strip()
    if not text or "${" in text or "$(" in text:
        raise InputError(
            f"<{_tag(element)}> needs a plain value, got {text!r}; "
            "run xacro on the file if it has macros"
        )
    return text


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
    """The element's name without its namespace."""
    return element.tag.rpartition("}")[2]
