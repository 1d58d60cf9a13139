"""What the latch and the gauge assume of a model: each assumption is supported or refused."""

import math

import mujoco
import numpy as np
import pytest
from mujoco.batch import Batch

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.mating import LatchConfig, Mating, Plug, Socket, State, add_plug
from fieldgym.physics.mating.gauge import ImpactGauge

LATCH = LatchConfig(dwell=0.3, draw_time=0.2, mating_force=30, lock_hold_off=0)
SEAT = 0.07  # m: the plate's half thickness and the peg's nose
NOSE = '<geom name="nose" type="capsule" size="0.02" fromto="-0.04 0 0 0.1 0 0" mass="1" {}/>'
MODEL = """
<mujoco>{head}
  <option gravity="0 0 0" {option}><flag {flags}/></option>
  <worldbody>
    <body name="dock" {dock}><geom name="plate" type="box" size="0.01 0.06 0.06"/></body>
    <body name="peg" pos="0.08 0.004 0"><freejoint name="peg"/>{nose}</body>
    {more}
  </worldbody>{tail}
</mujoco>"""
BLANK = dict.fromkeys(["head", "option", "flags", "dock", "more", "tail"], "")
GHOST = NOSE.format('contype="0" conaffinity="0"')


def build(part, **changes):
    spec = mujoco.MjSpec.from_string(MODEL.format(**{**BLANK, "nose": NOSE.format(""), **changes}))
    part.attach(spec)
    return spec.compile()


def latch(grippers=()):
    return Mating([Socket("dock", "plate", LATCH, seat=SEAT)], [Plug("peg")], grippers)


def run(worlds, seconds):
    worlds.step(round(seconds / worlds.timestep))


SUPPORTED = {
    "plain": {},
    "RK4": {"option": 'integrator="RK4"'},
    "implicit": {"option": 'integrator="implicit"'},
    "discrete": {"option": 'integrator="discrete"'},
    "elliptic cones and CG": {"option": 'cone="elliptic" solver="CG"'},
    "long unguarded step": {"option": 'timestep="0.015"', "flags": 'refsafe="disable"'},
    "sleep": {"flags": 'sleep="enable"'},
    "mocap socket": {"dock": 'mocap="true"'},
    "fused static bodies": {"head": '<compiler fusestatic="true" inertiafromgeom="true"/>'},
    "soft equalities": {"head": '<default><equality solref="2 1" solimp="0.1 0.1"/></default>'},
    "sprung joints": {"head": '<default><joint springdamper="0.1 1"/></default>'},
    "explicit pair": {
        "nose": GHOST,
        "tail": '<contact><pair geom1="nose" geom2="plate"/></contact>',
    },
    "nose on a child body": {"nose": f"<body>{NOSE.format('')}</body>"},
}


@pytest.mark.parametrize("case", SUPPORTED)
def test_the_latch_draws_in_locks_and_holds(case):
    mating = latch()
    model = build(mating, **SUPPORTED[case])
    model.dof_damping[-6:-3] = 3
    data = mujoco.MjData(model)
    worlds = bind(data, mating)
    peg = data.joint("peg")

    run(worlds, 1)
    assert mating.state[0, 0] == State.JOINED
    np.testing.assert_allclose(peg.qpos[:3], (0.08, 0, 0), atol=1e-4)
    for push, state in ((5, State.JOINED), (25, State.JOINED), (35, State.FIXED)):
        peg.qfrc_applied[0] = -push
        run(worlds, 0.5)
        assert mating.state[0, 0] == state
    peg.qfrc_applied[:2] = (100, 50)
    run(worlds, 0.5)
    np.testing.assert_allclose(peg.qpos[:3], (SEAT, 0, 0), atol=5e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"flags": 'equality="disable"'}, 'equality="disable"'),
        ({"flags": 'constraint="disable"'}, 'constraint="disable"'),
        ({"flags": 'sensor="disable"'}, 'sensor="disable"'),
        ({"head": '<compiler alignfree="true"/>'}, "alignfree would move the frame of plug 'peg'"),
        ({"nose": GHOST}, "plug 'peg' cannot touch the plate of socket 'dock'"),
        ({"tail": '<contact><exclude body1="peg" body2="dock"/></contact>'}, "cannot touch"),
    ],
)
def test_a_model_on_which_the_latch_cannot_work_is_refused(changes, message):
    mating = latch()
    with pytest.raises(InputError, match=message):
        bind(mujoco.MjData(build(mating, **changes)), mating)


@pytest.mark.parametrize("flag", ["enable", "disable"])
def test_a_plug_that_is_its_moving_sockets_child_needs_the_parent_filter_off(flag):
    spec = mujoco.MjSpec.from_string(f"""
    <mujoco><option><flag filterparent="{flag}"/></option><worldbody>
      <body name="dock"><freejoint/><geom name="plate" size="0.03"/>
        <body name="peg" pos="0.06 0 0"><joint type="slide" axis="1 0 0"/>{NOSE.format("")}</body>
      </body>
    </worldbody></mujoco>""")
    mating = latch()
    mating.attach(spec)
    data = mujoco.MjData(spec.compile())
    if flag == "enable":
        with pytest.raises(InputError, match="cannot touch"):
            bind(data, mating)
    else:
        bind(data, mating)
    mujoco.mj_forward(data.model, data)
    assert bool(data.ncon) == (flag == "disable")


def test_a_shipped_plug_keeps_its_frame_under_alignfree():
    spec = mujoco.MjSpec.from_string('<mujoco><compiler alignfree="true"/></mujoco>')
    add_plug(spec, "plug")
    assert spec.compile().body("plug").ipos[0] == 0.045


def test_a_gripper_without_geoms_pulls_with_its_fingers():
    mating = latch(["hand"])
    hand = """
    <body name="hand" pos="0.2 0 0"><joint name="hand" type="slide" axis="1 0 0" damping="200"/>
      <body><geom size="0.01" pos="-0.05 0.05 0" mass="2"/></body>
    </body>"""
    bar = '<geom type="box" size="0.01 0.08 0.01" pos="0.105 0 0" mass="1"/>'
    data = mujoco.MjData(build(mating, more=hand, nose=NOSE.format("") + bar))
    worlds = bind(data, mating)
    data.joint("peg").qpos[:3] = (SEAT, 0, 0)
    mating.lock("dock", "peg")
    data.joint("hand").qfrc_applied = 60
    run(worlds, 0.5)
    assert mating.mean_force[0, 0] == pytest.approx(60, abs=1)


@pytest.mark.parametrize("make", [latch, lambda: ImpactGauge("hit", ["peg"], "dock")])
@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("opt.timestep", 0.004, "opt.timestep"),
        ("opt.disableflags", int(mujoco.mjtDisableBit.mjDSBL_SENSOR), 'sensor="disable"'),
    ],
)
def test_a_worlds_own_options_are_checked_too(make, option, value, message):
    part = make()
    batch = Batch(build(part), 2)
    batch.expand(option)[1] = value
    with pytest.raises(InputError, match=message):
        bind(batch, part)


@pytest.mark.parametrize("case", ["plain", "RK4", "discrete", "explicit pair", "sleep"])
def test_the_gauge_reads_a_resting_weight_and_keeps_its_peak(case):
    gauge = ImpactGauge("hit", ["peg"], "dock")
    model = build(gauge, **SUPPORTED[case])
    model.opt.gravity[0] = -10
    data = mujoco.MjData(model)
    data.joint("peg").qpos[:3] = (SEAT, 0, 0)
    worlds = bind(data, gauge)
    run(worlds, 1)
    assert gauge.force[0] == pytest.approx(10, rel=0.01)
    data.joint("peg").qpos[0] = 1
    run(worlds, 0.1)
    assert gauge.force[0] == pytest.approx(10 * math.exp(-0.1 / 0.05), rel=0.05)
    assert gauge.peak[0] == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("bodies", ["peg", [], ["peg", "peg"], ["dock"]])
def test_a_gauge_needs_a_list_of_distinct_bodies(bodies):
    with pytest.raises(InputError, match="bodies"):
        ImpactGauge("hit", bodies, "dock")
