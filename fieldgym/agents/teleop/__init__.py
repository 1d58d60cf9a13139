"""From a person's keys and gamepad to each task's actions."""

from fieldgym.agents.teleop.pilot import GenericPilot, Pilot
from fieldgym.envs.core.registry import Entry, resolve

# By name, so that driving one family imports no other.
_PILOTS = {
    "fieldgym.envs.subsea.base.SubseaTask": "subsea:SubseaPilot",
    "fieldgym.envs.tactile.base.HandTask": "hand:HandPilot",
    "fieldgym.envs.tunnel.search.TunnelSearch": "tunnel:TunnelPilot",
    "fieldgym.envs.vehicle.driving.DrivingTask": "car:CarPilot",
}


def pilot_class(entry: Entry) -> type[Pilot]:
    """The controls of the task's family, or else a pair of keys for each action."""
    for base in entry.task_class().__mro__:
        if name := _PILOTS.get(f"{base.__module__}.{base.__name__}"):
            return resolve(f"{__name__}.{name}")
    return GenericPilot
