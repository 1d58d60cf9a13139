import math

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.vehicle import Tyres
from fieldgym.physics.vehicle.linkage import chains, follow

RADIUS = 0.3

# A tyre-test machine: a heavy carriage drags one loaded wheel, whose spin a flywheel holds.
MACHINE = """
<mujoco>
  <option timestep="0.01" tolerance="0"/>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 0.3">
      <joint type="slide" axis="1 0 0" armature="1e9"/>
      <joint type="slide" axis="0 1 0" armature="1e9"/>
      <joint type="slide" axis="0 0 1"/>
      <joint axis="0 1 0" armature="1e9"/><geom name="wheel" size="0.3" mass="400"/>
    </body>
  </worldbody>
</mujoco>"""


def machine():
    spec = mujoco.MjSpec.from_string(MACHINE)
    tyres = Tyres(["wheel"], cornering_stiffness=15.472 * 1.3507)
    tyres.attach(spec)
    return bind(mujoco.MjData(spec.compile()), tyres), tyres


def forces(slip, angle, surface="dry", speed=20.0):
    world, tyres = machine()
    tyres.set_surface(surface)
    world.data.qvel = (
        speed,
        -abs(speed) * math.tan(angle),
        0,
        (speed + abs(speed) * slip) / RADIUS,
    )
    world.step(60)
    assert tyres.load[0, 0] == pytest.approx(400 * 9.81, rel=1e-3)
    return tyres.force_x[0, 0] / tyres.load[0, 0], tyres.force_y[0, 0] / tyres.load[0, 0]


@pytest.mark.parametrize(
    ("surface", "expected"),
    [
        ("dry", (0.3620, 0.7356, 0.9558, 0.9145)),
        ("wet", (0.4160, 0.7449, 0.8171, 0.6372)),
        ("snow", (0.0592, 0.1387, 0.2290, 0.2855)),
        ("ice", (0.0159, 0.0380, 0.0665, 0.0962)),
    ],
)
def test_pure_slip_follows_the_magic_formula(surface, expected):
    measured = [-forces(-slip, 0, surface)[0] for slip in (0.02, 0.05, 0.1, 1.0)]
    assert measured == pytest.approx(expected, abs=2e-4)


def test_side_force_has_commonroads_shape():
    measured = [forces(0, angle)[1] for angle in (0.02, 0.05, 0.1)]
    assert measured == pytest.approx(np.array([0.4137, 0.8151, 1.0230]) / 1.0489, abs=2e-4)


def test_combined_slip_weights():
    both = forces(0.05, 0.05)
    assert (both[0] / forces(0.05, 0)[0], both[1] / forces(0, 0.05)[1]) == pytest.approx(
        (0.826, 0.943), abs=1e-3
    )


@given(st.floats(-1.5, 1.5), st.floats(-1.3, 1.3), st.sampled_from([-20.0, -3.0, 3.0, 40.0]))
def test_force_opposes_slip_within_the_friction_circle(slip, angle, speed):
    fx, fy = forces(slip, angle, speed=speed)
    assert math.hypot(fx, fy) <= 1 + 1e-9 and fx * slip >= -1e-9 and fy * angle >= -1e-9


def cart(wheel, actuator="", axis="0 1 0", timestep=0.002):
    corners = {f"w{x}{y}": f"{x} {y} 0" for x in (0.3, -0.3) for y in (0.25, -0.25)}
    bodies = "".join(
        f'<body pos="{pos}"><joint name="{name}" axis="{axis}"/>'
        f'<geom name="{name}" {wheel} mass="1"/></body>'
        for name, pos in corners.items()
    )
    motors = "".join(f'<{actuator} joint="{name}"/>' for name in corners if actuator)
    spec = mujoco.MjSpec.from_string(
        f'<mujoco><option timestep="{timestep}" integrator="implicitfast"/>'
        '<worldbody><geom type="plane" size="0 0 1"/>'
        f'<body pos="0 0 0.1"><freejoint/><geom type="box" size=".3 .15 .04" mass="20"/>'
        f"{bodies}</body></worldbody>"
        f"<actuator>{motors}</actuator></mujoco>"
    )
    tyres = Tyres(list(corners))
    tyres.attach(spec)
    return bind(mujoco.MjData(spec.compile()), tyres), tyres


@pytest.mark.parametrize("timestep", [0.002, 0.01])
@pytest.mark.parametrize(("axis", "sign"), [("0 1 0", 1), ("0 -1 0", -1)])
def test_a_users_motors_accelerate_their_cart_by_newtons_law(axis, sign, timestep):
    world, _ = cart('size="0.1"', "motor", axis, timestep)
    world.data.ctrl = 1.0
    world.step(round(2 / timestep))
    assert world.data.qvel[0] == pytest.approx(sign * 2 * 40 / (24 + 4 * 0.4), rel=0.01)


def test_a_users_speed_servos_on_cylinders():
    world, _ = cart('type="cylinder" size="0.1 0.03" zaxis="0 1 0"', 'velocity kv="5"')
    world.data.ctrl = 10.0
    world.step(1500)
    assert world.data.qvel[0] == pytest.approx(1.0, rel=0.01)


def test_a_brake_stops_a_wheel_and_never_reverses_it():
    world, tyres = cart('size="0.1"')
    world.data.qvel[0], world.data.qvel[6:], tyres.brake[:] = 2.0, 20.0, 1.0
    spins = []
    for _ in range(1500):
        world.step()
        spins.append(world.data.qvel[6])
    assert min(spins) > -0.01 and abs(world.data.qvel[0]) < 1e-4
    assert world.data.qpos[0] == pytest.approx(25.6 * 2**2 / (2 * 40), rel=0.02)


def test_the_linkage_agrees_with_mujoco():
    model = mujoco.MjModel.from_xml_string(
        """<mujoco><default><geom size=".1"/></default>
        <worldbody><body pos="1 2 3"><freejoint/><geom/>
        <body pos=".3 .1 0" euler="10 20 30"><joint type="ball" pos=".1 0 .2"/><geom/>
        <body name="end" pos="0 .4 .1"><joint type="slide" axis="1 1 0" ref=".2"/>
        <joint axis="0 1 1" pos="0 .1 0" ref="9"/>
        <geom/></body></body></body></worldbody></mujoco>"""
    )
    data, random = mujoco.MjData(model), np.random.default_rng(0)
    data.qpos, data.qvel = random.normal(size=model.nq), random.normal(size=model.nv)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_forward(model, data)
    expected = np.empty(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, 3, expected, 0)
    attitude, velocity, spin = follow(chains(model, [3])[0], data.qpos, data.qvel)
    assert [*attitude, *spin, *velocity] == pytest.approx([*data.xquat[3], *expected])


def test_refusals():
    with pytest.raises(InputError, match="Did you mean 'wheel'"):
        Tyres(["weel"]).attach(mujoco.MjSpec.from_string(MACHINE))
    with pytest.raises(InputError, match="unknown surface 'mud'"):
        Tyres(["wheel"], "mud")
    with pytest.raises(InputError, match="needs a hinge"):
        Tyres(["wheel"]).attach(
            mujoco.MjSpec.from_string(
                MACHINE.replace('axis="0 1 0" armature="1e9"/><geom', 'type="slide"/><geom')
            )
        )
    with pytest.raises(InputError, match="must be a sphere"):
        cart('type="box" size=".1 .1 .1"')
    with pytest.raises(InputError, match="timestep of at most"):
        cart('size="0.1"', timestep=0.02)
