"""A Stable-Baselines3 model with its normalisation: making, saving and exporting it."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize

from fieldgym.agents.history import Recall
from fieldgym.agents.network import FILE_NAME, Network
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError
from fieldgym.io.folders import check_shape
from fieldgym.sim.arrays import Floats
from fieldgym.train.curve import ROW_SHAPE, Row
from fieldgym.train.inputs import NUMBERS, Inputs
from fieldgym.train.models import make_ppo, make_sac
from fieldgym.train.recipe import Recipe
from fieldgym.train.vec_env import TaskVecEnv

FORMAT = 1

_MODEL = "model.zip"
_TRAINER = "trainer.npz"
_ENTROPY_WEIGHT = "log_entropy_weight"
_LEAST_VARIANCE = 1e-6
_FROZEN_COUNT = 1e18  # of samples, beside which no further ones move a running mean
_LARGEST_LOG_STD = 40.0  # beyond it, the variance leaves the range of single precision


class Progress(NamedTuple):
    """How far a run has come, beside its learner's own numbers.

    Attributes:
        curve: the learning curve.
        curriculum_steps: the agent steps that have counted towards its curriculum.
    """

    curve: list[Row]
    curriculum_steps: int = 0


class Learner:
    """PPO or SAC on normalised observations.

    Args:
        env: the batch to learn in.
        recipe: the algorithm and its settings.
        seed: that of the first weights, below 2**32.
        about: what its policy files say of the task and the training.
    """

    def __init__(self, env: TaskVecEnv, recipe: Recipe, seed: int, about: dict[str, Any]) -> None:
        self.recipe = recipe
        self.about = about
        slices = env.engine.observations.slices
        self.recall = Recall.of(recipe.history, recipe.history_channels or list(slices), slices)
        self._is_ppo = recipe.algorithm == "ppo"
        inputs = Inputs(env, self.recall)
        self.env = VecNormalize(inputs, gamma=recipe.gamma, norm_reward=self._is_ppo)
        make_model = make_ppo if self._is_ppo else make_sac
        self.model: Any = make_model(self.env, recipe, seed)

    @property
    def steps(self) -> int:
        """Agent steps so far, with those before a resumption."""
        return self.model.num_timesteps

    def actor(self) -> torch.nn.Sequential:
        """The model's own layers, from normalised inputs to the action without noise."""
        policy = self.model.policy
        if self._is_ppo:
            return torch.nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        return torch.nn.Sequential(*policy.actor.latent_pi, policy.actor.mu, torch.nn.Tanh())

    def normalised(self, numbers: Floats) -> Floats:
        """(rows, size), observations with their history as the actor takes them."""
        statistics = self._running_statistics()[NUMBERS]
        scaled = (numbers - statistics.mean) / np.sqrt(statistics.var + self.env.epsilon)
        return np.clip(scaled, -self.env.clip_obs, self.env.clip_obs).astype(np.float32)

    def fix_normalisation(self, observations: Floats) -> None:
        """Normalise by (samples, size) for good: running statistics would make a clone drift."""
        statistics = self._running_statistics()[NUMBERS]
        if not self.recipe.start_from:  # or else its weights rely on the statistics that it has
            statistics.mean = observations.mean(axis=0, dtype=float)
            statistics.var = np.maximum(observations.var(axis=0, dtype=float), _LEAST_VARIANCE)
        statistics.count = _FROZEN_COUNT

    def network(self) -> Network:
        """A copy of the actor that needs no PyTorch."""
        layers = [layer for layer in self.actor() if isinstance(layer, torch.nn.Linear)]
        hidden_activation = self.recipe.activation if self._is_ppo else "relu"
        last_activation = "linear" if self._is_ppo else "tanh"
        statistics = self._running_statistics()[NUMBERS]
        return Network(
            mean=statistics.mean.copy(),
            std=np.sqrt(statistics.var + self.env.epsilon),
            clip=self.env.clip_obs,
            weights=[layer.weight.detach().numpy().T.copy() for layer in layers],
            biases=[layer.bias.detach().numpy().copy() for layer in layers],
            activations=[hidden_activation] * (len(layers) - 1) + [last_activation],
            about={**self.about, "steps": self.steps},
            recall=self.recall,
        )

    def is_finite(self) -> bool:
        """Whether all of its numbers are finite, and also the actions that they lead to."""
        policy = self.model.policy
        if not all(np.isfinite(values).all() for values in self._trainer_arrays().values()):
            return False
        if not all(parameter.isfinite().all() for parameter in policy.parameters()):
            return False
        if self._is_ppo and policy.log_std.abs().max() > _LARGEST_LOG_STD:
            return False
        # Finite weights can still be so large that their products overflow.
        size = len(self._running_statistics()[NUMBERS].mean)
        extremes = self.env.clip_obs * torch.tensor([[-1.0], [1.0]]).expand(2, size)
        with torch.no_grad():
            values = extremes
            for layer in self.actor():
                values = layer(values)
                if not values.isfinite().all():
                    return False
        return True

    def save(self, folder: Path, progress: Progress) -> None:
        """Fill a checkpoint's folder."""
        self.model.save(folder / _MODEL)
        self.network().save(folder / FILE_NAME)
        header = {
            "format": FORMAT,
            "steps": self.steps,
            "progress": progress.curve,
            "curriculum_steps": progress.curriculum_steps,
        }
        write_arrays(folder / _TRAINER, "checkpoint", header, self._trainer_arrays())

    def load(self, folder: Path) -> Progress:
        """Restore a checkpoint's weights, optimisers, normalisation and steps."""
        path = folder / _TRAINER
        header, arrays = read_arrays(path, "checkpoint", FORMAT)
        header.setdefault("curriculum_steps", 0)
        check_shape(path, header, {"steps": int, "progress": [ROW_SHAPE], "curriculum_steps": int})
        for name, own in self._trainer_arrays().items():
            _check_array(path, name, arrays.get(name), own.shape)
        Network.load(folder / FILE_NAME)
        self._load_parameters(folder / _MODEL)

        for name, statistics in self._running_statistics().items():
            statistics.mean = arrays[f"{name}_mean"]
            statistics.var = arrays[f"{name}_var"]
            statistics.count = float(arrays[f"{name}_count"])
        if not self._is_ppo:
            self.model.log_ent_coef.detach().numpy()[...] = arrays[_ENTROPY_WEIGHT]
        self.model.num_timesteps = header["steps"]
        return Progress(header["progress"], header["curriculum_steps"])

    def adopt(self, folder: Path) -> None:
        """Take all that another run's checkpoint has learnt, and count steps from zero."""
        self.load(folder)
        self.model.num_timesteps = 0

    def _load_parameters(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self.model.set_parameters(file, device="cpu")
        except Exception:  # zipfile and torch raise errors of a dozen kinds
            raise InputError(f"{path}: truncated, damaged, missing or of another network") from None

    def _running_statistics(self) -> dict[str, RunningMeanStd]:
        inputs = self.env.obs_rms
        by_name = inputs if isinstance(inputs, dict) else {NUMBERS: inputs}
        return {**by_name, "return": self.env.ret_rms}

    def _trainer_arrays(self) -> dict[str, Floats]:
        """What the model's `set_parameters` does not restore."""
        arrays: dict[str, Floats] = {}
        for name, statistics in self._running_statistics().items():
            arrays[f"{name}_mean"] = np.asarray(statistics.mean)
            arrays[f"{name}_var"] = np.asarray(statistics.var)
            arrays[f"{name}_count"] = np.asarray(statistics.count)
        if not self._is_ppo:
            arrays[_ENTROPY_WEIGHT] = self.model.log_ent_coef.detach().numpy()
        return arrays


def _check_array(path: Path, name: str, values: Floats | None, shape: tuple[int, ...]) -> None:
    if (
        values is None
        or values.dtype.kind != "f"
        or values.shape != shape
        or not np.isfinite(values).all()
    ):
        raise InputError(f"{path}: damaged ({name} must be finite numbers of shape {shape})")
    if name.endswith(("_var", "_count")) and values.min() < 0:
        raise InputError(f"{path}: damaged ({name} is negative)")
