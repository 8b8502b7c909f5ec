"""Stable-Baselines3 on one workload. It trains one seed at a time, so one stands for all."""

import json
import sys
import tempfile
import time
from types import SimpleNamespace

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import configure

work = SimpleNamespace(**json.loads(sys.argv[1]))
torch.set_num_threads(1)
model = DQN(
    "MlpPolicy",
    make_vec_env("CartPole-v1", work.num_envs, seed=0),
    policy_kwargs={"net_arch": work.hidden},
    batch_size=work.batch_size,
    buffer_size=work.capacity,
    learning_starts=work.warmup,
    train_freq=work.every // work.num_envs,
    target_update_interval=work.target_every,
    device="cpu",
    seed=0,
)
with tempfile.TemporaryDirectory() as folder:
    model.set_logger(configure(folder, ["csv"]))
    model.learn(work.untimed_steps)
    steps, updates, started = model.num_timesteps, model._n_updates, time.perf_counter()
    model.learn(work.timed_steps, reset_num_timesteps=False, log_interval=50)
    seconds = time.perf_counter() - started
steps, updates = model.num_timesteps - steps, model._n_updates - updates
print(json.dumps({"seeds": 1, "steps": steps, "updates": updates, "seconds": seconds}))
