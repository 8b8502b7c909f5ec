# @package _global_
env:
  num_envs: 16
algo:
  gamma: 0.99
  n_step: 5
  epsilon: {end: 0.1, fraction: 0.2}
network:
  hidden: [64, 64]
  standardize: true
buffer:
  capacity: 100_000
train:
  steps: 64_000
  every: 16
  batch_size: 64
  tau: 0.1
  lr: 3.0e-3
eval:
  every: 16_000
  episodes: 30
log:
  every: 2_000
