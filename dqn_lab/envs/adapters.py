"""Wrappers that make any supported environment look the same to the agent."""

import textwrap
from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from dqn_lab.envs.stray_randomness import PrivateRandomness
from dqn_lab.envs.task import Task, action_table, leaves

Env = gym.Env[Any, Any]
Wrapper = gym.Wrapper[Any, Any, Any, Any]


def adapted(env: Env, task: Task) -> Env:
    """Flat rows in, and actions that count from 0 out. A task that is so already stays unwrapped, and quick."""
    if task.has_stray_randomness:
        env = PrivateRandomness(env)
    observations, actions = env.observation_space, env.action_space
    is_flat = isinstance(observations, spaces.Box) and len(observations.shape) == 1 and not task.has_mask
    is_flat = is_flat and task.dtype == "float32"  # a narrower dtype would wrap a stray value around
    # Gymnasium's stacking keeps the arrays that it is given, so it too needs them copied.
    if task.stack > 1 or not (is_flat and isinstance(actions, spaces.Discrete) and actions.start == 0):
        env = Frames(env, task)
    if task.stack > 1:
        env = gym.wrappers.FlattenObservation(gym.wrappers.FrameStackObservation(env, task.stack, padding_type="reset"))
    return env


class Frames(Wrapper):
    """Each observation as a checked, flat frame that ends with its action mask."""

    def __init__(self, env: Env, task: Task) -> None:
        super().__init__(env)
        self._task, self._space = task, env.observation_space
        self._flatten = partial(spaces.flatten.dispatch(type(self._space)), self._space)
        self._actions = action_table(env.action_space)
        self.observation_space = spaces.Box(0, 1, (task.frame_size,), np.dtype(task.dtype).type)  # bounds unused
        self.action_space = spaces.Discrete(task.actions)

    def reset(self, **options: Any) -> tuple[np.ndarray, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        return self._frame(observation, info, has_ended=False), info

    def step(self, action: int) -> tuple[np.ndarray, Any, bool, bool, dict[str, Any]]:
        chosen = self._actions[action]
        observation, reward, terminated, truncated, info = self.env.step(chosen.copy() if chosen.ndim else int(chosen))
        return self._frame(observation, info, has_ended=terminated or truncated), reward, terminated, truncated, info

    def _frame(self, observation: Any, info: Mapping[str, Any], *, has_ended: bool) -> np.ndarray:
        task = self._task
        require_match(self._space, observation)
        frame = np.empty(task.frame_size, task.dtype)
        frame[: task.features] = self._flatten(observation)
        if task.has_mask:
            frame[task.features :] = allowed_actions(
                info.get("action_mask"), self.env.action_space, self._actions, has_ended
            )
        return frame


def require_match(space: spaces.Space[Any], observation: Any) -> None:
    """Shapes and choices must fit. A Box's bounds need not, since many environments overstep theirs harmlessly."""
    if type(observation) is np.ndarray and type(space) is spaces.Box:
        if observation.shape == space.shape and observation.dtype == space.dtype:
            return
    elif observation is None:
        raise ValueError("an observation is None")
    try:
        parts = list(leaves(space, observation))
    except (KeyError, IndexError, TypeError):
        raise ValueError(f"an observation, {_brief(observation)}, lacks parts of its space {space}") from None
    for name, leaf, value in parts:
        if np.shape(value) != leaf.shape:
            raise ValueError(f"an {name} has shape {np.shape(value)}, and its space {leaf.shape}")
        if isinstance(leaf, spaces.Discrete):
            fits = leaf.start <= value < leaf.start + leaf.n
        elif isinstance(leaf, spaces.MultiDiscrete):
            fits = bool(((leaf.start <= value) & (value < leaf.start + leaf.nvec)).all())
        else:  # storing it in its space's dtype must not change it
            stored = leaf.dtype
            fits = getattr(value, "dtype", None) == stored or np.issubdtype(stored, np.floating)
            fits = fits or np.array_equal(np.asarray(value).astype(stored), value)
        if not fits:
            raise ValueError(f"an {name}, {_brief(value)}, is outside its space {leaf}")


def _brief(value: Any) -> str:
    return textwrap.shorten(repr(value), 60, placeholder=" …")


def allowed_actions(mask: Any, space: spaces.Space[Any], actions: np.ndarray, has_ended: bool) -> np.ndarray:
    if mask is None:
        allowed = np.full(len(actions), has_ended)
    elif (
        isinstance(space, spaces.MultiDiscrete) and len(mask) == space.nvec.size and np.ndim(mask[0])
    ):  # one for each part
        choices = (actions - space.start).reshape(len(actions), -1).T
        allowed = np.all([np.asarray(part, bool)[chosen] for part, chosen in zip(mask, choices, strict=True)], axis=0)
    else:
        allowed = np.asarray(mask, bool).ravel()
    if len(allowed) != len(actions):
        raise ValueError(f"info['action_mask'] has {len(allowed)} entries, for {len(actions)} actions")
    if not allowed.any() and not has_ended:
        raise ValueError(f"info['action_mask'] {'is missing' if mask is None else 'allows no action'} in mid-episode")
    return allowed if allowed.any() else ~allowed


def as_number(reward: Any) -> float:
    """Python's and NumPy's scalars, and arrays of one element."""
    return float(np.asarray(reward).item())
