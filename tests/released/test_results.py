"""Results of `fieldgym compare`, as release 0.2.0 wrote them."""

import csv
from pathlib import Path

from fieldgym.cli import run

STORED = Path(__file__).parent / "format-2" / "results.json"


def test_stored_results_give_their_rows(tmp_path):
    assert run(["compare", "EVLaneChange-v0", str(STORED), "--out", str(tmp_path)]) == 0
    with (tmp_path / "table.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["role"] == "yours"]
    assert [
        (row["policy"], row["difficulty"], round(12 * float(row["success_rate"])), row["steps"])
        for row in rows
    ] == [
        ("PPO", "standard", 12, "4005888"),
        ("PPO", "hard", 9, "4005888"),
        ("scripted", "standard", 12, ""),
        ("scripted", "hard", 10, ""),
    ]
