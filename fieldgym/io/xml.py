"""The text of an XML file, made safe to hand to any parser."""

import re

from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike, read_text

_DECLARATION = re.compile(r"<\?xml[^<>]*\?>")
_COMMENT_OR_DATA = re.compile(r"<!--.*?(?:-->|\Z)|(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_DEFINITION = re.compile("<!(DOCTYPE|ENTITY)")


def read_xml_text(path: PathLike, limit: int) -> str:
    """The text of a file of at most `limit` bytes, without its declaration and comments.

    The declaration names an encoding, which is often stale once an editor has saved the file.
    Comments often hold rows of dashes, which MuJoCo and Gazebo take and a strict parser does not.
    Entities are refused, since they can expand without bound or pull in other files.
    """
    text = _COMMENT_OR_DATA.sub(_without_comment, read_text(path, limit))
    text = _DECLARATION.sub("", text, count=1)
    if _DEFINITION.search(text):
        raise InputError(f"{path}: a document type or entity is not allowed: remove it")
    return text


def _without_comment(match: re.Match[str]) -> str:
    """A comment leaves its line ends, so that errors name the right line. CDATA stays."""
    return match[1] or "\n" * match[0].count("\n")
