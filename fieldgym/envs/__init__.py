"""The core, and the task families, whose packages register their ids and import no task."""

from fieldgym.envs import subsea, tactile, tunnel, vehicle  # noqa: F401
