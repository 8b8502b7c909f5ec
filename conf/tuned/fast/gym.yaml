# @package _global_
# For a task that it has never seen. The budget, the network and the batch are those of every other variant.
algo:
  epsilon: {end: 0.01, fraction: 0.3}
network:
  standardize: true
buffer:
  capacity: 50_000
train:
  tau: 0.1
  lr: 3.0e-3
