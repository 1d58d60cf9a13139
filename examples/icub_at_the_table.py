"""The iCub taps a can with each hand, and both print their skinContactList.

Add --view for a window.
"""

import sys
import time

import mujoco
import numpy as np

from fieldgym.envs.tactile.ycb import ycb_object
from fieldgym.physics import bind
from fieldgym.physics.skin import ICUB_READOUT, ContactStream, to_bottle
from fieldgym.robots.icub import ARM_JOINTS, MOTORS, hand_skin, table_scene

ARM_ANGLES = np.radians([-1, 54, 39, 66, 33, -23, -20])
OPEN = np.radians([45, 0, 0, 0, 0, 0, 0, 0, 0])
BENT = np.radians([45, 0, 0, 0, 55, 20, 55, 20, 70])
PREFIXES = ("l_", "r_")

spec = table_scene()
skins = [hand_skin(side, readout=ICUB_READOUT) for side in ("left", "right")]
for skin in skins:
    skin.attach(spec)
ycb_object("010_potted_meat_can").add_to(spec, pos=(0.17, 0.24, 0))
ycb_object("005_tomato_soup_can").add_to(spec, pos=(0.025, -0.025, 0))
model = spec.compile()
data = mujoco.MjData(model)

# Start both arms at rest over the cans. An arm's servo filters its target, and keeps that in `act`.
for prefix in PREFIXES:
    for name, angle in zip(ARM_JOINTS, ARM_ANGLES, strict=True):
        servo = model.actuator(prefix + name)
        data.joint(prefix + name).qpos = angle
        data.ctrl[servo.id] = angle
        data.act[servo.actadr] = angle

worlds = bind(data, *skins)
streams = [ContactStream(skin) for skin in skins]


def tap() -> None:
    """Bend or open the fingers for a tenth of a second, and print what each hand feels."""
    targets = OPEN + (BENT - OPEN) * np.sin(data.time) ** 2
    for prefix in PREFIXES:
        for name, target in zip(MOTORS, targets, strict=True):
            data.actuator(prefix + name).ctrl = target
    worlds.step(10)
    for stream in streams:
        print(stream.name, to_bottle(stream.read()), flush=True)


if "--view" in sys.argv:
    from mujoco import viewer

    with viewer.launch_passive(model, data) as window:
        while window.is_running():
            tap()
            window.sync()
            time.sleep(0.1)
else:
    while data.time < 3:
        tap()
