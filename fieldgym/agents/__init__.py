"""Policies: `load` gives one for any environment, and `Policy` is the base of a scripted one."""

from fieldgym.agents.loading import load
from fieldgym.agents.policy import Policy

__all__ = ["Policy", "load"]
