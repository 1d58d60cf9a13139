"""Names for the types of arrays. A docstring gives each array's shape and unit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

#: Real numbers.
Floats = NDArray[np.floating[Any]]
#: Whole numbers, such as the indices of some worlds.
Ints = NDArray[np.integer[Any]]
#: A mask.
Bools = NDArray[np.bool_]
