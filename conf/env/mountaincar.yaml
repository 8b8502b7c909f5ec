# @package _global_
# Random actions hardly ever reach the goal. A greedy policy does, if it holds still for a swing or two:
# hence few environments, little ε, and values that settle early.
env:
  id: MountainCar-v0
  accepts: MountainCar-v?
  num_envs: 2
algo:
  gamma: 0.98
  v_min: ${forever:-1}
  v_max: ${forever:0}
  epsilon: {fraction: 0.02}
network:
  hidden: [64, 64]
  sigma0: 0.05
  standardize: true  # the velocity is a tenth of the position's size
buffer:
  capacity: 50_000
train:
  steps: 140_000
  every: 12
  batch_size: 64
  target_every: 36
eval:
  every: 20_000
  episodes: 10
