"""Draws the README's moving picture: `python docs/readme_picture.py`.

It is PlugInsert-v1's own view with the two cameras swapped, so that the vehicle is in sight.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path

import fieldgym
from fieldgym import agents
from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.view import Box
from fieldgym.envs.subsea.view.insert import VEHICLE, InsertView
from fieldgym.evaluation.encoding import write_video
from fieldgym.evaluation.video import Recording
from fieldgym.viewing.scene import Orbit, Scene

ID = "fieldgym/PlugInsert-v1"
PICTURE = Path(__file__).parent / "images" / "bluerov2-mates.gif"
SEED = 0
FPS = 10


class VehicleFirst(InsertView):
    _still: Orbit | None = None

    def camera(self, world: int, scene: Scene) -> Orbit:
        """It stays where it begins, so that the vehicle is seen to move."""
        if self._still is None:
            whole = super().inset_source(VEHICLE, world, scene)
            lookat = 0.7 * whole.lookat + 0.3 * self.socket(world).position
            self._still = Orbit(lookat, 0.8 * whole.distance, whole.azimuth, whole.elevation)
        return self._still

    def insets(self) -> Mapping[str, Box]:
        return {"close-up": (644, 16, 300, 200)}

    def inset_source(self, label: str, world: int, scene: Scene) -> Orbit:
        return super().camera(world, scene)


if __name__ == "__main__":
    fieldgym.register_view(ID, VehicleFirst)
    env = Environment(ID, robot="bluerov2", connector="light", render_size=(768, 432))
    recording = Recording(env, agents.load("pretrained", env), SEED, FPS)
    with contextlib.closing(env.screen):
        write_video(PICTURE, recording.frames(), FPS)
    print(f"Wrote {PICTURE}: {recording.outcome} after {recording.seconds:.1f} s")
