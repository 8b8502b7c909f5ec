# @package _global_
env:
  num_envs: 16
algo:
  gamma: 0.99
  epsilon: {end: 0.02, fraction: 0.4, zipf: 2}  # a held push builds up the swing that finds the goal
network:
  hidden: [64, 64]
  standardize: true
buffer:
  capacity: 100_000
train:
  steps: 128_000
  every: 16
  batch_size: 64
  tau: 0.1
  lr: 3.0e-3
eval:
  every: 32_000
  episodes: 30
log:
  every: 4_000
