# @package _global_
env:
  num_envs: 16
algo:
  gamma: 0.99
  n_step: 8
  epsilon: {end: 0.2, fraction: 0.2}  # random actions keep some falls in the replay
network:
  hidden: [64, 64]
  standardize: true
buffer:
  capacity: 100_000
train:
  steps: 80_000
  every: 16
  batch_size: 64
  tau: 0.1
  lr: 3.0e-3
eval:
  every: 20_000
  episodes: 30
log:
  every: 2_000
