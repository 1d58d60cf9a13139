"""The skin on users' own models: it reads them right, or says why it cannot."""

import itertools

import mujoco
import numpy as np
import pytest

from fieldgym.io.errors import InputError
from fieldgym.physics import bind
from fieldgym.physics.skin import PALM, Link, Patch, Skin, Taxels, box_grid, find_contacts

pytestmark = pytest.mark.filterwarnings("error")

WEIGHT = 0.1 * 9.81
TOP = box_grid((0.05, 0.05, 0.01), 0.005, "+z")
BOX = 'type="box" size="0.05 0.05 0.01"'
BALL = '<body pos="0.01 0 0.02"><freejoint/><geom name="ball" size="0.01" mass="0.1"/></body>'
SLEEP = '<option><flag sleep="enable"/></option>'
CORNERS = itertools.product((-0.05, 0.05), (-0.05, 0.05), (-0.09, 0.01))
MESH = f'<asset><mesh name="m" vertex="{" ".join(map(str, np.ravel([*CORNERS])))}"/></asset>'


def cloth(ipc="false"):
    return f"""<flexcomp name="cloth" type="grid" dim="2" count="2 2 1" spacing="0.02 0.02 0.02"
                   pos="0.01 0 0.012" radius="0.002" mass="0.1">
                 <edge equality="true"/><contact ipc="{ipc}"/>
               </flexcomp>"""


def settled(head="", plate=f"<geom {BOX}/>", body="", load=BALL, patch=None, link=None):
    """A skin, and its data, after a load has lain on its plate for three seconds."""
    spec = mujoco.MjSpec.from_string(
        f"""<mujoco>{head}<worldbody>
              <body name="plate" {body}>{plate}</body>{load}
            </worldbody></mujoco>"""
    )
    skin = Skin([patch or Patch("plate", TOP, PALM)], link=link)
    skin.attach(spec)
    data = mujoco.MjData(spec.compile())
    bind(data, skin).step(1500)
    return skin, data


MODELS = {
    "pair": {
        "head": '<contact><pair geom1="ball" geom2="top" condim="1"/></contact>',
        "plate": f'<geom name="top" {BOX} contype="0" conaffinity="0"/>',
    },
    "margin": {"plate": f'<geom {BOX} margin="0.02"/>'},
    "gap": {"plate": f'<geom {BOX} gap="0.02"/>'},
    "adhesion": {"plate": f'<geom {BOX} adhesion="3"/>'},
    "mesh": {"head": MESH, "plate": '<geom type="mesh" mesh="m"/>'},
    "fused": {"head": '<compiler fusestatic="true"/>'},
    "cloth on it": {"load": cloth()},
    "mocap with sleep": {"head": SLEEP, "body": 'mocap="true"'},
}


@pytest.mark.parametrize("name", MODELS)
def test_the_weight_is_felt_where_it_lies(name):
    skin, _ = settled(**MODELS[name])
    assert skin.force.sum() == pytest.approx(WEIGHT, rel=1e-3)
    centre = np.average(skin.positions, axis=0, weights=skin.force[0])
    assert centre == pytest.approx((0.01, 0, 0.01), abs=2e-4)


def test_a_rigid_flex_serves_as_the_surface():
    sheet = """<flexcomp name="sheet" type="grid" dim="2" count="3 3 1" rigid="true"
                   spacing="0.05 0.05 0.02" pos="0 0 0.008" radius="0.002"/>"""
    skin, _ = settled(plate=sheet)
    assert skin.force.sum() == pytest.approx(WEIGHT, rel=1e-3)


def test_a_body_that_has_fallen_asleep_still_feels_its_load():
    floor = '<geom type="plane" size="1 1 1" pos="0 0 -0.01"/>'
    skin, data = settled(SLEEP, plate=f"<freejoint/><geom {BOX}/>", load=BALL + floor)
    assert (data.tree_asleep >= 0).all()
    assert skin.force.sum() == pytest.approx(WEIGHT, rel=0.02)


def test_the_link_frame_is_not_fused_away():
    frame = '<body name="wrist" pos="0 0 -1"/>'
    skin, _ = settled('<compiler fusestatic="true"/>', load=BALL + frame, link=Link("wrist"))
    assert find_contacts(skin)[0].cop == pytest.approx((0.01, 0, 1.01), abs=1e-4)


@pytest.mark.parametrize("flag", ["sensor", "contact", "constraint"])
def test_a_flag_that_silences_the_sensors_is_refused(flag):
    with pytest.raises(InputError, match=f'<flag {flag}="disable">'):
        settled(f'<option><flag {flag}="disable"/></option>')


def test_sleep_is_refused_for_a_static_body():
    with pytest.raises(InputError, match="static body 'plate' .* falls asleep"):
        settled(SLEEP)


def test_an_ipc_flex_is_refused_for_a_static_body():
    with pytest.raises(InputError, match="cannot feel the flex 'cloth'"):
        settled('<option integrator="discrete"/>', load=cloth(ipc="true"))


def test_more_contacts_than_slots_warn_once_and_more_slots_mend_it():
    cubes = "".join(
        f"""<body pos="{x} 0 0.015">
              <freejoint/><geom type="box" size="0.005 0.005 0.005" mass="0.1"/>
            </body>"""
        for x in (-0.03, 0, 0.03)
    )
    with pytest.warns(UserWarning, match="all its 8 contact slots") as caught:
        settled(load=cubes)
    assert len(caught) == 1
    skin, _ = settled(load=cubes, patch=Patch("plate", TOP, PALM, contacts=16))
    assert skin.force.sum() == pytest.approx(3 * WEIGHT, rel=1e-3)


NUMB = {
    "none of its geoms has a contype": {"plate": f'<geom {BOX} contype="0" conaffinity="0"/>'},
    "normals point into the body": {"patch": Patch("plate", Taxels(TOP.positions, -TOP.normals))},
    "a mesh collides as its convex hull": {
        **MODELS["mesh"],
        "patch": Patch("plate", TOP.moved((0, 0, -0.02))),
    },
    "20 mm from the surface of its colliding geoms": {
        "plate": f'<geom {BOX} contype="0" conaffinity="0"/><geom {BOX} pos="0 0 -0.02"/>'
    },
}


@pytest.mark.parametrize("cause", NUMB)
def test_a_layout_that_feels_nothing_says_why(cause):
    with pytest.warns(UserWarning, match=f"can feel nothing: .*{cause}"):
        skin, _ = settled(**NUMB[cause])
    assert not skin.force.any()
