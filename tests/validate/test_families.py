from fieldgym import validate


def test_only_families_are_listed():
    """`fieldgym validate` runs every listed module, so a helper's name begins with "_"."""
    assert validate.families() == ["comms", "sensors", "subsea", "tactile", "vehicle"]
