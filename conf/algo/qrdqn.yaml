# @package _global_
# Dabney, Rowland et al. 2018
algo:
  head: quantile
