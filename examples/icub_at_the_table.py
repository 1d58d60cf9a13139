"""The iCub taps a can with each hand, and both print their skinContactList. Add --view for a window."""

import contextlib
import sys
import time

import mujoco
import numpy as np

from fieldgym.envs.tactile.ycb import ycb_object
from fieldgym.physics import bind
from fieldgym.physics.skin import ICUB_READOUT, ContactStream, to_bottle
from fieldgym.robots.icub import hand_skin, table_scene

ARM = np.radians([-1, 54, 39, 66, 33, -23, -20])
OPEN, BENT = np.radians([[45, 0, 0, 0, 0, 0, 0, 0, 0], [45, 0, 0, 0, 55, 20, 55, 20, 70]])

spec = table_scene()
skins = [hand_skin(side, readout=ICUB_READOUT) for side in ("left", "right")]
for skin in skins:
    skin.attach(spec)
for name, place in (
    ("010_potted_meat_can", (0.17, 0.24, 0)),
    ("005_tomato_soup_can", (0.025, -0.025, 0)),
):
    ycb_object(name).add_to(spec, pos=place)
model = spec.compile()
data = mujoco.MjData(model)
ctrl = data.ctrl.reshape(2, 16)  # each arm's seven joints, then its hand's nine motors
data.qpos[:7] = data.qpos[26:33] = data.act[:7] = data.act[7:] = ctrl[:, :7] = ARM
worlds = bind(data, *skins)
streams = [ContactStream(skin) for skin in skins]

with contextlib.ExitStack() as stack:
    window = None
    if "--view" in sys.argv:
        from mujoco import viewer

        window = stack.enter_context(viewer.launch_passive(model, data))
    while window.is_running() if window else data.time < 3:
        ctrl[:, 7:] = OPEN + (BENT - OPEN) * np.sin(data.time) ** 2
        worlds.step(10)
        for stream in streams:
            print(stream.name, to_bottle(stream.read()), flush=True)
        if window:
            window.sync()
            time.sleep(0.1)
