"""Value heads: what a network's outputs for an action mean, and how they learn."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss

from dqn_lab.agent.layout import Array
from dqn_lab.agent.losses import bellman, midpoints, project, quantile_loss
from dqn_lab.agent.transfer import sent
from dqn_lab.config.schema import Config
from dqn_lab.importing import build
from dqn_lab.randomness import Purpose, RandomStream
from dqn_lab.state import Stateful

PROVISIONAL_SUPPORT = (-1.0, 1.0)  # until a seed that finds its own has met a reward


class Assessment(NamedTuple):
    """Every tensor is [seed, batch]."""

    losses: Tensor
    errors: Tensor  # their sizes become the priorities
    statistics: dict[str, Tensor]  # logged as means, under train/<name>


class Head(Stateful, ABC):
    """The arrays that a head names in `saved` are stored with the policy too."""

    width: int  # outputs for each action
    is_implicit = False  # the outputs are quantiles at fractions that the network is given

    @abstractmethod
    def values(self, outputs: Tensor) -> Tensor:
        """[seed, batch, action, width] to the action values, [seed, batch, action]."""

    @abstractmethod
    def assess(self, outputs: Tensor, next_outputs: Tensor, rewards: Tensor, discounts: Tensor) -> Assessment:
        """Hold the taken actions' outputs against the target network's: both [seed, batch, width]."""

    def mix(self, outputs: Tensor, policy: Tensor) -> Tensor:
        """For Munchausen: every action's outputs as one action's, under a policy [seed, batch, action]."""
        return (outputs * policy[..., None]).sum(-2)

    def draw_fractions(self) -> Tensor | None:
        """What an implicit head gives the network in learning. The last draw is the one for the taken actions."""
        return None

    def host_values(self, outputs: Array) -> np.ndarray:
        """`values`, for acting."""
        return self.values(torch.as_tensor(outputs)).cpu().numpy()

    def distribution(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """One action's outputs as returns and their probabilities: each [seed, batch, atom], with no atoms if none."""
        return outputs[..., :0], outputs[..., :0]

    def metrics(self, row: int) -> dict[str, float]:
        return {}


class ScalarHead(Head):
    width = 1

    def __init__(self, loss: str) -> None:
        self._is_huber = loss == "huber"

    def values(self, outputs: Tensor) -> Tensor:
        return outputs.squeeze(-1)

    def assess(self, outputs: Tensor, next_outputs: Tensor, rewards: Tensor, discounts: Tensor) -> Assessment:
        values, targets = self.values(outputs), bellman(rewards, discounts, self.values(next_outputs))
        losses = (huber_loss if self._is_huber else mse_loss)(values, targets, reduction="none")
        values = values.detach()
        return Assessment(losses, targets - values, {"q_mean": values})

    def host_values(self, outputs: Array) -> np.ndarray:
        return outputs[..., 0] if isinstance(outputs, np.ndarray) else super().host_values(outputs)


class CategoricalHead(Head):
    """C51: logits over evenly spaced atoms. Each seed has its own support."""

    saved = ("atoms",)

    def __init__(self, atoms: int, support: tuple[float, float], seeds: int, device: torch.device) -> None:
        self.width = atoms
        self.atoms = torch.empty(seeds, atoms, device=device)
        self._by_item = self.atoms[:, None]  # [seed, 1, atom]
        self._low, self._high = self._by_item[..., :1], self._by_item[..., -1:]
        for row in range(seeds):
            self.set_support(row, *support)

    def set_support(self, row: int, low: float, high: float) -> None:
        self.atoms[row] = torch.from_numpy(np.linspace(low, high, self.width))

    def values(self, outputs: Tensor) -> Tensor:
        return (outputs.softmax(-1) * self._by_item[:, None]).sum(-1)

    def assess(self, outputs: Tensor, next_outputs: Tensor, rewards: Tensor, discounts: Tensor) -> Assessment:
        locations = bellman(rewards[..., None], discounts[..., None], self._by_item)
        masses = next_outputs.softmax(-1)
        losses = -(project(locations, masses, self._low, self._high) * outputs.log_softmax(-1)).sum(-1)

        # Rounding can put r + γz a hair outside a support that fits it exactly.
        slack = (self._high - self._low) * 1e-5
        statistics = {
            "q_mean": (outputs.detach().softmax(-1) * self._by_item).sum(-1),
            "clipped_low": (masses * (self._low - slack - locations).sign_().relu_()).sum(-1),
            "clipped_high": (masses * (locations - (self._high + slack)).sign_().relu_()).sum(-1),
        }
        statistics["clipped_mass"] = statistics["clipped_low"] + statistics["clipped_high"]
        return Assessment(losses, losses.detach(), statistics)

    def mix(self, outputs: Tensor, policy: Tensor) -> Tensor:
        return super().mix(outputs.softmax(-1), policy).log()

    def distribution(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        return self._by_item.expand_as(outputs), outputs.softmax(-1)

    def metrics(self, row: int) -> dict[str, float]:
        return {"train/v_min": self.atoms[row, 0].item(), "train/v_max": self.atoms[row, -1].item()}


class QuantileHead(Head):
    """QR-DQN: the return's quantiles at evenly spaced fractions."""

    def __init__(self, quantiles: int, kappa: float, device: torch.device) -> None:
        self.width, self._kappa = quantiles, kappa
        self._fractions = midpoints(quantiles, device)

    def values(self, outputs: Tensor) -> Tensor:
        return outputs.sum(-1) / self.width

    def assess(self, outputs: Tensor, next_outputs: Tensor, rewards: Tensor, discounts: Tensor) -> Assessment:
        targets = bellman(rewards[..., None], discounts[..., None], next_outputs)
        losses = quantile_loss(outputs, self._fractions, targets, self._kappa)
        return Assessment(losses, losses.detach(), {"q_mean": self.values(outputs.detach())})

    def distribution(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        return outputs, torch.full_like(outputs, 1 / self.width)


class ImplicitHead(QuantileHead):
    """IQN: quantiles at fractions that are drawn afresh for each item."""

    saved = ("stream",)
    is_implicit = True

    def __init__(self, quantiles: int, kappa: float, device: torch.device, stream: RandomStream) -> None:
        super().__init__(quantiles, kappa, device)
        self.stream = stream

    def draw_fractions(self) -> Tensor:
        draws = sent(self.stream.draw, self._fractions.device).float()
        self._fractions = draws.view(len(draws), -1, self.width)
        return self._fractions


def make_head(config: Config) -> Head:
    algo, seeds, device = config.algo, config.seed, torch.device(config.device)
    match algo.head:
        case "scalar":
            return ScalarHead(algo.loss)
        case "categorical":
            support = PROVISIONAL_SUPPORT if algo.v_min is None or algo.v_max is None else (algo.v_min, algo.v_max)
            return CategoricalHead(algo.atoms, support, len(seeds), device)
        case "quantile":
            return QuantileHead(algo.quantiles, algo.kappa, device)
        case "implicit":
            stream = RandomStream(seeds, Purpose.HEAD, config.train.batch_size * algo.quantiles)
            return ImplicitHead(algo.quantiles, algo.kappa, device, stream)
    head: Head = build("algo.head", algo.head, Head, seeds, device, **algo.kwargs)
    return head
