"""ε-greedy, and εz-greedy, which holds each random action for a while."""

from collections.abc import Sequence

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.envs.outcome import RUNNING
from dqn_lab.randomness import Purpose, RandomStream
from dqn_lab.state import Stateful

FORBIDDEN = float(np.float32(-1e30))  # the value of an action that a mask rules out; finite, so that 0 × it is 0

_LONGEST_HOLD = 10_000


class Exploration(Stateful):
    saved = ("stream", "hold_stream", "held", "steps_left")

    def __init__(self, seeds: Sequence[int], lanes: int, zipf: float | None) -> None:
        self.stream = RandomStream(seeds, Purpose.EXPLORATION, lanes)
        self.hold_stream = RandomStream(seeds, Purpose.HOLDING, lanes) if zipf else None
        self.held, self.steps_left = np.zeros((2, len(seeds), lanes), np.int64)
        odds = np.cumsum(np.arange(1.0, _LONGEST_HOLD + 1) ** -zipf) if zipf else np.ones(1)
        self._cumulative = odds / odds[-1]

    def choose(self, values: np.ndarray, epsilon: float) -> np.ndarray:
        """Actions [seed, lane], from values [seed, lane, action]."""
        draws = self.stream.draw()
        actions = epsilon_greedy(values, draws, epsilon)
        if self.hold_stream:
            more_steps = self._cumulative.searchsorted(self.hold_stream.draw(), "right") * (draws < epsilon)
            _hold(actions, values, more_steps, self.held, self.steps_left)
        return actions

    def observe(self, endings: np.ndarray) -> None:
        if self.hold_stream:
            self.steps_left[endings != RUNNING] = 0


@compiled
def epsilon_greedy(values: np.ndarray, draws: np.ndarray, epsilon: float) -> np.ndarray:
    """Actions [seed, lane] that are not forbidden, from values [seed, lane, action] and uniform draws [seed, lane]."""
    seeds, lanes, choices = values.shape
    actions = np.zeros((seeds, lanes), np.int64)
    allowed = np.zeros(choices, np.int64)
    for seed in range(seeds):
        for lane in range(lanes):
            count, best = 0, 0
            for action in range(choices):
                if values[seed, lane, action] != FORBIDDEN:
                    if count == 0 or values[seed, lane, action] > values[seed, lane, best]:
                        best = action
                    allowed[count], count = action, count + 1
            if draws[seed, lane] < epsilon and count:
                # A draw below ε is uniform below ε, so it picks the action too.
                best = allowed[min(int(draws[seed, lane] / epsilon * count), count - 1)]
            actions[seed, lane] = best
    return actions


@compiled
def _hold(
    actions: np.ndarray, values: np.ndarray, more_steps: np.ndarray, held: np.ndarray, steps_left: np.ndarray
) -> None:
    for seed, lane in np.ndindex(actions.shape):
        if steps_left[seed, lane] > 0 and values[seed, lane, held[seed, lane]] != FORBIDDEN:
            actions[seed, lane] = held[seed, lane]
            steps_left[seed, lane] -= 1
        else:
            held[seed, lane], steps_left[seed, lane] = actions[seed, lane], more_steps[seed, lane]
