# @package _global_
# Does dueling learn faster as more actions make no difference?
# Every learning setting is pinned here, so that the finding does not move with the general defaults.
env: {id: "dqn_lab.envs.textbook:Hallway-v0", num_envs: 8}
algo:
  gamma: 0.9
  loss: mse
  epsilon: {start: 1.0, end: 0.05, fraction: 0.2, steps: null}
network: {torso: mlp, hidden: [32], stream_layers: 0, layer_norm: false, standardize: false}
buffer: {capacity: 20_000}
train:
  steps: 20_000
  warmup: 400
  every: 4
  batch_size: 32
  target_every: 200
  tau: 1.0
  optimizer: adam
  optimizer_eps: 1.0e-8
  lr: 2.0e-3
  lr_schedule: constant
  max_grad_norm: 10.0
  precision: fp32
eval: {every: 500, episodes: 10, epsilon: 0.0}
log: {every: 1_000}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(20)
      algo: dqn,dueling
      env.kwargs.actions: 2,5,10,20,40
