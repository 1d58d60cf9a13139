"""Colour, depth and segmentation by ray casting, through water or air, with no OpenGL."""

from fieldgym.sensors.camera.config import CameraConfig, Lamp
from fieldgym.sensors.camera.part import Camera, Frames

__all__ = ["Camera", "CameraConfig", "Frames", "Lamp"]
