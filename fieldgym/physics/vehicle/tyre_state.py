"""The columns of a tyre's state in one world. Snapshots hold them in this order."""

# Inputs.
TORQUE = 0  # N m
BRAKE = 1  # N m

# The surface: B, C, D and E of the Magic Formula.
STIFFNESS = 2
SHAPE = 3
GRIP = 4
CURVATURE = 5

# Readings.
LOAD = 6  # N
FORCE_X = 7  # N, the way that the wheel rolls
FORCE_Y = 8  # N, to its left
SLIP = 9
SLIP_ANGLE = 10  # rad
SPEED = 11  # m/s of the hub along x

# Joules since the reset.
BRAKE_WORK = 12
ROLLING_WORK = 13
SLIP_WORK = 14

# The law's memory.
STRETCH_X = 15  # of the tread, as a slip
STRETCH_Y = 16
EXPECTED_SPIN = 17  # rad/s after this step, if no other torque acts
HAS_EXPECTATION = 18  # 0 before the first step, then 1

COLUMNS = 19

SURFACE = slice(STIFFNESS, CURVATURE + 1)
READINGS = slice(LOAD, SPEED + 1)
MEMORY = slice(STRETCH_X, COLUMNS)
