from fieldgym.evaluation.episodes import evaluate


def test_the_scripted_driver_holds_the_car_at_an_uphill_stop(tmp_path):
    schedule = tmp_path / "hill.csv"
    schedule.write_text("time_s,mps,grade\n0,0,0.1\n5,4,0.1\n10,0,0.1\n25,0,0.1\n")
    found = evaluate("EVDriveCycle-v0", "scripted", 1, config={"cycle": str(schedule)})
    (episode,) = found.episodes
    assert episode.succeeded
    assert episode.metrics["speed_error_rms"] < 0.3
