import dataclasses
import re
from pathlib import Path

from fieldgym.io.config import Config
from fieldgym.robots.subsea import description
from fieldgym.sensors.camera import CameraConfig
from fieldgym.validate.subsea import bluerov2

PAGE = (Path(__file__).parents[3] / "docs/robots.md").read_text(encoding="utf-8")


def test_every_key_is_in_the_manual():
    tables = [each for name, each in vars(description).items() if name.endswith("Table")]
    assert all(issubclass(table, Config) for table in tables)
    keys = {field.name for table in tables for field in dataclasses.fields(table)} - {"name"}
    keys -= {field.name for field in dataclasses.fields(CameraConfig)}  # cameras.md has their table
    assert "parts/cameras.md#settings" in PAGE
    assert [key for key in sorted(keys) if f"`{key}`" not in PAGE] == []


def test_the_code_runs_and_moves_the_tool():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    assert 0.09 < names["data"].site("tool").xpos[1] - names["robot"].arm.mount[1] < 0.11


def test_the_bluerov2s_checks_pass_with_the_figures_in_the_manual():
    checks = list(bluerov2.checks(0.01))
    assert all(check.passed for check in checks)
    assert ", ".join(f"{check.measured:.3f}" for check in checks[:3]) in PAGE
