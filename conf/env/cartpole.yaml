# @package _global_
env:
  id: CartPole-v1
  accepts: CartPole-v?
algo:
  v_min: ${forever:0}
  v_max: ${forever:1}
