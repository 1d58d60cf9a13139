import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.marine.thrust_curve import ThrustCurve
from fieldgym.physics.marine.thrusters import CurvedThrusters, ThrusterLayout

POINTS = [(1100, -40), (1300, -14), (1472, -0.4), (1528, 0.6), (1700, 18), (1900, 50)]
CURVE = ThrustCurve(POINTS, deadband=(1472, 1528))


def test_thrust_follows_the_table_and_is_zero_in_the_deadband():
    widths = [1000, 1200, 1471.999, 1472.1, 1500, 1527.9, 1528.001, 1800, 2000]
    expected = [-40, -27, -0.4, 0, 0, 0, 0.6, 34, 50]
    np.testing.assert_allclose(CURVE.thrust(CURVE.from_pulse_width(widths)), expected, atol=1e-3)
    assert CURVE.pulse_width([-1, 0, 0.5]).tolist() == [1100, 1500, 1700]
    assert np.isnan(CURVE.pulse_width(np.nan))


@given(st.floats(-80, 80))
def test_a_command_gives_the_nearest_thrust_that_there_is(wanted):
    attainable = np.concatenate([[0], np.clip([wanted], -40, -0.4), np.clip([wanted], 0.6, 50)])
    nearest = attainable[np.abs(attainable - wanted).argmin()]
    assert CURVE.thrust(CURVE.command(wanted)) == pytest.approx(nearest, abs=1e-3)


@pytest.mark.parametrize(
    ("wanted", "given"), [(-99, -40), (-0.25, -0.4), (0.25, 0), (0.35, 0.6), (7, 7), (99, 50)]
)
def test_thrusters_give_what_their_curve_allows(wanted, given):
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><body name="b"><freejoint/><geom size="1"/></body></worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    thrusters = CurvedThrusters("b", ThrusterLayout([(0, 0, 0)], [(1, 0, 0)], lag=1e-6), CURVE)
    worlds = bind(data, thrusters)
    thrusters.wrench[0, 0] = wanted
    worlds.update()
    assert data.xfrc_applied[1, 0] == pytest.approx(given)


@pytest.mark.parametrize(
    ("points", "complaint"),
    [
        ([(1500, 0)], "two or more"),
        ([(1900, 5), (1100, -5)], "must rise"),
        ([(-1, -5), (1, 5)], "pulse widths in µs"),
        ([(1100, 1), (1900, 5)], "negative below the deadband"),
        ([(1100, -5), (1900, 0)], "no forward thrust"),
    ],
)
def test_a_curve_that_cannot_be_is_refused(points, complaint):
    with pytest.raises(InputError, match=complaint):
        ThrustCurve(points)
