"""PPO's and SAC's networks, where the actor and the critic are given different inputs."""

from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.policies import ActorCriticPolicy, ContinuousCritic
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp
from stable_baselines3.sac.policies import Actor, SACPolicy

from fieldgym.train.cnn import Cnn
from fieldgym.train.inputs import NUMBERS, PICTURES, TRUE_STATE


class Features(BaseFeaturesExtractor):
    """The parts of the inputs side by side, with keypoints in place of pictures.

    Args:
        space: that of the inputs.
        cnn: what finds the keypoints, if the inputs have pictures.
        observed: how many numbers an observation has. The keypoints follow those.
        critic_trains_cnn: whether the critic's loss changes the CNN, as the actor's does.

    Attributes:
        for_actor: the columns that the actor is given.
        for_critic: those that the critic is given.
    """

    def __init__(self, space: Any, cnn: Cnn | None, observed: int, critic_trains_cnn: bool) -> None:
        numbers = gym.spaces.flatdim(space[NUMBERS]) + (cnn.size if cnn else 0)
        true_state = gym.spaces.flatdim(space[TRUE_STATE]) if TRUE_STATE in space.spaces else 0
        super().__init__(space, numbers + true_state)
        self.for_actor = slice(0, numbers)
        self.for_critic = slice(0, numbers + true_state)
        self.cnn = cnn
        self.critic_trains_cnn = critic_trains_cnn
        self._observed = observed

    def forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        """Without a true state among the inputs, this is all that the actor is given."""
        numbers = inputs[NUMBERS]
        parts = [numbers]
        if self.cnn:
            keypoints = self.cnn(inputs[PICTURES])
            parts = [numbers[:, : self._observed], keypoints, numbers[:, self._observed :]]
        if TRUE_STATE in inputs:
            parts.append(inputs[TRUE_STATE])
        return torch.cat(parts, dim=1)


class _Branches(torch.nn.Module):
    """Stable-Baselines3's `MlpExtractor`, with each branch on its own columns of the features."""

    def __init__(
        self, features: Features, layers: dict[str, list[int]], activation: type[torch.nn.Module]
    ) -> None:
        super().__init__()
        self._for_actor = features.for_actor
        self._for_critic = features.for_critic
        self._critic_trains_cnn = features.critic_trains_cnn
        actor_inputs = self._for_actor.stop - self._for_actor.start
        critic_inputs = self._for_critic.stop - self._for_critic.start
        no_output = -1
        actor = create_mlp(actor_inputs, no_output, layers["pi"], activation)
        critic = create_mlp(critic_inputs, no_output, layers["vf"], activation)
        self.policy_net = torch.nn.Sequential(*actor)
        self.value_net = torch.nn.Sequential(*critic)
        self.latent_dim_pi = [actor_inputs, *layers["pi"]][-1]
        self.latent_dim_vf = [critic_inputs, *layers["vf"]][-1]

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        return self.policy_net(features[:, self._for_actor])

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        if not self._critic_trains_cnn:
            features = features.detach()
        return self.value_net(features[:, self._for_critic])


class AsymmetricPolicy(ActorCriticPolicy):
    """An actor and a critic on `Features`, after Pinto and others (2018)."""

    def _build_mlp_extractor(self) -> None:
        features = self.features_extractor
        assert isinstance(features, Features) and isinstance(self.net_arch, dict)
        self.mlp_extractor = _Branches(features, self.net_arch, self.activation_fn)  # type: ignore[assignment]


class _Chosen(BaseFeaturesExtractor):
    """Those of the named parts that the inputs have, side by side."""

    def __init__(self, space: Any, *names: str) -> None:
        present = [name for name in names if name in space.spaces]
        super().__init__(space, sum(gym.spaces.flatdim(space[name]) for name in present))
        self._names = present

    def forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        return torch.cat([inputs[name] for name in self._names], dim=1)


class AsymmetricSACPolicy(SACPolicy):
    """SAC's networks on a dict of inputs. Only the critics are given the true state."""

    def make_actor(self, features_extractor: BaseFeaturesExtractor | None = None) -> Actor:
        return super().make_actor(_Chosen(self.observation_space, NUMBERS))

    def make_critic(
        self, features_extractor: BaseFeaturesExtractor | None = None
    ) -> ContinuousCritic:
        return super().make_critic(_Chosen(self.observation_space, NUMBERS, TRUE_STATE))
