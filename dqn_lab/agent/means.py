"""Means of what the updates report, between two lines of the log."""

import torch
from torch import Tensor

from dqn_lab.state import State, Stateful


class RunningMeans(Stateful):
    """Sums stay on the device, so that an update never waits for it."""

    def __init__(self, seeds: int, device: torch.device) -> None:
        self._seeds, self._device = seeds, device
        self._sums: dict[str, Tensor] = {}  # each [seed, batch]
        self._count = 0

    def add(self, statistics: dict[str, Tensor]) -> None:
        if self._count:
            addends = [values.detach() if values.requires_grad else values for values in statistics.values()]
            torch._foreach_add_([self._sums[name] for name in statistics], addends)
        else:
            self._sums = {name: values.detach().clone() for name, values in statistics.items()}
        self._count += 1

    def take(self) -> list[dict[str, float]]:
        """Each seed's means since the last call; empty if there was no update."""
        sums = {name: values.cpu().numpy() for name, values in self._sums.items()}
        count, self._sums, self._count = self._count, {}, 0
        return [
            {name: float(values[row].mean(dtype=float)) / count for name, values in sums.items()}
            for row in range(self._seeds)
        ]

    def state(self, row: int) -> State:
        return {
            "count": self._count,
            "sums": {name: sums[row].cpu().numpy() for name, sums in self._sums.items()},
        }

    def restore(self, row: int, state: State) -> None:
        self._count = state["count"]
        for name, sums in state["sums"].items():
            empty = torch.zeros(self._seeds, len(sums), device=self._device)
            self._sums.setdefault(name, empty)[row] = torch.tensor(sums)
