"""Environments for the tests, as `env.id=toy_envs:Counter-v0`."""

import itertools
import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.spaces import Box, Discrete

from dqn_lab.envs.probes import Chain, Probe
from dqn_lab.randomness import Purpose, environment_seeds, generator


class Counter(gym.Env):
    """Counts its steps, in one array that it reuses. Episodes take the given lengths in turn."""

    observation_space = Box(0, np.inf, (1,), np.float32)

    def __init__(self, lengths=(3,), terminated=False, truncated=True, rewards=(1,), first_action=0):
        self.action_space = Discrete(2, start=first_action)
        self.lengths, self.flags, self.rewards = itertools.cycle(lengths), (terminated, truncated), rewards
        self.count = np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count[0], self.length = 0, next(self.lengths)
        return self.count, {}

    def step(self, action):
        assert action in self.action_space
        reward = self.rewards[int(self.count[0]) % len(self.rewards)]
        self.count += 1
        return self.count, reward, *(self.flags if self.count[0] == self.length else (False, False)), {}


class Alternating(Counter):
    """Every other instance has episodes of length 1, and the rest of length 10."""

    instances = itertools.count()

    def __init__(self):
        super().__init__(lengths=[(1, 10)[next(self.instances) % 2]], terminated=True, truncated=False)


class Faulty(CartPoleEnv):
    """CartPole, but for the first environment of one run's seed, which goes wrong after some steps."""

    def __init__(self, fault, victim=1, after=150, in_evaluation_at=None):
        super().__init__()
        self.fault, self.steps_left, self.is_victim = fault, after, False
        source = generator(victim, Purpose.ENVIRONMENTS), 2
        if in_evaluation_at:
            source = generator(victim, Purpose.EVALUATION, in_evaluation_at), 3
        self.victim_seed = environment_seeds(*source)[0]

    def reset(self, *, seed=None, options=None):
        self.is_victim |= seed == self.victim_seed
        if self.is_victim and self.fault == "reset":
            raise RuntimeError("the simulator is down")
        return super().reset(seed=seed)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.steps_left -= 1
        if self.is_victim and self.steps_left <= 0:
            if self.fault == "raise":
                raise RuntimeError("the simulator is down")
            reward = {"nan_reward": np.nan, "huge_reward": 1e37}.get(self.fault, reward)
            observation = observation * np.nan if self.fault == "nan_observation" else observation
            observation = observation[:1] if self.fault == "short_observation" else observation
        return observation, reward, *rest


class Forgetful(Counter):
    """Keeps state outside its random generator, so a replay of its episode goes differently."""

    resets = itertools.count()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count[0] = next(self.resets) / 1024
        return self.count, {}


class LateReward(Chain):
    """A chain whose reward is `early` for each instance's first `after` steps."""

    def __init__(self, early, reward, after):
        super().__init__(reward=early)
        self.late, self.steps_left = reward, after

    def move(self, action):
        self.steps_left -= 1
        if self.steps_left == 0:
            self.reward = self.late
        return super().move(action)


class OneGoodAction(Probe):
    """Endless, with a reward for action 1 alone: the best policy earns twice what a random one meets."""

    def __init__(self):
        super().__init__(1, 1.0)

    def move(self, action):
        return float(action), False


class Crashing(Counter):
    """Takes its process down, or raises, for as long as a file named `broken` lies in the current folder."""

    def __init__(self, how="never"):
        super().__init__()
        self.how, self.steps = how, 0

    def step(self, action):
        self.steps += 1  # the checks before training take fewer than 200
        if self.how != "never" and self.steps > 200 and Path("broken").exists():
            if self.how == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise RuntimeError(f"the simulator says {self.how}")
        return super().step(action)


class Slow(Counter):
    """Leaves a file named `stepping`, and then takes its time over each step."""

    def __init__(self, seconds, after=0):
        super().__init__(lengths=[0])
        self.seconds, self.after = seconds, after

    def step(self, action):
        if self.count[0] >= self.after:
            Path("stepping").touch()
            time.sleep(self.seconds)
        return super().step(action)


for env in (Crashing, Slow, Counter, Alternating, Faulty, Forgetful, LateReward):
    gym.register(f"{env.__name__}-v0", env)
gym.register("OneGoodAction-v0", OneGoodAction, max_episode_steps=5)
gym.register("NeedsBox2D-v0", lambda: (_ for _ in ()).throw(gym.error.DependencyNotInstalled("Box2D is missing")))


def with_dropout(shape):
    from torch import nn

    return nn.Sequential(nn.Linear(shape[0], 4), nn.Dropout())


def lazy(shape):
    from torch import nn

    return nn.LazyLinear(4)
