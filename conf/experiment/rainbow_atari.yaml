# @package _global_
# Hessel et al. 2018: 200 million frames, without sticky actions.
defaults:
  - override /env: atari
  - override /algo: rainbow

env:
  num_envs: 1
  kwargs: {repeat_action_probability: 0.0}
  atari: {life_loss: true, noop_max: 30}
train:
  steps: 50_000_000
eval:
  episodes: 30
