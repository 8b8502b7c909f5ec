# @package _global_
# Does C51 recover a two-peaked return whose mean is all that DQN sees, and how many atoms does that take?
# Every learning setting is pinned here, so that the finding does not move with the general defaults.
env: {id: "dqn_lab.envs.textbook:CoinToss-v0", num_envs: 8}
algo:
  gamma: 0.9
  loss: mse
  epsilon: {start: 1.0, end: 1.0, fraction: 0.0, steps: null}  # no action is better than another
  atoms: 51
  v_min: 0
  v_max: 10
network: {torso: mlp, hidden: [32], layer_norm: false, standardize: false}
buffer: {capacity: 16_000}
train:
  steps: 16_000
  warmup: 400
  every: 4
  batch_size: 32
  target_every: 200
  tau: 1.0
  optimizer: adam
  optimizer_eps: 1.0e-8
  lr: 4.0e-3
  lr_schedule: linear
  max_grad_norm: 10.0
  precision: fp32
eval: {every: 2_000, episodes: 1, epsilon: 0.0}
log: {every: 2_000}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(20)
    grids:
      - {algo: dqn}
      - {algo: c51, algo.atoms: "5,11,51,101"}
