from fieldgym.envs.core.registry import entries

SHIPPED = [entry for entry in entries() if entry.id.startswith("fieldgym/")]


def pytest_generate_tests(metafunc):
    """`any_id` runs a test over every registered id, and `gym_id` over those with one agent."""
    for name, chosen in (
        ("any_id", SHIPPED),
        ("gym_id", [entry for entry in SHIPPED if not entry.team]),
    ):
        if name in metafunc.fixturenames:
            metafunc.parametrize(
                name, [entry.id for entry in chosen], ids=[entry.name for entry in chosen]
            )
