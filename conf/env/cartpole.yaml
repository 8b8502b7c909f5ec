# @package _global_
env:
  id: CartPole-v1
  accepts: CartPole-v?
algo:
  gamma: 0.97  # at 0.99, plain dqn's values run away more often
  v_min: ${forever:0}
  v_max: ${forever:1}
  epsilon: {fraction: 0.2}
network:
  hidden: [64, 64]
  standardize: true
buffer:
  capacity: 25_000
train:
  steps: 96_000
  batch_size: 64
  target_every: 256
eval:
  every: 12_000
  episodes: 10
