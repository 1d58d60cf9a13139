"""HapticExplore-v1's scripted policy: a motion over the object, and a classifier of the feel."""

from pathlib import Path

import numpy as np

from fieldgym.agents.network import Network
from fieldgym.agents.policy import Policy
from fieldgym.agents.tactile.explore import match_classifier, probabilities_of
from fieldgym.agents.tactile.rolling import Roller
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.tactile.finishes import SPOT
from fieldgym.envs.tactile.joints import HAND_SPEEDS, MOTOR_SPEED
from fieldgym.envs.tactile.reach import PITCH, X, Y, Z
from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats

__all__ = ["SearchPolicy"]

_WEIGHTS = Path(__file__).parents[1] / "weights"
_SURE = 0.99  # the probability at which it answers before the motion is over

_LANES = np.array([0.0, 0.007, -0.007])  # m: the hand's y in each stroke
_FAR = SPOT[0] - 0.005  # m: its x where a stroke begins
_NEAR = SPOT[0] - 0.08  # m: and where it ends
_ABOVE = 0.033  # m of the palm over the mean top, while stroking
_RAISED = 0.03  # m more on the way back
_PITCH = 0.15  # rad
_BENT = np.radians([55, 0, 0, 0, 52, 16, 48, 16, 105])
# Seconds into each lane's cycle at which:
_LOWERED = 0.4  # the fingers are down
_STROKED = 1.6  # the stroke is over
_RISEN = 1.7  # the hand starts back
_CYCLE = 2.0  # it is back


class Rubber(Policy):
    """Drags four fingertips over the zone three times, so that a mark jolts the joints.

    Attributes:
        duration: s after which the strokes are done.
    """

    duration = (len(_LANES) - 1) * _CYCLE + _STROKED

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        next_time = np.minimum(seen["time"][:, 0] + self.dt, self.duration)
        lane, phase = np.divmod(next_time - self.dt / 100, _CYCLE)
        pose = np.zeros_like(seen["hand"])
        pose[:, X] = np.interp(
            phase, (_LOWERED, _STROKED, _RISEN, _CYCLE), (_FAR, _NEAR, _NEAR, _FAR)
        )
        pose[:, Y] = _LANES[lane.astype(int)]
        pose[:, Z] = self.config.top + _ABOVE + _RAISED * (phase > _STROKED)
        pose[:, PITCH] = _PITCH

        action = np.full((len(observation), self.action_size), -1.0)
        hand_speeds = (pose - seen["hand_target"]) / (HAND_SPEEDS * self.dt)
        motor_speeds = (_BENT - seen["motor_targets"]) / (MOTOR_SPEED * self.dt)
        action[:, self.action_slices["hand"]] = hand_speeds
        action[:, self.action_slices["motors"]] = motor_speeds
        return action


#: The ways to feel an object, by name. Neither answers.
MOTIONS: dict[str, type[Roller] | type[Rubber]] = {"palm": Roller, "fingers": Rubber}


class SearchPolicy(Policy):
    """Scores each object by its probability, and answers once it is sure or its motion is over.

    Args:
        engine: that of a HapticExplore-v1 environment.
        classifier: a file from `python -m fieldgym.train.haptic_classifier`, which also names the
            motion. By default it is the shipped one, or with `tactile="none"` the blind one.
    """

    def __init__(self, engine: Engine, classifier: PathLike | None = None) -> None:
        super().__init__(engine)
        kind = "blind-classifier" if self.config.tactile == "none" else "classifier"
        path = classifier or _WEIGHTS / f"HapticExplore-v1.{kind}.npz"
        network = Network.load(path)
        self._classes, self._inputs = match_classifier(network, path, engine)
        if not network.recurrent or network.about.get("motion") not in MOTIONS:
            raise InputError(f"{path} is not a classifier for HapticExplore-v1")
        self._net = network.recurrent
        self._state = self.memory(self._net.state_shape, np.float32)
        self._mover = MOTIONS[network.about["motion"]](engine)

    def act(self, observation: Floats) -> Floats:
        time = observation[:, self.observation_slices["time"]]
        logits = self._net.step(observation[:, self._inputs], self._state)
        probabilities = probabilities_of(logits[:, self._classes])
        is_sure = probabilities.max(axis=1, keepdims=True) > _SURE

        action = self._mover.act(observation)
        action[:, self.action_slices["answer"]] = 2 * probabilities - 1
        action[:, self.action_slices["commit"]] = is_sure | (
            time > self._mover.duration - self.dt / 2
        )
        return action
