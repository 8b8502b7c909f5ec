"""What one step of a pack's environments gives back."""

from typing import NamedTuple

import numpy as np

RUNNING, TERMINATED, TRUNCATED = 0, 1, 2
LIFE_LOST = 3  # a termination for learning, while the episode goes on

Finals = list[tuple[int, int, np.ndarray]]  # (row, lane, observation) of each truncation


class Outcome(NamedTuple):
    """A lane is one of a seed's environments. The arrays are overwritten by the next step."""

    observations: np.ndarray  # [seed, lane, feature]; after an ending, the next episode's first
    rewards: np.ndarray  # [seed, lane]
    endings: np.ndarray  # [seed, lane]; TERMINATED if an episode both terminated and met its limit
    final_observations: Finals
