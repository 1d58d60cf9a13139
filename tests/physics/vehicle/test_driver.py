import math

import pytest

from fieldgym import InputError
from fieldgym.physics.vehicle import Driver, Keyboard


def run(driver, seconds):
    for _ in range(round(100 * seconds)):
        driver.step()


def test_it_starts_in_neutral_and_stops_at_its_duration():
    driver = Driver(duration=1)
    driver.setThrottle(1)
    steps = 0
    while driver.step() != -1:
        steps += 1
    assert (steps, driver.getGear(), driver.getRpm()) == (100, 0, 0) and abs(
        driver.getCurrentSpeed()
    ) < 0.01


def test_cruising_in_kmh_forwards_backwards_and_to_rest():
    driver = Driver("leaf")
    for target in (60, -10, 0):
        driver.setCruisingSpeed(target)
        run(driver, 14)
        assert driver.getCurrentSpeed() == pytest.approx(target, abs=0.2)
        if target == 60:
            assert driver.getRpm() == pytest.approx(
                112.5 * 60 / 1.609344, rel=0.005
            )  # EPA's rpm per mph
    assert driver.getControlMode() == Driver.SPEED


def test_positive_steering_turns_right_and_wheel_zero_is_front_right():
    driver = Driver()
    driver.setGear(1)
    driver.setThrottle(0.2)
    driver.setSteeringAngle(0.3)
    run(driver, 3)
    assert driver.car.motion()[0, 1] < -0.5 and driver.getSteeringAngle() == pytest.approx(
        0.3, abs=0.005
    )
    assert driver.getWheelSpeed(0) < driver.getWheelSpeed(1)
    assert driver.getWheelEncoder(2) < driver.getWheelEncoder(3)
    driver.setThrottle(0)
    driver.setBrakeIntensity(0.5)
    run(driver, 2)
    assert abs(driver.getCurrentSpeed()) < 0.05


def test_bad_calls():
    driver = Driver()
    with pytest.warns(UserWarning, match="clamped"):
        driver.setThrottle(2)
    assert driver.getThrottle() == 1
    with pytest.raises(InputError, match="gears"):
        driver.setGear(2)
    with pytest.raises(InputError, match="finite"):
        driver.setSteeringAngle(math.nan)


@pytest.mark.parametrize(
    ("held", "command"),
    [
        (["W"], [0.5, 0, 1, 0]),
        (["s"], [0.5, 0, -1, 0]),
        (["a"], [0, -0.3, 0, 0]),
        ([" "], [0, 0, 0, 1]),
        (["w", "d", "shift"], [0.5, 0.3, 1, 0]),
        (["w", "s", "a", "d"], [0, 0, 0, 0]),
    ],
)
def test_the_key_table(held, command):
    assert Keyboard(steering_rate=math.inf).command(held, 0.032).tolist() == command


def test_steering_builds_up_and_centres_and_nothing_sticks():
    keys = Keyboard(steering_rate=1.0, centring_rate=2.0)
    assert [keys.command(["d", "w"], 0.1)[1] for _ in range(4)] == pytest.approx(
        [0.1, 0.2, 0.3, 0.3]
    )
    assert keys.command(["space"], 0.1) == pytest.approx([0, 0.1, 1, 1])
    assert keys.command([], 0.1) == pytest.approx([0, 0, 1, 0])


def test_it_reports_the_car_and_its_controls_in_webots_units():
    driver = Driver("leaf")
    assert driver.getWheelbase() == pytest.approx(2.7)  # m, Nissan's figure
    assert (driver.getType(), driver.getEngineType()) == (Driver.TRACTION, Driver.ELECTRIC_ENGINE)
    driver.setCruisingSpeed(30)
    assert driver.getTargetCruisingSpeed() == 30
    driver.setBrakeIntensity(0.25)
    assert driver.getBrakeIntensity() == 0.25
