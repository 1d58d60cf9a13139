"""Colour and depth for a batch of worlds, with no OpenGL: a socket in four kinds of water.

A task of your own does the same: it adds the `Camera` to its parts, and asks it for frames.
"""

import mujoco
import numpy as np
from mujoco.batch import Batch

from fieldgym.physics import bind
from fieldgym.robots.connectors import load_connector
from fieldgym.sensors.camera import Camera, CameraConfig, Lamp

WATERS = np.array([0.0, 3.0, 6.0, 9.0])  # Jerlov's types, from 0 (I) to 9 (9C)
SEA_DEPTH = 30.0  # m. The seabed is at z = 0.

spec = mujoco.MjSpec()
spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
spec.worldbody.add_camera(name="diver", pos=(0, -1, 0.5), xyaxes=(1, 0, 0, 0, 0, 1))  # along +y
load_connector("wetmate").add_socket(spec, "socket", pos=(0, 0, 0.5))

config = CameraConfig(resolution=(64, 64), far=5.0, lamps=(Lamp(lumens=1500, beam=80),))
camera = Camera("diver", config, water="II", surface=SEA_DEPTH)
camera.attach(spec)
worlds = bind(Batch(spec.compile(), len(WATERS)), camera)
camera.set_water(WATERS)

frames = camera.frames()
for water, colour, depth in zip(WATERS, frames.colour, frames.depth, strict=True):
    mean_colour = colour.mean(axis=(0, 1)).round()
    print(f"Water {water:.0f}: mean colour {mean_colour}, nearest surface at {depth.min():.2f} m")
