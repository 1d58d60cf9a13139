"""Rays cast against a model's shapes in kernels, with no OpenGL."""

from fieldgym.sensors.rays.caster import Hits, RayCaster

__all__ = ["Hits", "RayCaster"]
