import numpy as np
import pytest

from fieldgym.agents.vehicle import racing_line
from fieldgym.evaluation.episodes import evaluate


def test_the_line_through_a_right_angle_is_as_wide_as_the_widest_arc_that_fits():
    radius = 20.0
    room = 4.0
    distances = np.arange(-90.0, 120.0, 2.0)
    headings = np.clip(distances / radius, 0, np.pi / 2)
    on_arc = -1j * radius * np.exp(1j * headings)
    centres = on_arc + (distances - radius * headings) * np.exp(1j * headings)
    widths = np.full((len(centres), 2), room + 1)
    road = np.column_stack([centres.real, centres.imag, headings, 0 * headings, widths])

    line = racing_line.least_curvature(road, centres[0], margin=1.0)
    assert line[0] == pytest.approx(centres[0])
    assert room - 0.1 < np.abs(line - centres).max() < room
    widest = radius + room + 2 * room / (np.sqrt(2) - 1)
    squared = racing_line.curvatures(line) ** 2 @ np.abs(np.diff(line))[1:]
    assert 0.5 < squared / (np.pi / 2 / widest) < 1


def test_the_speed_round_a_circle_is_what_the_grip_holds():
    line = 50 * np.exp(1j * np.linspace(0, 3, 50))
    limits = racing_line.speed_limits(line, np.zeros(50), cornering=8.0, braking=8.0, fading=0.0)
    assert limits == pytest.approx(20, rel=0.01)


def test_racing_laps_at_hard_and_well_ahead_of_the_script():
    config = {"length": 600, "pace": 10}
    scripted, racing = (
        evaluate("EVTrack-v0", policy, 2, 2, "hard", config, num_threads=1).summary()
        for policy in ("scripted", "racing")
    )
    assert scripted["success_rate"] == racing["success_rate"] == 1
    assert racing["metrics"]["lap_time"] < 0.92 * scripted["metrics"]["lap_time"]
