"""Options of the verbs that draw."""

import re
from typing import Annotated

import typer

from fieldgym.io.errors import InputError

Camera = Annotated[str | None, typer.Option(help="One of the model's cameras.")]
Size = Annotated[
    str, typer.Option(metavar="WIDTHxHEIGHT", help="Of the picture; smaller is quicker.")
]


def parse_size(text: str) -> tuple[int, int]:
    """The width and height in a text such as 960x540."""
    match = re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)
    if match is None:
        raise InputError(f"--size must be like 960x540, got {text!r:.80}")
    width, height = match.groups()
    return int(width), int(height)
