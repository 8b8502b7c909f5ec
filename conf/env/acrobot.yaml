# @package _global_
env:
  id: Acrobot-v1
  accepts: Acrobot-v?
algo:
  v_min: ${forever:-1}
  v_max: ${forever:0}
