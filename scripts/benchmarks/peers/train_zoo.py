"""One seed of RL Baselines3 Zoo's tuned DQN recipe for a task, with Stable-Baselines3. The settings are the Zoo's."""

import sys
from typing import Any

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

_ACROBOT_AND_LANDER: dict[str, Any] = {
    "steps": 100_000,
    "learning_rate": 6.3e-4,
    "batch_size": 128,
    "buffer_size": 50_000,
    "learning_starts": 0,
    "gamma": 0.99,
    "target_update_interval": 250,
    "train_freq": 4,
    "gradient_steps": 4,
    "exploration_fraction": 0.12,
    "exploration_final_eps": 0.1,
}
RECIPES: dict[str, dict[str, Any]] = {
    "CartPole-v1": {
        "steps": 50_000,
        "learning_rate": 2.3e-3,
        "batch_size": 64,
        "buffer_size": 100_000,
        "learning_starts": 1000,
        "gamma": 0.99,
        "target_update_interval": 10,
        "train_freq": 256,
        "gradient_steps": 128,
        "exploration_fraction": 0.16,
        "exploration_final_eps": 0.04,
    },
    "Acrobot-v1": _ACROBOT_AND_LANDER,
    "MountainCar-v0": {
        "steps": 120_000,
        "learning_rate": 4e-3,
        "batch_size": 128,
        "buffer_size": 10_000,
        "learning_starts": 1000,
        "gamma": 0.98,
        "target_update_interval": 600,
        "train_freq": 16,
        "gradient_steps": 8,
        "exploration_fraction": 0.2,
        "exploration_final_eps": 0.07,
    },
    "LunarLander-v3": _ACROBOT_AND_LANDER,
}

task, seed, episodes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
recipe = dict(RECIPES[task])
steps = recipe.pop("steps")
torch.set_num_threads(1)
model = DQN("MlpPolicy", task, policy_kwargs={"net_arch": [256, 256]}, device="cpu", seed=seed, **recipe).learn(steps)
print(evaluate_policy(model, make_vec_env(task, seed=seed + 1_000_000), n_eval_episodes=episodes)[0])
