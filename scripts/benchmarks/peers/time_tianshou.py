"""Tianshou's Rainbow on one workload. It trains one seed at a time, so one stands for all."""

import json
import sys
import time
from types import SimpleNamespace

import gymnasium as gym
import torch
from tianshou.algorithm import RainbowDQN
from tianshou.algorithm.modelfree.c51 import C51Policy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, PrioritizedVectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import NoisyLinear
from tianshou.utils.torch_utils import policy_within_training_step, torch_train_mode

work = SimpleNamespace(**json.loads(sys.argv[1]))
torch.set_num_threads(1)
torch.manual_seed(0)
envs = DummyVectorEnv([lambda: gym.make("CartPole-v1")] * work.num_envs)
envs.seed(0)
streams = ({"linear_layer": NoisyLinear}, {"linear_layer": NoisyLinear})
net = Net(state_shape=4, action_shape=2, hidden_sizes=work.hidden, softmax=True, num_atoms=51, dueling_param=streams)
policy = C51Policy(model=net, action_space=gym.spaces.Discrete(2), num_atoms=51, v_min=0, v_max=100)
algorithm = RainbowDQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    n_step_return_horizon=3,
    target_update_freq=work.target_every // work.every,
)
buffer = PrioritizedVectorReplayBuffer(work.capacity, work.num_envs, alpha=0.6, beta=0.4)
collector = Collector(algorithm, envs, buffer)
collector.collect(n_step=work.warmup, random=True, reset_before_collect=True)


def train(steps: int) -> dict[str, float]:
    """What Tianshou's trainer does, less its progress bar and statistics."""
    collected, started = 0, time.perf_counter()
    with policy_within_training_step(policy):
        for _ in range(updates := steps // work.every):
            collected += collector.collect(n_step=work.every).n_collected_steps
            with torch_train_mode(algorithm):
                algorithm.update(buffer=buffer, sample_size=work.batch_size)
    return {"seeds": 1, "steps": int(collected), "updates": updates, "seconds": time.perf_counter() - started}


train(work.untimed_steps - work.warmup)
print(json.dumps(train(work.timed_steps)))
