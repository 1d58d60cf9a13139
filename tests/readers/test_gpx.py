"""Recordings from a phone, as drive cycles and as tracks."""

import datetime

import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.envs.vehicle.cycles import read_cycle
from fieldgym.envs.vehicle.tracks import CURVATURE, LEFT, read_track

from .reader_files import GPX, read

pytestmark = pytest.mark.filterwarnings("error")

# Metres in a degree at 45° north, from tables of the WGS 84 ellipsoid.
LATITUDE_DEGREE = 111_132
LONGITUDE_DEGREE = 78_847
START = datetime.datetime(2024, 1, 31, 23, 59, 30)
CLOCK = np.arange(101.0)


def saved(tmp_path, east, north, times=None, heights=None, longitude=7.0, route=False):
    tag = "rtept" if route else "trkpt"
    points = []
    for k, (x, y) in enumerate(np.broadcast(east, north)):
        lon = (longitude + x / LONGITUDE_DEGREE + 180) % 360 - 180
        points.append(f'<{tag} lat="{45 + y / LATITUDE_DEGREE:.8f}" lon="{lon:.8f}">')
        if heights is not None:
            points.append(f"<ele>{np.broadcast_to(heights, len(times))[k]:.2f}</ele>")
        if times is not None:
            moment = START + datetime.timedelta(seconds=float(times[k]))
            points.append(f"<time>{moment.isoformat()}Z</time>")
        points.append(f"</{tag}>\n")
    body = "".join(points)
    body = f"<rte>{body}</rte>" if route else f"<trk><trkseg>{body}</trkseg></trk>"
    path = tmp_path / "Drive.GPX"
    path.write_text(f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>')
    return path


@pytest.mark.parametrize("longitude", [7.0, 179.995])
def test_a_steady_climb(tmp_path, longitude):
    path = saved(tmp_path, 12 * CLOCK, 9 * CLOCK, CLOCK, 300 + 0.6 * CLOCK, longitude)
    cycle = read_cycle(path)
    assert cycle.duration == 100
    assert cycle.speeds == pytest.approx(15, rel=1e-3)
    assert cycle.grades == pytest.approx(0.04, rel=1e-2)


def test_uneven_fixes_keep_their_distance(tmp_path):
    times = np.array([0, 1, 4, 10, 40, 41, 50])
    cycle = read_cycle(saved(tmp_path, [0, 10, 40, 100, 100, 110, 200], 0, times, 0))
    assert (cycle.duration, cycle.distance) == pytest.approx((50, 200), rel=5e-3)
    assert not cycle.speeds[13:38].any()


def test_wandering_fixes_and_a_stray_one_leave_a_schedule_that_can_be_driven(tmp_path):
    noise = np.random.default_rng(0).normal(size=(3, 101)) * [[0.3], [0.3], [1.0]]
    east = 15 * np.maximum(CLOCK - 40, 0) + noise[0]
    east[70] += 400
    with pytest.warns(UserWarning, match="point 71: skipped 1 point"):
        cycle = read_cycle(saved(tmp_path, east, noise[1], CLOCK, noise[2]))
    assert cycle.distance == pytest.approx(900, rel=0.01)
    assert not cycle.speeds[5:35].any()
    assert cycle.speeds[45:] == pytest.approx(15, abs=1)
    assert np.abs(cycle.grades).max() < 0.06


def test_a_pause_becomes_a_short_stop(tmp_path):
    times = np.r_[0:11, 5000:5011]
    cycle = read_cycle(saved(tmp_path, 10 * np.r_[0:11, 900:911], 0, times, 0))
    assert cycle.duration == pytest.approx(10 + 11 + 5 + 11 + 10, abs=0.01)
    assert cycle.speeds.max() == pytest.approx(10, rel=1e-3)


def test_what_a_cycle_needs(tmp_path):
    with pytest.warns(UserWarning, match="no elevations"):
        assert not read_cycle(saved(tmp_path, 10 * CLOCK, 0, CLOCK)).grades.any()
    with pytest.raises(InputError, match="have no times"):
        read_cycle(saved(tmp_path, 10 * CLOCK, 0, route=True))
    with pytest.raises(InputError, match="time runs backwards at point 2"):
        read_cycle(saved(tmp_path, 10 * CLOCK, 0, -CLOCK))
    with pytest.raises(InputError, match="is reached at 200 m/s"):
        read_cycle(saved(tmp_path, 200 * CLOCK, 0, CLOCK))


@pytest.mark.parametrize("laps", [0.99, 1.0, 1.1])
def test_a_planned_circle(tmp_path, laps):
    angles = np.linspace(0, 2 * np.pi * laps, 60)
    path = saved(tmp_path, 100 * np.cos(angles), 100 * np.sin(angles), route=True)
    track = read_track(path, width=9)
    assert track.length == pytest.approx(200 * np.pi, rel=1e-3)
    assert track.points[:, CURVATURE] == pytest.approx(0.01, rel=0.02)
    assert track.points[0, LEFT] == 4.5


def test_the_first_lap_of_a_recording_with_a_wait_and_a_way_in(tmp_path):
    way_in = 100 + np.r_[np.full(30, 150), 150:0:-10]
    laps = 100 * np.exp(-1j * np.arange(0, 3 * 2 * np.pi, 0.12))
    noise = np.random.default_rng(0).normal(0, 0.5, (2, len(way_in) + len(laps)))
    way = np.r_[way_in, laps]
    with pytest.warns(UserWarning, match="took the first lap"):
        track = read_track(saved(tmp_path, way.real + noise[0], way.imag + noise[1]))
    assert track.length == pytest.approx(200 * np.pi, rel=0.01)
    assert track.points[:, CURVATURE].sum() * track.spacing == pytest.approx(-2 * np.pi)
    assert np.abs(track.points[:, CURVATURE]).max() < 1 / 20


def test_a_track_takes_its_hills_from_a_wandering_altimeter(tmp_path):
    turn = np.arange(300) * 2 * np.pi / 200  # a lap and a half
    noise = np.random.default_rng(0).normal(0, 0.5, len(turn))
    heights = 300 + 10 * np.sin(turn) + turn + noise
    path = saved(tmp_path, 300 * np.cos(turn), 300 * np.sin(turn), np.arange(300), heights)
    with pytest.warns(UserWarning, match="took the first lap"):
        track = read_track(path, elevation=True)
    along = np.linspace(0, 2 * np.pi, len(track.points), endpoint=False)
    assert track.heights == pytest.approx(10 * np.sin(along), abs=1.0)
    assert track.steepest == pytest.approx(10 / 300, abs=0.015)
    with pytest.raises(InputError, match="gives no heights"):
        read_track(
            saved(tmp_path, 300 * np.cos(turn[:200]), 300 * np.sin(turn[:200])), elevation=True
        )


def test_a_drive_from_a_to_b_is_no_track(tmp_path):
    with pytest.raises(InputError, match="no closed circuit"):
        read_track(saved(tmp_path, 10 * CLOCK, 0))


def test_times_that_cannot_be_read_are_not_dropped_silently(tmp_path):
    with pytest.warns(UserWarning, match="lap.gpx: its times are not of the form"):
        read(tmp_path, "lap.gpx", GPX.replace("2024-01-31T", "31.01.2024 "))
