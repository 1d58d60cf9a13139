"""The columns of the arrays that `latch.py` lays out and `machine.py` works on.

Snapshots hold the per-world arrays, so their columns keep their order.
"""

# A socket's states.
FREE = 0
JOINED = 1
FIXED = 2

# `settings` (worlds, sockets, 14): a `LatchConfig`, and the x within which a plug may lock.
SETTINGS = (
    "roll_tolerance",
    "pitch_tolerance",
    "yaw_tolerance",
    "cone",
    "range",
    "dwell",
    "mating_force",
    "unmating_force",
    "hold_off",
    "lock_hold_off",
    "start_hold_off",
    "draw_time",
    "release_margin",
    "lock_depth",
)
ROLL_TOLERANCE = SETTINGS.index("roll_tolerance")
PITCH_TOLERANCE = SETTINGS.index("pitch_tolerance")
YAW_TOLERANCE = SETTINGS.index("yaw_tolerance")
CONE = SETTINGS.index("cone")
RANGE = SETTINGS.index("range")
DWELL = SETTINGS.index("dwell")
MATING_FORCE = SETTINGS.index("mating_force")
UNMATING_FORCE = SETTINGS.index("unmating_force")
HOLD_OFF = SETTINGS.index("hold_off")
LOCK_HOLD_OFF = SETTINGS.index("lock_hold_off")
DRAW_TIME = SETTINGS.index("draw_time")
RELEASE_MARGIN = SETTINGS.index("release_margin")
LOCK_DEPTH = SETTINGS.index("lock_depth")

# `links` (worlds, sockets, 4): a socket's whole numbers.
STATE = 0
HELD_PAIR = 1  # the row of `pairs` for the plug in the socket, or -1
HELD_PLUG = 2  # that plug's index, or -1
CURSOR = 3  # where the next force goes in the window
LINK_SIZE = 4
NO_LINK = (FREE, -1, -1, 0)

# `numbers` (worlds, sockets, 13): a socket's real numbers.
WAIT = 0  # s of hold-off that are left
DRAWN = 1  # s for which the plug has been drawn on to the axis
MEAN = 2  # N, the mean axial force over the window
PEAK = 3  # N, the highest such mean
FORCE = 4  # (3,) N on the plug, in its frame
CAUGHT_OFFSET = 7  # (3,) m off the axis at capture
CAUGHT_TURN = 10  # (3,) rad, the plug's rotation vector at capture
NUMBER_SIZE = 13

# `pairs` (pairs, 5): a socket with a plug that fits it.
SOCKET = 0
PLUG = 1
WELD = 2  # the equality between the socket's carriage and the plug
SENSORS = 3  # where the pair's sensors start in `sensordata`
PULLS = 4  # where the grippers' forces on the plug start, 3 numbers each

# `sockets` (sockets, 6).
SLIDE_QPOS = 0  # of the carriage's slide along x, which those along y and z follow
SLIDE_DOF = 1
LOCK = 2  # the equality that stops the slide
WINDOW = 3  # physics steps over which the force is averaged
HAS_BORE = 4
SLIDES = 5  # how many the carriage has

# `bores` (sockets, 6): a `Bore`, where the socket has one.
BORE_ENTRY = 0  # m, the x from which the plug is inside
BORE_OFFSET = 1
BORE_TILT = 2
BORE_ROLL = 3
BORE_PERIOD = 4  # rad between the turns that fit
BORE_HOLD = 5  # m, the x at which a locked plug is held
BORE_SIZE = 6

# A pair's sensors, from the first one's address.
POSITION = 0  # (3,) of the plug in the socket's frame
QUATERNION = 3  # (4,) likewise
VELOCITY = 7  # (3,) likewise
ATTITUDE = 10  # (4,) of the plug in the world
PLATE_FORCE = 14  # (3,) on the plug, in the world's axes
PLATE_GAP = 17  # m, negative while the plug presses into the plate

# MuJoCo's `eq_data` of a weld has the second body's pose in the first one's frame here.
WELD_POSE = 3
