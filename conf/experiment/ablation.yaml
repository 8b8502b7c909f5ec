# @package _global_
# Rainbow less each part, and DQN plus each part, with each env option's own settings. env.id=X runs it on X alone.
eval:
  episodes: 5  # the seeds differ far more than one seed's episodes do

hydra:
  mode: MULTIRUN
  sweeper:
    envs: [cartpole, acrobot, mountaincar, lunarlander]
    params:
      seed: range(20)
    grids:
      - {algo: "dqn,double,dueling,noisy,per,nstep,c51,rainbow"}
      - {algo: rainbow, algo.double: false}
      - {algo: rainbow, network.dueling: false}
      - {algo: rainbow, network.noisy: false}
      - {algo: rainbow, buffer: uniform}
      - {algo: rainbow, algo.n_step: 1}
      - {algo: rainbow, algo.head: scalar}
