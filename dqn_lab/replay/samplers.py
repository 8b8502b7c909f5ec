"""Which stored transitions to learn from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.config.schema import Config
from dqn_lab.randomness import Purpose, RandomStream
from dqn_lab.replay.sum_tree import SumTree
from dqn_lab.state import Stateful


class Draw(NamedTuple):
    slots: np.ndarray  # [seed, batch]
    weights: np.ndarray  # [seed, batch] float32, on each item's loss


class Sampler(Stateful, ABC):
    """Knows slots and errors, and nothing of what the slots hold."""

    uses_errors = False  # on a GPU, fetching them costs a wait at every update

    def added(self, first: int, count: int) -> None:
        """Transitions number `first` to `first + count - 1` are new, or have gained a reward.

        Each lies in the slot of its number mod capacity.
        """

    @abstractmethod
    def draw(self, stored: int, progress: float) -> Draw:
        """A batch from slots 0 to `stored - 1`. `progress` runs from 0 to 1 over the run's updates."""

    def learned(self, slots: np.ndarray, errors: np.ndarray) -> None:
        """These slots were learned from, with these absolute errors: both [seed, batch]."""

    def metrics(self, progress: float) -> dict[str, float]:
        return {}


class UniformSampler(Sampler):
    saved = ("stream",)

    def __init__(self, seeds: Sequence[int], *, batch_size: int) -> None:
        self.stream = RandomStream(seeds, Purpose.REPLAY, batch_size)
        self._weights = np.ones((len(seeds), batch_size), np.float32)

    def draw(self, stored: int, progress: float) -> Draw:
        return Draw((self.stream.draw() * stored).astype(np.int64), self._weights)


class PrioritizedSampler(Sampler):
    """Proportional prioritization, with one draw from each of `batch_size` equal shares of the mass."""

    saved = ("stream", "tree", "largest")
    uses_errors = True

    def __init__(
        self,
        seeds: Sequence[int],
        *,
        batch_size: int,
        capacity: int,
        alpha: float,
        beta: float,
        epsilon: float,
    ) -> None:
        self.stream = RandomStream(seeds, Purpose.REPLAY, batch_size)
        self.tree = SumTree(len(seeds), capacity)
        self.largest = np.ones(len(seeds))  # the largest priority so far, which new items get
        self._capacity, self._alpha, self._beta, self._epsilon = capacity, alpha, beta, epsilon
        self._strata = np.arange(batch_size)

    def added(self, first: int, count: int) -> None:
        self.tree.set(*_newcomers(first, count, self._capacity, self.largest))

    def draw(self, stored: int, progress: float) -> Draw:
        shares = (self._strata + self.stream.draw()) / len(self._strata)
        slots = self.tree.find(shares * self.tree.totals[:, None])
        return Draw(slots, importance_weights(self.tree.leaves, slots, self.beta(progress)))

    def learned(self, slots: np.ndarray, errors: np.ndarray) -> None:
        self.tree.set(slots, _priorities(errors, self._alpha, self._epsilon, self.largest))

    def beta(self, progress: float) -> float:
        return self._beta + (1 - self._beta) * progress

    def metrics(self, progress: float) -> dict[str, float]:
        return {"train/beta": self.beta(progress)}


def make_sampler(config: Config) -> Sampler:
    buffer, batch_size = config.buffer, config.train.batch_size
    if buffer.sampler == "uniform":
        return UniformSampler(config.seed, batch_size=batch_size)
    return PrioritizedSampler(
        config.seed,
        batch_size=batch_size,
        capacity=config.replay_size,
        alpha=buffer.alpha,
        beta=buffer.beta,
        epsilon=buffer.epsilon,
    )


# Powers are taken one at a time below: a vectorised pow rounds by where in the pack an item falls.


@compiled
def importance_weights(priorities: np.ndarray, slots: np.ndarray, beta: float) -> np.ndarray:
    """(N·P)^−β over the batch's largest, in which N and the total priority cancel."""
    weights = np.empty(slots.shape, np.float32)
    for seed in range(slots.shape[0]):
        smallest = np.inf
        for slot in slots[seed]:
            smallest = min(smallest, priorities[seed, slot])
        for item, slot in enumerate(slots[seed]):
            weights[seed, item] = (smallest / priorities[seed, slot]) ** beta
    return weights


@compiled
def _priorities(errors: np.ndarray, alpha: float, epsilon: float, largest: np.ndarray) -> np.ndarray:
    priorities = np.empty(errors.shape)
    for seed in range(errors.shape[0]):
        for item in range(errors.shape[1]):
            priorities[seed, item] = priority = (errors[seed, item] + epsilon) ** alpha
            if largest[seed] < priority < np.inf:
                largest[seed] = priority
    return priorities


@compiled
def _newcomers(first: int, count: int, capacity: int, largest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slots, priorities = np.empty((len(largest), count), np.int64), np.empty((len(largest), count))
    for seed in range(len(largest)):
        for item in range(count):
            slots[seed, item], priorities[seed, item] = (first + item) % capacity, largest[seed]
    return slots, priorities
