"""One of each part that you can bring. From this folder: dqn-lab train --config-dir conf env=corridor ...

See docs/extending.md.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from dqn_lab.agent.heads import Assessment, Head
from dqn_lab.agent.losses import bellman, midpoints
from dqn_lab.randomness import Purpose, RandomStream
from dqn_lab.replay.samplers import Draw, Sampler


class Corridor(gym.Env[int, int]):
    """Walk right to the end. Each step costs 0.1, and the end pays 1."""

    def __init__(self, length: int = 6) -> None:
        self.length = length
        self.observation_space = gym.spaces.Discrete(length)
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.position = 0
        return self.position, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.position = max(self.position + (1 if action else -1), 0)
        has_arrived = self.position == self.length - 1
        return self.position, 1.0 if has_arrived else -0.1, has_arrived, False, {}


gym.register("Corridor-v0", Corridor, max_episode_steps=50)


class Gated(nn.Module):
    """A torso: features, each scaled by a learned gate."""

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.features, self.gates = nn.Linear(shape[0], width), nn.Linear(shape[0], width)

    def forward(self, observations: Tensor) -> Tensor:  # [batch, *shape] to [batch, width]
        return self.features(observations) * self.gates(observations).sigmoid()


class Expectiles(Head):
    """A value head: several expectiles of the return. The middle one is its mean, and so the action's value."""

    def __init__(self, seeds: Sequence[int], device: torch.device, count: int) -> None:
        if count % 2 == 0:
            raise ValueError("count must be odd, so that one expectile is the mean")
        self.width = count
        self.levels = midpoints(count, device)

    def values(self, outputs: Tensor) -> Tensor:  # [seed, batch, action, width] to [seed, batch, action]
        return outputs[..., self.width // 2]

    def assess(self, outputs: Tensor, next_outputs: Tensor, rewards: Tensor, discounts: Tensor) -> Assessment:
        targets = bellman(rewards, discounts, self.values(next_outputs))  # [seed, batch]
        errors = targets[..., None] - outputs  # [seed, batch, width]
        losses = (torch.where(errors > 0, self.levels, 1 - self.levels) * errors.square()).mean(-1)
        statistics = {"q_mean": self.values(outputs.detach())}
        return Assessment(losses, self.values(errors.detach()), statistics)


class Newest(Sampler):
    """A sampler: uniform, but the newest transition is in every batch."""

    saved = ("stream", "newest")  # what a checkpoint must hold

    def __init__(self, seeds: Sequence[int], batch_size: int, capacity: int) -> None:
        self.stream = RandomStream(seeds, Purpose.REPLAY, batch_size)
        self.capacity, self.newest = capacity, 0

    def added(self, first: int, count: int) -> None:
        self.newest = (first + count - 1) % self.capacity

    def draw(self, stored: int, progress: float) -> Draw:
        slots = (self.stream.draw() * stored).astype(np.int64)  # [seed, batch]
        slots[:, 0] = self.newest
        return Draw(slots, np.ones(slots.shape, np.float32))
