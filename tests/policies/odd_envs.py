"""Environments whose spaces or pictures are unusual, as `env.id=policies.odd_envs:Bytes-v0`."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete


class Bytes(gym.Env):
    """Observations are bytes, actions count from -1, and an episode's 6 frames, of an odd size, grow brighter."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    observation_space, action_space = Box(0, 9, (3,), np.uint8), Discrete(3, start=-1)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = -1
        return self.step(0)[0], {}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        return self.np_random.integers(10, size=3, dtype=np.uint8), float(action), self.steps == 5, False, {}

    def render(self):
        return np.full((33, 51, 3), 40 * self.steps, np.uint8)


gym.register("Bytes-v0", Bytes)
