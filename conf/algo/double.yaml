# @package _global_
# van Hasselt et al. 2016
algo:
  double: true
