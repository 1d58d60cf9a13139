import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym.envs.tactile.sums import pairwise_sum


@given(st.lists(st.floats(-1e3, 1e3), max_size=40))
def test_every_number_is_added_once(numbers):
    assert pairwise_sum(np.array(numbers)) == pytest.approx(math.fsum(numbers), abs=1e-9)
