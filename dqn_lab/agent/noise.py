"""The ε of noisy networks, laid out like the weights, and zero where a weight has no noise."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from dqn_lab.agent.network import Network
from dqn_lab.randomness import Purpose, RandomStream
from dqn_lab.state import Stateful


class Noise(Stateful, ABC):
    saved = ("stream",)
    stream: RandomStream

    @abstractmethod
    def draw(self) -> Tensor:
        """Fresh noise, [seed, size], valid until the next draw."""


class IndependentNoise(Noise):
    """A Gaussian for every weight and bias."""

    def __init__(self, network: Network, seeds: Sequence[int], device: torch.device) -> None:
        self.stream = RandomStream(seeds, Purpose.NOISE, network.layout.size, _gaussian)
        self._is_noisy = initial_sigma(network, 1.0).sign().to(device)

    def draw(self) -> Tensor:
        return torch.from_numpy(self.stream.draw()).to(self._is_noisy.device) * self._is_noisy


class FactorisedNoise(Noise):
    """ε_W = f(ε_in) f(ε_out)ᵀ and ε_b = f(ε_out), with f(x) = sign(x) √|x|."""

    def __init__(self, network: Network, seeds: Sequence[int], device: torch.device) -> None:
        sizes = [size for layer in network.layers for size in (layer.inputs, layer.outputs)]
        self.stream = RandomStream(seeds, Purpose.NOISE, sum(sizes), _signed_root_of_gaussian)
        self._factors = torch.zeros(len(seeds), sum(sizes), device=device)
        self._noise = torch.zeros(len(seeds), network.layout.size, device=device)
        factors, named = self._factors.split_with_sizes(sizes, 1), network.layout.unpack(self._noise)
        self._views = [
            (column[:, :, None], row[:, None], named[layer.weight], named[layer.bias][:, None])
            for layer, column, row in zip(network.layers, factors[::2], factors[1::2], strict=True)
        ]

    def draw(self) -> Tensor:
        self._factors.copy_(torch.from_numpy(self.stream.draw()))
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


def _gaussian(source: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return source.standard_normal(shape, np.float32)


def _signed_root_of_gaussian(source: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    gaussian = _gaussian(source, shape)
    signed_root: np.ndarray = np.copysign(np.sqrt(np.abs(gaussian)), gaussian)
    return signed_root
