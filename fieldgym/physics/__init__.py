"""Parts that attach to any `MjSpec`. They are in `marine`, `mating`, `skin` and `vehicle`."""

from fieldgym.sim.batch import bind
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["Part", "Worlds", "bind"]
