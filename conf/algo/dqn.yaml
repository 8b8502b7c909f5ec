# @package _global_
# Mnih et al. 2015: hard targets and plain ε-greedy, with every switch of config.yaml left off.
