# @package _global_
# Sticky actions, as in Machado et al. 2018, with Rainbow's optimiser. A step is 4 frames.
defaults:
  - override /network: nature

env:
  id: ALE/Pong-v5
  accepts: ALE/*
  num_envs: 4
algo:
  loss: huber
  v_min: -10
  v_max: 10
  epsilon: {end: 0.01, steps: 250_000}
network:
  hidden: [512]
  stream_layers: 1
buffer:
  capacity: 1_000_000
  alpha: 0.5
train:
  steps: 10_000_000
  warmup: 20_000
  every: 4
  batch_size: 32
  target_every: 8_000
  lr: 6.25e-5
  lr_schedule: constant
  optimizer_eps: 1.5e-4
eval:
  every: 250_000
  episodes: 10
  epsilon: 0.001
log:
  every: 10_000
checkpoint:
  every_seconds: 600
