"""Recognising the jobs that a sweep of format 1 has finished.

Format 1 named a job by a digest of all its settings and of its files' paths, so that no job planned
today has its name. Its folder keeps that name, and stands in for the job that it amounts to.
"""

from typing import Any

from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, read_bytes
from fieldgym.sweeps.planning import Planner, job_name, own_modules, paths_among
from fieldgym.train.recipe import Recipe

#: What a result holds of its job, in every format.
JOB_SHAPE = {"difficulty": str, "config": dict, "policy": str, "seed": int, "episodes": int}

_RELEASE = "0.1.0"  # the only one that wrote format 1
_FILE_LIMIT = 256 * MEGABYTE


def present_name(planner: Planner, folder_name: str, result: dict[str, Any]) -> str | None:
    """The name that a job of format 1 has today, or `None` if its files have changed or gone.

    Args:
        planner: that of the sweep's task.
        folder_name: the name that it had.
        result: its `result.json`.
    """
    try:
        stored_recipe = result.get("recipe")
        recipe = Recipe().merged(stored_recipe) if isinstance(stored_recipe, dict) else None
        acting = recipe.clone.teacher if recipe else result["policy"]
        if _format_1_name(planner.id, acting, result) != folder_name:
            return None
        config = planner.entry.task_class().config_class().merged(result["config"])
        (job,) = planner.jobs(
            result["difficulty"],
            config,
            result["policy"],
            recipe,
            [result["seed"]],
            result["episodes"],
        )
    except InputError:
        return None
    return job.name


def _format_1_name(id: str, acting: str, result: dict[str, Any]) -> str:
    """The name that format 1 would give this job, with its files as they are now."""
    job = {key: result.get(key) for key in (*JOB_SHAPE, "recipe")}
    paths = paths_among([job["policy"], job["config"], job["recipe"]])
    job["files"] = {path: read_bytes(path, _FILE_LIMIT) for path in paths}
    job["modules"] = own_modules([id, acting])
    job["id"] = id
    job["version"] = _RELEASE
    return job_name(result["seed"], job)
