"""ε-greedy."""

import numpy as np

from dqn_lab.compiled import compiled


@compiled
def epsilon_greedy(values: np.ndarray, draws: np.ndarray, epsilon: float) -> np.ndarray:
    """Actions [seed, lane], from values [seed, lane, action] and uniform draws [seed, lane]."""
    seeds, lanes, choices = values.shape
    actions = np.zeros((seeds, lanes), np.int64)
    for seed in range(seeds):
        for lane in range(lanes):
            if draws[seed, lane] < epsilon:
                # A draw below ε is uniform below ε, so it picks the action too.
                actions[seed, lane] = min(int(draws[seed, lane] / epsilon * choices), choices - 1)
                continue
            for action in range(1, choices):
                if values[seed, lane, action] > values[seed, lane, actions[seed, lane]]:
                    actions[seed, lane] = action
    return actions
