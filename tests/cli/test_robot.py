import json

import numpy as np
import pytest
from PIL import Image

from fieldgym.cli import run


def test_it_prints_what_follows_from_a_robot_and_draws_it(tmp_path, capsys):
    picture = tmp_path / "blue.png"
    assert run(["robot", "bluerov2", "--connector", "light", "--picture", str(picture)]) == 0
    printed = capsys.readouterr().out
    for text in ("+0.03 N", "resting trim", "thrust, yaw", "reach", "axis_e", "Nothing is wrong"):
        assert text in printed
    red, _, blue = np.moveaxis(np.asarray(Image.open(picture), int), 2, 0)
    assert ((blue > 200) & (red < 60)).mean() > 0.005  # the foam


def test_json_has_the_figures_and_the_concerns(tmp_path, capsys):
    path = tmp_path / "weak.toml"
    path.write_text('base = "bluerov2"\n[thrusters]\nscale = 0.5\n')
    assert run(["robot", str(path), "--json", "--connector", "dave"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["mass"] == pytest.approx(14.24 + 1.462)
    assert figures["thrust"]["roll"][1] == pytest.approx(4 * 15.2 * 0.218)
    assert figures["reach"] == pytest.approx(0.40, abs=0.01)  # the maker's figure
    assert figures["concerns"][0].startswith("Robot weak cannot push hard enough")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["rexrob"], "Did you mean 'rexrov'"),
        (["none.toml"], "none.toml: cannot be read"),
        (["rexrov", "--picture", "a.txt"], "--picture must end in"),
        (["rexrov", "--picture", "no/such/a.png"], "there is no folder"),
        (["rexrov", "--connector", "wet"], "wetmate"),
    ],
)
def test_a_mistake_is_one_line(capsys, arguments, complaint):
    assert run(["robot", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line
