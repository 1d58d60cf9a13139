"""Connectors whose geometry does the aligning."""

import functools
import math

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.marine.water import Water
from fieldgym.physics.mating import LatchConfig, Mating, State
from fieldgym.robots.connectors import load_connector
from fieldgym.sim import rotations
from fieldgym.validate.subsea.connectors import Pusher, checks, starts

FILES = {
    "round": 'shape = "round"\ndiameter = 0.04\nlength = 0.08\nchamfer = 0.004\nkey = true\n'
    "mating_force = 80",
    "unkeyed": 'base = "light"\nkey = false',
    "rectangular": 'shape = "rectangular"\nwidth = 0.06\nheight = 0.04\nlength = 0.05\n'
    "chamfer = 0.005",
    "keyed square": 'base = "wetmate"\nshape = "rectangular"\nwidth = 0.05\nheight = 0.05',
    "tight": 'base = "light"\nclearance = 0.0004',
}
NAMES = ["wetmate", "light", *FILES]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    @functools.cache
    def connector(name):
        if name not in FILES:
            return load_connector(name)
        path = tmp_path_factory.mktemp("connector") / "plug.toml"
        path.write_text(FILES[name])
        return load_connector(path)

    return connector


def floating(connector, latch=None, grippers=lambda spec: ()):
    """A free plug and its socket, without gravity."""
    spec = mujoco.MjSpec()
    spec.option.timestep = connector.timestep
    spec.option.gravity = (0, 0, 0)
    socket = connector.add_socket(spec, "socket", latch=latch)
    mating = Mating([socket], [connector.add_plug(spec, "plug")], grippers(spec))
    mating.attach(spec)
    data = mujoco.MjData(spec.compile())
    return mating, data, bind(data, mating)


def test_the_shipped_connectors_pass_their_checks():
    assert [check for check in checks() if not check.passed] == []


@pytest.mark.parametrize("gender", ["male", "female"])
@pytest.mark.parametrize("name", NAMES)
def test_a_compliant_push_from_inside_the_lead_in_goes_home(load, name, gender):
    connector = load(name)
    pusher = Pusher(connector, connector.timestep, gender)
    # A rectangle's offset and roll draw on the same lead-in.
    share = 0.5 if name in ("rectangular", "keyed square") else 1.0
    for offset, rpy in list(starts(pusher.kind))[::3]:
        insertion = pusher.insert(share * offset, rpy * (share, 1, 1))
        assert insertion.seconds < math.inf
        assert insertion.deepest < 0.001
        assert pusher.nose[0] == pytest.approx(pusher.kind.seat, abs=0.0015)


@pytest.mark.parametrize(
    ("name", "roll", "mates"),
    [
        ("round", 0.6, False),
        ("round", math.pi, False),
        ("unkeyed", 2.0, True),
        ("rectangular", math.pi, True),
        ("rectangular", math.pi / 2, False),
        ("keyed square", math.pi / 2, False),
        ("keyed square", math.pi, False),
    ],
)
def test_a_turned_plug_goes_in_only_where_it_fits(load, name, roll, mates):
    pusher = Pusher(load(name), 0.01)
    pusher.insert(rpy=(roll, 0, 0))
    assert pusher.state == (State.FIXED if mates else State.FREE)
    assert (pusher.nose[0] < pusher.kind.seat + pusher.kind.bore.depth) == mates


@pytest.mark.parametrize("latch", [None, LatchConfig(dwell=0, range=1, cone=3, roll_tolerance=3)])
def test_the_latch_takes_only_a_plug_in_the_bore_and_on_its_key(latch):
    """Without contacts, so that the walls are not what refuses it."""
    connector = load_connector("wetmate")
    kind = connector.male
    mating, data, worlds = floating(connector, latch)
    data.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    inside = kind.seat + 0.01
    for position, rpy, state in (
        ((inside, 0.001, 0), (0.03, 0.01, 0), State.JOINED),
        ((kind.mouth + 0.001, 0, 0), (0, 0, 0), State.FREE),
        ((kind.mouth - 0.02, 0, 0), (0, 0, 0), State.FREE),
        ((inside, 0.004, 0), (0, 0, 0), State.FREE),
        ((inside, 0, 0), (0, 0.14, 0), State.FREE),
        ((inside, 0, 0), (-0.2, 0, 0), State.FREE),
        ((inside, 0, 0), (math.pi, 0, 0), State.FREE),
    ):
        worlds.reset()
        pose = (*position, *rotations.from_rpy(rpy))
        data.joint("plug").qpos = pose
        worlds.forward()
        worlds.step(300)
        assert mating.state[0, 0] == state
        np.testing.assert_allclose(data.joint("plug").qpos, pose, atol=1e-9)  # nothing drew it


def test_a_joined_plug_is_free_again_once_it_is_drawn_back():
    connector = load_connector("light")
    mating, data, worlds = floating(connector)
    data.joint("plug").qpos[0] = connector.male.seat + 0.005
    data.joint("plug").qvel[0] = 0.02
    worlds.forward()
    worlds.step(10)
    assert mating.state[0, 0] == State.JOINED
    worlds.step(100)
    assert mating.state[0, 0] == State.FREE


@pytest.mark.parametrize("name", ["wetmate", "light"])
def test_it_locks_and_lets_go_at_its_forces(name):
    connector = load_connector(name)
    kind = connector.male
    handle = connector.description.handle

    def fingers(spec):
        behind_bar = kind.seat + kind.bar - handle.depth / 2 - 0.008
        hand = spec.worldbody.add_body(name="hand", pos=(behind_bar, 0, 0))
        hand.add_joint(name="hand", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(1, 0, 0), damping=200)
        for side in (-1, 1):
            hand.add_geom(size=(0.005, 0, 0), pos=(0, 0.4 * side * handle.width, 0), mass=2)
        return ["hand"]

    latch = connector.latch.merged({"lock_hold_off": 0})
    mating, data, worlds = floating(connector, latch, fingers)
    data.joint("plug").qpos[0] = kind.seat
    worlds.forward()
    for joint, force, state in (
        ("plug", -0.95 * latch.mating_force, State.JOINED),
        ("plug", -1.05 * latch.mating_force, State.FIXED),
        ("hand", 0.95 * latch.unmating_force, State.FIXED),
        ("hand", 1.05 * latch.unmating_force, State.FREE),
    ):
        assert data.joint("plug").qpos[0] == pytest.approx(kind.seat, abs=kind.bore.lift + 1e-4)
        applied = data.joint(joint).qfrc_applied
        for step in np.linspace(applied[0], force, 100):
            data.qfrc_applied = 0
            applied[0] = step
            worlds.step()
        worlds.step(30)
        assert mating.state[0, 0] == state


def test_a_locked_plug_does_not_fight_the_walls():
    pusher = Pusher(load_connector("wetmate"), 0.01)
    pusher.insert(*next(starts(pusher.kind)))
    on_plate = pusher.worlds.sensor("socket/plug/plate")
    for _ in range(50):
        pusher.worlds.step()
        assert np.linalg.norm(on_plate) < 2 * pusher.force
        assert np.linalg.norm(pusher.data.qfrc_constraint[:3]) < 2 * pusher.force
    assert pusher.state == State.FIXED


def test_a_plug_that_starts_locked_can_be_bent_without_prying_on_the_plate():
    connector = load_connector("wetmate")
    mating, data, worlds = floating(connector)
    data.joint("plug").qpos[0] = connector.male.seat
    mating.lock("socket", "plug")
    for torque in np.linspace(0, 10, 100):
        data.joint("plug").qfrc_applied[4] = torque
        worlds.step()
    assert mating.state[0, 0] == State.FIXED
    assert np.linalg.norm(worlds.sensor("socket/plug/plate")) < 5
    # The walls stop it where it lies corner to corner in its 70 mm bore.
    assert 2 * data.joint("plug").qpos[5] == pytest.approx(2 * 0.00108 / 0.07, rel=0.1)


@pytest.mark.parametrize("name", ["wetmate", "round"])
def test_its_options_keep_a_heavily_damped_arm_out_of_the_walls(load, name):
    connector = load(name)
    spec = mujoco.MjSpec()
    spec.option.timestep = 0.02
    connector.set_options(spec)
    pusher = Pusher(connector, spec.option.timestep)
    model = pusher.data.model
    model.dof_damping[:6] *= 10
    start = next(starts(pusher.kind))
    implicit = pusher.insert(*start).deepest
    model.opt.integrator = spec.option.integrator
    assert pusher.insert(*start).deepest < min(0.0002, implicit / 2)


@settings(max_examples=20)
@given(st.floats(0, 2 * math.pi), st.sampled_from(["male", "female"]))
def test_the_play_in_the_bore_is_the_clearance_in_every_direction(bearing, gender):
    connector = load_connector("wetmate")
    pusher = Pusher(connector, 0.01, gender)
    direction = np.array([0, math.cos(bearing), math.sin(bearing)])
    half_in = np.array([pusher.kind.seat + 0.02, 0, 0])
    assert pusher.place(half_in + 0.00099 * direction).penetration == 0
    assert pusher.place(half_in + 0.00109 * direction).penetration > 0


def test_the_two_kinds_do_not_mate_with_each_other():
    connector = load_connector("wetmate")
    spec = mujoco.MjSpec()
    socket = connector.add_socket(spec, "socket", "female")
    wrong = connector.add_plug(spec, "wrong", "female", pos=(connector.male.seat, 0, 0))
    with pytest.raises(InputError, match="no plug fits"):
        Mating([socket], [wrong, load_connector("dave").add_plug(spec, "other", pos=(1, 0, 0))])
    data = mujoco.MjData(spec.compile())
    mujoco.mj_forward(data.model, data)
    assert data.contact.dist.min() < -0.004  # its key is in the wall


@pytest.mark.parametrize("name", ["dave", "wetmate", "light", "round", "rectangular"])
def test_a_free_plug_stands_in_a_current_and_recovers_from_a_tilt(load, name):
    kind = load(name).male
    spec = mujoco.MjSpec.from_string("""
    <mujoco><option timestep="0.01" integrator="implicitfast"/><worldbody>
      <geom type="box" size="1 1 0.1" pos="0 0 -0.1" friction="0.3" solimp="0.99 0.9999 0.002"/>
    </worldbody></mujoco>""")
    tilted = rotations.from_rpy((0, 0.1 - math.pi / 2, 0))
    height = 0.1 * kind.radius - kind.nose
    load(name).add_plug(spec, "plug", pos=(0, 0, height), quat=tilted)
    water = Water("plug", kind.hydrodynamics)
    water.attach(spec)
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, water)
    # The drag of 0.35 m/s on the broad side, at the centre of buoyancy.
    drag = kind.hydrodynamics.quadratic_drag[2] * 0.35**2
    lever = kind.hydrodynamics.buoyancy_centre[0]
    worlds.external_forces[0, data.body("plug").id] = (drag, 0, 0, 0, drag * lever, 0)
    worlds.step(400)
    assert rotations.rotate(data.joint("plug").qpos[3:], (1, 0, 0))[2] > math.cos(0.01)
    assert np.linalg.norm(data.joint("plug").qpos[:2]) < 0.02


@pytest.mark.parametrize("name", ["wetmate", "rectangular"])
def test_mass_and_volume_agree_with_mujocos_own(load, name):
    kind = load(name).male
    spec = kind.plug_model.spec()
    stated = spec.compile().body("connector")
    body = spec.body("connector")
    body.explicitinertial = False
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    densities = {"nose": 7000, "shell": 1100, "stem": 1100, "bar": 1100}
    for geom in body.geoms:
        geom.density = densities.get(geom.name, 0)
    derived = spec.compile().body("connector")
    assert kind.mass == pytest.approx(derived.mass[0])
    np.testing.assert_allclose(stated.ipos, derived.ipos, atol=1e-9)
    np.testing.assert_allclose(sorted(stated.inertia), sorted(derived.inertia), rtol=1e-6)

    for geom in body.geoms:
        geom.density = float(geom.name in densities)
    displaced = spec.compile().body("connector")
    assert kind.hydrodynamics.volume == pytest.approx(displaced.mass[0])
    centre = stated.ipos[0] + kind.hydrodynamics.buoyancy_centre[0]
    assert centre == pytest.approx(displaced.ipos[0])


def test_an_alpha_5_can_carry_the_light_plug():
    """Its jaws open 80 mm, it lifts 2 kg at full reach, and its wrist gives 0.6 N m."""
    kind = load_connector("light").male
    assert kind.bar_thickness < 0.04
    assert 0 < kind.wet_mass < kind.mass < 1
    assert 9.81 * kind.wet_mass * (kind.bar - kind.nose) < 0.6
