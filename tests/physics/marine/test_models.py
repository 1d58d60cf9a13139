"""What the marine parts assume of a user's model: each is supported, or refused by name."""

import mujoco
import numpy as np
import pytest
from mujoco.batch import Batch

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.marine.arm import Arm
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.lead import Lead, LeadConfig
from fieldgym.physics.marine.thrusters import ThrusterLayout, Thrusters
from fieldgym.physics.marine.water import Hydrodynamics, Water

MASS, DISPLACED, ADDED = 10.0, 12.0, 30.0  # kg
BUOY = Hydrodynamics(DISPLACED / 1000, added_mass=(ADDED,) * 3 + (1,) * 3, density=1000)
GRAVITY_OFF = int(mujoco.mjtDisableBit.mjDSBL_GRAVITY)


def ball(header="", body="", joint="<freejoint/>"):
    return mujoco.MjSpec.from_string(
        f'<mujoco>{header}<worldbody><body name="b" {body}>{joint}'
        f'<geom size="0.1" mass="{MASS}"/></body></worldbody></mujoco>'
    )


def rise(gravity=9.81, mass=MASS, weighing=1.0):
    """The upward acceleration by Archimedes and Newton."""
    return (DISPLACED - weighing * mass) * gravity / (mass + ADDED)


def acceleration(spec):
    data = mujoco.MjData(spec.compile())
    bind(data, Water("b", BUOY)).step(50)
    return data.qvel[2] / data.time


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicit", "implicitfast", "discrete"])
def test_every_integrator_feels_the_added_mass(integrator):
    spec = ball(f'<option integrator="{integrator}"/>')
    assert acceleration(spec) == pytest.approx(rise())

    # A force that the part is not told of meets the added mass too, from the second step on.
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, Water("b", BUOY))
    data.qfrc_applied[0] = 8
    worlds.step(10)
    before = data.qvel[0]
    worlds.step(10)
    assert (data.qvel[0] - before) / 0.02 == pytest.approx(8 / (MASS + ADDED))


def test_nothing_floats_up_when_gravity_is_switched_off():
    assert acceleration(ball('<option><flag gravity="disable"/></option>')) == 0


def test_a_plain_models_gravity_may_change_after_binding():
    data = mujoco.MjData(ball().compile())
    water = Water("b", BUOY)
    worlds = bind(data, water)
    data.model.opt.gravity[2] = -1.62
    worlds.step(10)
    assert data.qvel[2] / data.time == pytest.approx(rise(1.62))
    speed = data.qvel[2]
    data.model.opt.disableflags |= GRAVITY_OFF
    worlds.step(10)
    assert data.qvel[2] == pytest.approx(speed)
    assert not water.resting_wrench(worlds.all).any()


def test_each_world_has_its_own_gravity_flag_and_mass():
    batch = Batch(ball().compile(), 4, 1)
    worlds = bind(batch, Water("b", BUOY))
    batch.expand("opt.gravity")[1, 2] = -3.7
    batch.expand("opt.disableflags")[2] = GRAVITY_OFF
    batch.expand("body_mass")[3, 1] = 20
    batch.set_const()
    worlds.step(50)
    np.testing.assert_allclose(batch.qvel[:, 2] / 0.1, [rise(), rise(3.7), 0, rise(mass=20)])


def test_gravcomp_takes_weight_off_from_the_first_step():
    assert acceleration(ball(body='gravcomp="0.5"')) == pytest.approx(rise(weighing=0.5))


def test_a_body_that_may_sleep_still_rises():
    spec = ball('<option sleep_tolerance="1"><flag sleep="enable"/></option>')
    assert acceleration(spec) == pytest.approx(rise())


def test_a_free_joints_damping_adds_to_the_drag():
    data = mujoco.MjData(ball(joint='<joint type="free" damping="100"/>').compile())
    bind(data, Water("b", BUOY)).step(3000)
    assert data.qvel[2] == pytest.approx((DISPLACED - MASS) * 9.81 / 100, rel=1e-4)


def test_thrust_turns_a_world_whose_centre_of_mass_is_off_its_line():
    inertial = '<inertial pos="0 0.1 0" mass="1" diaginertia="1 1 1"/>'
    batch = Batch(ball(joint=f"<freejoint/>{inertial}").compile(), 2, 1)
    thrusters = Thrusters("b", ThrusterLayout([(0, 0.1, 0)], [(1, 0, 0)]))
    worlds = bind(batch, thrusters)
    batch.expand("body_ipos")[1, 1, 1] = 0.3
    thrusters.spin_up(worlds.all, (10, 0, 0, 0, 0, 0))
    worlds.update()
    np.testing.assert_allclose(worlds.field("xfrc_applied")[:, 1, 5], (0, 10 * 0.2), atol=1e-12)


@pytest.mark.parametrize(
    ("header", "weight"),
    [
        ("", (0, 0, -1)),
        ('<option gravity="0 -4.905 0"/>', (0, -0.5, 0)),
        ('<option><flag gravity="disable"/></option>', (0, 0, 0)),
    ],
)
def test_a_leads_weight_follows_gravity(header, weight):
    data = mujoco.MjData(ball(header).compile())
    bind(data, Lead("b", (0, 0, 0), (2, 0, 0), LeadConfig(wet_weight=1))).update()
    np.testing.assert_allclose(data.xfrc_applied[1, :3], weight)


@pytest.mark.parametrize("option", ["density", "viscosity"])
def test_mujocos_own_fluid_is_refused_beside_ours(option):
    data = mujoco.MjData(ball(f'<option {option}="1"/>').compile())
    with pytest.raises(InputError, match="option density or viscosity"):
        bind(data, Water("b", BUOY.merged({"linear_drag": (1,) * 6})))
    bind(data, Water("b", BUOY))  # buoyancy and added mass alone count nothing twice


@pytest.mark.parametrize(
    "spec",
    [ball('<compiler alignfree="true"/>'), ball(joint='<freejoint align="true"/>')],
)
def test_a_frame_that_the_compiler_would_turn_is_refused(spec):
    layout = ThrusterLayout([(0, 0, 0)], [(1, 0, 0)])
    for part in (Water("b", BUOY), Thrusters("b", layout), Lead("b", (0, 0, 0), (1, 0, 0))):
        with pytest.raises(InputError, match="aligned free joint"):
            part.attach(spec)


def test_parts_in_a_wrong_order_or_twice_are_refused():
    data = mujoco.MjData(ball().compile())
    current = Current(CurrentConfig(1))
    with pytest.raises(InputError, match="before the Lead"):
        bind(data, Lead("b", (0, 0, 0), (1, 0, 0), current=current), current)
    with pytest.raises(InputError, match="two Water parts"):
        bind(data, Water("b", BUOY), Water("b", BUOY))
    with pytest.raises(InputError, match="must float"):
        bind(mujoco.MjData(ball(joint='<joint type="slide"/>').compile()), Water("b", BUOY))


ODD_ARM = """
<mujoco><default><geom size="0.02"/><intvelocity kp="9" ctrlrange="-1 1" forcerange="-5 5"
  actrange="-3 3"/></default><worldbody><body name="base" pos="1 2 3" euler="10 20 30">
  <body pos="0 0 0.1" euler="0 40 0"><geom/><joint name="a" pos="0.1 0 0.2" axis="0 1 1" ref="30"/>
    <joint name="b" type="slide" axis="1 0 0" ref="0.1"/>
    <body pos="0.2 0 0" euler="50 0 0"><body pos="0 0.1 0"><geom/><joint name="c" pos="0 0 .1"/>
      <body pos="0.1 0 0" euler="0 0 70"><site name="tool" pos="0 0.1 0" euler="5 6 7"/></body>
  </body></body></body></body></worldbody>
  <actuator><intvelocity name="a" joint="a"/><intvelocity name="b" joint="b"/>
    <intvelocity name="c" joint="c"/></actuator></mujoco>"""


def test_an_arm_may_have_slides_offset_anchors_references_and_welded_bodies():
    model = mujoco.MjModel.from_xml_string(ODD_ARM)
    data = mujoco.MjData(model)
    data.qpos = (0.3, -0.2, 1.1)
    arm = Arm("abc", "tool")
    bind(data, arm)
    base, tool = data.body("base"), data.site("tool")
    position = base.xmat.reshape(3, 3).T @ (tool.xpos - base.xpos)
    np.testing.assert_allclose(arm.tool_pose(arm.position)[0, :3], position, atol=1e-12)
    linear, angular = np.zeros((2, 3, 3))
    mujoco.mj_jacSite(model, data, linear, angular, tool.id)
    axes = tool.xmat.reshape(3, 3)
    expected = np.hstack([linear.T @ axes, angular.T @ axes])
    np.testing.assert_allclose(arm.chain.jacobian(arm.position)[0], expected, atol=1e-12)


def test_an_arm_with_other_joints_or_gears_is_refused():
    with pytest.raises(InputError, match="in order: a, b, c"):
        bind(mujoco.MjData(mujoco.MjModel.from_xml_string(ODD_ARM)), Arm("ac", "tool"))
    geared = ODD_ARM.replace('<intvelocity name="b"', '<intvelocity gear="2" name="b"')
    with pytest.raises(InputError, match="'b' must be an intvelocity"):
        bind(mujoco.MjData(mujoco.MjModel.from_xml_string(geared)), Arm("abc", "tool"))
