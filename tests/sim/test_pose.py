import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fieldgym.sim.pose import Pose


def matrices(pose):
    result = np.tile(np.eye(4), (len(pose.position), 1, 1))
    result[:, :3, :3] = Rotation.from_quat(np.roll(pose.attitude, -1, axis=1)).as_matrix()
    result[:, :3, 3] = pose.position
    return result


def some_poses(random):
    attitude = random.normal(size=(4, 4))
    return Pose(random.normal(size=(4, 3)), attitude / np.linalg.norm(attitude, axis=1)[:, None])


@given(st.integers(0, 1000))
def test_poses_compose_and_invert_as_homogeneous_matrices_do(seed):
    random = np.random.default_rng(seed)
    a = some_poses(random)
    b = some_poses(random)
    inverse = np.linalg.inv(matrices(a))
    np.testing.assert_allclose(matrices(a @ b), matrices(a) @ matrices(b), atol=1e-12)
    np.testing.assert_allclose(matrices(a.inverse()), inverse, atol=1e-12)
    np.testing.assert_allclose(matrices(b.relative_to(a)), inverse @ matrices(b), atol=1e-12)
    np.testing.assert_allclose(a.locate(a.shifted(b.position).position), b.position, atol=1e-12)


def test_a_pose_is_a_live_view_of_rows_and_broadcasts_back_to_them():
    rows = np.zeros((2, 7))
    Pose.from_array(rows)[1].position[...] = (1, 2, 3)
    assert Pose(rows[:, :3]).to_array().tolist() == [[0, 0, 0, 1, 0, 0, 0], [1, 2, 3, 1, 0, 0, 0]]
