"""A Webots vehicle controller, ported by changing its import and telling `Driver` which car."""

import math

from fieldgym.physics.vehicle import Driver  # was: from vehicle import Driver

driver = Driver("model3", duration=20)
driver.setCruisingSpeed(50)
while driver.step() != -1:
    driver.setSteeringAngle(0.05 * math.sin(driver.getTime()))
print(f"{driver.getCurrentSpeed():.1f} km/h at {driver.getRpm():.0f} rpm")
