# @package _global_
env:
  id: LunarLander-v3
  accepts: LunarLander-v?
algo:
  v_min: -250
  v_max: 250
  epsilon: {end: 0.05, fraction: 0.15}
buffer:
  capacity: 100_000
train:
  steps: 300_000
  every: 4
  batch_size: 64
  target_every: 500
  lr: 1.0e-3
eval:
  every: 30_000
