# @package _global_
# Vieillard et al. 2020
algo:
  munchausen: true
