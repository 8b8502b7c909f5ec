# @package _global_
# Hessel et al. 2018: all six ideas together.
defaults:
  - override /buffer: prioritized

algo:
  double: true
  n_step: 3
  head: categorical
network:
  dueling: true
  noisy: true
