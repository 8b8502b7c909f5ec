"""One network's weights for a whole pack: means, and for a noisy network the σ beside each."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from dqn_lab.agent.layout import NamedWeights, Tracked
from dqn_lab.agent.network import Network
from dqn_lab.agent.noise import Noise
from dqn_lab.agent.transfer import is_host
from dqn_lab.randomness import Purpose, generator
from dqn_lab.state import Stateful


class Weights(Stateful):
    saved = ("mean", "sigma")

    def __init__(self, network: Network, mean: Tensor, sigma: Tensor | None, noise: Noise | None) -> None:
        self.mean, self.sigma = mean, sigma  # [seed, size]
        self.tensors = [mean] if sigma is None else [mean, sigma]
        self._network, self._noise = network, noise
        self._drawn = mean if sigma is None else torch.empty_like(mean)
        self.drawn = network.layout.views(self._drawn)

    def draw(self) -> NamedWeights:
        """Put `drawn` under fresh noise, if there is any, and return it."""
        if self._noise and self.sigma is not None:
            self._epsilon = self._noise.draw()
            torch.addcmul(self.mean, self.sigma, self._epsilon, out=self._drawn)
        return self.drawn

    @cached_property
    def tracked(self) -> Tracked:
        """The same as `drawn`, for `gradients` to differentiate."""
        network = self._network
        for_autograd = network.encoder.for_autograd if is_host(self.mean.device) else network.layout.shapes
        return Tracked(network.layout, self._drawn, for_autograd)

    def gradients(self, losses: Tensor, loss_weights: Tensor) -> list[Tensor]:
        """Of the sum of `loss_weights * losses`, one for each of `tensors`. It spends the noise."""
        gradient = self.tracked.differentiate(losses, loss_weights)
        return [gradient] if self.sigma is None else [gradient, self._epsilon.mul_(gradient)]

    def follow(self, leader: "Weights", tau: float = 1.0) -> None:
        """Move the share `tau` of the way to the leader's weights."""
        for own, leading in zip(self.tensors, leader.tensors, strict=True):
            if tau == 1:
                own.copy_(leading)
            else:
                own.lerp_(leading, tau)

    def copy(self) -> "Weights":
        sigma = None if self.sigma is None else self.sigma.clone()
        return Weights(self._network, self.mean.clone(), sigma, self._noise)


def initial_means(network: Network, seeds: Sequence[int]) -> Tensor:
    means = torch.zeros(len(seeds), network.layout.size)
    named = network.layout.unpack(means)
    for row, seed in enumerate(seeds):
        source = generator(seed, Purpose.WEIGHTS)
        for part in network.parts:
            for name, values in part.initial_weights(source).items():
                named[name][row] = torch.from_numpy(values)
    return means
