# @package _global_
# Our best combination for the CPU time. tuned/fast/ has the rest of its settings, for the `env` options with small tasks.
algo:
  recipe: {name: fast, switches: [nstep, munchausen]}
  n_step: 3
  munchausen: true
  soft: {temperature: 0.003}  # the paper's 0.03 pays for staying alive, which can outweigh a task's small rewards
network:
  layer_norm: true
