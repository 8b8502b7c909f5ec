# @package _global_
# Mnih et al. 2015: 200 million frames, without sticky actions.
defaults:
  - override /env: atari
  - override /algo: dqn

env:
  num_envs: 1
  kwargs: {repeat_action_probability: 0.0}
  atari: {life_loss: true, noop_max: 30}
algo:
  epsilon: {end: 0.1, steps: 1_000_000}
train:
  steps: 50_000_000
  warmup: 50_000
  target_every: 10_000
  optimizer: rmsprop
  lr: 2.5e-4
  optimizer_eps: 3.125e-3  # the paper adds 0.01 under the root, to the squares of gradients summed over 32 items
  max_grad_norm: null
eval:
  episodes: 30
  epsilon: 0.05
