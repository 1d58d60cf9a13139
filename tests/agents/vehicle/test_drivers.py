import pytest

from fieldgym.train import evaluate


def results(task, episodes, **config):
    return [
        evaluate(f"{task}-v0", policy, episodes, config=config, num_threads=1).summary()
        for policy in ("scripted", "pretrained")
    ]


def test_both_lap_and_the_pretrained_driver_is_faster():
    scripted, pretrained = results("EVTrack", 8)
    assert scripted["success_rate"] == 1 and pretrained["success_rate"] >= 7 / 8
    assert pretrained["success_metrics"]["lap_time"] < scripted["metrics"]["lap_time"] < 100


def test_both_clear_the_cones():
    scripted, pretrained = results("EVLaneChange", 12)
    assert scripted["success_rate"] == 1 and pretrained["success_rate"] >= 11 / 12


def test_both_follow_a_schedule_and_the_pretrained_driver_saves_energy():
    scripted, pretrained = results("EVDriveCycle", 3)
    assert scripted["success_rate"] == pretrained["success_rate"] == 1
    assert pretrained["metrics"]["battery_wh_per_km"] < scripted["metrics"]["battery_wh_per_km"]


@pytest.mark.parametrize("task", ["EVTrack-v0", "EVLaneChange-v0"])
def test_the_scripted_drivers_handle_rear_wheel_drive(task):
    assert evaluate(task, "scripted", 3, config={"car": "model3"}, num_threads=1).success_rate == 1


def test_the_scripted_swerve_keeps_the_speed_that_any_episode_may_ask_for():
    config = {"speed_kept": (0.4, 0.7)}
    assert (
        evaluate("EVLaneChange-v0", "scripted", 8, config=config, num_threads=1).success_rate == 1
    )


def test_the_lane_change_oracle_wins_the_fastest_entries_which_the_script_loses():
    config = {"entry_kmh": (78, 80)}
    scripted, oracle = (
        evaluate("EVLaneChange-v0", policy, 8, 2, "hard", config, num_threads=1).success_rate
        for policy in ("scripted", "oracle")
    )
    assert scripted <= 0.25 and oracle == 1


def test_the_drive_cycle_oracle_stays_in_the_band_on_less_energy():
    config = {"duration": 60, "hills": 0.05, "wind": 8}
    pretrained, oracle = (
        evaluate("EVDriveCycle-v0", policy, 2, 2, config=config, num_threads=1).summary()
        for policy in ("pretrained", "oracle")
    )
    assert oracle["success_rate"] == 1
    for name in ("battery_wh", "battery_wh_per_km"):
        assert oracle["metrics"][name] < 0.98 * pretrained["metrics"][name]
