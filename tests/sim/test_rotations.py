import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from fieldgym.sim import rotations

triples = st.tuples(*[st.floats(-1.5, 1.5)] * 3)


@given(triples, triples, triples)
def test_rotations_agree_with_scipy(rpy, rotvec, v):
    p, q = rotations.from_rpy(rpy), rotations.from_rotvec(rotvec)
    first, second = Rotation.from_euler("xyz", rpy), Rotation.from_rotvec(rotvec)
    assert_allclose(
        rotations.rotate(rotations.multiply(p, q), v), (first * second).apply(v), atol=1e-9
    )
    assert_allclose(rotations.unrotate(p, v), first.inv().apply(v), atol=1e-9)
    assert_allclose(rotations.to_rpy(p), rpy, atol=1e-9)
    assert_allclose(rotations.to_rotvec(-q), rotvec, atol=1e-9)
    assert_allclose(rotations.cross(rpy, v), np.cross(rpy, v), atol=1e-12)


def test_leading_axes_broadcast():
    q, v = rotations.from_rotvec(np.random.default_rng(0).normal(size=(2, 1, 3))), np.eye(3)
    assert_allclose(rotations.rotate(q, v)[1, 2], rotations.rotate(q[1, 0], v[2]))
    assert rotations.rotate(q[0, 0], v[:0]).shape == (0, 3)
