# @package _global_
env:
  id: LunarLander-v3
  accepts: LunarLander-v?
  num_envs: 6
algo:
  v_min: -150
  v_max: 150
  epsilon: {end: 0.1, fraction: 0.15}
network:
  hidden: [64, 64]
  sigma0: 0.1
buffer:
  capacity: 30_000
train:
  steps: 150_000
  every: 6
  batch_size: 64
  lr: 3.0e-3
eval:
  every: 30_000
  episodes: 10
