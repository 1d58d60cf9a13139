"""pygame, imported without its greeting."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame as pygame
from pygame._sdl2 import controller as controller  # pygame documents it under this name
