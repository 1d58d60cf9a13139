"""What the tyres and the car assume of a user's model is supported, or refused by name."""

import math

import mujoco
import numpy as np
import pytest
from mujoco.batch import Batch

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.vehicle import Car, Tyres, load_car

CART = """
<mujoco>
  {header}
  <worldbody>
    <geom name="road" type="plane" size="0 0 1" {road}/>
    <body pos="0 0 0.1">
      <freejoint/>
      <geom type="box" size=".3 .15 .04" mass="20"/>
      <body pos=".3 .25 0"><joint axis="0 1 0"/><geom name="fl" {wheel}/>{hub}</body>
      <body pos=".3 -.25 0"><joint axis="0 1 0"/><geom name="fr" {wheel}/></body>
      <body pos="-.3 .25 0"><joint axis="0 1 0"/><geom name="rl" {wheel}/></body>
      <body pos="-.3 -.25 0"><joint axis="0 1 0"/><geom name="rr" {wheel}/></body>
    </body>
  </worldbody>
</mujoco>"""
WHEELS = ["fl", "fr", "rl", "rr"]
SPHERE = 'size=".1" mass="1"'
GROUND = '<mujoco>{}<worldbody><geom type="plane" size="0 0 1"/></worldbody></mujoco>'
LIGHT_WHEELS = {"base": "leaf", "wheels": {"mass": 6}}


def pairs(attributes=""):
    each = [f'<pair geom1="road" geom2="{name}" {attributes}/>' for name in WHEELS]
    return f"<contact>{''.join(each)}</contact>"


def flag(name, value):
    return f'<option><flag {name}="{value}"/></option>'


def cart(header="", road="", wheel=SPHERE, hub=""):
    spec = mujoco.MjSpec.from_string(CART.format(header=header, road=road, wheel=wheel, hub=hub))
    tyres = Tyres(WHEELS, surface="ice")
    tyres.attach(spec)
    return spec, tyres


def plain(spec, part):
    return bind(mujoco.MjData(spec.compile()), part)


def car_on(header="", car="leaf"):
    spec = mujoco.MjSpec.from_string(GROUND.format(header))
    spec.option.timestep = 0.01
    part = Car(car)
    part.attach(spec)
    return spec, part


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"header": pairs()},
        {"header": pairs('condim="6"'), "wheel": f'{SPHERE} contype="0" conaffinity="0"'},
        {"road": 'priority="7" condim="6" adhesion="50"'},
        {"header": '<option o_friction="2 2"><flag override="enable"/></option>'},
        {"header": '<option integrator="RK4"/>'},
        {"header": '<option integrator="discrete" cone="elliptic"/>'},
        {"hub": '<geom type="cylinder" size=".05 .12" zaxis="0 1 0" mass="0"/>'},
    ],
)
def test_locked_wheels_slide_on_ice_by_the_tyres_friction_alone(model):
    spec, tyres = cart(**model)
    world = plain(spec, tyres)
    tyres.brake[:] = 100.0
    world.data.qvel[0] = 5.0
    world.step(500)
    assert 5.0 - world.data.qvel[0] == pytest.approx(0.0962 * 9.81, rel=0.03)


def test_a_parked_cart_keeps_its_load_where_trees_may_sleep():
    spec, tyres = cart(flag("sleep", "enable"))
    plain(spec, tyres).step(1500)
    assert tyres.load.sum() == pytest.approx(24 * 9.81, rel=1e-3)


def test_a_roller_wider_than_it_is_tall_rolls_on_its_own_radius():
    spec, tyres = cart(wheel='type="ellipsoid" size=".1 .2 .1" mass="1"')
    world = plain(spec, tyres)
    tyres.set_surface("dry")
    world.data.qvel[0] = 1.0
    world.step(500)
    assert world.data.qvel[6:] == pytest.approx(world.data.qvel[0] / 0.1, rel=0.01)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"header": flag("contact", "disable")}, 'flag contact="disable"'),
        ({"header": flag("constraint", "disable")}, 'flag constraint="disable"'),
        ({"header": flag("sensor", "disable")}, 'flag sensor="disable"'),
        ({"header": pairs('adhesion="5"')}, "'fl' has adhesion"),
        ({"wheel": f'{SPHERE} adhesion="5"'}, "'fl' has adhesion"),
        ({"wheel": f'{SPHERE} contype="0" conaffinity="0"'}, "'fl' touches nothing"),
        ({"wheel": f'{SPHERE} pos=".02 0 0"'}, "'fl' is not round about its hinge"),
        ({"wheel": 'type="cylinder" size=".1 .03"'}, "'fl' is not round about its hinge"),
        ({"wheel": 'type="ellipsoid" size=".1 .03 .08"'}, "'fl' is not round about its hinge"),
        ({"road": 'surfacevel="1 0 0 0 0 0"'}, "'road' has a surfacevel"),
        ({"hub": '<geom name="twin" size=".1" pos="0 .1 0"/>'}, "'twin' would touch the road"),
    ],
)
def test_tyres_refuse_by_name(model, message):
    with pytest.raises(InputError, match=message):
        plain(*cart(**model))


def test_friction_that_is_added_after_the_tyres_is_refused():
    spec, tyres = cart()
    spec.worldbody.add_geom(name="kerb", size=(0.1, 0, 0), pos=(5, 0, 0), priority=9)
    with pytest.raises(InputError, match="'kerb' would put friction on the wheel 'fl'"):
        plain(spec, tyres)
    spec, tyres = cart()
    spec.add_pair(geomname1="road", geomname2="rr")
    with pytest.raises(InputError, match="'rr' and each <pair> with it need condim 1"):
        plain(spec, tyres)
    with pytest.raises(InputError, match="'fl' has a tyre already"):
        Tyres(["fl"]).attach(spec)


@pytest.mark.parametrize("field", ["geom_size", "geom_friction", "body_inertia", "body_pos"])
def test_what_the_tyres_read_once_cannot_change_or_differ_between_worlds(field):
    spec, tyres = cart()
    batch = Batch(spec.compile(), 2, 1)
    worlds = bind(batch, tyres)
    batch.expand(field)[1, -1] *= 1.5
    with pytest.raises(InputError, match=f"{field} cannot change"):
        worlds.reset()

    world = plain(*cart())
    getattr(world.model, field)[-1] *= 1.5
    with pytest.raises(InputError, match=f"{field} cannot change"):
        world.reset()


def test_a_grade_pulls_with_each_worlds_own_mass_and_gravity():
    spec, car = car_on(car={"base": "leaf", "resistance": {"rolling": 0, "drag_area": 0}})
    batch = Batch(spec.compile(), 3, 1)
    worlds = bind(batch, car)
    batch.expand("body_mass")[1, car.body] += 600
    batch.expand("opt.gravity")[2] = (0, 0, -7.0)
    batch.set_const()
    worlds.reset()
    car.grade[:, 0] = -0.1
    worlds.step(300)

    masses = car.spec.mass + np.array([0, 600, 0])
    pull = masses * (9.81, 9.81, 7.0) * math.sin(math.atan(0.1))
    spinning = car.spec.inertial_mass - car.spec.mass
    assert car.qvel[:, 0] == pytest.approx(3 * pull / (masses + spinning), rel=0.01)


def drive(header="", car="leaf"):
    spec, part = car_on(header, car)
    world = plain(spec, part)
    part.command[0] = (0.5, 0.03, 1, 0)
    world.step(300)
    return part.motion()[0]


@pytest.mark.parametrize(
    "header",
    [
        '<option integrator="RK4"/>',
        '<option integrator="implicitfast"/>',
        flag("eulerdamp", "disable"),
        flag("override", "enable"),
        flag("sleep", "enable"),
        '<compiler alignfree="true" fusestatic="true" discardvisual="true"/>',
        '<default><geom adhesion="900"/><joint springdamper=".1 1" frictionloss="90"/></default>',
    ],
)
def test_a_car_drives_alike_in_these_models(header):
    assert drive(header) == pytest.approx(drive(), rel=0.01, abs=0.005)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ('<option density="1.2"/>', "opt.density must be 0, as a car brings its own air"),
        ('<option viscosity="2e-5"/>', "opt.viscosity must be 0"),
        ('<option wind="3 0 0"/>', "opt.wind must be 0"),
        (flag("gravity", "disable"), "flag gravity="),
        (flag("spring", "disable"), "flag spring="),
        (flag("damper", "disable"), "flag damper="),
        (flag("limit", "disable"), "flag limit="),
        (flag("filterparent", "disable"), "flag filterparent="),
        ('<compiler inertiafromgeom="true"/>', "compiler inertiafromgeom"),
        ('<compiler settotalmass="10"/>', "compiler settotalmass"),
        ('<compiler boundmass="50"/>', "compiler boundmass"),
        ('<compiler boundinertia="1"/>', "compiler boundinertia"),
    ],
)
def test_a_car_refuses_by_name(header, message):
    with pytest.raises(InputError, match=message):
        plain(*car_on(header))


@pytest.mark.parametrize("header", ['<option integrator="RK4"/>', flag("eulerdamp", "disable")])
def test_light_wheels_need_implicit_damping_or_a_shorter_step(header):
    assert load_car(LIGHT_WHEELS).wheels.mass == 6 and drive(car=LIGHT_WHEELS)[0] > 5
    with pytest.raises(InputError, match="with this integrator.*under 0.0035 s"):
        drive(header, LIGHT_WHEELS)
