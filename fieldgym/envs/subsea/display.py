"""What subsea pictures show beyond the model: drifting particles, the latch's state and its force."""

from collections.abc import Mapping

import numpy as np

from fieldgym.physics.mating import Mating, State
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, GREY, Overlay
from fieldgym.viewing.render import Scene

WRIST_BOX = (704, 380, 240, 144)

_SNOW_CORNER, _SNOW_SIZE = np.array([-1.0, -2.0, 0.3]), np.array([5.5, 6.0, 3.7])
_SNOW = np.random.default_rng(0).random((260, 3)) * _SNOW_SIZE
_SINKING = np.array([0, 0, -0.02])  # m/s


def add_marine_snow(scene: Scene, current: np.ndarray, seconds: float) -> None:
    """Specks that drift with the current, and so show it."""
    for position in (
        _SNOW_CORNER + (_SNOW + (current + _SINKING) * (seconds + scene.time_offset)) % _SNOW_SIZE
    ):
        scene.shape("box", 0.0022, position, (0.75, 0.88, 0.9, 0.55), emission=0.7)


def draw_latch(
    overlay: Overlay,
    mating: Mating,
    world: int,
    socket: int,
    history: Mapping[str, np.ndarray],
    current: float,
) -> None:
    overlay.panel((16, 16, 266, 84))
    for state, color in zip(State, (BLUE, AMBER, GREEN), strict=True):
        overlay.badge(
            (26 + 84 * state, 26, 78, 26),
            state.name,
            color,
            lit=mating.state[world, socket] == state,
        )
    overlay.text((26, 66), "dwell", 12, GREY)
    overlay.gauge((68, 62, 204, 9), mating.capture_progress()[world, socket], AMBER)
    overlay.text((26, 86), f"{history['time'][-1]:.1f} s", 13)
    overlay.text((272, 86), f"current {current:.2f} m/s", 13, anchor="rm")

    levels = {"locks": mating.setting("mating_force")[world, socket]}
    if mating.grippers:
        levels["lets go"] = mating.setting("unmating_force")[world, socket]
    series = {"contact": history["contact force, N"], "latch": history["applied force, N"]}
    overlay.plot(
        (434, 410, 260, 114),
        "Force on the plug, N",
        history["time"],
        series,
        (0, 150),
        levels=levels,
    )


def draw_goal(overlay: Overlay, goal: str, stage: str) -> None:
    overlay.panel((16, 106, 266, 30))
    overlay.text((26, 121), goal, 13)
    overlay.text((272, 121), stage, 13, AMBER, "rm", bold=True)
