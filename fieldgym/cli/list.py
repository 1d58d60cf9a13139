"""`fieldgym list`"""

from fieldgym.cli._output import say
from fieldgym.envs.core.registry import entries


def command() -> None:
    """List the environments, with the policies that each ships."""
    from fieldgym.agents.loading import shipped

    policies = {entry.id: ", ".join(shipped(entry)) for entry in entries()}
    id_width = max(map(len, policies))
    policies_width = max(map(len, policies.values()))
    for entry in entries():
        remark = " (a PettingZoo team)" if entry.team else ""
        say(
            f"{entry.id:{id_width}}  {policies[entry.id]:{policies_width}}  {entry.summary}{remark}"
        )
