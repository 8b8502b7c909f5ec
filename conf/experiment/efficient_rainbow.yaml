# @package _global_
# Data-efficient Rainbow, of van Hasselt et al. 2019: 100,000 steps, without sticky actions.
defaults:
  - override /env: atari
  - override /algo: rainbow
  - override /network: efficient

env:
  num_envs: 1
  kwargs: {repeat_action_probability: 0.0}
  atari: {life_loss: true, noop_max: 30}
algo:
  n_step: 20
network:
  hidden: [256]
  sigma0: 0.1
train:
  steps: 100_000
  warmup: 1_600
  every: 1
  target_every: 2_000
  lr: 1.0e-4
eval:
  every: 0
  episodes: 20
log:
  every: 2_000
