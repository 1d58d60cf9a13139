import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.io.tables import read_table, words


def table_of(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return read_table(path)


@pytest.mark.parametrize(
    "text",
    [
        "time,speed\n0,1.5\n1,-2.25\n",
        "\ufeffTIME , Speed \r\n0, 1.5\r\n\r\n1, \N{MINUS SIGN}2.25",
        "sep=;\nA run\n\nRows;2\ntime;speed;\n0;1,5;\n1;-2,25;\n;;\n",
        "# made by hand\n# time\tspeed\n0\t1.5\n# halfway\n1\t-2.25\n",
        "time,speed\n# halfway\n0,1.5\n1,-2.25\n",
        '"time","speed"\n"0","1,5"\n"1","-2,25"\n',
        "time  speed\n0   1,5\n1  -2,25\n",
        "```\nspeed,note,time\n15e-1,,0\n-2.25,slow,1\n```\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_forms_of_one_table(tmp_path, text, encoding):
    table = table_of(tmp_path, text.lstrip("\ufeff") if encoding == "utf-16" else text, encoding)
    assert table.numbers("time").tolist() == [0, 1]
    assert table.numbers("speed").tolist() == [1.5, -2.25]


def test_a_row_of_units_joins_the_names(tmp_path):
    assert table_of(tmp_path, "time,speed\ns,km/h\n0,1\n").names == ["time s", "speed km/h"]


def test_words():
    assert words("cycMps") == words("Cyc (MPS)") == ["cyc", "mps"]


def test_infinity_and_blanks_only_on_request(tmp_path):
    table = table_of(tmp_path, "a,b,c\n1,-inf,\n2,3,4\n")
    assert table.numbers("b", infinite=True)[0] == -np.inf
    assert table.numbers("c", blank=7).tolist() == [7, 4]
    with pytest.raises(InputError, match="line 2: column 'b' holds '-inf'"):
        table.numbers("b")


def test_a_robots_log_may_have_gaps(tmp_path):
    table = table_of(tmp_path, "t,x,y\n0.02,,NaN\n# armed\n0.05,nan,1\n0.11,2,N/A\n0.12,3,4\n")
    np.testing.assert_array_equal(table.numbers("x", blank=np.nan), [np.nan, np.nan, 2, 3])
    np.testing.assert_array_equal(table.numbers("y", blank=np.nan), [np.nan, 1, np.nan, 4])
    with pytest.raises(InputError, match="line 2: column 'y' holds 'NaN'"):
        table.numbers("y")


@pytest.mark.parametrize(
    "labels", [("#1", "#2", "#3"), ("warm-up", "#2", "#2b"), ("", "#2 up", "")]
)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_first_cell_like_number_two_is_data(tmp_path, labels, separator):
    rows = [separator.join([label, str(second), "5"]) for second, label in enumerate(labels)]
    header = separator.join(["run", "time", "speed"])
    table = table_of(tmp_path, "\n".join(["#2 is the best run", header, *rows]))
    assert table.numbers("time").tolist() == [0, 1, 2]
    assert table.texts("run") == list(labels)


@pytest.mark.parametrize("text", ["t,v\n0,1\n#1,9\n2,3\n", "t,v\n\n# 1,9\n0,1\n2,3\n"])
def test_a_row_that_is_commented_out_is_skipped_with_a_warning(tmp_path, text):
    with pytest.warns(UserWarning, match="line 3: skipped 1 row"):
        assert table_of(tmp_path, text).numbers("v").tolist() == [1, 3]


def test_units_in_cells_and_spaces_between_thousands(tmp_path):
    table = table_of(tmp_path, "a;b\n1 200;0,5 %\n1'300;2‰\n")
    values, units = table.quantities("b")
    assert (values.tolist(), units) == ([0.5, 2], ["%", "‰"])
    assert table.numbers("a").tolist() == [1200, 1300]
    with pytest.raises(InputError, match="holds '0,5 %'"):
        table.numbers("b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("time,speed\n", "no rows of numbers"),
        ("time,speed\n0,n/a\n1,2\n2,3\n", "line 2: column 'speed' holds 'n/a'"),
        ("speed,time\n1,0\n#N/A,1\n2,2\n", "line 3: column 'speed' holds '#N/A'"),
        ("time,speed\n0,1\n1,\n2,3\n", "line 3: column 'speed' is empty"),
        ("time,speed\n0,1,5\n1,2,5\n", "line 2: has 3 cells"),
        ("time\tspeed\n0\t1,234\n", "decimals or thousands"),
        ("time,sped\n0,1\n", "needs a column 'speed'. Its header names: time, sped"),
        ("speed,Speed\n0,1\n", "2 columns called"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, text).numbers("speed")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=5),
    st.sampled_from([",.", ";.", ";,", "\t.", " .", "|."]),
)
def test_numbers_survive(tmp_path_factory, rows, marks):
    lines = [marks[0].join(repr(value).replace(".", marks[1]) for value in row) for row in rows]
    table = table_of(tmp_path_factory.mktemp("table"), "\n".join([f"a{marks[0]}b", *lines]))
    assert list(zip(table.numbers("a"), table.numbers("b"), strict=True)) == rows
