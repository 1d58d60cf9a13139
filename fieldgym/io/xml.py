"""The text of an XML file, made safe to hand to any parser."""

import re

from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike, read_text

_DECLARATION = re.compile(r"<\?xml[^<>]*\?>")
_DEFINITION = re.compile("<!(DOCTYPE|ENTITY)")


def read_xml_text(path: PathLike, limit: int) -> str:
    """The text of a file of at most `limit` bytes, without its declaration.

    The declaration names an encoding, which is often stale once an editor has saved the file.
    Entities are refused, since they can expand without bound or pull in other files.
    """
    text = _DECLARATION.sub("", read_text(path, limit), count=1)
    if _DEFINITION.search(text):
        raise InputError(f"{path}: a document type or entity is not allowed: remove it")
    return text
