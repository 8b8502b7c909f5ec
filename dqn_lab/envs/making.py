"""From `env.id` to an environment that the agent can learn on, or to the reason why not."""

import warnings
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id

from dqn_lab.config.schema import TORSOS, Config, EnvConfig
from dqn_lab.envs.adapters import Env, adapted, require_match
from dqn_lab.envs.classic import has_compiled_dynamics
from dqn_lab.envs.stray_randomness import PrivateGlobals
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
    with PrivateGlobals(0).in_use():  # so that a maze drawn in `__init__` is the same maze every time
        env = make_in_suite(config, {"disable_env_checker": True, **deepcopy(config.kwargs), **kwargs})
        for wrapper in config.wrappers:
            env = build("env.wrappers", wrapper_path(wrapper.name), gym.Env, env, **deepcopy(wrapper.kwargs))
            if isinstance(env, gym.wrappers.NormalizeObservation | gym.wrappers.NormalizeReward):
                raise UserError(
                    f"env.wrappers: {wrapper.name} keeps statistics that evaluation and checkpoints would lack. "
                    "Use network.standardize=true, or env.clip_rewards=true."
                )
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
    stand_in = PrivateGlobals(2**40)
    untouched = stand_in.position()
    with stand_in.in_use():
        observation, info = env.reset(seed=0)
    require_match(env.observation_space, observation)
    threshold = env.unwrapped.spec.reward_threshold if env.unwrapped.spec else None
    task = Task(
        **observations,
        stack=config.stack or (ATARI_STACK if is_atari(config) else 1),
        actions=actions,
        has_mask="action_mask" in info,
        clips_rewards=is_atari(config) if config.clip_rewards is None else config.clip_rewards,
        has_stray_randomness=False,
        solved_at=None if threshold is None else float(threshold),
    )
    if is_atari(config):
        return task
    with stand_in.in_use():
        first, second = (_trial(adapted(env, task), task) for _ in range(2))
    return replace(task, has_stray_randomness=first != second or stand_in.position() != untouched)


def _trial(env: Env, task: Task) -> list[object]:
    """What a few steps from a fixed seed give."""
    observation, _ = env.reset(seed=0)
    seen: list[object] = [np.asarray(observation).tobytes()]
    with suppress(Exception):  # training reports a step that fails, with its traceback
        for step in range(_TRIAL_STEPS):
            allowed = observation[-task.actions :].nonzero()[0] if task.has_mask else range(task.actions)
            observation, reward, terminated, truncated, _ = env.step(int(allowed[step % len(allowed)]))
            if terminated or truncated:
                observation, _ = env.reset()
            seen += [np.asarray(observation).tobytes(), repr(reward)]
    return seen


def suited_to(config: Config, task: Task) -> Config:
    """The config with what it left to the task filled in, so that it means one thing for good."""
    env = replace(config.env, stack=task.stack, clip_rewards=task.clips_rewards)
    if not has_compiled_dynamics(env, task):
        env = replace(env, dynamics="gymnasium")
    torso = task.default_torso if config.network.torso == "auto" else config.network.torso
    if torso != "mlp" and torso in TORSOS and not task.image:
        raise UserError(f"network={torso} is convolutional, and this task has no image. Use network=mlp.")
    network = replace(config.network, torso=torso)
    is_all_image = torso != "mlp" and task.image and task.features == task.image.stop - task.image.start
    if network.standardize and is_all_image:
        if not config.algo.recipe:  # whose general settings cannot know the task
            raise UserError("network.standardize is for features that are no image, and this task has none.")
        network = replace(network, standardize=False)
    return replace(config, env=env, network=network)


def entry_module(config: EnvConfig) -> str:
    """The module that defines an environment, which need not be the one that registers it."""
    entry_point = gym.spec(with_registered_id(config).id.rpartition(":")[2]).entry_point
    return (
        entry_point.partition(":")[0] if isinstance(entry_point, str) else str(getattr(entry_point, "__module__", ""))
    )
