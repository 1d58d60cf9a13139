from pathlib import Path

import pytest

from fieldgym import InputError
from fieldgym.envs.vehicle.cycles import read_cycle
from fieldgym.validate import vehicle

SAMPLES = Path(__file__).parents[2].parent / "shared/samples/vehicle"


def test_every_check_passes():
    assert [check for check in vehicle.checks() if not check.passed] == []


def test_the_checks_notice_a_wrong_car(monkeypatch):
    wrong = vehicle.load_car("leaf").merged(
        {"motor": {"power": 90e3}, "resistance": {"epa": (90, 0.3, 0.02)}}
    )
    monkeypatch.setattr(vehicle, "load_car", lambda name: wrong)
    checks = vehicle.car_checks("leaf", 0.01)
    assert not any(next(checks).passed for _ in range(3))


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs EPA's schedules")
@pytest.mark.parametrize("car", ["leaf", "model3"])
def test_consumption_on_the_held_out_cycle(car):
    assert vehicle.consumption_check(car, "HWFET", read_cycle(SAMPLES / "hwfet.csv"), 0.01).passed


def test_another_schedule_is_refused(tmp_path):
    (tmp_path / "mine.csv").write_text("time_s,mps\n0,0\n10,5\n")
    with pytest.raises(InputError, match="neither UDDS nor HWFET"):
        list(vehicle.checks(cases=tmp_path / "mine.csv"))
