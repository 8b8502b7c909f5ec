# @package _global_
# Wang et al. 2016
network:
  dueling: true
