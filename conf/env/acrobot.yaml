# @package _global_
env:
  id: Acrobot-v1
  accepts: Acrobot-v?
algo:
  v_min: ${forever:-1,${algo.gamma}}
  v_max: 0
