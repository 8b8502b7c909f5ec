# @package _global_
env:
  id: CartPole-v1
  accepts: CartPole-v?
algo:
  v_min: ${forever:0}
  v_max: ${forever:1}
  epsilon: {end: 0.1, fraction: 0.2}  # random actions keep some falls in the replay
network:
  hidden: [64, 64]
buffer:
  capacity: 25_000
train:
  steps: 96_000
  batch_size: 64
  target_every: 320
eval:
  every: 12_000
  episodes: 10
