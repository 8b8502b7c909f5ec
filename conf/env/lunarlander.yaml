# @package _global_
env:
  id: LunarLander-v3
  accepts: LunarLander-v?
algo:
  v_min: -250
  v_max: 250
