"""One training environment, and the episode that it is in."""

from array import array
from typing import Any

import numpy as np

from dqn_lab.envs.adapters import Env, as_number
from dqn_lab.state import State


class Lane:
    """Many environments lose their state when copied, so a lane remembers how to get there instead:
    the random state from before the episode's reset, and the actions since.
    """

    __slots__ = ("_random_state", "_seed", "actions", "env", "score")

    def __init__(self, env: Env, seed: int) -> None:
        self.env, self._seed = env, seed
        self.actions = array("i")
        self.score = 0.0
        self._random_state: Any = None  # None during the first episode, which starts from the seed

    def first_episode(self) -> np.ndarray:
        return self._reset(self._seed)

    def next_episode(self) -> np.ndarray:
        self._random_state = self.env.np_random.bit_generator.state
        return self._reset(None)

    def state(self) -> State:
        return {"random_state": self._random_state, "actions": np.array(self.actions), "score": self.score}

    def replay(self, state: State) -> np.ndarray | None:
        """Play the saved episode again, and return its latest observation: `None` if it ends too soon."""
        self._random_state = None
        observation = self.first_episode()
        if state["random_state"] is not None:
            self.env.np_random.bit_generator.state = state["random_state"]
            observation = self.next_episode()
        for action in state["actions"].tolist():
            observation, reward, terminated, truncated, _ = self.env.step(action)
            if terminated or truncated:
                return None
            self.actions.append(action)
            self.score += as_number(reward)
        return observation

    def _reset(self, seed: int | None) -> np.ndarray:
        del self.actions[:]
        self.score = 0.0
        return checked_observation(self.env, self.env.reset(seed=seed)[0])


def checked_observation(env: Env, observation: Any) -> np.ndarray:
    """A copy, since an environment may write its next observation into the same array."""
    copy = np.array(observation)
    if copy.shape != env.observation_space.shape:
        raise ValueError(f"an observation has shape {copy.shape}, and its space {env.observation_space.shape}")
    return copy
