"""The task base, its faces, and the task families. Each family's package registers its ids and imports no task."""

from fieldgym.envs import subsea, tactile, tunnel, vehicle

__all__ = ["subsea", "tactile", "tunnel", "vehicle"]
