import mujoco
import numpy as np
import pytest

from fieldgym.physics import bind
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.lead import Lead, LeadConfig


def tethered(current, gravity=0.0):
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option gravity="{gravity} 0 0"/><worldbody><body name="b" pos="2 0 0">'
        '<freejoint/><geom size="0.1" mass="5"/></body></worldbody></mujoco>'
    )
    flow = Current(current)
    lead, data = (
        Lead("b", (0, 0, 0), (0, 0, 0), LeadConfig(length=3, wet_weight=0), flow),
        mujoco.MjData(model),
    )
    return lead, data, bind(data, flow, lead)


@pytest.mark.parametrize(
    ("heading", "force"), [(np.pi / 2, 0.5 * 1028 * 1.2 * 0.02 * 0.5**2 * 2 / 2), (0, 0)]
)
def test_only_cross_flow_drags_and_each_end_bears_half(heading, force):
    _, data, worlds = tethered(CurrentConfig(0.5, heading))
    worlds.update()
    np.testing.assert_allclose(data.xfrc_applied[1, :3], (0, force, 0), atol=1e-9)


def test_the_lead_has_a_finite_length_and_is_drawn_straight_when_taut():
    lead, data, worlds = tethered(CurrentConfig(), gravity=10)
    assert np.ptp(lead.curve(0, data.qpos)[:, 2]) > 0.2
    worlds.step(4000)
    assert (data.qpos[0], lead.tension[0]) == pytest.approx((3 + 50 / 2000, 50), rel=1e-3)
    assert np.ptp(lead.curve(0, data.qpos)[:, 2]) < 1e-9
