"""From `env.id` to an environment that the agent can learn on, or to the reason why not."""

import importlib
import warnings
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id
from gymnasium.spaces import Box, Discrete

from dqn_lab.config.schema import EnvConfig
from dqn_lab.errors import UserError, describe, suggest

Env = gym.Env[Any, Any]


@dataclass(frozen=True)
class Task:
    """What the agent and the reports need to know of an environment."""

    observation_size: int
    actions: int
    first_action: int  # the agent counts actions from 0, and the environment from here
    solved_at: float | None  # Gymnasium's reward threshold


def make_env(config: EnvConfig, **kwargs: Any) -> Env:
    return gym.make(config.id, **{"disable_env_checker": True, **deepcopy(config.kwargs), **kwargs})


def with_registered_id(config: EnvConfig) -> EnvConfig:
    """The config with its id as Gymnasium spells it, version included, so that it means one task for good."""
    module, colon, name = config.id.strip().rpartition(":")
    try:
        if module:
            importlib.import_module(module)
    except Exception as error:
        raise UserError(f"env.id={config.id}: cannot import {module}. {describe(error)}") from None

    spellings = {registered: registered for registered in gym.registry}
    for registered in gym.registry:
        namespace, base, _ = parse_env_id(registered)
        newest = get_env_id(namespace, base, find_highest_version(namespace, base))
        spellings.setdefault(get_env_id(namespace, base, None), newest)
    found = spellings.get(name) or {key.lower(): value for key, value in spellings.items()}.get(name.lower())
    if found is None:
        hint = suggest(name, gym.registry) or " For one of your own, write env.id=module:Name-v0."
        raise UserError(f"Unknown environment env.id={config.id}.{hint}")
    return replace(config, id=module + colon + found)


def inspect_task(config: EnvConfig) -> Task:
    """Make the environment once, to check that it can be made and learned on."""
    try:
        with warnings.catch_warnings(action="ignore"):  # training shows them, if it gets that far
            env = make_env(config)
    except gym.error.DependencyNotInstalled as error:
        mend = 'Install the extra: pip install ".[box2d]"' if "box2d" in str(error).lower() else str(error)
        raise UserError(f"env.id={config.id} needs a package that is missing. {mend}") from None
    except Exception as error:
        given = f" with env.kwargs={config.kwargs}" if config.kwargs else ""
        raise UserError(f"Cannot make env.id={config.id}{given}.\n{describe(error)}") from None

    with closing(env):
        observations, actions = env.observation_space, env.action_space
        if not isinstance(actions, Discrete):
            kind = "continuous" if isinstance(actions, Box) else type(actions).__name__
            raise UserError(f"env.id={config.id} has {kind} actions. Choose a task with Discrete actions.")
        if not isinstance(observations, Box) or len(observations.shape) != 1:
            raise UserError(
                f"env.id={config.id} has {type(observations).__name__} observations of shape "
                f"{observations.shape}. Choose a task whose observations are a flat Box."
            )
        threshold = env.spec.reward_threshold if env.spec else None
        return Task(
            observation_size=observations.shape[0],
            actions=int(actions.n),
            first_action=int(actions.start),
            solved_at=None if threshold is None else float(threshold),
        )
