"""Waves against integrals of their spectrum, and their loads against Morison's equation."""

import functools
import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq

from fieldgym.physics.marine.lead import Lead, LeadConfig
from fieldgym.physics.marine.links import LinkHydrodynamics, LinkWater
from fieldgym.physics.marine.water import SEA_WATER, Hydrodynamics, Water
from fieldgym.physics.marine.waves import WaveConfig, WaveFlow, Waves
from fieldgym.sensors.depth import DepthConfig, DepthGauge
from fieldgym.sim.arrays import Floats
from fieldgym.validate import Check, within
from fieldgym.validate.sensors.bench import ALTITUDE, GRAVITY, MASS, batch, floating, record, rms

_SEA = WaveConfig.of_sea_state(4, water_depth=20.0)
_TIMES = np.arange(0, 1200, 0.77)  # s


def expected_rms(sea: WaveConfig, height: float) -> tuple[float, float, float]:
    """The level and vertical m/s and the m of head, at a `height` in m above the seabed."""
    peak = 2 * math.pi / sea.period
    frequency = peak * np.linspace(0.4, 4, 500)
    width = np.where(frequency < peak, 0.07, 0.09)
    spectrum = frequency**-5 * np.exp(-1.25 * (peak / frequency) ** 4)
    spectrum *= sea.peakedness ** np.exp(-0.5 * ((frequency - peak) / (width * peak)) ** 2)
    variance = spectrum / spectrum.sum() * (sea.height / 4) ** 2

    def mismatch(number: float, frequency: float) -> float:
        return GRAVITY * number * math.tanh(number * sea.water_depth) - frequency**2

    number = np.array([brentq(mismatch, 1e-6, 100, (each,)) for each in frequency])
    level = frequency * np.cosh(number * height) / np.sinh(number * sea.water_depth)
    vertical = frequency * np.sinh(number * height) / np.sinh(number * sea.water_depth)
    head = np.cosh(number * height) / np.cosh(number * sea.water_depth)
    return tuple(np.sqrt(np.array([level, vertical, head]) ** 2 @ variance))


def sampled(sea: WaveConfig, height: float) -> tuple[Floats, Floats]:
    """Velocities and heads at a `height` above the seabed, for 20 minutes in each of 16 seas."""
    waves = Waves(sea)
    worlds = batch(floating(), 16, 0.01, waves)
    samples = [waves.sample(world, (0, 0, height), _TIMES) for world in range(worlds.count)]
    velocities, _, heads = zip(*samples, strict=True)
    return np.concatenate(velocities), np.concatenate(heads)


def checks(timestep: float) -> Iterator[Check]:
    for state in (3, 4, 5, 6):
        sea = WaveConfig.of_sea_state(state, water_depth=100.0)
        _, surface = sampled(sea, sea.water_depth)
        title = f"waves: significant height at sea state {state}"
        yield within(title, 4 * surface.std(), sea.height, 0.02, "m")

    for water_depth, depth in ((200.0, 20.0), (20.0, 17.0)):
        sea = _SEA.merged({"water_depth": water_depth})
        velocity, _ = sampled(sea, water_depth - depth)
        level, vertical, _ = expected_rms(sea, water_depth - depth)
        where = f"{depth:g} m down, in {water_depth:g} m"
        measured = math.sqrt(2) * rms(velocity[:, :2])
        yield within(f"waves: level speed {where}", measured, level, 0.02, "m/s")
        yield within(f"waves: vertical speed {where}", rms(velocity[:, 2]), vertical, 0.02, "m/s")

    yield from _gauge(timestep)
    yield from _drifter(timestep)
    yield from _arm_and_lead(timestep)


def _gauge(timestep: float) -> Iterator[Check]:
    waves = Waves(_SEA)
    flow = WaveFlow(waves, "rov")
    gauge = DepthGauge("rov", DepthConfig(noise=0, offset=0), flow)
    worlds = batch(floating(), 128, timestep, waves, flow, gauge)
    depths = record(worlds, lambda: gauge.depth, 100, 0.7)
    _, _, head = expected_rms(_SEA, ALTITUDE)
    yield within("depth: mean, under waves", depths.mean(), _SEA.water_depth - ALTITUDE, 0.001, "m")
    yield within("depth: swing under those waves", depths.std(), head, 0.05, "m")


def _drifter(timestep: float) -> Iterator[Check]:
    """Without drag, a body moves by (rho V + m_a) / (m + m_a) of the water's motion."""
    added_mass = 60.0  # kg
    for displaced, name in ((MASS, "as dense as water"), (MASS / 4, "four times as dense")):
        waves = Waves(_SEA.merged({"height": 0.2}))
        flow = WaveFlow(waves, "rov")
        hull = Hydrodynamics(
            displaced / SEA_WATER, added_mass=(added_mass, added_mass, added_mass, 0, 0, 0)
        )
        spec = floating()
        spec.option.gravity = (0, 0, 0)
        worlds = batch(spec, 4, timestep, waves, flow, Water("rov", hull, flow))
        velocity = worlds.field("qvel")[:, :3]
        share = (displaced + added_mass) / (MASS + added_mass)
        velocity[:] = share * flow.velocity
        both = functools.partial(np.stack, (velocity, flow.velocity))
        body, water = record(worlds, both, 40, 0.25, moving=True).swapaxes(0, 1)
        measured = np.sum(body * water) / np.sum(water**2)
        yield within(f"waves: share of their motion in a hull {name}", measured, share, 0.01)


def _arm_and_lead(timestep: float) -> Iterator[Check]:
    """Across a link and a cable that are held still, along y and through the body's origin."""
    link = LinkHydrodynamics(volume=0.004, added_mass=3.0, drag=(20, 0, 0))
    cable = LeadConfig(length=5.0, diameter=0.05, wet_weight=0)
    arm = '<body name="link"><joint name="hinge"/><geom size="0.1"/><site name="tool"/></body>'
    waves = Waves(_SEA)
    flow = WaveFlow(waves, "rov")
    links = LinkWater("rov", ["hinge"], "tool", {"link": link}, SEA_WATER, flow)
    lead = Lead("rov", (0, 0, 0), (0, 4, ALTITUDE), cable, flow)
    worlds = batch(floating(arm), 1, timestep, waves, flow, links, lead)
    forces = worlds.field("xfrc_applied")[0, 1:, 0]
    steps = round(10 / timestep)
    on_hull, on_link = record(worlds, lambda: forces, steps, timestep).T

    velocity, acceleration, _ = waves.sample(0, (0, 0, ALTITUDE), timestep * np.arange(steps))
    u, _, w = velocity.T
    inertia = SEA_WATER * link.volume + link.added_mass
    expected = link.drag[0] * np.abs(u) * u + inertia * acceleration[:, 0]
    miss = rms(on_link - expected) / rms(expected)
    yield Check("waves: load on a link, share by which it misses Morison's", miss, 0, 0.01)

    drag = SEA_WATER / 2 * cable.drag_coefficient * cable.diameter * np.hypot(u, w) * u
    inertial = 2 * SEA_WATER * math.pi * cable.diameter**2 / 4 * acceleration[:, 0]
    expected = 4 / 2 * (drag + inertial)  # half of 4 m
    miss = rms(on_hull - expected) / rms(expected)
    yield Check("waves: load from a lead, share by which it misses Morison's", miss, 0, 0.01)
