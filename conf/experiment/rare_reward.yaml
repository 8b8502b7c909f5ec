# @package _global_
# Does prioritized replay learn from rare rewards sooner, and what do α and β do?
# Every learning setting is pinned here, so that the finding does not move with the general defaults.
env: {id: "dqn_lab.envs.textbook:Cliffwalk-v0", num_envs: 8}
algo:
  gamma: 0.9
  loss: mse
  epsilon: {start: 1.0, end: 1.0, fraction: 0.0, steps: null}  # every variant sees the same transitions
network: {torso: mlp, hidden: [32], layer_norm: false, standardize: false}
buffer: {capacity: 24_000, alpha: 0.6, beta: 0.4, epsilon: 1.0e-6}
train:
  steps: 24_000
  warmup: 16_000  # the replay then holds about 8 rewards
  every: 2
  batch_size: 16
  target_every: 100
  tau: 1.0
  optimizer: adam
  optimizer_eps: 1.0e-8
  lr: 2.0e-3
  lr_schedule: constant
  max_grad_norm: 10.0
  precision: fp32
eval: {every: 400, episodes: 1, epsilon: 0.0}
log: {every: 400}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(20)
    grids:
      - {algo: dqn}
      - {algo: per, buffer.alpha: "0.3,0.6,1", buffer.beta: "0,0.4,1"}
      # The cliffwalk has no chance in it, and so no bias for β to correct.
      - {env.id: "dqn_lab.envs.textbook:Lottery-v0", algo: dqn}
      - {env.id: "dqn_lab.envs.textbook:Lottery-v0", algo: per, buffer.beta: "0,0.4,1"}
