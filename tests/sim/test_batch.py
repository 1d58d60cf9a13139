import mujoco
import numpy as np
from mujoco.batch import Batch

from fieldgym.physics import Part, bind


class Scales(Part):
    def bind(self, worlds):
        self.masses = worlds.model_field("body_mass")


def test_a_reset_leaves_the_masses_that_a_user_gave_their_own_batch():
    body = '<body><freejoint/><geom size=".1" mass="1"/></body>'
    batch = Batch(
        mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{body}</worldbody></mujoco>"), 3
    )
    batch.expand("body_mass")[:, 1] = [2, 3, 4]
    scales = Scales()
    bind(batch, scales).reset()
    np.testing.assert_array_equal(scales.masses[:, 1], [2, 3, 4])
