# @package _global_
# Young and Tian's settings, but with Adam, and with one update of 32 every 4 steps in place of every step.
defaults:
  - override /network: minatar

env:
  id: MinAtar/Breakout-v0
  accepts: MinAtar/*
  num_envs: 4
algo:
  loss: huber
  epsilon: {end: 0.1, steps: 100_000}
network:
  hidden: [128]
buffer:
  capacity: 100_000
train:
  steps: 1_000_000
  warmup: 5_000
  every: 4
  batch_size: 32
  target_every: 1_000
  lr: 1.0e-3
  optimizer_eps: 3.125e-4
eval:
  every: 50_000
  max_steps: 10_000
log:
  every: 10_000
