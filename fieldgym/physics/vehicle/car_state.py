"""The columns of a car's state in one world. Snapshots hold them in this order."""

# The command.
THROTTLE = 0  # from 0 to 1
STEERING = 1  # rad, positive to the right
GEAR = 2  # 1, 0 or -1
BRAKE = 3  # from 0 to 1
COMMAND_SIZE = 4

# The surroundings, in the world frame.
WIND = 4  # m/s along x, y and z
GRADE_X = 7  # rise over run
GRADE_Y = 8

# Readings.
RACK_ANGLE = 9  # rad, positive to the right
CHARGE = 10  # from 0 to 1
MOTOR_SPEED = 11  # rad/s
MOTOR_TORQUE = 12  # N m
POWER = 13  # W out of the battery's store

# Joules since the reset.
BATTERY = 14
REGENERATED = 15
AUXILIARIES = 16
BATTERY_LOSS = 17
MOTOR_LOSS = 18
GEAR_LOSS = 19
DRAG = 20
CLIMB = 21

COLUMNS = 22
