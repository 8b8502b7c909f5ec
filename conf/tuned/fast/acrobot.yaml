# @package _global_
# A return of −85 comes at once. The quicker swing-up takes a high rate, long exploration and many cheap steps.
env:
  num_envs: 48
algo:
  gamma: 0.99
  epsilon: {start: 0.3, end: 0.0, fraction: 0.7}
network:
  hidden: [128, 128]
  standardize: true
buffer:
  capacity: 60_000
train:
  steps: 720_000
  every: 48
  batch_size: 128
  tau: 0.2
  lr: 7.0e-3
eval:
  every: 180_000
  episodes: 30
log:
  every: 12_000
