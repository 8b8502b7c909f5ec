"""A pack's one clock: when to update and to copy the target, and where the schedules stand."""

import math
from collections.abc import Iterator
from enum import Enum, auto
from fractions import Fraction

from dqn_lab.config.schema import Config
from dqn_lab.state import Stateful


class Event(Enum):
    UPDATE = auto()
    COPY_TARGET = auto()


class Clock(Stateful):
    """Update k is due at step warmup + k·every, and copy k at step k·target_every.

    A step of many environments can pass several of both. They come in the order in which they fell
    due, so `env.num_envs` changes neither how many there are nor how they interleave.
    """

    saved = ("step", "updates", "copies")

    def __init__(self, config: Config) -> None:
        self.step = self.updates = self.copies = 0
        self._train, self._lanes = config.train, config.env.num_envs
        self._epsilon, self._is_noisy = config.algo.epsilon, config.network.noisy
        self._every = Fraction(str(self._train.every)).as_integer_ratio()  # exact, even for 0.1

    def advance(self) -> Iterator[Event]:
        """Count one step of every environment, and give what has fallen due."""
        self.step += self._lanes
        now = min(self.step, self.budget)
        while self._train.tau == 1 and (copy_step := (self.copies + 1) * self._train.target_every) <= now:
            yield from self._updates_until(copy_step)
            yield Event.COPY_TARGET
            self.copies += 1
        yield from self._updates_until(now)

    @property
    def budget(self) -> int:
        """The step at which the schedules end. A run that was trained further keeps its past as it was."""
        for budget in self._train.earlier_budgets:
            if budget > self.step - self._lanes:
                return budget
        return self._train.steps

    @property
    def progress(self) -> float:
        """The share of the run's updates that have been made."""
        return self.updates / self._updates_by(self.budget)

    @property
    def epsilon(self) -> float:
        """The chance of a random action: 1 during the warm-up, and after it 0 for a noisy network."""
        if self.step < self._train.warmup:
            return 1.0
        if self._is_noisy:
            return 0.0
        start, end, steps = self._epsilon.start, self._epsilon.end, self._epsilon.steps
        length = self._epsilon.fraction * self.budget if steps is None else steps
        return end if self.step >= length else start + (end - start) * self.step / length

    @property
    def lr(self) -> float:
        match self._train.lr_schedule:
            case "constant":
                return self._train.lr
            case "linear":
                return self._train.lr * (1 - self.progress)
            case "cosine":
                return self._train.lr * (1 + math.cos(math.pi * self.progress)) / 2

    def _updates_by(self, step: int) -> int:
        numerator, denominator = self._every
        return (step - self._train.warmup) * denominator // numerator

    def _updates_until(self, step: int) -> Iterator[Event]:
        for _ in range(self._updates_by(step) - self.updates):
            yield Event.UPDATE
            self.updates += 1
