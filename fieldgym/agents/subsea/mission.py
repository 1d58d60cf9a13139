"""Mission files in the -v0 tasks, whose scripted agent runs plain steps at the task's own panel."""

import dataclasses

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.envs.subsea.planning.file import MissionFile, read_mission_file
from fieldgym.envs.subsea.planning.steps import Step, rehearse
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.io.errors import InputError, blaming
from fieldgym.io.text import PathLike
from fieldgym.robots.connectors import load_connector

_SECONDS_PER_STEP = 30.0  # of the time limit, unless the environment or the mission sets its own


@dataclasses.dataclass(frozen=True)
class Mission:
    """A mission that can be done.

    Attributes:
        steps: each with its plug named, even where the file left it out.
        goals: the plugs and places by which the environment will judge them.
        time_limit: s.
    """

    steps: tuple[Step, ...]
    goals: tuple[tuple[str, str], ...]
    time_limit: float


def read_mission(path: PathLike, config: JobConfig) -> Mission:
    """Read a mission file and rehearse it.

    Args:
        path: the TOML file.
        config: the settings of the environment in which it is to run.

    Raises:
        InputError: with the file and the step, if it cannot be read or cannot be done.
    """
    written = read_mission_file(path)
    with blaming(path):
        _require_plain(written)
        return _mission(written, config)


def _require_plain(written: MissionFile) -> None:
    if written.panel.is_given:
        raise InputError("a panel of your own needs a -v1 task, such as PlugPanel-v1")
    for number, step in enumerate(written.steps, 1):
        if step.is_supervised:
            raise InputError(
                f"step {number}: a time limit, retries or a policy for one step need a -v1 task, "
                "such as PlugPanel-v1"
            )


def _mission(written: MissionFile, config: JobConfig) -> Mission:
    mounts = {name: site.SOCKETS[name] for name in config.sockets}
    scene = Worksite.of_dave(load_connector(config.connector), mounts, config.plugs, config.mated)
    plan = rehearse(written.steps, scene)
    if config.goals not in ((), plan.goals):
        raise InputError(
            "the environment already has other `goals`: make one without them for this mission"
        )

    # The agent sees for itself which socket a plug is in, so a step keeps only the one it names.
    named = [step.socket for step in written.steps] + [""]
    steps = [dataclasses.replace(step, socket=named[i]) for i, step in enumerate(plan.steps)]

    # A time limit that the user has set beats the file's.
    time_limit = config.time_limit
    if time_limit == type(config)().time_limit:
        time_limit = written.time_limit or max(time_limit, _SECONDS_PER_STEP * len(steps))
    checked = config.merged({"goals": plan.goals, "time_limit": time_limit})
    return Mission(tuple(steps), checked.goals, checked.time_limit)
