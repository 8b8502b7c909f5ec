"""The small tasks that test the textbook's claims, as in `env.id=dqn_lab.envs.textbook:Casino-v0`."""

import math
from typing import Any

import gymnasium as gym
import numpy as np

from dqn_lab.envs.probes import Probe


class Casino(Probe):
    """`length` steps, at each of which every action pays normal noise around 0. Every value is 0."""

    def __init__(self, length: int = 8, actions: int = 10, noise: float = 1.0) -> None:
        _require(length=(length, 1), actions=(actions, 2), noise=(noise, 0.0))
        super().__init__(length + 1, 0.0, actions)
        self.length, self.noise = length, noise

    def move(self, action: int) -> tuple[float, bool]:
        self.position += 1
        return self.noise * float(self.np_random.normal()), self.position == self.length


class _Timed(Probe):
    """With a time limit that follows the task's size."""

    def __init__(self, states: int, actions: int, limit: int) -> None:
        super().__init__(states, 1.0, actions)
        self._limit = self._steps_left = limit

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        self._steps_left = self._limit
        return super().reset(seed=seed)

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, _, info = super().step(action)
        self._steps_left -= 1
        return observation, reward, terminated, self._steps_left <= 0, info


class Hallway(_Timed):
    """From a random cell, reach the end for 1. Action 0 goes back, action 1 goes on, and all the others do nothing.

    After the corridor of Wang et al. 2016. The best return is 1.
    """

    def __init__(self, length: int = 10, actions: int = 5) -> None:
        _require(length=(length, 1), actions=(actions, 2))
        super().__init__(length + 1, actions, limit=2 * length)
        self.length = length

    def start(self) -> int:
        return int(self.np_random.integers(self.length))

    def move(self, action: int) -> tuple[float, bool]:
        self.position = max(self.position + (action == 1) - (action == 0), 0)
        arrived = self.position == self.length
        return self.reward * arrived, arrived


class Lure(_Timed):
    """Going on `length` times earns 1, and going back from the start ends the episode with 0.01.

    After the chain of Osband et al. 2016. The action that goes on alternates, so no constant policy arrives.
    """

    LURE = 0.01

    def __init__(self, length: int = 10) -> None:
        _require(length=(length, 1))
        super().__init__(length + 1, 2, limit=2 * length)
        self.length = length

    def move(self, action: int) -> tuple[float, bool]:
        goes_on = action == self.position % 2
        if self.position == 0 and not goes_on:
            return self.LURE, True
        self.position += 1 if goes_on else -1
        arrived = self.position == self.length
        return self.reward * arrived, arrived


class Cliffwalk(Probe):
    """The one right action, which alternates, must be taken `length` times to earn 1. A wrong one ends the episode.

    The blind cliffwalk of Schaul et al. 2016. Random actions earn the reward in one episode of 2^length.
    """

    def __init__(self, length: int = 10) -> None:
        _require(length=(length, 1))
        super().__init__(length + 1, 1.0)
        self.length = length

    def move(self, action: int) -> tuple[float, bool]:
        goes_on = action == self.position % 2
        self.position += goes_on
        arrived = self.position == self.length
        return self.reward * arrived, arrived or not goes_on

    def true_value(self, gamma: float) -> float:
        return gamma ** (self.length - 1)


class Lottery(Probe):
    """One step, in which any action wins 1 one time in `odds`."""

    def __init__(self, odds: int = 10) -> None:
        _require(odds=(odds, 1))
        super().__init__(1, 1.0)
        self.odds = odds

    def move(self, action: int) -> tuple[float, bool]:
        return self.reward * float(self.np_random.integers(self.odds) == 0), True

    def true_value(self, gamma: float) -> float:
        return 1 / self.odds


class CoinToss(Probe):
    """After `length` steps of any action, a fair coin picks one of two peaks, and the reward is normal around it."""

    PEAKS, SPREAD = (2.0, 8.0), 0.5

    def __init__(self, length: int = 3) -> None:
        _require(length=(length, 1))
        super().__init__(length + 1, 0.0)
        self.length = length

    def move(self, action: int) -> tuple[float, bool]:
        self.position += 1
        if self.position < self.length:
            return 0.0, False
        return float(self.np_random.normal(self.PEAKS[self.np_random.integers(2)], self.SPREAD)), True

    def true_peaks(self, gamma: float) -> tuple[np.ndarray, float]:
        """The places of the two peaks of the discounted return from the start, and the deviation of each."""
        discount = gamma ** (self.length - 1)
        return discount * np.array(self.PEAKS), discount * self.SPREAD


def _require(**given: tuple[object, float]) -> None:
    """Each is a value and the least that it may be. It must be whole if that is."""
    for name, (value, least) in given.items():
        is_whole = isinstance(least, int)
        if not (isinstance(value, int | float) and least <= value < math.inf) or (is_whole and type(value) is not int):
            raise ValueError(f"{name} should be a {'whole ' * is_whole}number of at least {least:g}, not {value!r}")


for _task in (Casino, Hallway, Lure, Cliffwalk, Lottery, CoinToss):
    gym.register(f"{_task.__name__}-v0", f"{__name__}:{_task.__name__}")
