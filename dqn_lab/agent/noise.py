"""The ε of noisy networks, laid out like the weights, and zero where a weight has no noise."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from dqn_lab.agent.losses import midpoints
from dqn_lab.agent.network import Network
from dqn_lab.agent.transfer import sent
from dqn_lab.randomness import Purpose, RandomStream
from dqn_lab.state import Stateful

_LEVELS = 2**16


class Noise(Stateful, ABC):
    saved = ("stream",)
    stream: RandomStream

    @abstractmethod
    def draw(self) -> Tensor:
        """Fresh noise, [seed, size]. It is valid until the next draw, and the caller may scale it in place."""


class IndependentNoise(Noise):
    """A Gaussian for every weight and bias."""

    def __init__(self, network: Network, seeds: Sequence[int], device: torch.device) -> None:
        self.stream = RandomStream(seeds, Purpose.NOISE, network.layout.size, partial(_one_of, _gaussians()))
        self._is_noisy = initial_sigma(network, 1.0).sign().to(device)

    def draw(self) -> Tensor:
        return sent(self.stream.draw, self._is_noisy.device) * self._is_noisy


class FactorisedNoise(Noise):
    """ε_W = f(ε_in) f(ε_out)ᵀ and ε_b = f(ε_out), with f(x) = sign(x) √|x|."""

    def __init__(self, network: Network, seeds: Sequence[int], device: torch.device) -> None:
        sizes = [size for layer in network.layers for size in (layer.inputs, layer.outputs)]
        gaussians = _gaussians()
        signed_roots = np.copysign(np.sqrt(np.abs(gaussians)), gaussians)
        self.stream = RandomStream(seeds, Purpose.NOISE, sum(sizes), partial(_one_of, signed_roots))
        self._factors = torch.zeros(len(seeds), sum(sizes), device=device)
        self._noise = torch.zeros(len(seeds), network.layout.size, device=device)
        factors, named = self._factors.split_with_sizes(sizes, 1), network.layout.unpack(self._noise)
        self._views = [
            (column[:, :, None], row[:, None], named[layer.weight], named[layer.bias][:, None])
            for layer, column, row in zip(network.layers, factors[::2], factors[1::2], strict=True)
        ]

    def draw(self) -> Tensor:
        self._factors.copy_(sent(self.stream.draw, self._factors.device))
        for column, row, weight, bias in self._views:
            torch.mul(column, row, out=weight)
            bias.copy_(row)
        return self._noise


NOISES: dict[str, type[FactorisedNoise | IndependentNoise]] = {
    "factorised": FactorisedNoise,
    "independent": IndependentNoise,
}


def initial_sigma(network: Network, sigma0: float) -> Tensor:
    """[1, size]: σ₀ / √inputs for each dense weight and bias, and 0 elsewhere."""
    sigma = torch.zeros(1, network.layout.size)
    named = network.layout.unpack(sigma)
    for layer in network.layers:
        for name in (layer.weight, layer.bias):
            named[name].fill_(sigma0 / layer.inputs**0.5)
    return sigma


def _gaussians() -> np.ndarray:
    """The middles of 65,536 equally likely ranges. Picking one is quicker than making a Gaussian."""
    return torch.special.ndtri(midpoints(_LEVELS, torch.device("cpu"))).numpy()  # type: ignore[no-any-return]


def _one_of(levels: np.ndarray, source: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    count = shape[0] * shape[1]
    picks = source.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]
    return levels.take(picks.reshape(shape), mode="wrap")
