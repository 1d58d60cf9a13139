"""A Stable-Baselines3 model with its normalisation: making it, saving it, and turning it into a `Network`."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize

from fieldgym.agents.network import FILE_NAME, Network
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError, NewerFormatError
from fieldgym.io.folders import check_shape
from fieldgym.train.recipe import Recipe
from fieldgym.train.run import ROW
from fieldgym.train.vec_env import TaskVecEnv

FORMAT = 1
_ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}


class Learner:
    def __init__(self, env: TaskVecEnv, recipe: Recipe, seed: int, about: dict[str, Any]) -> None:
        self.recipe, self._about = recipe, about
        self.env = VecNormalize(env, gamma=recipe.gamma, norm_reward=recipe.algorithm == "ppo")
        self.model: Any = self._ppo(seed) if recipe.algorithm == "ppo" else self._sac(seed)

    def actor(self) -> torch.nn.Sequential:
        """The model's own layers, from a normalised observation to the action without exploration."""
        policy = self.model.policy
        if self.recipe.algorithm == "ppo":
            return torch.nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        return torch.nn.Sequential(*policy.actor.latent_pi, policy.actor.mu, torch.nn.Tanh())

    def fix_normalisation(self, observations: np.ndarray) -> None:
        """Normalise by these observations for good: a cloned actor would drift with running statistics."""
        statistics: Any = self.env.obs_rms
        statistics.mean = observations.mean(axis=0, dtype=float)
        statistics.var = np.maximum(observations.var(axis=0, dtype=float), 1e-6)
        statistics.count = 1e18

    def network(self) -> Network:
        layers = [layer for layer in self.actor() if isinstance(layer, torch.nn.Linear)]
        hidden, last = (
            (self.recipe.activation, "linear")
            if self.recipe.algorithm == "ppo"
            else ("relu", "tanh")
        )
        statistics: Any = self.env.obs_rms
        return Network(
            statistics.mean.copy(),
            np.sqrt(statistics.var + self.env.epsilon),
            self.env.clip_obs,
            [layer.weight.detach().numpy().T.copy() for layer in layers],
            [layer.bias.detach().numpy().copy() for layer in layers],
            [hidden] * (len(layers) - 1) + [last],
            self._about | {"steps": self.model.num_timesteps},
        )

    def save(self, folder: Path, progress: list[dict[str, float]]) -> None:
        self.model.save(folder / "model.zip")
        self.network().save(folder / FILE_NAME)
        header = {"format": FORMAT, "steps": self.model.num_timesteps, "progress": progress}
        arrays = {name: getattr(owner, key) for name, (owner, key) in self._statistics().items()}
        write_arrays(folder / "trainer.npz", "checkpoint", header, arrays)

    def load(self, folder: Path) -> list[dict[str, float]]:
        """Restore weights, optimisers and normalisation, and return the learning curve so far."""
        path = folder / "trainer.npz"
        try:
            header, arrays = read_arrays(path, "checkpoint", FORMAT)
            check_shape(path, header, {"steps": int, "progress": [ROW]})
            for name, (owner, key) in self._statistics().items():
                found, shape = arrays.get(name, np.array("")), np.shape(getattr(owner, key))
                if found.dtype.kind != "f" or found.shape != shape or not np.isfinite(found).all():
                    raise InputError(
                        f"{path}: damaged ({name} must be finite numbers of shape {shape})"
                    )
                if key in ("var", "count") and found.min() < 0:
                    raise InputError(f"{path}: damaged ({name} is negative)")
                setattr(owner, key, found)
            Network.load(folder / FILE_NAME)
            self._load_parameters(folder / "model.zip")
        except NewerFormatError:
            raise
        except InputError as error:
            raise InputError(
                f"{error}.\nRemove {folder} to resume from the checkpoint before it."
            ) from None
        self.model.num_timesteps = header["steps"]
        return header["progress"]

    def _load_parameters(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self.model.set_parameters(file, device="cpu")
        except Exception:  # zipfile and torch raise errors of a dozen kinds
            raise InputError(f"{path}: truncated, damaged, missing or of another network") from None

    def _statistics(self) -> dict[str, tuple[Any, str]]:
        owners = {"observation": self.env.obs_rms, "return": self.env.ret_rms}
        found = {
            f"{name}_{key}": (owner, key)
            for name, owner in owners.items()
            for key in ("mean", "var", "count")
        }
        if self.recipe.algorithm == "sac":
            # `set_parameters` leaves out the entropy weight.
            found["log_entropy_weight"] = (_TensorValue(self.model.log_ent_coef), "value")
        return found

    def _ppo(self, seed: int) -> PPO:
        recipe, ppo = self.recipe, self.recipe.ppo
        cloned = recipe.clones
        rate = recipe.clone.tuning_rate if cloned else ppo.learning_rate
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
                "log_std_init": recipe.clone.tuning_log_std if cloned else ppo.log_std_init,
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
            learning_starts=0,  # `Monitor` holds updates back instead, which also serves a resumed run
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


class _TensorValue:
    """A tensor's content as a NumPy attribute."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._tensor = tensor

    @property
    def value(self) -> np.ndarray:
        return self._tensor.detach().numpy()

    @value.setter
    def value(self, values: np.ndarray) -> None:
        self.value[...] = values
