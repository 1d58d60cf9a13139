"""Parts that attach to any `MjSpec`. Each lives in a module of its own, such as `fieldgym.physics.mating`."""

from fieldgym.sim.worlds import Part, Worlds, bind

__all__ = ["Part", "Worlds", "bind"]
