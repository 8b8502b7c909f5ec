# @package _global_
# Do DQN's values exceed the true ones under noisy rewards, and do Double, dueling and C51 narrow the gap?
# Every learning setting is pinned here, so that the finding does not move with the general defaults.
env: {id: "dqn_lab.envs.textbook:Casino-v0", num_envs: 8}
algo:
  gamma: 0.99
  loss: mse
  epsilon: {start: 1.0, end: 0.05, fraction: 0.2, steps: null}
  atoms: 51
  v_min: -10
  v_max: 10
network: {torso: mlp, hidden: [32], stream_layers: 0, layer_norm: false, standardize: false}
buffer: {capacity: 5_000}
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
eval: {every: 1_000, episodes: 1, epsilon: 0.0}
log: {every: 1_000}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(20)
      algo: dqn,double,dueling,c51
      env.kwargs.noise: 0,0.5,1
