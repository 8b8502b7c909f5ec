"""From `env.id` to an environment that the agent can learn on, or to the reason why not."""

import warnings
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id

from dqn_lab.config.schema import EnvConfig
from dqn_lab.envs.adapters import Env, adapted, global_randomness, require_match
from dqn_lab.envs.suites import ATARI_STACK, is_atari, make_in_suite, register_suite
from dqn_lab.envs.task import Task, count_actions, describe_observations
from dqn_lab.errors import UserError, describe, suggest
from dqn_lab.importing import build, import_module

_TRIAL_STEPS = 50


def make_env(config: EnvConfig, task: Task, **kwargs: Any) -> Env:
    """The environment as the agent sees it."""
    return adapted(make_plain_env(config, **kwargs), task)


def make_plain_env(config: EnvConfig, **kwargs: Any) -> Env:
    """The environment in its own spaces, under the user's wrappers."""
    env = make_in_suite(config, {"disable_env_checker": True, **deepcopy(config.kwargs), **kwargs})
    for wrapper in config.wrappers:
        env = build("env.wrappers", wrapper_path(wrapper.name), gym.Env, env, **deepcopy(wrapper.kwargs))
    return env


def wrapper_path(name: str) -> str:
    return name if ":" in name else f"gymnasium.wrappers:{name}"


def with_registered_id(config: EnvConfig) -> EnvConfig:
    """The config with its id as Gymnasium spells it, version included, so that it means one task for good."""
    module, colon, name = config.id.strip().rpartition(":")
    if module:
        import_module(module, setting=f"env.id={config.id}")
    register_suite(name)
    if name in gym.registry:
        return replace(config, id=module + colon + name)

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
    """Make the environment and try a few steps, to learn its ways and to check that it can be learned on."""
    config = with_registered_id(config)
    if not is_atari(config) and (config.atari.life_loss or config.atari.noop_max):
        raise UserError(f"env.atari.* is for Atari games, and env.id={config.id} is none.")
    with warnings.catch_warnings(action="ignore"), closing(_make_or_explain(config)) as env:  # training shows them
        try:
            return _inspect(config, env)
        except UserError as error:
            raise UserError(f"env.id={config.id}: {error}") from None
        except Exception as error:
            raise UserError(f"env.id={config.id} fails at its first reset. {describe(error)}") from None


def _make_or_explain(config: EnvConfig) -> Env:
    try:
        return make_plain_env(config)
    except UserError:
        raise
    except gym.error.DependencyNotInstalled as error:
        mend = 'Install the extra: pip install ".[box2d]"' if "box2d" in str(error).lower() else str(error)
        raise UserError(f"env.id={config.id} needs a package that is missing. {mend}") from None
    except Exception as error:
        given = f" with env.kwargs={config.kwargs}" if config.kwargs else ""
        raise UserError(f"Cannot make env.id={config.id}{given}.\n{describe(error)}") from None


def _inspect(config: EnvConfig, env: Env) -> Task:
    actions, observations = count_actions(env.action_space), describe_observations(env.observation_space)
    randomness = global_randomness()
    observation, info = env.reset(seed=0)
    require_match(env.observation_space, observation)
    threshold = env.unwrapped.spec.reward_threshold if env.unwrapped.spec else None
    task = Task(
        **observations,
        stack=config.stack or (ATARI_STACK if is_atari(config) else 1),
        actions=actions,
        has_mask="action_mask" in info,
        clips_rewards=is_atari(config) if config.clip_rewards is None else config.clip_rewards,
        uses_global_randomness=False,
        solved_at=None if threshold is None else float(threshold),
    )
    if not is_atari(config):
        _take_trial_steps(adapted(env, task), task)
    return replace(task, uses_global_randomness=global_randomness() != randomness)


def _take_trial_steps(env: Env, task: Task) -> None:
    observation, _ = env.reset(seed=0)
    with suppress(Exception):  # training reports a step that fails, with its traceback
        for step in range(_TRIAL_STEPS):
            allowed = observation[-task.actions :].nonzero()[0] if task.has_mask else range(task.actions)
            observation, _, terminated, truncated, _ = env.step(int(allowed[step % len(allowed)]))
            if terminated or truncated:
                observation, _ = env.reset()
