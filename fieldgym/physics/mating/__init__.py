"""Plugs that latch into sockets, after DAVE's mating plugin."""

from fieldgym.physics.mating.connectors import add_plug, add_socket
from fieldgym.physics.mating.latch import Mating, State
from fieldgym.physics.mating.sdf import read_sdf
from fieldgym.physics.mating.settings import PRESETS, Bore, BoreSocket, LatchConfig, Plug, Socket

__all__ = [
    "PRESETS",
    "Bore",
    "BoreSocket",
    "LatchConfig",
    "Mating",
    "Plug",
    "Socket",
    "State",
    "add_plug",
    "add_socket",
    "read_sdf",
]
