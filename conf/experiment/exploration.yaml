# @package _global_
# Do noisy networks explore where ε-greedy stalls, and adapt their own σ?
# Every learning setting is pinned here, so that the finding does not move with the general defaults.
env: {id: "dqn_lab.envs.textbook:Lure-v0", num_envs: 8}
algo:
  gamma: 0.99
  loss: mse
  epsilon: {start: 1.0, end: 0.05, fraction: 0.2, steps: null}
network: {torso: mlp, hidden: [32], noise: factorised, sigma0: 0.5, layer_norm: false, standardize: false}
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
eval: {every: 1_000, episodes: 1, epsilon: 0.0}
log: {every: 200}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(20)
      algo: dqn,noisy
      env.kwargs.length: 4,8,12,16,20,24
