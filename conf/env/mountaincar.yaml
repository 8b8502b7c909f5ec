# @package _global_
env:
  id: MountainCar-v0
  accepts: MountainCar-v?
algo:
  v_min: ${forever:-1}
  v_max: ${forever:0}
network:
  standardize: true  # the velocity is a tenth of the position's size
train:
  steps: 200_000
eval:
  every: 20_000
