"""`fieldgym list`"""


def command() -> None:
    """List the environments, with the policies that each ships."""
    from fieldgym.agents.loading import shipped
    from fieldgym.envs.core.registry import entries

    rows = [
        (entry.id, ", ".join(shipped(entry)), entry.summary + " (a PettingZoo team)" * entry.team)
        for entry in entries()
    ]
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    for id, policies, summary in rows:
        print(f"{id:{widths[0]}}  {policies:{widths[1]}}  {summary}")
