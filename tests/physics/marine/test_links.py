import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym.physics import bind
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.links import LinkHydrodynamics, LinkWater, immerse

DENSITY = 1000
LINK = LinkHydrodynamics(0.0015, (0.02, -0.01, 0.03), added_mass=3, drag=(1, 4, 9))
FLOW = CurrentConfig(0.5, 1.0, 0.2)


def immersed():
    spec = mujoco.MjSpec.from_string("""
    <mujoco><worldbody><body name="hull" euler="10 20 30"><freejoint/><geom size="0.2"/>
      <body pos="0.3 0 0" euler="0 30 0"><geom size="0.02"/><joint name="a" pos="0 0.1 0" ref="20"/>
        <body name="link" pos="0 0.2 0" euler="40 0 0"><joint name="b" type="slide" axis="1 1 0"/>
          <inertial pos="0.1 0 0" mass="2" diaginertia="0.1 0.1 0.1"/><site name="tool"/>
    </body></body></body></worldbody></mujoco>""")
    immerse(spec.body("link"), LINK, DENSITY)
    data = mujoco.MjData(spec.compile())
    current = Current(FLOW)
    water = LinkWater("hull", "ab", "tool", {"link": LINK}, DENSITY, current)
    return data, water, current, bind(data, current, water)


def test_added_mass_resists_acceleration_and_weighs_nothing():
    data, _, _, _ = immersed()
    link = data.model.body("link")
    assert link.mass == 2 + 3
    assert link.mass * (1 - data.model.body_gravcomp[link.id]) == pytest.approx(2 - 1.5)


@settings(max_examples=20)
@given(st.tuples(*[st.floats(-1, 1)] * 10))
def test_loads_agree_with_mujocos_velocities_and_jacobians(state):
    data, water, current, worlds = immersed()
    model, link = data.model, data.body("link")
    data.qpos[7:] = state[:2]
    data.qvel[:] = state[2:]
    worlds.update()
    mujoco.mj_forward(model, data)

    axes = link.xmat.reshape(3, 3)
    lever = axes @ LINK.buoyancy_centre
    jacobian = np.zeros((3, model.nv))
    mujoco.mj_jac(model, data, jacobian, None, link.xipos + lever, link.id)
    stream = axes.T @ (current.velocity[0] - jacobian @ data.qvel)
    drag = axes @ (LINK.drag * np.abs(stream) * stream)
    torque = np.cross(lever, drag + np.array([0, 0, 1.5 * 9.81]))
    np.testing.assert_allclose(link.xfrc_applied, [*drag, *torque], atol=1e-10)

    expected = np.zeros(model.nv)
    mujoco.mj_applyFT(model, data, drag, torque, link.xipos, link.id, expected)
    np.testing.assert_allclose(water.generalised_loads(worlds.all)[0], expected, atol=1e-10)
