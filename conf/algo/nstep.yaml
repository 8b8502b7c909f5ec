# @package _global_
# Three rewards before the bootstrap, as in Rainbow.
algo:
  n_step: 3
