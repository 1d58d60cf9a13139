"""Sensors on a user's own model: the manual's example, and mistakes."""

import re
from pathlib import Path

import mujoco
import pytest

from fieldgym import InputError
from fieldgym.sensors.compass import Compass
from fieldgym.sensors.depth import DepthGauge
from fieldgym.sensors.dvl import Dvl
from fieldgym.sensors.imu import Imu
from fieldgym.sensors.navigation import Navigation

PAGE = Path(__file__).parents[2] / "docs/parts/navigation.md"
ALIGNED = """<mujoco><worldbody>
  <body name="auv"><freejoint align="true"/><geom size="0.1" pos="0.2 0 0"/></body>
</worldbody></mujoco>"""


def test_the_manuals_code_finds_its_depth_and_altitude():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    navigation = names["navigation"]
    assert navigation.pose[0, :3] == pytest.approx((0, 0, -8), abs=0.3)
    assert navigation.dvl.altitude[0] == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("sensor", [Imu, DepthGauge, Dvl, Compass, Navigation])
def test_a_wrong_body_or_a_frame_that_would_move_is_refused(sensor):
    spec = mujoco.MjSpec.from_string(ALIGNED)
    with pytest.raises(InputError, match="unknown body 'uav'.*auv"):
        sensor("uav").attach(spec)
    with pytest.raises(InputError, match="aligned free joint"):
        sensor("auv").attach(spec)
