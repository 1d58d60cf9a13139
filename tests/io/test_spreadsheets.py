import csv

import numpy as np
import pytest

from fieldgym.io.spreadsheets import write_csv


def written(folder, header, rows):
    write_csv(folder / "table.csv", header, rows)
    with (folder / "table.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_text_that_starts_like_a_formula_stays_text(tmp_path, text):
    assert written(tmp_path, [text], [[text]]) == [[f"'{text}"], [f"'{text}"]]


def test_numbers_stay_numbers_and_other_text_is_unchanged(tmp_path):
    row = [-1, -0.5, np.float64(-2.5), None, 'a,"b"', "a\r=1", "$x$"]
    expected = ["-1", "-0.5", "-2.5", "", 'a,"b"', "a\r=1", "$x$"]
    assert written(tmp_path, list("abcdefg"), [row])[1:] == [expected]
