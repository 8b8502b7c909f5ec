"""Environments that draw from `np.random`, `random` or their spaces, and not only from their `np_random`."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np


class PrivateGlobals:
    """Stands in for the global generators of `np.random` and `random`."""

    def __init__(self, seed: int) -> None:
        self._numpy, self._python = np.random.MT19937(seed), random.Random(seed).getstate()

    def position(self) -> tuple[Any, ...]:
        """Equal before and after, unless something has drawn or seeded."""
        state = self._numpy.state["state"]
        return state["key"].tobytes(), state["pos"], self._python

    @contextmanager
    def in_use(self) -> Iterator[None]:
        usual_numpy, usual_python = np.random.get_bit_generator(), random.getstate()  # type: ignore[attr-defined]
        np.random.set_bit_generator(self._numpy)  # type: ignore[attr-defined]
        random.setstate(self._python)
        try:
            yield
        finally:
            self._python = random.getstate()
            np.random.set_bit_generator(usual_numpy)  # type: ignore[attr-defined]
            random.setstate(usual_python)


class PrivateRandomness(gym.Wrapper[Any, Any, Any, Any]):
    """Gives an environment its own global generators and spaces, seeded from its `np_random` at each reset."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        inner = env.unwrapped  # its spaces may belong to its class, and so to every instance
        inner.observation_space, inner.action_space = deepcopy((inner.observation_space, inner.action_space))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        for_globals, for_observations, for_actions = self.np_random.integers(2**31, size=3).tolist()
        self._globals = PrivateGlobals(for_globals)
        self.unwrapped.observation_space.seed(for_observations)
        self.unwrapped.action_space.seed(for_actions)
        with self._globals.in_use():
            return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        with self._globals.in_use():
            return self.env.step(action)
