"""What every scripted subsea policy starts from."""

from typing import Any, cast

from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.io.errors import InputError


class SubseaPolicy(Policy):
    """A policy that commands the tool.

    Attributes:
        equipment: the descriptions of the robot and the connector.
        highest: the task's settings with each range at its top. A policy is not told what an
            episode drew, so it pushes, pulls, waits and backs off enough for any of them.
    """

    def __init__(self, engine: Engine) -> None:
        config: Any = engine.config
        self.equipment = cast(SubseaTask[Any], engine.blueprint).equipment
        self.highest = config.drawn(dict.fromkeys(config.ranges(), 1.0))
        if self.highest.control != "tool":
            raise InputError('the scripted policy commands the tool: it needs control="tool"')
        super().__init__(engine)
