"""A Stable-Baselines3 model with its normalisation: making, saving and exporting it."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize

from fieldgym.agents.network import FILE_NAME, Network
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError
from fieldgym.io.folders import check_shape
from fieldgym.sim.arrays import Floats
from fieldgym.train.curve import ROW_SHAPE, Row
from fieldgym.train.recipe import Recipe
from fieldgym.train.vec_env import TaskVecEnv

FORMAT = 1

_MODEL = "model.zip"
_TRAINER = "trainer.npz"
_ENTROPY_WEIGHT = "log_entropy_weight"
_ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}
_LEAST_VARIANCE = 1e-6
_FROZEN_COUNT = 1e18  # of samples, beside which no further ones move a running mean
_LARGEST_LOG_STD = 40.0  # beyond it, the variance leaves the range of single precision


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
        self._about = about
        self._is_ppo = recipe.algorithm == "ppo"
        self.env = VecNormalize(env, gamma=recipe.gamma, norm_reward=self._is_ppo)
        self.model: Any = self._ppo(seed) if self._is_ppo else self._sac(seed)

    @property
    def steps(self) -> int:
        """Agent steps so far, with those before a resumption."""
        return self.model.num_timesteps

    def actor(self) -> torch.nn.Sequential:
        """The model's own layers, from a normalised observation to the action without noise."""
        policy = self.model.policy
        if self._is_ppo:
            return torch.nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        return torch.nn.Sequential(*policy.actor.latent_pi, policy.actor.mu, torch.nn.Tanh())

    def fix_normalisation(self, observations: Floats) -> None:
        """Normalise by (samples, size) for good: running statistics would make a clone drift."""
        statistics = self._running_statistics()["observation"]
        statistics.mean = observations.mean(axis=0, dtype=float)
        statistics.var = np.maximum(observations.var(axis=0, dtype=float), _LEAST_VARIANCE)
        statistics.count = _FROZEN_COUNT

    def network(self) -> Network:
        """A copy of the actor that needs no PyTorch."""
        layers = [layer for layer in self.actor() if isinstance(layer, torch.nn.Linear)]
        hidden_activation = self.recipe.activation if self._is_ppo else "relu"
        last_activation = "linear" if self._is_ppo else "tanh"
        statistics = self._running_statistics()["observation"]
        return Network(
            mean=statistics.mean.copy(),
            std=np.sqrt(statistics.var + self.env.epsilon),
            clip=self.env.clip_obs,
            weights=[layer.weight.detach().numpy().T.copy() for layer in layers],
            biases=[layer.bias.detach().numpy().copy() for layer in layers],
            activations=[hidden_activation] * (len(layers) - 1) + [last_activation],
            about={**self._about, "steps": self.steps},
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
        size = len(self._running_statistics()["observation"].mean)
        extremes = self.env.clip_obs * torch.tensor([[-1.0], [1.0]]).expand(2, size)
        with torch.no_grad():
            values = extremes
            for layer in self.actor():
                values = layer(values)
                if not values.isfinite().all():
                    return False
        return True

    def save(self, folder: Path, curve: list[Row]) -> None:
        """Fill a checkpoint's folder, with the learning curve so far."""
        self.model.save(folder / _MODEL)
        self.network().save(folder / FILE_NAME)
        header = {"format": FORMAT, "steps": self.steps, "progress": curve}
        write_arrays(folder / _TRAINER, "checkpoint", header, self._trainer_arrays())

    def load(self, folder: Path) -> list[Row]:
        """Restore weights, optimisers and normalisation, and return the learning curve so far."""
        path = folder / _TRAINER
        header, arrays = read_arrays(path, "checkpoint", FORMAT)
        check_shape(path, header, {"steps": int, "progress": [ROW_SHAPE]})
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
        return header["progress"]

    def _load_parameters(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self.model.set_parameters(file, device="cpu")
        except Exception:  # zipfile and torch raise errors of a dozen kinds
            raise InputError(f"{path}: truncated, damaged, missing or of another network") from None

    def _running_statistics(self) -> dict[str, RunningMeanStd]:
        observations = self.env.obs_rms
        assert isinstance(observations, RunningMeanStd)  # a dict only with pixels
        return {"observation": observations, "return": self.env.ret_rms}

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

    def _ppo(self, seed: int) -> PPO:
        recipe = self.recipe
        ppo = recipe.ppo
        rate = recipe.clone.tuning_rate if recipe.clones else ppo.learning_rate
        log_std = recipe.clone.tuning_log_std if recipe.clones else ppo.log_std_init
        return PPO(
            "MlpPolicy",
            self.env,
            learning_rate=LinearSchedule(rate, rate * ppo.final_rate_share, 1.0),
            n_steps=ppo.n_steps,
            batch_size=min(ppo.batch_size, ppo.n_steps * self.env.num_envs),
            n_epochs=ppo.n_epochs,
            gamma=recipe.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip_range,
            ent_coef=ppo.ent_coef,
            target_kl=ppo.target_kl,
            policy_kwargs={
                "net_arch": list(recipe.layers),
                "activation_fn": _ACTIVATIONS[recipe.activation],
                "log_std_init": log_std,
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
            seed=seed,
            device="cpu",
        )

    def _sac(self, seed: int) -> SAC:
        sac = self.recipe.sac
        return SAC(
            "MlpPolicy",
            self.env,
            learning_rate=sac.learning_rate,
            buffer_size=sac.buffer_size,
            # `Monitor` holds updates back instead, which also serves a resumed run.
            learning_starts=0,
            batch_size=sac.batch_size,
            tau=sac.tau,
            gamma=self.recipe.gamma,
            gradient_steps=sac.gradient_steps,
            ent_coef=f"auto_{sac.entropy_weight}",
            policy_kwargs={
                "net_arch": list(self.recipe.layers),
                "optimizer_kwargs": {"fused": True},
            },
            seed=seed,
            device="cpu",
        )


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
