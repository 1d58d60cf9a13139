"""A parameter that is a fifth too low or too high must make a row of `validate` miss.

Each is spoiled where the product reads it. Only the rows concerned run, up to the first miss. That
the same rows pass unspoiled is tested beside this file, and for subsea in `test_insert.py`.
"""

import dataclasses
import functools
import importlib

import numpy as np
import pytest

from fieldgym import comms, validate
from fieldgym.comms.acoustic import modem, presets
from fieldgym.physics import mating, skin
from fieldgym.physics.vehicle import SURFACES
from fieldgym.robots.subsea import files as robot_files
from fieldgym.sensors import optics
from fieldgym.validate import vehicle
from fieldgym.validate._soft_layer import layer_checks
from fieldgym.validate.comms import acoustic, radio
from fieldgym.validate.sensors import camera, imu, navigation
from fieldgym.validate.subsea import bluerov2, latch
from fieldgym.validate.subsea import vehicle as rexrov

car_files = importlib.import_module("fieldgym.physics.vehicle.car_files")

pytestmark = pytest.mark.parametrize("factor", [0.8, 1.2])

STEP = 0.01  # s
CARS = ["leaf", "bolt", "model3"]


def assert_a_miss(checks):
    """By a number that is off: a trial that breaks down, and gives NaN, does not count."""
    assert any(not check.passed and np.isfinite(check.measured) for check in checks)


def times(value, factor):
    return np.multiply(value, factor).tolist()


def spoiled(config, key, factor):
    return config.merged({key: times(getattr(config, key), factor)})


def spoil_file(monkeypatch, reader, name, key, value):
    """Let a module read a shipped TOML file as if one dotted key of it had been edited."""
    read_toml = reader.read_toml

    def read_spoiled(path):
        table = read_toml(path)
        if path.stem == name:
            *sections, last = key.split(".")
            section = functools.reduce(dict.__getitem__, sections, table)
            section[last] = value
        return table

    monkeypatch.setattr(reader, "read_toml", read_spoiled)


def spoil_car(monkeypatch, name, key, factor, most=np.inf):
    value = functools.reduce(getattr, key.split("."), car_files.load_car(name))
    new = np.minimum(times(value, factor), most).tolist()
    spoil_file(monkeypatch, car_files, name, key, new)


def spoil_robot(monkeypatch, name, key, factor):
    tables, _ = robot_files.read_tables(name)
    new = times(functools.reduce(dict.__getitem__, key.split("."), tables), factor)
    spoil_file(monkeypatch, robot_files, name, key, new)


def energy_rows(car):
    if car == "bolt":
        yield vehicle.bolt_cruise_check(STEP)
    yield from vehicle.consumption_checks(car, STEP, {})


@pytest.mark.parametrize("car", CARS)
def test_a_cars_mass(monkeypatch, car, factor):
    spoil_car(monkeypatch, car, "body.mass", factor)
    assert_a_miss(vehicle.coast_checks(car, STEP))


@pytest.mark.parametrize("term", [0, 2], ids=["rolling", "air"])
@pytest.mark.parametrize("car", CARS)
def test_a_cars_drag(monkeypatch, car, term, factor):
    spoil_car(monkeypatch, car, "resistance.epa", np.where(np.arange(3) == term, factor, 1))
    assert_a_miss(energy_rows(car))


@pytest.mark.parametrize(
    "key", ["motor.efficiency", "drivetrain.efficiency", "battery.charger_efficiency"]
)
@pytest.mark.parametrize("car", CARS)
def test_a_cars_efficiency(monkeypatch, car, key, factor):
    spoil_car(monkeypatch, car, key, factor, most=1.0)
    assert_a_miss(energy_rows(car))


@pytest.mark.parametrize("car", CARS)
def test_a_motors_losses(monkeypatch, car, factor):
    spoil_car(monkeypatch, car, "motor.loss_scale", factor)
    assert_a_miss(energy_rows(car))


@pytest.mark.parametrize("car", CARS)
def test_a_motors_power(monkeypatch, car, factor):
    spoil_car(monkeypatch, car, "motor.power", factor)
    assert_a_miss(vehicle.sprint_checks(car, STEP))


@pytest.mark.parametrize("surface", SURFACES)
def test_a_surfaces_grip(monkeypatch, surface, factor):
    shipped = SURFACES[surface]
    monkeypatch.setitem(SURFACES, surface, shipped._replace(grip=factor * shipped.grip))
    dry = surface == "dry"
    assert_a_miss(vehicle.stop_checks("leaf", STEP) if dry else vehicle.surface_checks(STEP))


@pytest.mark.parametrize(
    ("key", "rows"),
    [
        ("hull.mass", rexrov.checks),
        ("hull.volume", rexrov.checks),
        ("hull.linear_drag", rexrov.checks),
        ("hull.quadratic_drag", rexrov.checks),
        ("hull.added_mass", rexrov.acceleration_checks),
        ("thrusters.max_thrust", rexrov.thruster_checks),
    ],
)
def test_rexrov(monkeypatch, key, rows, factor):
    spoil_robot(monkeypatch, "rexrov", key, factor)
    assert_a_miss(rows(STEP))


@pytest.mark.parametrize("key", ["mass", "volume", "quadratic_drag", "added_mass"])
def test_the_bluerov2s_hull(monkeypatch, key, factor):
    spoil_robot(monkeypatch, "bluerov2", f"hull.{key}", factor)
    assert_a_miss(bluerov2.checks(STEP))


@pytest.mark.parametrize("key", ["mating_force", "unmating_force"])
def test_the_latch(monkeypatch, key, factor):
    monkeypatch.setitem(mating.PRESETS, "default", spoiled(mating.PRESETS["default"], key, factor))
    assert_a_miss(latch.force_checks(STEP))


@pytest.mark.parametrize("key", ["l0_db", "exponent", "cost_to_exponent", "fading_var_db2"])
def test_a_radios_path_loss(monkeypatch, key, factor):
    path_loss = spoiled(radio.TUNNEL.path_loss, key, factor)
    monkeypatch.setattr(radio, "TUNNEL", dataclasses.replace(radio.TUNNEL, path_loss=path_loss))
    assert_a_miss(validate.run("comms"))


@pytest.mark.parametrize("key", ["spreading", "noise_db"])
@pytest.mark.parametrize("name", ["hermes", "ahoi"])
def test_a_modems_path_loss(monkeypatch, name, key, factor):
    monkeypatch.setitem(presets._PRESETS, name, spoiled(comms.modem_preset(name), key, factor))
    assert_a_miss(acoustic.preset_checks())


def test_the_absorption_of_sound(monkeypatch, factor):
    thorp = modem.thorp
    monkeypatch.setattr(modem, "thorp", lambda frequency: factor * thorp(frequency))
    assert_a_miss(acoustic.checks())


@pytest.mark.parametrize("key", ["max_spread", "max_force"])
@pytest.mark.parametrize("pad", ["FINGERTIP", "PALM"])
def test_the_skin(monkeypatch, pad, key, factor):
    monkeypatch.setattr(skin, pad, spoiled(getattr(skin, pad), key, factor))
    assert_a_miss(validate.run("tactile"))


@pytest.mark.parametrize("key", ["thickness", "modulus"])
def test_the_skins_layer(monkeypatch, key, factor):
    layer = spoiled(skin.Layer(), key, factor)
    monkeypatch.setattr(skin, "Layer", lambda: layer)
    assert_a_miss(list(layer_checks(0.01)))


@pytest.mark.parametrize("table", ["_BEAM_ATTENUATION", "_DAYLIGHT_ATTENUATION"])
def test_the_path_loss_of_light(monkeypatch, table, factor):
    monkeypatch.setattr(optics, table, times(getattr(optics, table), factor))
    assert_a_miss(camera.checks(STEP))


def test_the_default_gyros_noise(monkeypatch, factor):
    noise = factor * imu.ImuConfig().gyro_noise
    monkeypatch.setattr(imu, "ImuConfig", functools.partial(imu.ImuConfig, gyro_noise=noise))
    assert_a_miss(imu.checks(STEP))


def test_the_bluerov2s_gyro(monkeypatch, factor):
    spoil_robot(monkeypatch, "bluerov2", "sensors.imu.gyro_noise", factor)
    assert_a_miss(imu.pool_checks(STEP))


def test_the_velocity_logs_noise(monkeypatch, factor):
    noisy = functools.partial(navigation.DvlConfig, noise=factor * navigation.DvlConfig().noise)
    monkeypatch.setattr(navigation, "DvlConfig", noisy)
    assert_a_miss(navigation.checks(STEP))
