"""Value heads: what a network's outputs for an action mean, and how they learn."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss, mse_loss

from dqn_lab.agent.dense import Array
from dqn_lab.agent.losses import bellman, project
from dqn_lab.config.schema import AlgoConfig
from dqn_lab.state import Stateful

PROVISIONAL_SUPPORT = (-1.0, 1.0)  # until a seed that finds its own has met a reward


class Assessment(NamedTuple):
    """Every tensor is [seed, batch]."""

    losses: Tensor
    errors: Tensor  # their sizes become the priorities
    statistics: dict[str, Tensor]  # logged as means, under train/<name>


class Head(Stateful, ABC):
    """Whatever a head names in `saved` is stored with the policy too."""

    width: int  # outputs for each action

    @abstractmethod
    def values(self, outputs: Tensor) -> Tensor:
        """[seed, batch, action, width] to the action values, [seed, batch, action]."""

    @abstractmethod
    def assess(self, outputs: Tensor, next_outputs: Tensor, rewards: Tensor, discounts: Tensor) -> Assessment:
        """Hold the taken actions' outputs against the target network's: both [seed, batch, width]."""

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

    def distribution(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        return self._by_item.expand_as(outputs), outputs.softmax(-1)

    def metrics(self, row: int) -> dict[str, float]:
        return {"train/v_min": self.atoms[row, 0].item(), "train/v_max": self.atoms[row, -1].item()}


def make_head(config: AlgoConfig, seeds: int, device: torch.device) -> Head:
    if config.head == "scalar":
        return ScalarHead(config.loss)
    if config.v_min is None or config.v_max is None:
        return CategoricalHead(config.atoms, PROVISIONAL_SUPPORT, seeds, device)
    return CategoricalHead(config.atoms, (config.v_min, config.v_max), seeds, device)
