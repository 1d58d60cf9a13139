from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import InputError, agents
from fieldgym.envs.vehicle import tracks
from fieldgym.envs.vehicle.tracks import CURVATURE, LEFT, RIGHT, read_track
from fieldgym.sim.streams import Streams

SAMPLES = Path(__file__).parents[3].parent / "shared/samples/vehicle"
TURN = np.linspace(0, 2 * np.pi, 80, endpoint=False)
HEADER = "# x_m,y_m,w_tr_right_m,w_tr_left_m"


def saved(tmp_path, x, y, widths=(4, 6), header=HEADER):
    rows = [",".join(map(str, (*point, *widths))) for point in zip(x, y, strict=True)]
    (tmp_path / "track.csv").write_text("\n".join([header, *rows]))
    return tmp_path / "track.csv"


def circle(tmp_path, radius=40, **keywords):
    return saved(tmp_path, radius * np.cos(TURN), radius * np.sin(TURN), **keywords)


def play(env, policy):
    observation, _ = env.reset(seed=0)
    while True:
        observation, _, terminated, truncated, info = env.step(policy(observation))
        if terminated or truncated:
            return observation, truncated, info


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample files")
@pytest.mark.parametrize(
    ("name", "length", "turns"), [("Norisring", 2295.8, 1), ("Monza", 5790.2, -1)]
)
def test_samples_are_read_and_lapped(name, length, turns):
    track = read_track(SAMPLES / f"{name}.csv")
    assert track.length == pytest.approx(length, abs=1)
    assert track.points[:, CURVATURE].sum() * track.spacing == pytest.approx(2 * np.pi * turns)
    env = gym.make("fieldgym/EVTrack-v0", track=SAMPLES / f"{name}.csv")
    assert play(env, agents.load("scripted", env))[2]["is_success"]


def test_a_circle(tmp_path):
    track = read_track(circle(tmp_path))
    assert track.length == pytest.approx(80 * np.pi, rel=1e-4)
    assert track.points[:, CURVATURE] == pytest.approx(1 / 40, rel=0.01)
    assert track.points[0, [RIGHT, LEFT]].tolist() == [4, 6]
    assert read_track(circle(tmp_path, widths=(), header="X,Y"), width=9).points[0, RIGHT] == 4.5


def test_a_figure_of_eight_is_lapped_in_full(tmp_path):
    path = saved(tmp_path, 150 * np.sin(TURN + 0.5), 60 * np.sin(2 * TURN + 1))
    env = gym.make("fieldgym/EVTrack-v0", track=path)
    info = play(env, agents.load("scripted", env))[2]
    assert info["is_success"] and 15 < info["track_length"] / info["lap_time"] < 30


def test_a_wheel_over_the_edge_ends_the_lap(tmp_path):
    env = gym.make("fieldgym/EVTrack-v0", track=circle(tmp_path))
    assert play(env, lambda _: [0.1, 0.0])[2]["failure_off_track"]
    assert 44 < np.hypot(*env.unwrapped.data.body("car/front_right").xpos[:2]) < 44.3


def test_crawling_misses_the_time_limit_and_standing_stalls(tmp_path):
    env = gym.make("fieldgym/EVTrack-v0", track=circle(tmp_path))
    scripted = agents.load("scripted", env)
    _, truncated, info = play(env, lambda seen: [0.3 * (10 - seen[0]), scripted(seen)[1]])
    assert truncated and info["lap_time"] == pytest.approx(80 * np.pi / 14, abs=0.1)
    assert play(env, lambda _: [0.0, 0.0])[2]["failure_stalled"]


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="at least 3 different points, and this has 2"):
        read_track(saved(tmp_path, [0, 100], [0, 0]))
    with pytest.raises(InputError, match="no closed circuit"):
        read_track(saved(tmp_path, 40 * np.cos(TURN[:40]), 40 * np.sin(TURN[:40])))
    with pytest.raises(InputError, match="line 2: each width must be above 0"):
        read_track(circle(tmp_path, widths=(-1, 3)))
    with pytest.raises(InputError, match="needs a column 'x_m'"):
        read_track(circle(tmp_path, widths=(), header="lat,lon"))
    with pytest.raises(InputError, match="narrows to 2.2 m.*track_scale"):
        gym.make("fieldgym/EVTrack-v0", track=circle(tmp_path, 8, widths=(1.1, 1.1)))
    assert read_track(tmp_path / "track.csv", scale=10).points[0, LEFT] == 11


@pytest.mark.parametrize(("length", "tightest"), [(1500.0, 15.0), (300.0, 60.0), (3000.0, 8.0)])
def test_generated_circuits_are_closed_long_and_as_tight_as_asked(length, tightest):
    ids, random = np.arange(60), Streams(np.zeros((60, 2), np.uint64))
    random.seed(ids, ids)
    points, spacing = np.zeros((60, 1024, 6)), np.zeros(60)
    tracks.generate(random.state, ids, length, tightest, 10.0, points, spacing)
    xy = points[..., 0] + 1j * points[..., 1]
    steps = np.roll(xy, -1, axis=1) - xy
    assert (1024 * spacing >= length).all() and np.allclose(
        np.abs(steps), spacing[:, None], rtol=0.02
    )
    bends = np.abs(np.angle(np.roll(steps, -1, axis=1) / steps)) / spacing[:, None]
    assert np.allclose(bends.max(axis=1), 1 / tightest, rtol=0.02)
    for line, gap in zip(
        xy[:, ::4], 4 * spacing, strict=True
    ):  # and no two stretches of road overlap
        apart = np.abs((np.arange(256)[:, None] - np.arange(256) + 128) % 256 - 128) * gap
        assert np.abs(line[:, None] - line)[apart > 30].min() > 12
