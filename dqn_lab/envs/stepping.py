"""Stepping all of a pack's training environments."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.config.schema import EnvConfig
from dqn_lab.envs.adapters import Env, as_number
from dqn_lab.envs.lane import Lane, checked_observation
from dqn_lab.envs.making import make_env
from dqn_lab.envs.outcome import LIFE_LOST, RUNNING, TERMINATED, TRUNCATED, Finals, Outcome
from dqn_lab.envs.task import Task
from dqn_lab.randomness import Purpose, environment_seeds, generator
from dqn_lab.state import State, Stateful


class Environments(Stateful):
    """A row of lanes for each seed. An episode that ends is reset within the same step.

    A fault is not raised but put in `failures`, so that the other seeds still finish their step.
    """

    def __init__(self, task: Task, rows: list[list[Lane]], observations: np.ndarray) -> None:
        self.task = task
        self.observations = observations  # [seed, lane, feature]
        self.failures: dict[int, Exception] = {}
        self.restarted: dict[int, list[int]] = {}  # by row, the lanes that `restore` had to give a fresh episode
        self._rows = rows
        self._episodes: list[list[tuple[float, int]]] = [[] for _ in rows]  # (return, length)
        self._rewards = np.zeros(observations.shape[:2], np.float32)
        self._endings: np.ndarray = np.zeros(observations.shape[:2], np.int8)
        # Flat, with a view for each lane: the loop in `_advance` has a few hundred nanoseconds to spend.
        self._lanes = [
            (row, column, lane, observations[row, column])
            for row, lanes in enumerate(rows)
            for column, lane in enumerate(lanes)
        ]

    @classmethod
    def start(cls, config: EnvConfig, task: Task, seeds: Sequence[int]) -> Self:
        rows: list[list[Lane]] = [[] for _ in seeds]
        observations = np.zeros((len(seeds), config.num_envs, task.observation_size), task.dtype)
        failures = {}
        for row, seed in enumerate(seeds):
            try:
                for env_seed in environment_seeds(generator(seed, Purpose.ENVIRONMENTS), config.num_envs):
                    rows[row].append(Lane(cls.make(config, task), env_seed))
                observations[row] = [lane.first_episode() for lane in rows[row]]
                require_finite(observations[row], "observation")
            except Exception as error:
                failures[row] = error
        environments = cls(task, rows, observations)
        environments.failures = failures
        return environments

    @staticmethod
    def make(config: EnvConfig, task: Task) -> Env:
        return make_env(config, task)

    def step(self, actions: np.ndarray) -> Outcome:
        """Take `actions`, which are [seed, lane] and count from 0."""
        finals: Finals = []
        self._advance(actions, finals)
        if self.task.clips_rewards:
            self._rewards.clip(-1, 1, out=self._rewards)
        return Outcome(self.observations, self._rewards, self._endings, finals)

    def take_metrics(self, row: int) -> dict[str, float]:
        """Means over the episodes that ended since the last call; nothing if none did."""
        episodes, self._episodes[row] = self._episodes[row], []
        if not episodes:
            return {}
        score, length = np.mean(episodes, axis=0).tolist()
        return {"train/return": score, "train/episode_length": length, "train/episodes": len(episodes)}

    def keep(self, rows: list[int]) -> Self:
        """Hand these rows' live environments to a smaller pack, and close the rest."""
        self._close([row for row in range(len(self._rows)) if row not in rows])
        kept = type(self)(self.task, [self._rows[row] for row in rows], self.observations[rows])
        kept._episodes = [self._episodes[row] for row in rows]
        return kept

    def close(self) -> None:
        self._close(range(len(self._rows)))

    def state(self, row: int) -> State:
        return {
            "lanes": {str(column): lane.state() for column, lane in enumerate(self._rows[row])},
            "observations": self.observations[row],
            "episodes": np.reshape(self._episodes[row], (-1, 2)),
        }

    def restore(self, row: int, state: State) -> None:
        self._episodes[row] = [(score, int(length)) for score, length in state["episodes"].tolist()]
        self.observations[row] = state["observations"]
        for column, lane in enumerate(self._rows[row]):
            saved = state["lanes"][str(column)]
            replayed = lane.replay(saved)
            is_exact = replayed is not None and lane.score == saved["score"]
            if not (is_exact and np.array_equal(np.asarray(replayed, self.task.dtype), self.observations[row, column])):
                self.observations[row, column] = lane.next_episode()
                self.restarted.setdefault(row, []).append(column)

    def _advance(self, actions: np.ndarray, finals: Finals) -> None:
        rewards: list[float] = []
        self._endings.fill(RUNNING)
        size = self.observations.shape[2]
        for (row, column, lane, current), action in zip(self._lanes, actions.ravel().tolist(), strict=True):
            try:
                observation, reward, terminated, truncated, info = lane.env.step(action)
                lane.actions.append(action)
                reward = reward if type(reward) is float else as_number(reward)
                lane.score += reward
                if terminated or truncated:
                    observation = self._end_episode(row, column, observation, terminated, finals)
                elif info and info.get("dqn_lab.life_lost"):
                    self._endings[row, column] = LIFE_LOST
                # The length is checked because NumPy would spread a single number over the whole row.
                current[:] = observation if len(observation) == size else checked_observation(lane.env, observation)
            except Exception as error:
                self.failures.setdefault(row, error)
                reward = 0.0
            rewards.append(reward)
        self._rewards.ravel()[:] = rewards
        if not _all_finite(self.observations, self._rewards):
            self._fail_rows_that_are_not_finite()

    def _end_episode(self, row: int, column: int, last: np.ndarray, terminated: bool, finals: Finals) -> np.ndarray:
        lane = self._rows[row][column]
        if not terminated:
            finals.append((row, column, require_finite(checked_observation(lane.env, last), "observation")))
        self._endings[row, column] = TERMINATED if terminated else TRUNCATED
        self._episodes[row].append((lane.score, len(lane.actions)))
        return lane.next_episode()

    def _fail_rows_that_are_not_finite(self) -> None:
        for row in range(len(self._rows)):
            try:
                require_finite(self.observations[row], "observation")
                require_finite(self._rewards[row], "reward")
            except ValueError as error:
                self.failures.setdefault(row, error)

    def _close(self, rows: Sequence[int]) -> None:
        for row in rows:
            for lane in self._rows[row]:
                with suppress(Exception):  # a broken environment must not take the results with it
                    lane.env.close()


def require_finite(values: np.ndarray, kind: str) -> np.ndarray:
    if not np.isfinite(values).all():
        raise ValueError(f"the environment returned a NaN or infinite {kind}")
    return values


@compiled
def _all_finite(observations: np.ndarray, rewards: np.ndarray) -> bool:
    finite = True
    for value in observations.flat:
        finite &= np.isfinite(value)
    for value in rewards.flat:
        finite &= np.isfinite(value)
    return finite
