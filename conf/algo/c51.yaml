# @package _global_
# Bellemare et al. 2017
algo:
  head: categorical
