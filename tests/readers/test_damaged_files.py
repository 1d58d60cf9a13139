"""A seeded fuzz: a damaged file is read, or gives an InputError that names it."""

import io
import random
import re
import zipfile

import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.physics.skin import from_bottle

from .reader_files import BOTTLE, READERS, archive, read

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

SLOW = ("graph.dot", "lap.gpx", "robot.toml", "dive.csv")
ODD_WORDS = [
    *(
        b"nan",
        b"inf",
        b"-inf",
        b"1e999",
        b"1e308",
        b"-1e308",
        b"1e200",
        b"1e-320",
        b"1e30",
        b"9" * 5000,
        b"0",
        b"-1",
    ),
    *(
        b"",
        b"true",
        b'"x"',
        b"[]",
        b"{}",
        b"[[1]]",
        b"null",
        b"1,5",
        b"2024-01-31",
        "²".encode(),
        "٣".encode(),
    ),
]


def mutated(content, draw):
    at, lines = draw.randrange(len(content) + 1), content.split(b"\n")
    words = list(re.finditer(rb'"[^"\n]*"|-?\d[\d.]*|\[[^\[\]\n]*\]|\{\}', content))
    match draw.randrange(9):
        case 0 | 1:
            return content[:at] + draw.randbytes(1) + content[at + 1 :]
        case 2:
            return content[:at]
        case 3:
            return b"\n".join(draw.sample(lines, len(lines)))
        case 4:
            return b"\n".join(
                line for line in lines for _ in range(draw.choice([0, 1, 1, 1, 1, 2]))
            )
        case 5:
            return (
                content[:at]
                + bytes([draw.choice(b'[({<"\\,; \n.#')]) * draw.choice([1, 3000])
                + content[at:]
            )
    start, end = draw.choice(words).span() if words else (at, at)
    return content[:start] + draw.choice(ODD_WORDS) + content[end:]


def damaged(name, draw):
    """A reader's file with a fault or two. Most of an archive's are where no checksum tells."""
    content = READERS[name].clean
    if name.endswith(".npz") and draw.random() < 0.7:
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            arrays = {each.removesuffix(".npy"): zipped.read(each) for each in zipped.namelist()}
        header = np.load(io.BytesIO(arrays.pop("header"))).item()
        if draw.random() < 0.5:
            return archive(mutated(header.encode(), draw).decode("latin-1"), arrays)
        key = draw.choice(list(arrays))
        return archive(header, arrays | {key: mutated(arrays[key], draw)})
    content = mutated(content.encode() if isinstance(content, str) else content, draw)
    return mutated(content, draw) if draw.random() < 0.3 else content


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_named(tmp_path, name):
    read(tmp_path, name, READERS[name].clean)
    draw = random.Random(name)
    for _ in range(60 if name in SLOW else 200):
        try:
            read(tmp_path, name, damaged(name, draw))
        except InputError as error:
            assert str(error).startswith(str(tmp_path / name)) and len(str(error)) < 1500


def test_damaged_bottle_text_is_read_or_placed():
    draw = random.Random(0)
    for _ in range(500):
        try:
            from_bottle(mutated(BOTTLE.encode(), draw).decode("latin-1"))
        except InputError as error:
            assert "from character" in str(error)
