"""Parsing a user's MJCF or URDF, and refusing one that MuJoCo would take minutes over."""

from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike
from fieldgym.io.xml import read_xml_text

# MuJoCo's parser takes time with the square of these.
MOST_BODIES = 1000
MOST_ELEMENTS = 20_000


class ModelXml(NamedTuple):
    """A file's text, which MuJoCo can parse whatever the file's encoding, and its tree."""

    text: str
    root: Element


def read_model_xml(path: PathLike, limit: int) -> ModelXml:
    """A file of at most `limit` bytes."""
    text = read_xml_text(path, limit)
    try:
        root = ElementTree.fromstring(text)
    except ParseError as error:
        raise InputError(f"{path}: not valid XML: {error!s:.200}") from None
    _check_counts(path, root)
    return ModelXml(text, root)


def check_bodies(path: PathLike, count: int) -> None:
    if count > MOST_BODIES:
        raise InputError(f"{path}: has more than the limit of {MOST_BODIES:,} bodies")


def _check_counts(path: PathLike, root: Element) -> None:
    """What stands in MJCF's `<replicate>` counts once for each copy."""
    bodies = 0
    elements = 0
    waiting = [(root, 1)]
    while waiting:
        element, copies = waiting.pop()
        elements += copies
        bodies += copies if element.tag in ("body", "link") else 0
        check_bodies(path, bodies)
        if elements > MOST_ELEMENTS:
            raise InputError(f"{path}: has more than the limit of {MOST_ELEMENTS:,} elements")
        count = element.get("count", "").strip()[:10]
        if element.tag == "replicate" and count.isdecimal():
            copies *= int(count)
        waiting += [(child, copies) for child in element]
