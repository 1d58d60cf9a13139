"""A file as Windows, spreadsheets and people save it gives the clean file's result."""

import warnings

import pytest

from fieldgym.io.text import MEGABYTE, read_text

from .reader_files import CYCLE, READERS, TABLES, TEXTS, read

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:.*did not use")


def saved_as(encoding, newline="\n"):
    return lambda text: text.replace("\n", newline).encode(encoding)


def cells(change):
    return lambda text: "".join(change(line.split(",")) + "\n" for line in text.splitlines())


TEXT_FORMS = {
    "Notepad": saved_as("utf-8-sig", "\r\n"),
    "PowerShell": saved_as("utf-16", "\r\n"),
    "UTF-32": saved_as("utf-32"),
    "old Mac": saved_as("utf-8", "\r"),
    "two marks": lambda text: ("\ufeff" + text).encode("utf-8-sig"),
    "no last line end": str.rstrip,
    "blank lines and trailing spaces": lambda text: text.replace("\n", "  \n\n"),
    "pasted from a web page": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "DOS end of file": lambda text: text + "\x1a",
}
TABLE_FORMS = {
    "German Excel": lambda text: (
        "sep=;\n" + text.replace(",", ";").replace(".", ",") + ";;\n"
    ).encode("cp1252"),
    "Unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "quoted": cells(lambda row: ",".join(f'"{cell}"' for cell in row)),
    "reversed columns": cells(lambda row: ", ".join(reversed(row))),
    "empty columns": cells(lambda row: "," + ",".join(row) + ",,"),
    "a title": lambda text: "Messung März\n\n" + text,
    "capitals": str.upper,
    "zeros after a power cut": lambda text: text + "\0" * 512,
    "typeset minus": lambda text: text.replace(",-", ",\N{MINUS SIGN}"),
    "notes over two lines": cells(lambda row: ",".join(row) + ',"checked,\nby ""AB"""'),
    "stray quotes": cells(lambda row: ",".join(row) + ',"note'),
}


@pytest.mark.parametrize("name", TEXTS)
def test_an_ordinary_file_gives_the_clean_files_result(tmp_path, name):
    text = READERS[name].clean
    expected = read(tmp_path, name, text)
    for form, change in (TEXT_FORMS | TABLE_FORMS if name in TABLES else TEXT_FORMS).items():
        assert read(tmp_path, name, change(text)) == expected, form


@pytest.mark.parametrize("name", ["arm.urdf", "arm.xml", "panel.sdf", "drive.gpx"])
def test_xml_may_have_a_stale_declaration_and_any_comments(tmp_path, name):
    text = READERS[name].clean
    expected = read(tmp_path, name, text)
    for content in (
        f"<!-- Licence -->\n\n{text}",
        f"{text}<!-- 90° -->".encode("cp1252"),
        f"{text}<!-- ------ no <!DOCTYPE here ------ -->",
        text.replace("UTF-8", "Shift_JIS"),
    ):
        assert read(tmp_path, name, content) == expected


@pytest.mark.parametrize(
    "header", ["time_s,speed_kmh,grade\ns,km/h,-", '"time\n(s)","speed\n(km/h)",grade']
)
def test_units_may_stand_below_the_names(tmp_path, header):
    content = CYCLE.replace("time_s,speed_kmh,grade", header)
    assert read(tmp_path, "cycle.csv", content) == read(tmp_path, "cycle.csv", CYCLE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_signs_survive_in_the_shortest_files(tmp_path, encoding):
    for sign in ("°", "‰", "µs", "é", "°C ± µ", "Durée été", "m/s²"):
        for text in (sign, f"t,{sign}\n0,1", f"# {sign}\n" + "0;0;0\n" * 500):
            (tmp_path / "short.csv").write_bytes(text.encode(encoding))
            assert read_text(tmp_path / "short.csv", MEGABYTE) == text


@pytest.mark.parametrize("name", TABLES)
def test_a_column_that_is_not_used_is_named(tmp_path, name):
    header, *rows = READERS[name].clean.splitlines()
    with warnings.catch_warnings(action="error"):
        expected = read(tmp_path, name, READERS[name].clean)
    content = "\n".join([f"{header},wind,note,spare", *(f"{row},2.5,dry,0" for row in rows)])
    with pytest.warns(UserWarning, match=rf"{name}: did not use the column\(s\) 'wind'\."):
        assert read(tmp_path, name, content) == expected


def test_the_three_forms_of_a_mesh_agree(tmp_path):
    first, *others = (
        read(tmp_path, name, READERS[name].clean) for name in ("scan.obj", "text.stl", "binary.stl")
    )
    assert others == [first, first]
