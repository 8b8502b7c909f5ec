"""Which stored transitions to learn from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.config.schema import Config
from dqn_lab.importing import build
from dqn_lab.randomness import Purpose, RandomStream
from dqn_lab.replay.sum_tree import SumTree
from dqn_lab.state import State, Stateful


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


class RankSampler(PrioritizedSampler):
    """Priorities of rank^−α. Every so often all errors are sorted; in between, a new error takes
    the rank that it would have had in the last sort. Items not yet learned from share rank 1.
    """

    saved = ("stream", "tree", "sort_at")

    def __init__(self, seeds: Sequence[int], *, capacity: int, **settings: Any) -> None:
        super().__init__(seeds, capacity=capacity, **settings)
        self.sort_at = 0  # in transitions stored
        self._errors = np.zeros((len(seeds), capacity), np.float32)  # negated, so that the largest sorts first
        self._sorted = self._errors[:, :0]
        self._stored = 0

    def added(self, first: int, count: int) -> None:
        super().added(first, count)
        self._errors[:, np.arange(first, first + count) % self._capacity] = -np.inf
        self._stored = min(first + count, self._capacity)
        if first + count >= self.sort_at:
            # Sorting each time a twentieth is new costs O(log N) for each transition.
            self.sort_at = first + count + max(100, self._stored // 20)
            errors = self._errors[:, : self._stored].copy()
            self._sorted = np.sort(errors)
            slots = np.tile(np.arange(self._stored), (len(errors), 1))
            self.tree.set(slots, _rank_priorities(errors, self._sorted, self._alpha))

    def learned(self, slots: np.ndarray, errors: np.ndarray) -> None:
        negated = np.nan_to_num(-errors, nan=-np.inf)
        np.put_along_axis(self._errors, slots, negated, axis=1)
        self.tree.set(slots, _rank_priorities(negated, self._sorted, self._alpha))

    def state(self, row: int) -> State:
        return super().state(row) | {"errors": self._errors[row, : self._stored], "sorted": self._sorted[row]}

    def restore(self, row: int, state: State) -> None:
        super().restore(row, state)
        self._stored = len(state["errors"])
        if self._sorted.shape[1] != len(state["sorted"]):
            self._sorted = np.zeros((len(self._errors), len(state["sorted"])), np.float32)
        self._errors[row, : self._stored], self._sorted[row] = state["errors"], state["sorted"]


def make_sampler(config: Config) -> Sampler:
    buffer, sizes = config.buffer, {"batch_size": config.train.batch_size, "capacity": config.replay_size}
    if buffer.sampler == "uniform":
        return UniformSampler(config.seed, batch_size=config.train.batch_size)
    if kind := {"prioritized": PrioritizedSampler, "rank": RankSampler}.get(buffer.sampler):
        return kind(config.seed, **sizes, alpha=buffer.alpha, beta=buffer.beta, epsilon=buffer.epsilon)
    sampler: Sampler = build("buffer.sampler", buffer.sampler, Sampler, config.seed, **sizes, **buffer.kwargs)
    return sampler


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


@compiled
def _rank_priorities(negated_errors: np.ndarray, ascending: np.ndarray, alpha: float) -> np.ndarray:
    priorities = np.empty(negated_errors.shape)
    for seed in range(len(priorities)):
        larger = np.searchsorted(ascending[seed], negated_errors[seed])
        for item in range(len(larger)):
            priorities[seed, item] = (larger[item] + 1.0) ** -alpha
    return priorities
