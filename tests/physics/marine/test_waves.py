import math

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fieldgym.io.errors import InputError
from fieldgym.physics import bind
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.water import Hydrodynamics, Water
from fieldgym.physics.marine.wave_spectrum import band_amplitudes, wave_number
from fieldgym.physics.marine.waves import WaveConfig, WaveFlow, Waves
from fieldgym.validate.sensors.bench import ALTITUDE, batch, floating

SEA = WaveConfig(height=2, period=7, water_depth=15)


@given(st.floats(0.1, 16), st.floats(0.1, 11000))
def test_wave_numbers_obey_the_dispersion_relation(frequency, depth):
    number = wave_number(frequency, depth)
    assert 9.81 * number * math.tanh(number * depth) == pytest.approx(frequency**2, rel=1e-10)


@given(st.floats(1, 7))
def test_every_peakedness_keeps_the_significant_height(peakedness):
    assert 4 * math.sqrt(np.sum(band_amplitudes(peakedness) ** 2) / 2) == pytest.approx(1, abs=0.02)


def test_the_water_is_incompressible_and_is_driven_by_its_pressure():
    waves = Waves(SEA)
    batch(floating(), 1, 0.01, waves)
    point = np.array([3.0, -2.0, 9.0])
    nudge = 1e-4
    ahead, _, head_ahead = waves.sample(0, point + nudge * np.eye(3), 5.0)
    behind, _, head_behind = waves.sample(0, point - nudge * np.eye(3), 5.0)
    (before, _, after), (_, acceleration, _), _ = waves.sample(0, point, [5 - nudge, 5, 5 + nudge])

    assert np.linalg.norm(acceleration) > 0.05
    assert abs(np.trace(ahead - behind) / (2 * nudge)) < 1e-7
    assert_allclose((after - before) / (2 * nudge), acceleration, atol=1e-6)
    assert_allclose(-9.81 * (head_ahead - head_behind) / (2 * nudge), acceleration, atol=1e-6)
    assert abs(waves.sample(0, (0, 0, 0), 5.0)[0][2]) < 1e-12, "water flows through the seabed"


def test_the_deepest_sea_stays_finite_and_is_still_at_its_bed():
    waves = Waves(WaveConfig(height=5, period=2, water_depth=11000))
    batch(floating(), 1, 0.01, waves)
    velocity, _, _ = waves.sample(0, [(0, 0, 0), (0, 0, 11000), (0, 0, 11005)], 1.0)
    assert not velocity[0].any()
    assert velocity[1].any()
    assert_allclose(velocity[1], velocity[2])


@pytest.mark.parametrize("timestep", [0.01, 0.003])
def test_a_flow_adds_the_waves_of_its_world_to_the_current(timestep):
    current = Current(CurrentConfig(speed=0.3))
    waves = Waves()
    flow = WaveFlow(waves, "rov", current)
    worlds = batch(floating(), 3, timestep, current, waves, flow)
    waves.configure(SEA.merged({"spread": 0}), [1, 2], heading=[0, math.pi / 2])
    worlds.reset()
    for _ in range(124):
        worlds.update()

    orbital = flow.velocity - (0.3, 0, 0)
    assert not orbital[0].any()
    assert abs(orbital[1, 1]) < 1e-12 < abs(orbital[1, 0])
    assert abs(orbital[2, 0]) < 1e-12 < abs(orbital[2, 1])
    assert_allclose(orbital[1], waves.sample(1, (0, 0, ALTITUDE), 123 * timestep)[0], atol=1e-3)


def test_the_resting_wrench_is_what_a_held_hull_feels():
    waves = Waves(SEA)
    flow = WaveFlow(waves, "rov")
    hull = Hydrodynamics(0.1, (0.02, 0, 0.1), (30, 50, 80, 1, 1, 1), (5,) * 6, (40,) * 6)
    water = Water("rov", hull, flow)
    spec = floating()
    spec.geoms[1].mass = 1e12
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, waves, flow, water)
    worlds.update()
    assert_allclose(data.xfrc_applied[1], water.resting_wrench(worlds.all)[0], atol=1e-5)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="break in a water_depth of 3 m"):
        WaveConfig(height=2, water_depth=3)
    with pytest.raises(InputError, match="sea state must be"):
        WaveConfig.of_sea_state(9)
    waves = Waves()
    with pytest.raises(InputError, match="bind the Waves as well"):
        batch(floating(), 1, 0.01, WaveFlow(waves, "rov"), waves)
    with pytest.raises(InputError, match="bind the WaveFlow as well"):
        batch(floating(), 1, 0.01, Water("rov", Hydrodynamics(0.1), WaveFlow(waves, "rov")))
