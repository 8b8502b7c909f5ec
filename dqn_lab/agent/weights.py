"""One network's weights for a whole pack: means, and for a noisy network the σ beside each."""

from collections.abc import Sequence

import torch
from torch import Tensor

from dqn_lab.agent.layout import Layout, NamedWeights
from dqn_lab.agent.network import Network
from dqn_lab.agent.noise import Noise
from dqn_lab.randomness import Purpose, generator
from dqn_lab.state import Stateful


class Weights(Stateful):
    saved = ("mean", "sigma")

    def __init__(self, layout: Layout, mean: Tensor, sigma: Tensor | None, noise: Noise | None) -> None:
        self.mean, self.sigma = mean, sigma  # [seed, size]
        self.tensors = [mean] if sigma is None else [mean, sigma]
        self._layout, self._noise = layout, noise
        self._tracked = [tensor.detach().requires_grad_() for tensor in self.tensors]  # the same memory
        self._drawn = mean if sigma is None else torch.empty_like(mean)
        self._drawn_views = layout.views(self._drawn)

    def draw(self) -> NamedWeights:
        """The weights under fresh noise, if there is any. No gradients flow; valid until the next draw."""
        if self._noise and self.sigma is not None:
            torch.addcmul(self.mean, self.sigma, self._noise.draw(), out=self._drawn)
        return self._drawn_views

    def draw_tracked(self) -> NamedWeights:
        """The same, for `gradients` to differentiate."""
        if self._noise is None:
            return self._layout.unpack(self._tracked[0])
        mean, sigma = self._tracked
        return self._layout.unpack(torch.addcmul(mean, sigma, self._noise.draw()))

    def gradients(self, losses: Tensor, loss_weights: Tensor) -> Sequence[Tensor]:
        """Of the sum of `loss_weights * losses`, one for each of `tensors`."""
        return torch.autograd.grad(losses, self._tracked, loss_weights)

    def follow(self, leader: "Weights", tau: float = 1.0) -> None:
        """Move the share `tau` of the way to the leader's weights."""
        for own, leading in zip(self.tensors, leader.tensors, strict=True):
            if tau == 1:
                own.copy_(leading)
            else:
                own.lerp_(leading, tau)

    def copy(self) -> "Weights":
        sigma = None if self.sigma is None else self.sigma.clone()
        return Weights(self._layout, self.mean.clone(), sigma, self._noise)


def initial_means(network: Network, seeds: Sequence[int]) -> Tensor:
    means = torch.zeros(len(seeds), network.layout.size)
    named = network.layout.views(means)
    for row, seed in enumerate(seeds):
        source = generator(seed, Purpose.WEIGHTS)
        for part in network.parts:
            for name, values in part.initial_weights(source).items():
                named[name][row] = values
    return means
