# @package _global_
# Schaul et al. 2016
defaults:
  - override /buffer: prioritized
