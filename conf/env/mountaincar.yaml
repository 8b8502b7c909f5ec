# @package _global_
env:
  id: MountainCar-v0
  accepts: MountainCar-v?
algo:
  v_min: ${forever:-1}
  v_max: ${forever:0}
