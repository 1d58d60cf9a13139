"""An error-state Kalman filter for strapdown navigation, as helpers for kernels.

An estimate is one row: a pose and a twist, laid out as a free joint's, the two biases of the IMU,
and the last acceleration. Its 15 errors are what must be added to it to reach the truth, with that
of the attitude as a small turn about the world's axes.
"""

from fieldgym.physics.marine.floating import ATTITUDE
from fieldgym.sensors.imu import ACCELEROMETER, GYRO, ImuConfig
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

#: Where each vector starts in an estimate, after the pose.
VELOCITY, SPIN, GYRO_BIAS, FORCE_BIAS, ACCELERATION, ESTIMATE_SIZE = 7, 10, 13, 16, 19, 22
#: Where each vector starts among the errors.
POSITION_ERROR, VELOCITY_ERROR, TURN_ERROR, GYRO_ERROR, FORCE_ERROR, ERRORS = 0, 3, 6, 9, 12, 15
#: The rows of the scratch array of a correction: how the measurement depends on each error, the
#: covariance times that, and the errors found so far.
SENSITIVITY, _SPREAD, FOUND, SCRATCH_ROWS = range(4)

# Added to every variance, in its own unit, so that perfect sensors leave the filter well posed.
_LEAST_VARIANCE = 1e-12


@k.helper
def _increase(row: Floats, start: int, change: k.Vec) -> None:
    k.put(row, start, k.add(k.vec(row, start), change))


@k.helper
def _turn(estimate: Floats, attitude: k.Quat) -> None:
    length = (attitude[0] ** 2 + k.dot(k.vec(attitude, 1), k.vec(attitude, 1))) ** 0.5
    for entry in range(4):
        estimate[ATTITUDE + entry] = attitude[entry] / length


@k.helper
def _carry(errors: Floats, attitude: k.Quat, force: k.Vec, interval: float) -> None:
    """Let errors grow over an interval. `force` is the specific force in the world's axes."""
    from_tilt = k.cross(k.vec(errors, TURN_ERROR), force)
    acceleration = k.sub(from_tilt, k.rotate(attitude, k.vec(errors, FORCE_ERROR)))
    spin = k.rotate(attitude, k.vec(errors, GYRO_ERROR))
    _increase(errors, POSITION_ERROR, k.scale(k.vec(errors, VELOCITY_ERROR), interval))
    _increase(errors, VELOCITY_ERROR, k.scale(acceleration, interval))
    _increase(errors, TURN_ERROR, k.scale(spin, -interval))


@k.helper
def add_variance(covariance: Floats, start: int, variance: float) -> None:
    """Add to the variances of the three errors from `start` on."""
    for error in range(start, start + 3):
        covariance[error, error] += variance + _LEAST_VARIANCE


@k.helper
def add_cause(covariance: Floats, errors: Floats) -> None:
    """Add an unknown cause, one standard deviation of which gives these errors."""
    for row in range(ERRORS):
        for column in range(ERRORS):
            covariance[row, column] += errors[row] * errors[column]


@k.helper
def predict(
    estimate: Floats,
    covariance: Floats,
    imu: ImuConfig,
    reading: Floats,
    gravity: k.Vec,
    interval: float,
) -> None:
    """Carry the estimate over the `interval` s of which `reading` is the IMU's mean."""
    spin = k.sub(k.vec(reading, GYRO), k.vec(estimate, GYRO_BIAS))
    half_turn = k.from_rotvec(k.scale(spin, interval / 2))
    half_way = k.multiply(k.quat(estimate, ATTITUDE), half_turn)
    force = k.rotate(half_way, k.sub(k.vec(reading, ACCELEROMETER), k.vec(estimate, FORCE_BIAS)))
    acceleration = k.add(force, gravity)
    mean_velocity = k.add(k.vec(estimate, VELOCITY), k.scale(acceleration, interval / 2))
    _increase(estimate, 0, k.scale(mean_velocity, interval))
    _increase(estimate, VELOCITY, k.scale(acceleration, interval))
    _turn(estimate, k.multiply(half_way, half_turn))
    k.put(estimate, SPIN, spin)
    k.put(estimate, ACCELERATION, acceleration)

    # F P F', by rows and then by columns: F is too sparse for a matrix product to pay.
    for row in range(ERRORS):
        _carry(covariance[row], half_way, force, interval)
    for column in range(ERRORS):
        _carry(covariance[:, column], half_way, force, interval)
    rounding = interval / 12  # a step's variance is a twelfth of its square
    force_noise = imu.accelerometer_noise**2 + imu.accelerometer_resolution**2 * rounding
    gyro_noise = imu.gyro_noise**2 + imu.gyro_resolution**2 * rounding
    add_variance(covariance, VELOCITY_ERROR, force_noise * interval)
    add_variance(covariance, TURN_ERROR, gyro_noise * interval)
    add_variance(covariance, GYRO_ERROR, imu.gyro_walk**2 * interval)
    add_variance(covariance, FORCE_ERROR, imu.accelerometer_walk**2 * interval)


@k.helper
def observe(covariance: Floats, scratch: Floats, surprise: float, variance: float) -> None:
    """Take one measurement into the errors found, and clear its sensitivity for the next.

    Args:
        covariance: (15, 15).
        scratch: (3, 15), with the measurement's `SENSITIVITY` row written.
        surprise: The measurement, less what the estimate expects.
        variance: Of the measurement.
    """
    total = variance + _LEAST_VARIANCE
    scratch[_SPREAD] = 0.0
    for error in range(ERRORS):
        sensitivity = scratch[SENSITIVITY, error]
        if sensitivity != 0:
            surprise -= sensitivity * scratch[FOUND, error]
            for other in range(ERRORS):
                scratch[_SPREAD, other] += sensitivity * covariance[error, other]
    for error in range(ERRORS):
        total += scratch[SENSITIVITY, error] * scratch[_SPREAD, error]
        scratch[SENSITIVITY, error] = 0.0
    for row in range(ERRORS):
        gain = scratch[_SPREAD, row] / total
        scratch[FOUND, row] += gain * surprise
        for column in range(ERRORS):
            covariance[row, column] -= gain * scratch[_SPREAD, column]


@k.helper
def correct(estimate: Floats, scratch: Floats) -> None:
    """Add the errors found to the estimate, and clear them."""
    found = scratch[FOUND]
    _increase(estimate, 0, k.vec(found, POSITION_ERROR))
    _increase(estimate, VELOCITY, k.vec(found, VELOCITY_ERROR))
    _increase(estimate, GYRO_BIAS, k.vec(found, GYRO_ERROR))
    _increase(estimate, FORCE_BIAS, k.vec(found, FORCE_ERROR))
    turn = k.from_rotvec(k.vec(found, TURN_ERROR))
    _turn(estimate, k.multiply(turn, k.quat(estimate, ATTITUDE)))
    found[:] = 0.0
