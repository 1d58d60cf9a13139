"""The columns of the arrays that several parts of the tunnel search share.

Lengths are in tiles, from the centre of the staging area, unless a unit is given.
"""

#: Every row that has a place begins with it.
X, Y = range(2)

# A rover's true motion. Its estimated pose has the first three of these columns.
HEADING = 2  # rad, anticlockwise from +x
SPEED = 3  # m/s, forwards
TURN_RATE = 4  # rad/s, to the left
UPRIGHT = 5  # the cosine of the tilt
POSE_SIZE = 3
MOTION_SIZE = 6

# What a robot chooses to do with its radio in a step.
SHARING, REPORTING, DROPPING = range(3)
CHOICES = 3
