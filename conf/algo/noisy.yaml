# @package _global_
# Fortunato et al. 2018
network:
  noisy: true
