"""Scoring a policy on fresh episodes, with environments and random streams that training never sees."""

from contextlib import ExitStack, closing
from typing import NamedTuple

import numpy as np

from dqn_lab.agent.exploration import epsilon_greedy
from dqn_lab.agent.policy import Policy
from dqn_lab.config.schema import Config
from dqn_lab.envs.adapters import Env, as_number
from dqn_lab.envs.lane import checked_observation
from dqn_lab.envs.making import make_env
from dqn_lab.envs.stepping import require_finite
from dqn_lab.randomness import Purpose, environment_seeds, generator

_SIDE_BY_SIDE = 32  # episodes that share a forward pass


class Episodes(NamedTuple):
    """Each array has one item an episode."""

    returns: np.ndarray
    lengths: np.ndarray
    predicted: np.ndarray  # the greedy value of the first state
    realised: np.ndarray  # the discounted return, plus the value of the state that a time limit left it in
    were_cut: np.ndarray  # by eval.max_steps
    atoms: np.ndarray  # [episode, atom]: the returns that a distributional head expects from the first state
    probabilities: np.ndarray  # of those

    def metrics(self) -> dict[str, float]:
        return {
            "eval/return": float(self.returns.mean()),
            "eval/return_std": float(self.returns.std()),
            "eval/episode_length": float(self.lengths.mean()),
            "eval/q_start": float(self.predicted.mean()),
            "eval/q_bias": float((self.predicted - self.realised).mean()),
            "eval/cut_episodes": int(self.were_cut.sum()),
        }

    def start_distribution(self) -> dict[str, list[float]] | None:
        """The learned distribution of the return, averaged over the first states. A scalar head has none."""
        if not self.atoms.size:
            return None
        atoms, places = np.unique(self.atoms.ravel(), return_inverse=True)
        probabilities = np.bincount(places, self.probabilities.ravel()) / len(self.atoms)
        return {"atoms": atoms.tolist(), "probabilities": probabilities.round(6).tolist()}


def evaluate(policy: Policy, config: Config, *, seed: int, step: int, first_env: Env | None = None) -> Episodes:
    """Play `eval.episodes` episodes, each to its end. They depend on the seed and the step alone.

    The first is played in `first_env`, if there is one, which the caller then closes.
    """
    source = generator(seed, Purpose.EVALUATION, step)
    env_seeds = environment_seeds(source, config.eval.episodes)
    with ExitStack() as stack:
        envs = [] if first_env is None else [first_env]
        envs += [
            stack.enter_context(closing(make_env(config.env, policy.task)))
            for _ in env_seeds[len(envs) : _SIDE_BY_SIDE]
        ]
        rounds = [
            _play(policy, config, envs, env_seeds[first : first + len(envs)], source)
            for first in range(0, len(env_seeds), len(envs))
        ]
    return Episodes(*map(np.concatenate, zip(*rounds, strict=True)))


def _play(
    policy: Policy, config: Config, envs: list[Env], env_seeds: list[int], source: np.random.Generator
) -> Episodes:
    count, task = len(env_seeds), policy.task
    observations = np.array(
        [checked_observation(env, env.reset(seed=seed)[0]) for env, seed in zip(envs, env_seeds, strict=False)],
        task.dtype,
    )
    values = policy.values(require_finite(observations, "observation"))
    predicted = values.max(axis=1).astype(float)
    atoms, probabilities = policy.distribution(observations)
    returns, realised, lengths = [0.0] * count, [0.0] * count, [0] * count
    learned = [True] * count  # whether the value of the first state still counts what comes
    final_discounts = np.zeros(count)
    playing, discount = list(range(count)), 1.0

    for length in range(1, config.eval.max_steps + 1):
        actions = epsilon_greedy(values[None], source.random((1, count)), config.eval.epsilon)[0].tolist()
        for index in playing.copy():
            observation, reward, terminated, truncated, info = envs[index].step(actions[index])
            reward = reward if type(reward) is float else as_number(reward)
            returns[index] += reward
            realised[index] += discount * learned[index] * (min(max(reward, -1), 1) if task.clips_rewards else reward)
            learned[index] &= not (terminated or info.get("dqn_lab.life_lost"))
            lengths[index] = length
            if not terminated:
                observations[index] = observation
            if terminated or truncated:
                playing.remove(index)
                final_discounts[index] = discount * config.algo.gamma
        discount *= config.algo.gamma
        values = policy.values(require_finite(observations, "observation"))
        if not playing:
            break

    final_discounts[playing] = discount
    return Episodes(
        returns=require_finite(np.array(returns), "reward"),
        lengths=np.array(lengths),
        predicted=predicted,
        realised=realised + final_discounts * learned * values.max(axis=1),
        were_cut=np.isin(np.arange(count), playing),
        atoms=atoms,
        probabilities=probabilities,
    )
