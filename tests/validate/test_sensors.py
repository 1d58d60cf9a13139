from fieldgym import validate


def test_every_check_passes():
    checks = list(validate.run("sensors"))
    assert len(checks) > 60
    assert [check for check in checks if not check.passed] == []
