# @package _global_
env:
  id: Acrobot-v1
  accepts: Acrobot-v?
  num_envs: 12
algo:
  v_min: ${forever:-1}
  v_max: ${forever:0}
network:
  hidden: [64, 64]
buffer:
  capacity: 50_000
train:
  steps: 96_000
  every: 12
  batch_size: 64
  target_every: 240
  lr: 2.0e-3
eval:
  every: 12_000
  episodes: 10
