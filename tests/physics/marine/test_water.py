import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mujoco.batch import Batch
from scipy.integrate import solve_ivp

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.water import Hydrodynamics, Water
from fieldgym.robots import rexrov
from fieldgym.sim import rotations

HULL = rexrov.HYDRODYNAMICS.merged({"volume": 1862.87 / 1028})
RIGID = np.zeros((6, 6))
RIGID[:3, :3], RIGID[3:, 3:] = (
    1862.87 * np.eye(3),
    [[525.39, 1.44, 33.41], [1.44, 794.2, 2.6], [33.41, 2.6, 691.23]],
)
TOTAL = RIGID + HULL.added_mass_matrix
twists = st.tuples(*[st.floats(-1, 1)] * 6)


def afloat(timestep=0.01, hull=HULL, floor=False):
    spec = rexrov.load(arm=False)
    spec.option.timestep = timestep
    if floor:
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, -1))
    data = mujoco.MjData(spec.compile())
    return data, bind(data, Water("rov", hull))


def body_twist(data):
    return np.concatenate([rotations.unrotate(data.qpos[3:7], data.qvel[:3]), data.qvel[3:6]])


def energy(data):
    rise = rotations.rotate(data.qpos[3:7], (0, 0, 0.3))[2]
    return body_twist(data) @ TOTAL @ body_twist(data) / 2 + 1862.87 * 9.81 * (0.3 - rise)


def kirchhoff(_, state):
    """The same physics in other terms: Kirchhoff's equations for body and water together."""
    twist, up = state[:6], state[6:]
    v, w, momentum = twist[:3], twist[3:], TOTAL @ twist
    load = -(np.array(HULL.linear_drag) + HULL.quadratic_drag * np.abs(twist)) * twist
    load[:3] -= np.cross(w, momentum[:3])
    load[3:] += (
        np.cross((0, 0, 0.3), 1862.87 * 9.81 * up)
        - np.cross(w, momentum[3:])
        - np.cross(v, momentum[:3])
    )
    return np.concatenate([np.linalg.solve(TOTAL, load), np.cross(up, w)])


@settings(max_examples=8)
@given(twists)
def test_a_tumbling_vehicle_follows_kirchhoffs_equations(twist):
    data, worlds = afloat(0.001)
    data.qvel[:] = twist
    worlds.step(2000)
    expected = solve_ivp(kirchhoff, (0, 2), [*twist, 0, 0, 1], rtol=1e-8, atol=1e-10).y[:6, -1]
    np.testing.assert_allclose(body_twist(data), expected, atol=4e-3)


@settings(max_examples=10)
@given(twists, st.booleans())
def test_an_unpowered_vehicle_gains_no_energy(twist, floor):
    data, worlds = afloat(floor=floor)
    data.qvel[:] = np.multiply(twist, (2, 2, 2, 1, 1, 1))
    energies = [energy(data)]
    for _ in range(20):
        worlds.step(50)
        energies.append(energy(data))
    assert max(energies[1:]) <= energies[0] + 1e-9
    assert floor or (np.diff(energies) <= 1e-9).all()


def test_added_mass_a_hundred_times_the_body_is_stable_against_a_floor():
    hull = HULL.merged({"added_mass": (100 * HULL.added_mass_matrix).tolist(), "volume": 1.0})
    data, worlds = afloat(hull=hull, floor=True)
    worlds.step(3000)
    assert data.qpos[2] == pytest.approx(-0.2, abs=0.005)
    assert np.abs(data.qvel).max() < 5e-3


def test_a_written_velocity_is_not_taken_for_a_blow():
    data, worlds = afloat()
    worlds.step(5)
    data.qvel[2] = 0.1
    worlds.step(2)
    assert data.qvel[2] == pytest.approx(0.1, rel=0.01)


def test_a_body_whose_mass_is_off_its_origin_rights_itself_and_drifts_with_the_current():
    spec = mujoco.MjSpec.from_string(
        '<mujoco><worldbody><body name="b" euler="40 0 0"><freejoint/>'
        '<geom size="0.1" pos="0.3 0.1 0" mass="10.28"/></body></worldbody></mujoco>'
    )
    current, data = Current(CurrentConfig(0.5, np.pi / 2)), mujoco.MjData(spec.compile())
    hull = Hydrodynamics(0.01, (0, 0, 0.05), (3, 4, 5, 0.1, 0.1, 0.1), (20, 20, 20, 0.5, 0.5, 0.5))
    bind(data, current, Water("b", hull, current)).step(8000)
    np.testing.assert_allclose(data.qvel, (0, 0.5, 0, 0, 0, 0), atol=1e-4)
    np.testing.assert_allclose(rotations.to_rpy(data.qpos[3:])[:2], 0, atol=1e-4)


def test_a_batch_equals_a_plain_data():
    data, worlds = afloat()
    batch = Batch(data.model, 3, 2)
    many = bind(batch, Water("rov", HULL))
    data.qvel[:] = batch.qvel[1] = (1, 0.5, -0.3, 0.2, 0.4, -0.6)
    worlds.step(100)
    many.step(100)
    np.testing.assert_array_equal(batch.qpos[1], data.qpos)


@pytest.mark.parametrize("timestep", [0.002, 0.01])
def test_gusts_have_their_mean_spread_and_memory_at_any_time_step(timestep):
    model = mujoco.MjModel.from_xml_string(f'<mujoco><option timestep="{timestep}"/></mujoco>')
    current = Current(CurrentConfig(1.0, spread=(0.1, 0, 0), correlation_time=0.2))
    worlds, speeds = bind(Batch(model, 2000, 1), current), []
    for seconds in (1.0, 0.2):
        for _ in range(round(seconds / timestep)):
            worlds.update()
        speeds.append(current.velocity[:, 0].copy())
    assert (speeds[1].mean(), speeds[1].std()) == pytest.approx((1.0, 0.1), abs=0.006)
    assert np.corrcoef(speeds)[0, 1] == pytest.approx(np.exp(-1), abs=0.05)


def test_mistakes_are_named():
    spec = rexrov.load()
    with pytest.raises(InputError, match="unknown body 'rob'. Did you mean 'rov'"):
        Water("rob", HULL).attach(spec)
    with pytest.raises(InputError, match="'palm' must float"):
        bind(mujoco.MjData(spec.compile()), Water("palm", HULL))
    with pytest.raises(InputError, match="bind the Current as well"):
        bind(mujoco.MjData(spec.compile()), Water("rov", HULL, Current()))
    with pytest.raises(InputError, match="no negative eigenvalue"):
        Hydrodynamics(1.0, added_mass=(1, -1, 1, 1, 1, 1))


def test_a_world_with_assigned_coefficients_moves_as_a_body_that_was_made_with_them():
    other = HULL.merged(
        {
            "volume": 1.01 * HULL.volume,
            "buoyancy_centre": (0.02, -0.01, 0.2),
            "added_mass": 2 * HULL.added_mass_matrix,
            "quadratic_drag": (100,) * 6,
        }
    )
    start = (0.5, -0.3, 0.2, 0.1, 0.2, -0.3)
    water = Water("rov", HULL)
    batch = bind(Batch(afloat()[0].model, 2), water)
    water.assign(1, other)
    batch.field("qvel")[...] = start
    batch.step(100)
    for world, hull in enumerate((HULL, other)):
        data, alone = afloat(hull=hull)
        data.qvel[...] = start
        alone.step(100)
        np.testing.assert_allclose(batch.field("qpos")[world], data.qpos, atol=1e-9)
        resting = alone.parts[0].resting_wrench(alone.all)
        np.testing.assert_allclose(water.resting_wrench(np.array([world])), resting, atol=1e-4)
