"""Tiny tasks whose true values are known, as in `env.id=dqn_lab.envs.probes:Chain-v0`.

Each isolates one thing that an agent must get right. Compare `eval/q_start` with the value given.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete


class Probe(gym.Env[np.ndarray, int]):
    """A few states, seen one-hot."""

    def __init__(self, states: int, reward: float, actions: int = 2) -> None:
        self.observation_space = Box(0, 1, (states,), np.float32)
        self.action_space = Discrete(actions)  # type: ignore[assignment]
        self.reward = reward
        self.position = 0
        self._one_hot = np.eye(states, dtype=np.float32)

    def start(self) -> int:
        return 0

    def move(self, action: int) -> tuple[float, bool]:
        """Change `position`, and return the reward and whether the episode has terminated."""
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.position = self.start()
        return self._one_hot[self.position].copy(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward, terminated = self.move(action)
        return self._one_hot[self.position].copy(), reward, terminated, False, {}


class Match(Probe):
    """One step, in which the action that matches the state earns `reward`, and the other loses it.

    The start is worth `reward`.
    """

    def __init__(self, reward: float = 1.0) -> None:
        super().__init__(2, reward)

    def start(self) -> int:
        return int(self.np_random.integers(2))

    def move(self, action: int) -> tuple[float, bool]:
        return (self.reward if action == self.position else -self.reward), True


class Chain(Probe):
    """Action 1 goes on and action 0 gives up; only going on `length` times earns `reward`.

    The start is worth γ^(length - 1) × `reward`.
    """

    def __init__(self, length: int = 3, reward: float = 1.0) -> None:
        super().__init__(length + 1, reward)
        self.length = length

    def move(self, action: int) -> tuple[float, bool]:
        self.position += action
        arrived = self.position == self.length
        return self.reward * arrived, arrived or action == 0


class Endless(Probe):
    """`reward` at every step, until a time limit of 5 steps, which is no termination.

    The start is worth `reward` / (1 - γ).
    """

    def __init__(self, reward: float = 1.0) -> None:
        super().__init__(2, reward)

    def move(self, action: int) -> tuple[float, bool]:
        self.position = 1
        return self.reward, False


gym.register("Match-v0", f"{__name__}:Match")
gym.register("Chain-v0", f"{__name__}:Chain")
gym.register("Endless-v0", f"{__name__}:Endless", max_episode_steps=5)
