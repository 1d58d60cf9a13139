"""A camera's settings. They shape its arrays, so all are fixed."""

import dataclasses

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError

_MOST_PIXELS_A_SIDE = 2048
_MOST_LAMPS = 16


@dataclasses.dataclass(frozen=True)
class Lamp(Config):
    """A lamp whose light fills a cone. The defaults are assumed, for a small diving lamp."""

    lumens: float = setting(1500.0, "lm", least=0, fixed=True)
    beam: float = setting(
        90.0, "degrees, the cone's full angle at half brightness", least=1, most=180, fixed=True
    )
    colour: tuple[float, float, float] = setting(
        (1.0, 1.0, 1.0), "factors on red, green and blue", least=0, fixed=True
    )
    position: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.1), "m from the lens: ahead, to the left and up in the picture", fixed=True
    )
    direction: tuple[float, float, float] = setting(
        (1.0, 0.0, 0.0), "in which it shines, on the same axes", fixed=True
    )
    light: str = setting(
        "", "a light of the model, whose place and direction it takes instead", fixed=True
    )

    def check(self) -> None:
        if not any(self.direction):
            raise InputError("a lamp's direction must not be zero")


@dataclasses.dataclass(frozen=True)
class CameraConfig(Config):
    """What a camera is, besides the pose and the field of view that it has in the model."""

    resolution: tuple[int, int] = setting(
        (64, 64), "pixels: width and height", least=1, most=_MOST_PIXELS_A_SIDE, fixed=True
    )
    near: float = setting(0.01, "m of depth before which nothing is seen", above=0, fixed=True)
    far: float = setting(50.0, "m of depth from which on nothing is seen", above=0, fixed=True)
    supersampling: int = setting(
        1, "rays along each side of a colour pixel, to smooth edges", least=1, most=4, fixed=True
    )
    exposure: float = setting(
        0.0, "lx in which white fills the scale; 0 sets it for each frame", least=0, fixed=True
    )
    noise: float = setting(
        2.0, "levels of 255, standard deviation in good light; assumed", least=0, fixed=True
    )
    depth_noise: float = setting(
        0.0, "m, standard deviation at 1 m. It grows as depth squared", least=0, fixed=True
    )
    lamps: tuple[Lamp, ...] = setting((), "its lamps", fixed=True)

    def check(self) -> None:
        if self.near >= self.far:
            raise InputError(f"near ({self.near:g} m) must be less than far ({self.far:g} m)")
        if max(self.resolution) * self.supersampling > _MOST_PIXELS_A_SIDE:
            raise InputError(
                f"resolution times supersampling must be at most {_MOST_PIXELS_A_SIDE} a side"
            )
        if len(self.lamps) > _MOST_LAMPS:
            raise InputError(f"a camera has at most {_MOST_LAMPS} lamps, got {len(self.lamps)}")
