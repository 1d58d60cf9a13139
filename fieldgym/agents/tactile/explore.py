"""HapticExplore's scripted policy: three strokes over the object, and a small classifier of what was felt."""

from pathlib import Path

import numpy as np

from fieldgym.agents.network import Network
from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.tactile.base import HAND_SPEEDS, MOTOR_SPEED
from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike

__all__ = ["HapticExplorePolicy"]

CLASSIFIER = Path(__file__).parent / "weights" / "HapticExplore-v0.classifier.npz"

_LANES = np.array([-0.052, 0.0, 0.052])  # m: the hand's y in each stroke
_FAR, _NEAR = 0.04, -0.125  # m: its x where a stroke begins and ends
_ABOVE, _RAISED = (
    0.027,
    0.03,
)  # m of the palm over the mean top while stroking, and more on the way back
_PITCH = 0.15
_OPEN = np.radians([45, 0, 0, 0, 10, 10, 10, 10, 20])
_BENT = np.radians([45, 0, 0, 0, 52, 16, 48, 16, 85])
# Seconds into each cycle: the fingers come down until the first, and stroke until the second.
_LOWERED, _STROKED, _CYCLE = 0.45, 1.95, 2.9
_SNAGGED = 8.0  # N on a pad, at which the hand stops pulling and lifts clear
#: s at which the strokes are done.
DURATION = 2 * _CYCLE + _STROKED + 0.05


class Stroker(Policy):
    """Drags the bent fingers over the object from far to near, lane by lane. It never answers."""

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        cycle, phase = np.divmod(
            np.minimum(seen["time"][:, 0] + self.dt, 2 * _CYCLE + _STROKED) - 1e-4, _CYCLE
        )
        snagged = seen["pads"].max(axis=1) > _SNAGGED
        clear = (phase > _STROKED) | snagged
        pose = np.zeros((len(phase), 6))
        pose[:, 0] = np.interp(
            phase, (_LOWERED, _STROKED, _STROKED + 0.25, _CYCLE), (_FAR, _NEAR, _NEAR, _FAR)
        )
        pose[snagged, 0] = seen["hand"][snagged, 0]
        pose[:, 1] = _LANES[cycle.astype(int) + (phase > _STROKED + 0.3)]
        pose[:, 2], pose[:, 4] = self.config.top + _ABOVE + _RAISED * clear, _PITCH
        motors = np.where(clear[:, None], _OPEN, _BENT)
        action = np.zeros((len(phase), self.action_size))
        action[:, self.action_slices["hand"]] = (pose - seen["hand_target"]) / (
            HAND_SPEEDS * self.dt
        )
        action[:, self.action_slices["motors"]] = (motors - seen["motor_targets"]) / (
            MOTOR_SPEED * self.dt
        )
        return action


class HapticExplorePolicy(Stroker):
    """Strokes, scores each object by its probability all along, and commits after the last stroke."""

    def __init__(self, engine: Engine, classifier: PathLike = CLASSIFIER) -> None:
        super().__init__(engine)
        self._network = Network.load(classifier)
        about = self._network.about
        if "objects" not in about:
            raise InputError(f"{classifier} is a policy, not a classifier")
        unknown = [name for name in self.config.objects if name not in about["objects"]]
        if unknown:
            raise InputError(
                f"the classifier does not know {', '.join(unknown)}. "
                "Train one for your objects: python -m fieldgym.train.haptic_classifier --help"
            )
        self._classes = [about["objects"].index(name) for name in self.config.objects]
        self._inputs = columns(self.observation_slices, [name for name, _ in about["observations"]])

    def act(self, observation: np.ndarray) -> np.ndarray:
        action = super().act(observation)
        logits = self._network(observation[:, self._inputs])[:, self._classes]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        action[:, self.action_slices["answer"]] = 2 * odds / odds.sum(axis=1, keepdims=True) - 1
        done = observation[:, self.observation_slices["time"]] > DURATION - 1e-4
        action[:, self.action_slices["commit"]] = np.where(done, 1.0, 0.0)
        return action


def columns(slices: dict[str, slice], channels: list[str]) -> np.ndarray:
    """The indices of some channels of the observation."""
    return np.concatenate([np.arange(slices[name].start, slices[name].stop) for name in channels])
