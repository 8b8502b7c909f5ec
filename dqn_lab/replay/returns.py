"""The range of the discounted returns that each seed has lately met."""

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.envs.outcome import RUNNING, TRUNCATED
from dqn_lab.replay.storage import Storage

_HORIZONS = 5  # rewards further ahead than this add under 1% to a return


def return_range(storage: Storage, *, since: int, gamma: float) -> np.ndarray:
    """[seed, 2]: the lowest and highest return, with 0 between them, of any step whose return may
    have changed since `since` transitions were stored.

    An episode that met a time limit is taken to go on at the mean reward of such episodes.
    """
    steps = storage.count // storage.lanes
    horizon = min(1 / (1 - gamma), steps) if gamma < 1 else steps
    wanted = (storage.count - since) // storage.lanes + int(_HORIZONS * horizon)
    length = min(wanted, len(storage) // storage.lanes)
    slots = np.arange(storage.count - length * storage.lanes, storage.count) % storage.capacity
    recent = storage.transitions[:, slots].reshape(-1, length, storage.lanes)
    return _scan(recent["reward"].copy(), recent["ending"].copy(), gamma, float(horizon))


@compiled
def _scan(rewards: np.ndarray, endings: np.ndarray, gamma: float, horizon: float) -> np.ndarray:
    seeds, length, lanes = rewards.shape
    extremes = np.zeros((seeds, 2))
    for seed in range(seeds):
        beyond_limit = horizon * _mean_reward_of_cut_episodes(rewards[seed], endings[seed])
        for lane in range(lanes):
            value = 0.0
            for step in range(length - 1, -1, -1):
                if endings[seed, step, lane] != RUNNING:
                    value = beyond_limit if endings[seed, step, lane] == TRUNCATED else 0.0
                value = rewards[seed, step, lane] + gamma * value
                extremes[seed, 0], extremes[seed, 1] = (
                    min(extremes[seed, 0], value),
                    max(extremes[seed, 1], value),
                )
    return extremes


@compiled
def _mean_reward_of_cut_episodes(rewards: np.ndarray, endings: np.ndarray) -> float:
    total, steps = 0.0, 0
    for lane in range(rewards.shape[1]):
        is_cut = False
        for step in range(rewards.shape[0] - 1, -1, -1):
            if endings[step, lane] != RUNNING:
                is_cut = endings[step, lane] == TRUNCATED
            if is_cut:
                total, steps = total + rewards[step, lane], steps + 1
    return total / max(steps, 1)
