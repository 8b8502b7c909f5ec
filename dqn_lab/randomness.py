"""Random streams. Each is named by a seed and a purpose, so that none depends on another."""

from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np

from dqn_lab.state import Stateful

Distribution = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]

_BLOCK_VALUES = 8192


class Purpose(IntEnum):
    """These numbers decide every run's bits: add to them, and never change one."""

    WEIGHTS = 0
    ENVIRONMENTS = 1
    EXPLORATION = 2
    REPLAY = 3
    NOISE = 4
    EVALUATION = 5
    HOLDING = 6
    HEAD = 7


def generator(seed: int, purpose: Purpose, *key: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *key)))


def environment_seeds(source: np.random.Generator, count: int) -> list[int]:
    """Seeds for `reset`, within the 32 bits that older environments insist on."""
    return list(map(int, source.choice(2**32, size=count, replace=False)))


class RandomStream(Stateful):
    """`width` numbers a seed at each draw.

    Draws are made a block at a time, from a generator named by the block's number. That keeps calls
    into NumPy rare, and makes the count of draws the whole state.
    """

    saved = ("drawn",)

    def __init__(
        self,
        seeds: Sequence[int],
        purpose: Purpose,
        width: int,
        distribution: Distribution = np.random.Generator.random,
    ) -> None:
        self.drawn = 0
        self._seeds, self._purpose, self._distribution = seeds, purpose, distribution
        self._shape = (max(1, _BLOCK_VALUES // width), width)
        self._block_number = -1
        self._block = np.empty(0)  # [draw, seed, width]

    def draw(self) -> np.ndarray:
        """The next numbers, as [seed, width]."""
        number, position = divmod(self.drawn, self._shape[0])
        if number != self._block_number:
            sources = (generator(seed, self._purpose, number) for seed in self._seeds)
            self._block = np.stack([self._distribution(source, self._shape) for source in sources], axis=1)
            self._block_number = number
        self.drawn += 1
        numbers: np.ndarray = self._block[position]
        return numbers
