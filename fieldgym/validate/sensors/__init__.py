"""The sensors and the waves against closed forms, and an IMU against a real vehicle's log."""

from collections.abc import Iterator
from pathlib import Path

from fieldgym.validate import Check
from fieldgym.validate.sensors import camera, imu, navigation, tracker, waves, wrist

_TASKS_TIMESTEP = 0.01  # s


def checks(timestep: float | None = None, cases: Path | None = None) -> Iterator[Check]:
    """Without a `timestep`, all runs at the tasks' 10 ms."""
    for module in (imu, navigation, wrist, tracker, camera, waves):
        yield from module.checks(timestep or _TASKS_TIMESTEP)
