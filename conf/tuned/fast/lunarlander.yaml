# @package _global_
env:
  num_envs: 8
algo:
  gamma: 0.995  # far enough ahead that landing beats hovering
  n_step: 5
  epsilon: {end: 0.02, fraction: 0.1}
network:
  hidden: [64, 64]
  standardize: false
buffer:
  capacity: 50_000
train:
  steps: 240_000
  every: 8
  batch_size: 128
  tau: 0.05
  lr: 2.0e-3
eval:
  every: 60_000
  episodes: 30
log:
  every: 4_000
