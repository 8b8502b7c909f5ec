# @package _global_
# Dabney, Ostrovski et al. 2018
algo:
  head: implicit
