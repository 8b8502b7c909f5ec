"""Training environments that all step in one compiled call. Resets, and so all randomness, stay Gymnasium's."""

from array import array
from collections.abc import Sequence
from typing import Any, Self

import gymnasium as gym
import numpy as np

from dqn_lab.config.schema import EnvConfig
from dqn_lab.envs.adapters import Env, Wrapper
from dqn_lab.envs.classic import BY_ENTRY_POINT, has_compiled_dynamics
from dqn_lab.envs.dynamics import STATE_SIZE, move, move_all
from dqn_lab.envs.lane import Lane
from dqn_lab.envs.outcome import TERMINATED, Finals
from dqn_lab.envs.stepping import Environments
from dqn_lab.envs.task import Task
from dqn_lab.state import State


def start_environments(config: EnvConfig, task: Task, seeds: Sequence[int]) -> Environments:
    is_batched = config.dynamics == "compiled" and has_compiled_dynamics(config, task)
    return (BatchedEnvironments if is_batched else Environments).start(config, task, seeds)


class CompiledEnv(Wrapper):
    """One environment with the compiled dynamics, and no time limit. A lane plays its saved episode again in it."""

    def __init__(self, name: str) -> None:
        spec = gym.spec(name)
        super().__init__(gym.make(spec, disable_env_checker=True).unwrapped)
        self.kind, self.time_limit = BY_ENTRY_POINT[str(spec.entry_point)], spec.max_episode_steps or 0
        self.state = np.zeros(STATE_SIZE)

    def reset(self, **options: Any) -> tuple[np.ndarray, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        start = self.env.state  # type: ignore[attr-defined]
        self.state[: len(start)] = start
        return observation, info

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation = np.empty(self.observation_space.shape or (), np.float32)
        reward, terminated = move(self.kind, self.state, action, observation)
        return observation, reward, terminated, False, {}


class BatchedEnvironments(Environments):
    """The episodes under way live in arrays, and go back to their lanes when one ends or is saved."""

    def __init__(self, task: Task, rows: list[list[Lane]], observations: np.ndarray) -> None:
        super().__init__(task, rows, observations)
        envs: list[Any] = [lane.env for lanes in rows for lane in lanes]
        shape = observations.shape[:2]
        self._kind = envs[0].kind
        self._states = np.array([env.state for env in envs]).reshape(*shape, STATE_SIZE)
        for env, state in zip(envs, self._states.reshape(-1, STATE_SIZE), strict=True):
            env.state = state
        self._histories = np.zeros((*shape, envs[0].time_limit), np.intc)
        self._lengths, self._scores = np.zeros(shape, np.int64), np.zeros(shape)
        for row in range(len(rows)):
            self._take_from_lanes(row)

    @staticmethod
    def make(config: EnvConfig, task: Task) -> Env:
        return CompiledEnv(config.id.rpartition(":")[2])

    def keep(self, rows: list[int]) -> Self:
        for row in rows:
            self._give_to_lanes(row)
        return super().keep(rows)

    def state(self, row: int) -> State:
        self._give_to_lanes(row)
        return super().state(row)

    def restore(self, row: int, state: State) -> None:
        super().restore(row, state)
        self._take_from_lanes(row)

    def _advance(self, actions: np.ndarray, finals: Finals) -> None:
        observations, endings = self.observations, self._endings
        episodes = self._states, self._histories, self._lengths, self._scores
        if move_all(self._kind, actions, *episodes, observations, self._rewards, endings):
            for row, column in zip(*(places.tolist() for places in endings.nonzero()), strict=True):
                self._give_to_lane(row, column)
                last = observations[row, column]
                last[:] = self._end_episode(row, column, last, endings.item(row, column) == TERMINATED, finals)
                self._lengths[row, column] = self._scores[row, column] = 0

    def _give_to_lanes(self, row: int) -> None:
        for column in range(len(self._rows[row])):
            self._give_to_lane(row, column)

    def _give_to_lane(self, row: int, column: int) -> None:
        lane = self._rows[row][column]
        lane.actions = array("i", self._histories[row, column, : self._lengths[row, column]].tobytes())
        lane.score = self._scores.item(row, column)

    def _take_from_lanes(self, row: int) -> None:
        for column, lane in enumerate(self._rows[row]):
            self._lengths[row, column], self._scores[row, column] = len(lane.actions), lane.score
            self._histories[row, column, : len(lane.actions)] = lane.actions
