"""Stable-Baselines3 on one workload. It trains one seed at a time, so one stands for all."""

import importlib
import json
import sys
import tempfile
import time
from types import SimpleNamespace

import gymnasium as gym
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack


class MinAtarTorso(BaseFeaturesExtractor):
    def __init__(self, space: gym.spaces.Box) -> None:
        height, width, channels = space.shape
        super().__init__(space, 16 * (height - 2) * (width - 2))
        self.convolution = torch.nn.Conv2d(channels, 16, 3)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.convolution(observations.permute(0, 3, 1, 2)).relu().flatten(1)


work = SimpleNamespace(**json.loads(sys.argv[1]))
torch.set_num_threads(1)
torch.backends.cudnn.allow_tf32 = False  # float32 for every system
policy, network = "MlpPolicy", {"net_arch": work.hidden}
if work.env == "atari":
    importlib.import_module("ale_py")
    games = make_atari_env(work.env_id, work.num_envs, seed=0, env_kwargs={"frameskip": 1})  # its wrapper skips
    envs = VecFrameStack(games, 4)
    policy, network = "CnnPolicy", {"net_arch": [], "features_extractor_kwargs": {"features_dim": work.hidden[0]}}
else:
    if work.env == "minatar":
        importlib.import_module("minatar.gym").register_envs()
        network["features_extractor_class"] = MinAtarTorso
    envs = make_vec_env(lambda: gym.make(gym.spec(work.env_id)), work.num_envs, seed=0)
model = DQN(
    policy,
    envs,
    policy_kwargs=network,
    batch_size=work.batch_size,
    buffer_size=work.capacity,
    learning_starts=work.warmup,
    train_freq=work.every // work.num_envs,
    target_update_interval=work.target_every,
    device=work.device,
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
